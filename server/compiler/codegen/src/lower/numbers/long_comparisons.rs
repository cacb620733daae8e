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
use spvc_ir::Math::*;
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
        (b.types.is_int(b.ty(x)) && b.bits(x) == 64).then(|| match math {
            Eq => is_equal(b, x, y),
            Ne => formula!(b, Not({ is_equal(b, x, y) })),
            Lt => is_less(b, x, y),
            Gt => is_less(b, y, x),
            Le => formula!(b, Not({ is_less(b, y, x) })),
            Ge => formula!(b, Not({ is_less(b, x, y) })),
            Min => formula!(b, Select({ is_less(b, x, y) }, x, y)),
            _ => formula!(b, Select({ is_less(b, x, y) }, y, x)),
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

fn is_equal(b: &mut Builder<'_, '_>, x: Value, y: Value) -> Value {
    let [[x_low, x_high], [y_low, y_high]] = [x, y].map(|it| halves(b, it));
    formula!(b, And(Eq(x_high, y_high), Eq(x_low, y_low)))
}

fn is_less(b: &mut Builder<'_, '_>, x: Value, y: Value) -> Value {
    let [[x_low, x_high], [y_low, y_high]] = [x, y].map(|it| halves(b, it));
    let is_decided = formula!(b, Lt(x_high, y_high));
    formula!(b, Or(is_decided, And(Eq(x_high, y_high), Lt(x_low, y_low))))
}

/// The low and high halves. The high one has the number's sign, and is hidden so that the optimizer
/// does not join the two again.
fn halves(b: &mut Builder<'_, '_>, value: Value) -> [Value; 2] {
    let is_signed = b.types.is_signed(b.ty(value));
    let word = b.types.int(32, is_signed);
    let high = formula!(b, Cast(Shr(value, 32), word));
    [b.cast(value, TypeId::U32), hide(b, high)]
}
