//! Removes what Mesa 22 gets wrong of an `i32` that is widened to 64 bits: its comparison with a
//! constant, even one that only the driver knows of or makes, as it does for a division.

use super::rewrite_math;
use crate::builder::Builder;
use crate::unit::Unit;
use spvc_ir::Math::{self, *};
use spvc_ir::{MathSet, Op, Traits, TypeId, Value};

pub(super) fn lower(unit: &mut Unit<'_>) {
    if !(unit.functions.iter()).any(|it| it.traits().contains(Traits::INT64)) {
        return;
    }
    // NVIDIA's OpenGL miscompiles the cast as complements, a bias, halves or a `select`, so there
    // only the comparisons that are in plain sight can be mended.
    match unit.is_opengl() {
        true => rewrite_math(unit, MathSet::of(&[Lt, Le, Gt, Ge]), compare_narrow),
        false => rewrite_math(unit, MathSet::of(&[Cast]), widen_complement),
    }
}

/// Mesa does not see through the two complements, and LLVM drops them.
fn widen_complement(b: &mut Builder<'_, '_>, _: Math, ty: TypeId, all: &[Value]) -> Option<Value> {
    let (x, element) = (all[0], b.types.scalar(ty));
    let widens = b.types.is_int(ty) && b.types.bits(ty) == 64 && b.element_type(x) == TypeId::I32;
    widens.then(|| formula!(b, Not(Cast(Not(x), element))))
}

fn compare_narrow(b: &mut Builder<'_, '_>, math: Math, _: TypeId, all: &[Value]) -> Option<Value> {
    let mut operands = [all[0], all[1]];
    let position = usize::from(operands[0].as_constant().is_some());
    let (wide, constant) = (operands[position], b.known(operands[1 - position])?);
    let (Op::Math(Cast), &[narrow]) = b.definition(wide)? else {
        return None;
    };
    if b.element_type(narrow) != TypeId::I32 || b.bits(wide) != 64 || !b.types.is_signed(b.ty(wide))
    {
        return None;
    }
    match i32::try_from(constant as i64) {
        Ok(constant) => {
            operands[position] = narrow;
            operands[1 - position] = b.number(b.ty(narrow), constant);
        }
        // Every `i32` is on the same side of it.
        Err(_) => operands[position] = b.zero(b.ty(wide)),
    }
    Some(b.compare(math, operands[0], operands[1]))
}
