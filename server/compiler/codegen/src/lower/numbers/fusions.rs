//! Keeps an operation from the form in which NVIDIA fuses it with the next, wrongly.
//!
//! Which operation comes next is known only to the driver, once it has inlined and unrolled.

#[cfg(test)]
mod tests;

use super::opaque::hide;
use super::rewrite_math;
use crate::Workaround;
use crate::unit::Unit;
use spvc_ir::Math::{Max, Min, Neg, ShlUnchecked, Sub};
use spvc_ir::{MathSet, Traits, formula};

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    let chooses = |it: &spvc_ir::Function| it.math().intersects(MathSet::of(&[Min, Max]));
    if unit.needs(Workaround::HideNegations) && unit.functions.iter().any(chooses) {
        hide_negations(unit);
    }
    if unit.needs(Workaround::MultiplyForLongShifts) && !unit.emulated.contains(Traits::INT64) {
        multiply_for_long_shifts(unit);
    }
}

/// The driver joins two `max`es in one instruction, and can drop an operand's negation.
fn hide_negations(unit: &mut Unit<'_>) {
    rewrite_math(unit, MathSet::of(&[Neg, Sub]), |b, math, ty, operands| {
        let is_word = b.types.is_int(ty) && b.types.bits(ty) == 32;
        (is_word && (math == Neg || b.known(operands[0]) == Some(0))).then(|| {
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
