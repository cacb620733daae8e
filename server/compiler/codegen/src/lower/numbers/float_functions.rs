//! Removes the operations on floats that the API's extended set lacks, or does not round as KIR does.

use super::{doubles, rewrite_math, soft_float};
use crate::builder::Builder;
use crate::unit::Unit;
use spvc_ir::Math::{self, *};
use spvc_ir::{MathSet, TypeId, Value};
use std::f64::consts::LOG10_2;

#[rustfmt::skip]
const REMOVED: MathSet = MathSet::of(&[
    Fma, Mod, ModUnchecked, DivFloor, DivFloorUnchecked,
    Sin, Cos, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh, Exp, Exp2, Log, Log2, Log10, Pow,
]);

pub(super) fn lower(unit: &mut Unit<'_>) {
    rewrite_math(unit, REMOVED, |b, math, ty, operands| {
        b.types
            .is_float(ty)
            .then(|| replace(b, math, ty, operands))?
    });
}

fn replace(b: &mut Builder<'_, '_>, math: Math, ty: TypeId, operands: &[Value]) -> Option<Value> {
    let is_kernel = b.is_kernel();
    Some(match (math, operands) {
        (Fma, _) if is_kernel && b.is_native(ty) => return None,
        (Fma, _) => b.call_or_fold("fma", operands, ty, |b, it| {
            soft_float::fused_multiply_add(b, [it[0], it[1], it[2]])
        }),
        (DivFloor | DivFloorUnchecked, &[x, y]) => formula!(b, Floor(Div(x, y))),
        (Mod | ModUnchecked, &[x, y]) => {
            let rest = formula!(b, Rem(x, y));
            let wrong_side = formula!(b, And(Ne(rest, 0), Ne(Lt(rest, 0), Lt(y, 0))));
            formula!(b, Select(wrong_side, Add(rest, y), rest))
        }
        _ if is_kernel => return None,
        _ if b.types.bits(ty) == 64 => doubles::transcendental(b, math, operands),
        (Log10, &[x]) => {
            let (single, element) = (b.cast(x, TypeId::F32), b.element_type(x));
            formula!(b, Cast(Mul(Log2(single), LOG10_2), element))
        }
        _ => return None,
    })
}
