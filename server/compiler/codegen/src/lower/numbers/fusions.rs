//! Keeps an operation from the form in which NVIDIA fuses it with the next, wrongly.
//!
//! Which operation comes next is known only to the driver, once it has inlined and unrolled.

#[cfg(test)]
mod tests;

use super::opaque::hide;
use super::rewrite_math;
use crate::Workaround;
use crate::unit::Unit;
use spvc_ir::Math::{self, Max, Min, Neg, ShlUnchecked, Sub};
use spvc_ir::{Function, MathSet, Op, Traits, TypeId, Value, formula};

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    let chooses = |it: &Function| it.math().intersects(MathSet::of(&[Min, Max]));
    if unit.needs(Workaround::HideNegations)
        && unit.functions.iter().any(chooses)
        && unit.functions.iter().any(|it| has_negation(unit, it))
    {
        hide_negations(unit);
    }
    if unit.needs(Workaround::MultiplyForLongShifts) && !unit.emulated.contains(Traits::INT64) {
        multiply_for_long_shifts(unit);
    }
}

/// Most functions have a `sub`, and looking is much cheaper than rewriting.
fn has_negation(unit: &Unit<'_>, function: &Function) -> bool {
    function.instructions().iter().any(|it| match it.op {
        Op::Math(math) => negates_word(unit, math, it.ty, function.operands(it)),
        _ => false,
    })
}

fn negates_word(unit: &Unit<'_>, math: Math, ty: TypeId, operands: &[Value]) -> bool {
    let is_zero = |it: Value| it.as_constant().and_then(|it| unit.constants.bits(it)) == Some(0);
    (math == Neg || (math == Sub && is_zero(operands[0])))
        && unit.types.is_int(ty)
        && unit.types.bits(ty) == 32
}

/// The driver joins two `max`es in one instruction, and can drop an operand's negation.
fn hide_negations(unit: &mut Unit<'_>) {
    rewrite_math(unit, MathSet::of(&[Neg, Sub]), |b, math, ty, operands| {
        negates_word(b, math, ty, operands).then(|| {
            let negated = b.math(math, operands);
            hide(b, negated)
        })
    });
}

/// The driver joins a shift and a sum in one instruction, which has five bits for the amount. It
/// moves a word for a shift by 32.
fn multiply_for_long_shifts(unit: &mut Unit<'_>) {
    rewrite_math(unit, MathSet::of(&[ShlUnchecked]), |b, _, ty, operands| {
        let (value, amount) = (operands[0], operands[1]);
        (b.types.bits(ty) == 64 && b.known(amount) != Some(32)).then(|| {
            let one = b.constant(ty, 1);
            formula!(b, Mul(value, ShlUnchecked(one, amount)))
        })
    });
}
