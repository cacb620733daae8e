//! Removes each `select` that SPIR-V lacks before 1.4: of a vector by one bool, or of an aggregate.

#[cfg(test)]
mod tests;

use super::rewrite_math;
use crate::unit::{Builder, Unit};
use spvc_ir::{Math, MathSet, Op, TypeId, Value};

/// A larger aggregate is copied under a branch, in a helper.
const MOST_BYTES_BY_PARTS: u32 = 128;

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    let removed = MathSet::of(&[Math::Select]);
    rewrite_math(unit, removed, |b, _, ty, operands| {
        let is_lane_by_lane = b.types.part_count(ty).is_none() || b.lanes(operands[0]) > 1;
        (!is_lane_by_lane).then(|| select(b, ty, [operands[0], operands[1], operands[2]]))
    });
}

fn select(b: &mut Builder<'_, '_>, ty: TypeId, [condition, x, y]: [Value; 3]) -> Value {
    match b.types.part_count(ty).filter(|_| b.types.lanes(ty) == 1) {
        None => {
            let conditions = b.splat(condition, b.types.lanes(ty));
            b.select(conditions, x, y)
        }
        Some(count) if b.types.size(ty) <= MOST_BYTES_BY_PARTS => {
            let parts = (0..count).map(|index| {
                let [x, y] = [x, y].map(|it| b.extract(it, index));
                select(b, b.ty(x), [condition, x, y])
            });
            let parts: Vec<_> = parts.collect();
            b.push(Op::Make, ty, &parts)
        }
        Some(_) => b.call_helper("select", &[condition, x, y], ty, |b, it| {
            b.when(it[0], |b| _ = b.effect(Op::Return, &[it[1]]));
            it[2]
        }),
    }
}
