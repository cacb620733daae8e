//! Hides from Mesa 22 that a 64-bit integer is a sign-extended `i32`. Mesa compares such a value
//! with a constant wrongly, including the constants that it makes itself for a division.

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
