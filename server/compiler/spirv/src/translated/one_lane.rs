//! Makes a scalar of each vector of one lane, which LLVM has and SPIR-V does not.

use crate::{Binary, Patch, scan, scan_declarations};
use foldhash::HashMap;
use rspirv::spirv::Op;

/// `None` if the module has no such vector.
pub(super) fn as_scalars(words: &[u32]) -> Option<Vec<u32>> {
    let short = scan_declarations(words).filter_map(|it| match (it.op, it.operands) {
        (Op::TypeVector, &[element, 1]) => Some((it.id, element)),
        _ => None,
    });
    let elements = Some(short.collect::<HashMap<_, _>>()).filter(|it| !it.is_empty())?;
    let (binary, mut patch) = (Binary::new(words), Patch::new(words));
    let is_short = |value: u32| {
        binary
            .type_id(value)
            .is_some_and(|it| elements.contains_key(&it))
    };
    let scalar = |ty: &u32| *elements.get(ty).unwrap_or(ty);
    for it in scan(words) {
        let (ty, gives_one) = (scalar(&it.ty), elements.contains_key(&it.ty));
        let (op, operands) = match (it.op, it.operands) {
            (Op::TypeVector, [_, 1]) => {
                patch.remove(it.offset);
                continue;
            }
            (Op::TypePointer | Op::TypeArray | Op::TypeStruct | Op::TypeFunction, all) => {
                for (position, id) in all
                    .iter()
                    .enumerate()
                    .filter(|(position, _)| it.is_id(*position))
                {
                    patch.set_operand(&it, position, scalar(id));
                }
                continue;
            }
            (Op::ConstantComposite, &[lane]) if gives_one => {
                binary.get(lane).map(|it| (it.op, it.operands.to_vec()))?
            }
            (Op::CompositeExtract, &[whole, 0]) if is_short(whole) => (Op::CopyObject, vec![whole]),
            (Op::CompositeInsert | Op::CompositeConstruct, &[lane, ..]) if gives_one => {
                (Op::CopyObject, vec![lane])
            }
            (Op::VectorShuffle, &[a, b, ref lanes @ ..])
                if gives_one || is_short(a) || is_short(b) =>
            {
                let (element, count) = (
                    scalar(&binary.type_of(a).ok()?.word(0).ok()?),
                    binary.number_type_of(a)?.lanes,
                );
                let lane = |&index: &u32| match if index < count {
                    (a, index)
                } else {
                    (b, index - count)
                } {
                    (source, _) if is_short(source) => source,
                    (source, lane) => patch.insert_value(
                        it.offset,
                        Op::CompositeExtract,
                        element,
                        &[source, if index == u32::MAX { 0 } else { lane }],
                    ),
                };
                (
                    if gives_one {
                        Op::CopyObject
                    } else {
                        Op::CompositeConstruct
                    },
                    lanes.iter().map(lane).collect(),
                )
            }
            _ if gives_one => (it.op, it.operands.to_vec()),
            _ => continue,
        };
        patch.replace(it.offset, op, &[&[ty, it.id], &operands[..]].concat());
    }
    Some(patch.finish())
}
