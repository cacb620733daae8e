//! Finds the variables that are declared as one array of words, because a matrix is viewed in an array of
//! another type. Only words can be read as anything, and have narrow numbers stored into them.

use crate::Workaround;
use crate::unit::Unit;
use foldhash::{HashMap, HashSet};
use spvc_ir::{Op, Traits, Type, TypeId, Uses};

/// By global: the lanes of each element of that array. They are four where every access allows it.
pub(super) fn words_at_once(unit: &Unit<'_>) -> HashMap<usize, u16> {
    let (mut flat, mut narrowest) = (HashSet::default(), HashMap::default());
    let concerned = unit
        .functions
        .iter()
        .filter(|it| it.uses().intersects(Uses::VIEW | Uses::COOPERATIVE));
    for function in concerned {
        for it in function
            .instructions()
            .iter()
            .filter(|it| matches!(it.op, Op::View | Op::Cooperative(_)))
        {
            let pointer = function.operands(it)[0];
            let array = unit
                .types
                .target_of(function.type_of(pointer, &unit.constants));
            let (Some((element, stride)), Some(global)) = (
                array.and_then(|it| unit.types.element(it.1)),
                function.root_global(pointer),
            ) else {
                continue;
            };
            if it.op != Op::View {
                let known = narrowest.entry(global).or_insert(stride);
                *known = stride.min(*known);
            } else if element != TypeId::U32 {
                flat.insert(global);
            }
        }
    }
    let with_lanes = |global: usize| {
        let whole = match unit.types[unit.globals[global].ty] {
            Type::Resource {
                contents: whole, ..
            }
            | Type::Pointer { pointee: whole, .. } => unit.types.element(whole),
            _ => None,
        };
        // A length that the host sets counts the array's own elements.
        let is_fixed = unit
            .types
            .target_of(unit.globals[global].ty)
            .is_none_or(|it| !unit.types.traits(it.1).contains(Traits::SPECIALIZED));
        let whole = whole.filter(|_| !is_fixed || !unit.needs(Workaround::WordsForIndexedLanes));
        let bytes = whole.map_or(4, |(_, stride)| 1 << stride.trailing_zeros().min(4));
        let lanes = bytes.min(*narrowest.get(&global).unwrap_or(&16)) / 4;
        (global, lanes.max(1) as u16)
    };
    flat.into_iter().map(with_lanes).collect()
}
