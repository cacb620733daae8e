//! Removes what Mesa 22 gets wrong of an `i32` that is widened to 64 bits: its comparison with a
//! constant, even one that only the driver knows of or makes, as it does for a division.

#[cfg(test)]
mod tests;

use super::rewrite_math;
use crate::Workaround;
use crate::unit::{Builder, Unit};
use spvc_ir::Math::{self, *};
use spvc_ir::{MathSet, Traits, TypeId, Value, formula};

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    let has_longs = (unit.functions.iter()).any(|it| it.traits().contains(Traits::INT64));
    if has_longs && unit.needs(Workaround::ComplementAroundWidening) {
        rewrite_math(unit, MathSet::of(&[Cast]), widen_complement);
    }
}

/// Mesa does not see through the two complements, and LLVM drops them.
fn widen_complement(b: &mut Builder<'_, '_>, _: Math, ty: TypeId, all: &[Value]) -> Option<Value> {
    let (x, element) = (all[0], b.types.scalar(ty));
    let widens = b.types.is_int(ty) && b.types.bits(ty) == 64 && b.element_type(x) == TypeId::I32;
    widens.then(|| formula!(b, Not(Cast(Not(x), element))))
}
