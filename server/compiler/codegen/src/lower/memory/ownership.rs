//! Finds the buffers in which each invocation stores only to elements of its own, so that a narrow
//! store there needs one atomic and not two.

use crate::lower::queries;
use crate::unit::{Builder, Role, Unit};
use rspirv::spirv::BuiltIn;
use spvc_ir::{Function, Math, Op, Query, Traits, Value};

/// Every store is to element `global_id(0) * elements + c`, for some constant `c` below `elements`.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Owner {
    entry_point: usize,
    elements: u32,
}

impl Owner {
    /// Builds a run-time test that no other invocation has the same index. That depends on the
    /// dispatch: `global_id(0)` repeats if there is more than one row, and the index wraps if the
    /// row is very long.
    pub(super) fn is_alone(self, b: &mut Builder<'_, '_>) -> Value {
        let entry = &b.source.entry_points[self.entry_point];
        let [x, y, z] = [0, 1, 2].map(|axis| queries::lower(b, Query::GroupCount, axis, entry));
        let (one, most) = (
            b.word(1),
            b.word(u32::MAX / self.elements / entry.workgroup[0]),
        );
        let others = b.math(Math::Or, &[y, z]);
        let both = [
            b.compare(Math::Eq, others, one),
            b.compare(Math::Le, x, most),
        ];
        b.math(Math::And, &both)
    }
}

/// By global.
pub(super) fn owners(unit: &Unit<'_>) -> Vec<Option<Owner>> {
    let narrow = Traits::BOOL | Traits::INT8 | Traits::INT16 | Traits::FLOAT16 | Traits::ODD_INT;
    if !(unit.globals.iter()).any(|it| unit.types.traits(it.ty).intersects(narrow)) {
        return vec![None; unit.globals.len()];
    }
    // `None` until the first store.
    let mut found: Vec<Option<Option<Owner>>> = vec![None; unit.globals.len()];
    for (id, function) in unit.functions.iter().enumerate() {
        let entry = unit.source.entry_points.get(id);
        let is_one_row =
            entry.is_some_and(|it| it.workgroup[1..] == [1, 1] && it.workgroup_from == [None; 3]);
        for instruction in function.instructions() {
            if !matches!(
                instruction.op,
                Op::Store | Op::Atomic(_) | Op::Raw(_) | Op::ConvertPointer | Op::Cooperative(_)
            ) {
                continue;
            }
            for &pointer in function.operands(instruction) {
                let Some(global) = function.root_global(pointer) else {
                    continue;
                };
                let is_plain = is_one_row && instruction.op == Op::Store;
                let elements = is_plain
                    .then(|| own_elements(unit, function, pointer))
                    .flatten();
                let owner = elements.map(|elements| Owner {
                    entry_point: id,
                    elements,
                });
                found[global] = Some(owner.filter(|_| found[global].is_none_or(|it| it == owner)));
            }
        }
    }
    found.into_iter().map(Option::flatten).collect()
}

fn own_elements(unit: &Unit<'_>, function: &Function, mut pointer: Value) -> Option<u32> {
    let step = |value| {
        function
            .definition(value)
            .map(|it| (it.op, function.operands(it)))
    };
    let constant = |value: Value| unit.constants.bits(value.as_constant()?);
    // An operation of a value and a constant, in either order.
    let with_constant = |math, value| match step(value)? {
        (Op::Math(found), &[a, b]) if found == math => match (constant(a), constant(b)) {
            (_, Some(number)) => Some((a, number)),
            (Some(number), _) => Some((b, number)),
            _ => None,
        },
        _ => None,
    };

    let index = loop {
        match step(pointer)? {
            (Op::Element, &[array, index]) if step(array)?.0 == Op::Contents => {
                let is_one_buffer = matches!(step(step(array)?.1[0])?.0, Op::Global(_));
                break is_one_buffer.then_some(index)?;
            }
            (Op::Element | Op::Field(_), operands) => pointer = operands[0],
            _ => return None,
        }
    };
    let (scaled, added) = with_constant(Math::Add, index).unwrap_or((index, 0));
    let (id, elements) = with_constant(Math::Mul, scaled).unwrap_or((scaled, 1));
    let (Op::Extract(0), &[ids]) = step(id)? else {
        return None;
    };
    let (Op::Load, &[variable]) = step(ids)? else {
        return None;
    };
    let role = unit.globals[function.root_global(variable)?].role;
    let is_id = matches!(
        role,
        Role::Query {
            builtin: BuiltIn::GlobalInvocationId,
            ..
        }
    );
    (is_id && added < elements).then_some(elements as u32)
}
