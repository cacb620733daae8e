//! Removes the operations on floats that the API's extended set lacks, or does not round as KIR does.

#[cfg(test)]
mod tests;

use super::{doubles, rewrite_math, soft_float};
use crate::Workaround;
use crate::unit::{Builder, Unit};
use spvc_ir::Math::{self, *};
use spvc_ir::{MathSet, TypeId, Value, formula};
use std::f64::consts::LOG10_2;

#[rustfmt::skip]
const REMOVED: MathSet = MathSet::of(&[
    Fma, Trunc, Round, Mod, ModUnchecked, DivFloor, DivFloorUnchecked,
    Sin, Cos, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh, Exp, Exp2, Log, Log2, Log10, Pow,
]);

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    rewrite_math(unit, REMOVED, |b, math, ty, operands| {
        b.types
            .is_float(ty)
            .then(|| replace(b, math, ty, operands))?
    });
}

fn replace(b: &mut Builder<'_, '_>, math: Math, ty: TypeId, operands: &[Value]) -> Option<Value> {
    let (is_kernel, is_double) = (b.is_kernel(), b.types.bits(ty) == 64);
    Some(match (math, operands) {
        (Fma, _) if has_exact_fma(b, ty) => return None,
        (Fma, _) => b.call_or_fold("fma", operands, ty, |b, it| {
            soft_float::fused_multiply_add(b, [it[0], it[1], it[2]])
        }),
        (Trunc | Round, _) if !b.needs(Workaround::RoundDoublesByFloor) => return None,
        (Trunc, &[x]) if is_double => {
            let is_negative = soft_float::is_negative(b, x);
            formula!(b, Select(is_negative, Ceil(x), Floor(x)))
        }
        (Round, &[x]) if is_double => round_by_floor(b, x),
        (DivFloor | DivFloorUnchecked, &[x, y]) => formula!(b, Floor(Div(x, y))),
        (Mod | ModUnchecked, &[x, y]) => {
            let rest = formula!(b, Rem(x, y));
            let wrong_side = formula!(b, And(Ne(rest, 0), Ne(Lt(rest, 0), Lt(y, 0))));
            formula!(b, Select(wrong_side, Add(rest, y), rest))
        }
        _ if is_kernel => return None,
        _ if is_double => doubles::transcendental(b, math, operands),
        (Log10, &[x]) => {
            let (single, element) = (b.cast(x, TypeId::F32), b.element_type(x));
            formula!(b, Cast(Mul(Log2(single), LOG10_2), element))
        }
        _ => return None,
    })
}

/// Whether the target's `fma` rounds once. OpenCL promises that, but Mesa's Clover, which reads
/// only SPIR-V 1.0, rounds an `f64` twice.
fn has_exact_fma(unit: &Unit<'_>, ty: TypeId) -> bool {
    let may_be_clover =
        unit.needs(Workaround::EmulateDoubleFma) && unit.target.spirv_version().minor == 0;
    unit.is_kernel() && unit.is_native(ty) && !(may_be_clover && unit.types.bits(ty) == 64)
}

fn round_by_floor(b: &mut Builder<'_, '_>, x: Value) -> Value {
    let size = formula!(b, Abs(x));
    let below = formula!(b, Floor(size));
    let rest = formula!(b, Sub(size, below));
    let even = formula!(b, Mul(Ceil(Mul(below, 0.5)), 2));
    let nearest = formula!(b, Select(Gt(rest, 0.5), Add(below, 1), below));
    let size = formula!(b, Select(Eq(rest, 0.5), even, nearest));
    let is_negative = soft_float::is_negative(b, x);
    formula!(b, Select(is_negative, Neg(size), size))
}
