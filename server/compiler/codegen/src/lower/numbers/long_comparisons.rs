//! Compares integers of 64 bits by their halves, in a Vulkan module that may call NVIDIA's subroutines.
//!
//! NVIDIA optimizes such a module once more. It then finds the saturating sum in
//! `select(lt(add(a, b), a), MAX, add(a, b))` and its like, and computes only the low word of it. The sum
//! may be the user's own, and may reach the comparison through a variable or a call.

#[cfg(test)]
mod tests;

use super::opaque::hide;
use super::rewrite_math;
use crate::Workaround;
use crate::unit::{Builder, Unit};
use spvc_ir::Math::{self, *};
use spvc_ir::{Function, MathSet, Op, Traits, TypeId, Uses, Value, formula};

const COMPARING: MathSet = MathSet::of(&[Eq, Ne, Lt, Le, Gt, Ge, Min, Max]);

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    let functions = || unit.functions.iter();
    if !unit.needs(Workaround::CompareLongsByHalves)
        || !functions().any(|it| it.traits().contains(Traits::INT64))
        || !functions().any(|it| may_call_subroutine(unit, it))
    {
        return;
    }
    rewrite_math(unit, COMPARING, |b, math, _, operands| {
        let (x, y) = (operands[0], operands[1]);
        (b.types.is_int(b.ty(x)) && b.bits(x) == 64).then(|| {
            // Were the high half not hidden, the optimizer would join the two again.
            let [x_halves, y_halves] = [x, y].map(|it| {
                let [low, high] = halves(b, it);
                [low, hide(b, high)]
            });
            match math {
                Min => formula!(b, Select({ compare(b, Lt, x_halves, y_halves) }, x, y)),
                Max => formula!(b, Select({ compare(b, Lt, x_halves, y_halves) }, y, x)),
                _ => compare(b, math, x_halves, y_halves),
            }
        })
    });
}

/// NVIDIA uses subroutines to divide 64-bit integers, to cast floats to them, and for some
/// operations on `f64`.
fn may_call_subroutine(unit: &Unit<'_>, function: &Function) -> bool {
    let is_float = |it| unit.types.is_float(function.type_of(it, &unit.constants));
    let is_call = |it: &spvc_ir::Instruction| match it.op {
        Op::Math(DivUnchecked | RemUnchecked) => unit.types.bits(it.ty) == 64,
        Op::Math(Cast | CastUnchecked) => {
            unit.types.bits(it.ty) == 64 && is_float(function.operands(it)[0])
        }
        _ => false,
    };
    function.traits().contains(Traits::FLOAT64)
        || function.uses().contains(Uses::RAW)
        || function.instructions().iter().any(is_call)
}

/// Compares two numbers, each given as its [`halves`].
pub(super) fn compare(b: &mut Builder<'_, '_>, math: Math, x: [Value; 2], y: [Value; 2]) -> Value {
    let ([x_low, x_high], [y_low, y_high]) = (x, y);
    match math {
        Eq => formula!(b, And(Eq(x_high, y_high), Eq(x_low, y_low))),
        Ne => formula!(b, Not({ compare(b, Eq, x, y) })),
        Gt => compare(b, Lt, y, x),
        Le => formula!(b, Not({ compare(b, Lt, y, x) })),
        Ge => formula!(b, Not({ compare(b, Lt, x, y) })),
        _ => {
            let is_decided = formula!(b, Lt(x_high, y_high));
            formula!(b, Or(is_decided, And(Eq(x_high, y_high), Lt(x_low, y_low))))
        }
    }
}

/// The low half, and the high one, which has the number's sign.
pub(super) fn halves(b: &mut Builder<'_, '_>, value: Value) -> [Value; 2] {
    let is_signed = b.types.is_signed(b.ty(value));
    let word = b.types.int(32, is_signed);
    let high = formula!(b, Cast(Shr(value, 32), word));
    [b.cast(value, TypeId::U32), high]
}
