//! Rewrites the casts to and from floats that SPIR-V leaves undefined, may round in any direction,
//! or has no types for. Each remaining cast is exact or rounds to nearest even, and involves no
//! integer of several limbs.

#[cfg(test)]
mod tests;

use super::soft_float::{self, Format, Unpacked};
use super::{halves, is_soft_double, is_too_wide_to_convert, rewrite_math};
use crate::Workaround;
use crate::unit::{Builder, Unit};
use rspirv::spirv;
use spvc_ir::build::used_bits;
use spvc_ir::build::{ones, power_of_two};
use spvc_ir::{Math, MathSet, TypeId, Value, formula};

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    let removed = MathSet::of(&[Math::Cast, Math::CastUnchecked]);
    rewrite_math(unit, removed, |b, math, to, operands| {
        let (value, from) = (operands[0], b.ty(operands[0]));
        if b.types.is_bool(from) {
            None
        } else if b.types.is_float(to) {
            Some(to_float(b, value, to))
        } else if b.types.is_float(from) {
            Some(to_integer(b, math, value, to))
        } else {
            None
        }
    });
}

fn to_float(b: &mut Builder<'_, '_>, value: Value, to: TypeId) -> Value {
    let (from, bits) = (b.ty(value), b.types.bits(to));
    let is_soft = is_soft_double(b, from) || is_soft_double(b, to);
    if b.types.is_float(from) && (is_soft || (b.bits(value), bits) == (64, 16)) {
        b.call_helper("float to float", &[value], to, |b, it| {
            let number = soft_float::unpack(b, it[0]);
            let rounded = soft_float::pack(b, number, bits);
            let infinity = b.number(to, f64::INFINITY);
            let infinity = formula!(
                b,
                Select({ number.negative }, { f64::NEG_INFINITY }, infinity)
            );
            let special = formula!(
                b,
                Select({ soft_float::is_nan(b, it[0]) }, { f64::NAN }, infinity)
            );
            formula!(
                b,
                Select({ soft_float::is_finite(b, it[0]) }, rounded, special)
            )
        })
    } else if is_soft || is_too_wide_to_convert(b, from) {
        b.call_helper("integer to float", &[value], to, |b, it| {
            let exponent = b.types.with_element(from, TypeId::I32);
            let magnitude = b.math(Math::Abs, it);
            let number = Unpacked {
                negative: formula!(b, Lt({ it[0] }, 0)),
                significand: b.unsigned(magnitude),
                exponent: b.zero(exponent),
            };
            soft_float::pack(b, number, bits)
        })
    } else if bits == 32 && may_round_twice(b, value) {
        let (high, low) = (formula!(b, Shr(value, 16)), formula!(b, And(value, 0xffff)));
        let [high, low] = [high, low].map(|half| b.cast(half, TypeId::F32));
        formula!(b, Add(Mul(high, 0x1_0000), low))
    } else if bits > 16 {
        b.cast(value, b.types.scalar(to))
    } else {
        // An integer that is too large for an `f32` to hold exactly overflows an `f16` anyway, so
        // this rounds only once.
        let single = b.cast(value, TypeId::F32);
        if b.is_kernel() || !b.is_native(to) {
            return b.cast(single, b.types.scalar(to));
        }
        // A shader's own conversion may truncate, and on several drivers it does.
        let exact = halves::round(b, single);
        b.core(spirv::Op::FConvert, to, &[exact])
    }
}

/// Whether a driver may round this conversion twice. SwiftShader converts the low 31 bits of a
/// `u32`, and then adds the top one.
fn may_round_twice(b: &Builder<'_, '_>, value: Value) -> bool {
    b.needs(Workaround::ConvertWordByHalves)
        && b.element_type(value) == TypeId::U32
        && used_bits(b, value) == 32
}

fn to_integer(b: &mut Builder<'_, '_>, math: Math, mut value: Value, to: TypeId) -> Value {
    if b.bits(value) == 16 {
        value = b.cast(value, TypeId::F32);
    }
    let element = b.types.scalar(to);
    if is_soft_double(b, b.ty(value)) || is_too_wide_to_convert(b, to) {
        b.call_helper("float to integer", &[value], to, |b, it| {
            saturate(b, it[0], to, |b, float| truncate(b, float, element))
        })
    } else if math == Math::Cast {
        saturate(b, value, to, |b, it| {
            formula!(b, CastUnchecked(it, element))
        })
    } else {
        formula!(b, CastUnchecked(value, element))
    }
}

/// A saturating cast, in which `convert` sees only floats that are in range. The tests are on the
/// bit pattern, since a driver may assume that no float is a NaN or an infinity.
fn saturate(
    b: &mut Builder<'_, '_>,
    float: Value,
    to: TypeId,
    convert: impl FnOnce(&mut Builder<'_, '_>, Value) -> Value,
) -> Value {
    let (format, is_signed) = (Format::of(b.bits(float)), b.types.is_signed(to));
    let digits = b.types.bits(to) - u16::from(is_signed);
    let mut max = b.number(to, ones(digits));
    // Without a sign, the pattern of every negative float is above that of infinity.
    let size = match is_signed {
        true => soft_float::magnitude(b, float),
        false => b.unsigned(float),
    };
    if is_signed {
        let is_negative = soft_float::is_negative(b, float);
        max = formula!(b, Select(is_negative, { power_of_two(digits) }, max));
    }
    let fits = formula!(b, Lt(size, { format.power_of_two(digits) }));
    let safe = formula!(b, Select(fits, float, 0));
    let converted = convert(b, safe);
    let is_settled = formula!(b, Or(fits, Gt(size, { format.infinity() })));
    b.select(is_settled, converted, max)
}

fn truncate(b: &mut Builder<'_, '_>, float: Value, element: TypeId) -> Value {
    let number = soft_float::unpack(b, float);
    let (exponent, amount) = (number.exponent, TypeId::U32);
    // NVIDIA can take `max(-exponent, 0)` for the same value as `max(exponent, 0)`.
    let up = formula!(b, Max(exponent, 0));
    let (left, right) = (
        formula!(b, Cast(up, amount)),
        formula!(b, Cast(Sub(up, exponent), amount)),
    );
    let whole = formula!(b, Cast(Shr({ number.significand }, right), element));
    let size = formula!(b, ShlUnchecked(whole, left));
    match b.types.is_signed(element) {
        true => formula!(b, Select({ number.negative }, Neg(size), size)),
        false => size,
    }
}
