//! Hides a 32-bit dividend from NVIDIA's Vulkan optimizer.
//!
//! That optimizer divides small numbers through a float, and takes a small negative number that was
//! cast to `u32` to be small. It also recognizes the overflow test in `div(mul(a, b), a)`, and then
//! fails to compile it.

#[cfg(test)]
mod tests;

use super::opaque::hide;
use super::rewrite_math;
use crate::Workaround;
use crate::unit::Unit;
use spvc_ir::Math::{DivUnchecked, RemUnchecked};
use spvc_ir::build::used_bits;
use spvc_ir::{MathSet, Op};

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    if !unit.needs(Workaround::HideDividend) {
        return;
    }
    let divisions = MathSet::of(&[DivUnchecked, RemUnchecked]);
    rewrite_math(unit, divisions, |b, math, ty, operands| {
        let (dividend, divisor) = (operands[0], operands[1]);
        // A driver turns a division by a constant into a multiplication, which has neither fault.
        let is_constant = matches!(
            b.definition(divisor),
            None | Some((Op::Specialization(_), _))
        );
        let is_word = b.types.is_int(ty) && b.types.bits(ty) == 32;
        if is_constant || !is_word || used_bits(b, dividend) < 32 {
            return None;
        }
        let hidden = hide(b, dividend);
        Some(b.math(math, &[hidden, divisor]))
    });
}
