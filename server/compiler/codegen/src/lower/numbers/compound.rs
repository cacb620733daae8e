//! Removes the integer operations that are a few simpler ones at any width: those that saturate or
//! report overflow, guarded shifts, rotations and `clamp`; and for several limbs also `abs`, `min`,
//! `max` and signed `mul_hi`. What OpenCL.std has for a native type stays.

#[cfg(test)]
mod tests;

use super::{division, is_too_wide_to_convert, is_wide, rewrite_math};
use crate::Workaround;
use crate::unit::{Builder, Unit};
use spvc_ir::Math::{self, *};
use spvc_ir::build::ones;
use spvc_ir::{MathSet, TypeId, Value, formula};

#[rustfmt::skip]
const REMOVED: MathSet = MathSet::of(&[
    AddSat, SubSat, MulSat, ShlSat, AddOverflow, SubOverflow, MulOverflow, ShlOverflow,
    Shl, Shr, Rotl, Rotr, Abs, Min, Max, Clamp, MulHi,
]);

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    rewrite_math(unit, REMOVED, |b, math, ty, operands| {
        (!b.types.is_float(ty)).then(|| expand(b, math, operands))
    });
}

fn expand(b: &mut Builder<'_, '_>, math: Math, operands: &[Value]) -> Value {
    let (x, y) = (operands[0], operands[operands.len() - 1]);
    let ty = b.ty(x);
    let (is_signed, is_wide) = (b.types.is_signed(ty), is_wide(b, ty));
    let has_opencl_instruction = b.is_kernel() && b.is_native(ty);
    if let Some(wrapping) = math.overflowing() {
        let (value, flag) = with_overflow(b, wrapping, x, y);
        return b.pair(value, flag);
    }
    match math {
        AddSat | SubSat | Rotl if has_opencl_instruction => b.math(math, operands),
        Rotr if has_opencl_instruction => formula!(b, Rotl(x, Neg(y))),
        AddSat => saturating(b, Add, x, y),
        SubSat if !is_signed && !is_wide => formula!(b, Sub({ expand(b, Max, operands) }, y)),
        SubSat => saturating(b, Sub, x, y),
        MulSat => saturating(b, Mul, x, y),
        ShlSat => saturating(b, Shl, x, y),
        Shl | Shr => shift(b, math, x, y),
        Rotl | Rotr => rotate(b, math, x, y),
        Clamp => {
            let raised = expand(b, Max, &operands[..2]);
            expand(b, Min, &[raised, y])
        }
        Abs if !is_signed => x,
        Abs if is_too_wide_to_convert(b, ty) => formula!(b, Select(Lt(x, 0), Neg(x), x)),
        Min if is_too_wide_to_convert(b, ty) => formula!(b, Select(Lt(x, y), x, y)),
        Max if is_too_wide_to_convert(b, ty) => formula!(b, Select(Lt(x, y), y, x)),
        MulHi if is_wide && is_signed => {
            // Read as unsigned, a negative factor is too large by 2^N.
            let high = formula!(b, MulHi({ b.unsigned(x) }, { b.unsigned(y) }));
            let excess = formula!(b, Add(Select(Lt(x, 0), y, 0), Select(Lt(y, 0), x, 0)));
            formula!(b, Sub({ b.signed(high) }, excess))
        }
        _ => b.math(math, operands),
    }
}

/// The wrapped result, and whether it differs from the exact one.
fn with_overflow(b: &mut Builder<'_, '_>, math: Math, x: Value, y: Value) -> (Value, Value) {
    let value = expand(b, math, &[x, y]);
    let flag = match (math, b.types.is_signed(b.ty(x))) {
        (Add, false) => formula!(b, Lt(value, x)),
        (Sub, false) => formula!(b, Lt(x, y)),
        (Add, true) => formula!(b, Lt(And(Xor(x, value), Xor(y, value)), 0)),
        (Sub, true) => formula!(b, Lt(And(Xor(x, value), Xor(x, y)), 0)),
        (Mul, _) => {
            let high = expand(b, MulHi, &[x, y]);
            formula!(b, Ne(high, Shr(value, { b.bits(x) })))
        }
        _ => formula!(b, Ne({ shift(b, Shr, value, y) }, x)),
    };
    (value, flag)
}

fn saturating(b: &mut Builder<'_, '_>, math: Math, x: Value, y: Value) -> Value {
    let (ty, bits) = (b.ty(x), b.bits(x));
    let (value, overflows) = with_overflow(b, math, x, y);
    let limit = match (math, b.types.is_signed(ty)) {
        (Sub, false) => b.zero(ty),
        (_, false) => b.number(ty, -1),
        (Mul, true) => formula!(b, Xor(Shr(Xor(x, y), bits), { ones(bits - 1) })),
        (_, true) => formula!(b, Xor(Shr(x, bits), { ones(bits - 1) })),
    };
    b.select(overflows, limit, value)
}

/// The guard folds away for a constant amount.
fn shift(b: &mut Builder<'_, '_>, math: Math, value: Value, amount: Value) -> Value {
    let bits = b.bits(value);
    let shifted = match math {
        Shl => formula!(b, ShlUnchecked(value, amount)),
        _ if b.types.is_signed(b.ty(value)) => {
            return formula!(b, ShrUnchecked(value, Min(amount, { bits - 1 })));
        }
        _ => formula!(b, ShrUnchecked(value, amount)),
    };
    formula!(b, Select(Lt(amount, bits), shifted, 0))
}

fn rotate(b: &mut Builder<'_, '_>, math: Math, value: Value, amount: Value) -> Value {
    let width = b.number(b.ty(amount), b.bits(value));
    let (_, forward) = division::divide(b, amount, width);

    let rest = formula!(b, Sub(width, forward));
    let (_, back) = division::divide(b, rest, width);
    let (left, right) = match math {
        Rotl => (forward, back),
        _ => (back, forward),
    };
    let pattern = b.unsigned(value);
    // A 16-bit rotation by 8 is a swap of two bytes, which NVIDIA gets wrong when it is written
    // with two shifts.
    if b.bits(value) == 16 && b.needs(Workaround::SwapBytesByMultiplying) {
        let twice = formula!(b, Mul(Cast(pattern, { TypeId::U32 }), 0x1_0001));
        return formula!(
            b,
            Cast(ShrUnchecked(twice, right), { b.element_type(value) })
        );
    }
    let rotated = formula!(
        b,
        Or(ShlUnchecked(pattern, left), ShrUnchecked(pattern, right))
    );
    b.cast(rotated, b.element_type(value))
}
