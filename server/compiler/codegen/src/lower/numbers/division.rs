//! Removes every integer division but `div_unchecked` and `rem_unchecked` of one limb. A shader is
//! left no signed remainder, which its API does not define for negative operands.

#[cfg(test)]
mod tests;

use super::{Widths, is_wide, rewrite_math};
use crate::unit::{Builder, Unit};
use num_bigint::BigInt;
use spvc_ir::Math::*;
use spvc_ir::build::power_of_two;
use spvc_ir::{MathSet, TypeId, Value, formula};

const F32: TypeId = TypeId::F32;
const U32: TypeId = TypeId::U32;

#[rustfmt::skip]
const REMOVED: MathSet = MathSet::of(&[
    Div, Rem, DivFloor, Mod, DivUnchecked, RemUnchecked, DivFloorUnchecked, ModUnchecked,
]);

/// Up to this many limbs, multiplying by a constant's reciprocal is less work than long division.
const MOST_LIMBS_FOR_RECIPROCAL: u16 = 4;

/// A quotient and a remainder. The one that is not used is dropped later.
type Division = (Value, Value);

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    rewrite_math(unit, REMOVED, |b, math, ty, operands| {
        if b.types.is_float(ty) {
            return None;
        }
        let (mut dividend, mut divisor) = (operands[0], operands[1]);
        let mut negates = None;
        if matches!(math, Div | Rem | DivFloor | Mod) {
            (divisor, negates) = safe_divisor(b, divisor);
        }
        // In the wider container type, only the final result needs to be wrapped.
        if b.types.is_signed(ty) && !is_wide(b, ty) {
            let bits = Widths::of(b).container(b.types.bits(ty));
            let container = b.types.int(bits, true);
            [dividend, divisor] = [dividend, divisor].map(|it| b.cast(it, container));
        }
        let (mut quotient, mut remainder) = match b.types.is_signed(ty) {
            true => divide_signed(b, dividend, divisor),
            false => divide(b, dividend, divisor),
        };
        if let Some(negates) = negates {
            // This negates the dividend, because the Khronos optimizer would turn a negated
            // quotient back into a division by -1.
            quotient = formula!(b, Select(negates, Neg(dividend), quotient));
        }
        let floors = matches!(math, DivFloor | DivFloorUnchecked | Mod | ModUnchecked);
        if floors && b.types.is_signed(ty) {
            let rounded_up = match divisor.as_constant() {
                Some(_) => formula!(
                    b,
                    Select(Lt(divisor, 0), Gt(remainder, 0), Lt(remainder, 0))
                ),
                None => formula!(b, And(Ne(remainder, 0), Lt(Xor(remainder, divisor), 0))),
            };
            quotient = formula!(
                b,
                Sub(quotient, Cast(rounded_up, { b.element_type(quotient) }))
            );
            remainder = formula!(b, Add(remainder, Select(rounded_up, divisor, 0)));
        }
        let result = match math {
            Div | DivFloor | DivUnchecked | DivFloorUnchecked => quotient,
            _ => remainder,
        };
        Some(b.cast(result, b.types.scalar(ty)))
    });
}

