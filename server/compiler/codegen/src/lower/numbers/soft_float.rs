//! Floats taken apart and put together with integers alone, so that no driver's rounding, flushing
//! or algebra can change the result.

use crate::unit::Builder;
use spvc_ir::build::ones;
use spvc_ir::{TypeId, Value, formula};

const I32: TypeId = TypeId::I32;
const U32: TypeId = TypeId::U32;

/// The layout of an IEEE 754 float.
#[derive(Clone, Copy)]
pub(super) struct Format {
    bits: u16,
    pub fraction_bits: u16,
    pub bias: i32,
}

impl Format {
    pub(super) fn of(bits: u16) -> Self {
        let (fraction_bits, bias) = match bits {
            16 => (10, 15),
            32 => (23, 127),
            _ => (52, 1023),
        };
        Self {
            bits,
            fraction_bits,
            bias,
        }
    }

    /// The pattern of 2 to a power that is not negative, which may be infinity.
    pub(super) fn power_of_two(self, exponent: u16) -> u64 {
        let field = self.bias + i32::from(exponent).min(self.bias + 1);
        (field as u64) << self.fraction_bits
    }

    pub(super) fn infinity(self) -> u64 {
        self.power_of_two(u16::MAX)
    }

    /// The width of the integers that patterns are worked on in.
    fn word(self) -> u16 {
        self.bits.max(32)
    }
}

/// The number `±significand × 2^exponent`: a bool, an unsigned integer and an `i32`.
#[derive(Clone, Copy)]
pub(super) struct Unpacked {
    pub negative: Value,
    pub significand: Value,
    pub exponent: Value,
}

/// The pattern of a float without its sign, which orders as the float's size does.
pub(super) fn magnitude(b: &mut Builder<'_, '_>, float: Value) -> Value {
    let format = Format::of(b.bits(float));
    let pattern = b.unsigned(float);
    let pattern = b.resize(pattern, format.word());
    formula!(b, And(pattern, { ones(format.bits - 1) }))
}

pub(super) fn is_negative(b: &mut Builder<'_, '_>, float: Value) -> Value {
    formula!(b, Lt({ b.signed(float) }, 0))
}

pub(super) fn is_nan(b: &mut Builder<'_, '_>, float: Value) -> Value {
    let infinity = Format::of(b.bits(float)).infinity();
    formula!(b, Gt({ magnitude(b, float) }, infinity))
}

pub(super) fn is_finite(b: &mut Builder<'_, '_>, float: Value) -> Value {
    let infinity = Format::of(b.bits(float)).infinity();
    formula!(b, Lt({ magnitude(b, float) }, infinity))
}

/// An infinity or a NaN gives a number that is too large for the format.
pub(super) fn unpack(b: &mut Builder<'_, '_>, float: Value) -> Unpacked {
    let Format {
        fraction_bits,
        bias,
        ..
    } = Format::of(b.bits(float));
    let pattern = magnitude(b, float);
    let word = b.element_type(pattern);
    let field = formula!(b, Max(Cast(Shr(pattern, fraction_bits), I32), 1));
    // Reducing the exponent field to 1 leaves exactly the implicit leading bit of a normal number.
    let above = formula!(b, Shl(Cast(Sub(field, 1), word), fraction_bits));
    Unpacked {
        negative: is_negative(b, float),
        significand: formula!(b, Sub(pattern, above)),
        exponent: formula!(b, Sub(field, { bias + i32::from(fraction_bits) })),
    }
}

/// The nearest float of this width, ties to even.
pub(super) fn pack(b: &mut Builder<'_, '_>, number: Unpacked, bits: u16) -> Value {
    let format = Format::of(bits);
    let Format {
        fraction_bits,
        bias,
        ..
    } = format;
    let word = b.types.int(format.word(), false);
    let width = b.bits(number.significand).next_multiple_of(format.word());
    let significand = b.resize(number.significand, width);

    // The significand becomes one word with its top bit set. Its lowest bit is a sticky bit for all
    // that did not fit.
    let zeros = formula!(b, Clz(significand));
    let normal = formula!(b, ShlUnchecked(significand, Min(zeros, { width - 1 })));
    let cut = width - format.word();
    let is_inexact = formula!(b, Ne(And(normal, { ones(cut) }), 0));
    let mut top = formula!(b, Or(Cast(Shr(normal, cut), word), Cast(is_inexact, word)));
    let field = formula!(b, Sub({ number.exponent }, Cast(zeros, I32)));
    let field = formula!(b, Add(field, { bias + i32::from(width) - 1 }));
    // No integer is subnormal.
    if b.known(number.exponent) != Some(0) {
        let lacking = formula!(b, Cast(Max(Sub(1, field), 0), U32));
        top = shift_right_sticky(b, top, lacking);
    }

    let spare = format.word() - fraction_bits - 1;
    let kept = formula!(b, Shr(top, spare));
    let rest = formula!(b, Add(And(top, { ones(spare) }), And(kept, 1)));
    let rounding = formula!(b, Shr(Add(rest, { ones(spare - 1) }), spare));
    // The leading bit adds 1 to the field, as does a carry out of the fraction.
    let field = formula!(b, Cast(Sub(Clamp(field, 1, { 2 * bias + 1 }), 1), word));
    let pattern = formula!(b, Add(Shl(field, fraction_bits), Add(kept, rounding)));
    let pattern = formula!(b, Min(pattern, { format.infinity() }));
    let pattern = formula!(b, Select(Eq(zeros, width), 0, pattern));
    let sign = formula!(b, Shl(Cast({ number.negative }, word), { bits - 1 }));
    let pattern = formula!(b, Or(pattern, sign));
    let float = b.types.float(bits);
    formula!(b, Bitcast({ b.resize(pattern, bits) }, float))
}

/// Sets the lowest bit if any set bit is shifted out.
fn shift_right_sticky(b: &mut Builder<'_, '_>, value: Value, amount: Value) -> Value {
    let element = b.element_type(value);
    let amount = formula!(b, Min(amount, { b.bits(value) - 1 }));
    let loses_bits = formula!(b, Lt(Ctz(value), amount));
    formula!(
        b,
        Or(ShrUnchecked(value, amount), Cast(loses_bits, element))
    )
}
