//! Removes the operations on floats that the API's extended set lacks.

#[cfg(test)]
mod tests;

use super::{is_soft_double, rewrite_math, soft_float};
use crate::Workaround;
use crate::unit::{Builder, Unit};
use spvc_ir::Math::{self, *};
use spvc_ir::{MathSet, TypeId, Value, formula};
use std::f64::consts::LOG10_2;

const REMOVED: MathSet = MathSet::of(&[Trunc, Round, Mod, DivFloor, Log10]);

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    rewrite_math(unit, REMOVED, |b, math, ty, operands| {
        b.types
            .is_float(ty)
            .then(|| replace(b, math, ty, operands))?
    });
}

fn replace(b: &mut Builder<'_, '_>, math: Math, ty: TypeId, operands: &[Value]) -> Option<Value> {
    let is_double = b.types.bits(ty) == 64 && !is_soft_double(b, ty);
    Some(match (math, operands) {
        (Trunc | Round, _) if !b.needs(Workaround::RoundDoublesByFloor) => return None,
        (Trunc, &[x]) if is_double => {
            let is_negative = soft_float::is_negative(b, x);
            formula!(b, Select(is_negative, Ceil(x), Floor(x)))
        }
        (Round, &[x]) if is_double => round_by_floor(b, x),
        (DivFloor, &[x, y]) => formula!(b, Floor(Div(x, y))),
        (Mod, &[x, y]) => {
            let rest = formula!(b, Rem(x, y));
            let wrong_side = formula!(b, And(Ne(rest, 0), Ne(Lt(rest, 0), Lt(y, 0))));
            formula!(b, Select(wrong_side, Add(rest, y), rest))
        }
        (Log10, &[x]) if !b.is_kernel() => {
            let (single, element) = (b.cast(x, TypeId::F32), b.element_type(x));
            formula!(b, Cast(Mul(Log2(single), LOG10_2), element))
        }
        _ => return None,
    })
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