/// Unsigned division, by anything but zero.
pub(super) fn divide(b: &mut Builder<'_, '_>, dividend: Value, divisor: Value) -> Division {
    let (ty, widths) = (b.ty(dividend), Widths::of(b));
    let constant = uniform_constant(b, divisor);
    if let Some(constant) = &constant
        && constant.magnitude().count_ones() == 1
    {
        let quotient = formula!(b, Shr(dividend, { constant.bits() - 1 }));
        return (quotient, formula!(b, And(dividend, { constant - 1 })));
    } else if !is_wide(b, ty) {
        let quotient = formula!(b, DivUnchecked(dividend, divisor));
        return (quotient, formula!(b, RemUnchecked(dividend, divisor)));
    }
    let bits = widths.container(b.types.bits(ty));
    let operands = [dividend, divisor].map(|it| b.resize(it, bits));
    let whole = b.ty(operands[0]);
    let (quotient, remainder) = match constant.filter(|it| *it != BigInt::ZERO) {
        Some(constant) if bits <= MOST_LIMBS_FOR_RECIPROCAL * widths.limb() => {
            let reciprocal = b.number(whole, power_of_two(bits) / constant);
            by_reciprocal(b, operands, reciprocal, 1)
        }
        _ => {
            let result = b.types.structure(&[whole, whole]);
            let both = b.call_helper("divide", &operands, result, |b, it| {
                let (quotient, remainder) = match bits {
                    64 => by_newton(b, it[0], it[1]),
                    _ => long_division(b, it[0], it[1]),
                };
                b.pair(quotient, remainder)
            });
            b.unpair(both)
        }
    };
    let element = b.types.scalar(ty);
    (b.cast(quotient, element), b.cast(remainder, element))
}

/// Replaces a divisor of 0 or -1 by 1. For 0, that gives the result that KIR defines. For -1, it
/// avoids an overflow, and the caller must then negate the quotient. A constant divisor stays a
/// constant.
fn safe_divisor(b: &mut Builder<'_, '_>, divisor: Value) -> (Value, Option<Value>) {
    let ty = b.ty(divisor);
    let mut is_unsafe = formula!(b, Eq(divisor, 0));
    // A wider type, or division of magnitudes, wraps as it should.
    let may_overflow = b.types.is_signed(ty) && b.is_native(ty);
    let negates = may_overflow.then(|| formula!(b, Eq(divisor, { -1 })));
    if let Some(negates) = negates {
        is_unsafe = formula!(b, Or(is_unsafe, negates));
    }
    (formula!(b, Select(is_unsafe, 1, divisor)), negates)
}

fn divide_signed(b: &mut Builder<'_, '_>, dividend: Value, divisor: Value) -> Division {
    if !is_wide(b, b.ty(dividend)) {
        let quotient = formula!(b, DivUnchecked(dividend, divisor));
        let remainder = match b.is_kernel() {
            true => formula!(b, RemUnchecked(dividend, divisor)),
            false => formula!(b, Sub(dividend, Mul(quotient, divisor))),
        };
        return (quotient, remainder);
    }
    let [top, bottom] = [dividend, divisor].map(|it| {
        let size = formula!(b, Abs(it));
        b.unsigned(size)
    });
    let (quotient, remainder) = divide(b, top, bottom);
    let (quotient, remainder) = (b.signed(quotient), b.signed(remainder));
    let is_negative = formula!(b, Lt(dividend, 0));
    let signs_differ = formula!(b, Xor(is_negative, Lt(divisor, 0)));
    (
        formula!(b, Select(signs_differ, Neg(quotient), quotient)),
        formula!(b, Select(is_negative, Neg(remainder), remainder)),
    )
}

/// The value of a constant whose lanes agree.
fn uniform_constant(b: &mut Builder<'_, '_>, value: Value) -> Option<BigInt> {
    value.as_constant()?;
    let first = b.extract(value, 0);
    let is_uniform = b.splat(first, b.lanes(value)) == value;
    Some(
        b.constants
            .pattern(first.as_constant().filter(|_| is_uniform)?),
    )
}

/// `reciprocal` is at most `2^N / divisor`, and short of it by less than `shortfall`.
fn by_reciprocal(
    b: &mut Builder<'_, '_>,
    [dividend, divisor]: [Value; 2],
    reciprocal: Value,
    shortfall: usize,
) -> Division {
    let element = b.element_type(dividend);
    let mut quotient = formula!(b, MulHi(dividend, reciprocal));
    let mut remainder = formula!(b, Sub(dividend, Mul(quotient, divisor)));
    for _ in 0..shortfall {
        let is_short = formula!(b, Ge(remainder, divisor));
        quotient = formula!(b, Add(quotient, Cast(is_short, element)));
        remainder = formula!(b, Sub(remainder, Select(is_short, divisor, 0)));
    }
    (quotient, remainder)
}

/// Division of 64 bits, with no branch. A float gives the reciprocal to 18 bits, and each of Newton's
/// steps squares the relative error and loses less than 1 by truncation.
fn by_newton(b: &mut Builder<'_, '_>, dividend: Value, divisor: Value) -> Division {
    const WORD: f64 = (1_u64 << 32) as f64;
    // This margin exceeds the error of the five float operations, however the driver rounds them.
    const MARGIN: f64 = 1.0 - 1.0 / (1 << 19) as f64;
    let element = b.element_type(divisor);
    let high = formula!(b, Mul(Cast(Cast(Shr(divisor, 32), U32), F32), WORD));
    let float = formula!(b, Add(high, Cast(Cast(divisor, U32), F32)));
    let estimate = formula!(b, Div({ WORD * MARGIN }, float));
    let high = formula!(b, Trunc(estimate));
    let low = formula!(b, CastUnchecked(Mul(Sub(estimate, high), WORD), U32));
    let high = formula!(b, Shl(Cast(CastUnchecked(high, U32), element), 32));
    let mut reciprocal = formula!(b, Or(high, Cast(low, element)));
    let negated = formula!(b, Neg(divisor));
    for _ in 0..2 {
        let error = formula!(b, Mul(negated, reciprocal));
        reciprocal = formula!(b, Add(reciprocal, MulHi(reciprocal, error)));
    }
    by_reciprocal(b, [dividend, divisor], reciprocal, 2)
}

/// Knuth's algorithm D, with digits of 32 bits. One shift register holds the dividend's remaining
/// digits and the quotient's finished ones, so nothing is indexed at run time and all lanes take
/// the same path.
fn long_division(b: &mut Builder<'_, '_>, dividend: Value, divisor: Value) -> Division {
    let (element, bits) = (b.element_type(dividend), b.bits(dividend));
    let window_bits = bits + Widths::of(b).limb();
    let [window_type, double] = [window_bits, 64].map(|it| b.types.int(it, false));
    let top = bits - 32;

    let scale = formula!(b, Clz(divisor));
    let divisor = formula!(b, Cast(ShlUnchecked(divisor, scale), window_type));
    let leading_digit = formula!(b, Cast(Shr(divisor, top), double));
    let overflow = formula!(b, ShrUnchecked(Shr(dividend, 1), Sub({ bits - 1 }, scale)));
    let scaled = formula!(b, ShlUnchecked(dividend, scale));
    let (remainder, register) = (b.variable(overflow), b.variable(scaled));

    let digit_count = b.word(u32::from(bits) / 32);
    b.repeat(digit_count, |b, _| {
        let digits = b.load(register);
        let rest = formula!(b, Shl(Cast({ b.load(remainder) }, window_type), 32));
        let window = formula!(b, Or(rest, Cast(Shr(digits, top), window_type)));
        // This is too large by 2 at most.
        let guess = formula!(
            b,
            DivUnchecked(Cast(Shr(window, top), double), leading_digit)
        );
        let mut digit = formula!(b, Cast(Min(guess, { u32::MAX }), U32));
        let mut window = formula!(b, Sub(window, Mul(Cast(digit, window_type), divisor)));
        for _ in 0..2 {
            let is_too_large = formula!(b, Lt({ b.signed(window) }, 0));
            digit = formula!(b, Sub(digit, Cast(is_too_large, U32)));
            window = formula!(b, Add(window, Select(is_too_large, divisor, 0)));
        }
        let rest = b.cast(window, element);
        b.store(remainder, rest);
        let digits = formula!(b, Or(Shl(digits, 32), Cast(digit, element)));
        b.store(register, digits);
    });
    let remainder = formula!(b, ShrUnchecked({ b.load(remainder) }, scale));
    (b.load(register), remainder)
}
