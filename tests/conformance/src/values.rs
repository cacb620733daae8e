//! Test values for the cases in which arithmetic tends to go wrong: limits, carries and ties.

use fastrand::Rng;
use num_bigint::BigInt;
use spvc_interpreter::{Number, Scalar};

/// How many values [`edge`] has for each type.
pub(crate) const EDGES: usize = 10;

pub(crate) fn edge(scalar: Scalar, index: usize) -> Number {
    if scalar.is_float() {
        let largest = (2.0 - 0.5_f64.powi(scalar.precision() as i32 - 1))
            * 2_f64.powi(scalar.highest_exponent());
        let edges: [f64; EDGES] = [
            0.0,
            -0.0,
            1.0,
            -2.5,
            0.5,
            f64::INFINITY,
            f64::NEG_INFINITY,
            f64::NAN,
            largest,
            smallest_normal(scalar),
        ];
        return scalar.nearest(edges[index]);
    }
    let (top, half) = (
        power_of_two(scalar.bits() - 1),
        power_of_two(scalar.bits() / 2),
    );
    let edges: [BigInt; EDGES] = [
        0.into(),
        1.into(),
        (-1).into(),
        3.into(),
        (-7).into(),
        &top - 1,
        &top + 1,
        top,
        &half - 1,
        half,
    ];
    scalar.wrap(edges[index].clone())
}

pub(crate) fn any(scalar: Scalar, random: &mut Rng) -> Number {
    match scalar {
        _ if random.u8(..8) == 0 => edge(scalar, random.usize(..EDGES)),
        Scalar::Bool => random.bool().into(),
        Scalar::Float(_) => {
            let reach = [
                3,
                scalar.precision() as i32 + 1,
                scalar.highest_exponent() + 4,
            ][random.usize(..3)];
            let exponent = random.i32(-reach..=reach);
            float_near(scalar, exponent, random)
        }
        _ => {
            let bits = if random.bool() {
                scalar.bits()
            } else {
                random.u32(1..=scalar.bits())
            };
            let magnitude = patterned(bits, random);
            scalar.wrap(if random.u8(..4) == 0 {
                -magnitude
            } else {
                magnitude
            })
        }
    }
}

/// A second operand, which often nearly equals, cancels or divides the first.
pub(crate) fn partner(first: &Number, random: &mut Rng) -> Number {
    let (scalar, value) = (first.scalar(), first.value());
    let nudge = random.i8(-1..=1);
    match random.u8(..12) {
        0 => quiet(scalar.wrap(value + nudge)),
        1 => quiet(scalar.wrap(value ^ power_of_two(random.u32(..scalar.bits())))),
        2 if scalar.is_float() => scalar.nearest(-first.to_f64()),
        2 => scalar.wrap(nudge - value),
        3 | 4 if !scalar.is_float() => {
            scalar.wrap(value / (patterned(random.u32(1..=scalar.bits()), random) + 1) + nudge)
        }
        5 if !scalar.is_float() && first.is_true() => scalar.wrap(scalar.highest() / value + nudge),
        _ => any(scalar, random),
    }
}

/// An addend for `a * b` that shows whether the product was rounded first, or the sum twice.
pub(crate) fn addend(a: &Number, b: &Number, random: &mut Rng) -> Number {
    let (scalar, product) = (a.scalar(), a.to_f64() * b.to_f64());
    let precision = scalar.precision() as i32;
    match random.u8(..4) {
        0 => scalar.nearest(-product),
        1 => any(scalar, random),
        _ => scalar.nearest(
            product
                * float_near(
                    Scalar::Float(64),
                    random.i32(-3 * precision..=precision + 2),
                    random,
                )
                .to_f64(),
        ),
    }
}

pub(crate) fn shift_amount(bits: u32, random: &mut Rng) -> Number {
    let edges = [
        0,
        1,
        bits - 1,
        bits,
        bits + 1,
        2 * bits,
        31,
        32,
        33,
        63,
        64,
        256,
        1 << 16,
        1 << 31,
        u32::MAX,
    ];
    match random.u8(..8) {
        0..=2 => edges[random.usize(..edges.len())],
        3 => random.u32(..),
        _ => random.u32(..bits),
    }
    .into()
}

/// A value of type `from` near where a cast to `to` rounds, wraps or saturates.
pub(crate) fn to_cast(from: Scalar, to: Scalar, random: &mut Rng) -> Number {
    let nudge = random.i8(-1..=1);
    match (from.is_float(), to.is_float()) {
        _ if random.u8(..3) == 0 => any(from, random),
        (true, false) if random.bool() => {
            float_near(from, random.i32(-2..=to.bits() as i32 + 1), random)
        }
        (true, false) => {
            let limit = 2_f64.powi(to.bits() as i32 - i32::from(random.bool()));
            quiet(
                from.wrap(
                    from.nearest(if random.bool() { limit } else { -limit })
                        .value()
                        + nudge,
                ),
            )
        }
        (from_float, true) => {
            // A value halfway between two floats, or the nearest value above or below that the source
            // type has.
            let tie = (BigInt::from(random.u64(..) >> (64 - to.precision()))
                | power_of_two(to.precision() - 1))
                * 2_u8
                + 1_u8;
            let sign = if random.bool() { 1 } else { -1 };
            if from_float {
                let exponent = random.i32(-to.highest_exponent() - 12..=to.highest_exponent() + 1);
                let tie = u64::try_from(tie).expect("at most 54 bits") as f64
                    * 0.5_f64.powi(to.precision() as i32);
                quiet(
                    from.wrap(
                        from.nearest(tie * 2_f64.powi(exponent) * f64::from(sign))
                            .value()
                            + nudge,
                    ),
                )
            } else {
                let room = from
                    .bits()
                    .min(to.highest_exponent() as u32 + 2)
                    .saturating_sub(to.precision() + 1);
                from.wrap(((tie << random.u32(..=room)) + nudge) * sign)
            }
        }
        (false, false) => from.wrap(any(to, random).value() + nudge),
    }
}

/// A float whose whole part fits in `to`.
pub(crate) fn in_range(from: Scalar, to: Scalar, random: &mut Rng) -> Number {
    let highest = (to.bits() as i32 - i32::from(to.is_signed()) - 1).min(from.highest_exponent());
    let value = float_near(from, random.i32(-2..=highest), random).to_f64();
    from.nearest(if to.is_signed() { value } else { value.abs() })
}

/// A float from 0.75 to 1.25. Every function is well behaved there, and the product of a long vector
/// stays finite.
pub(crate) fn tame(scalar: Scalar, random: &mut Rng) -> Number {
    scalar.nearest(0.75 + random.f64() / 2.0)
}

pub(crate) fn is_subnormal(number: &Number) -> bool {
    number.scalar().is_float()
        && number.to_f64() != 0.0
        && number.to_f64().abs() < smallest_normal(number.scalar())
}

pub(crate) fn smallest_normal(scalar: Scalar) -> f64 {
    2_f64.powi(1 - scalar.highest_exponent())
}

/// Short significands make ties likely.
fn float_near(scalar: Scalar, exponent: i32, random: &mut Rng) -> Number {
    let length = if random.bool() {
        scalar.precision() - 1
    } else {
        random.u32(1..scalar.precision())
    };
    let significand = 1.0 + (random.u64(..) >> (64 - length)) as f64 * 0.5_f64.powi(length as i32);
    let sign = if random.bool() { 1.0 } else { -1.0 };
    scalar.nearest(
        sign * significand * 2_f64.powi(exponent / 2) * 2_f64.powi(exponent - exponent / 2),
    )
}

/// Long runs of zeros and ones propagate carries, and make a long division overestimate a quotient
/// digit.
fn patterned(bits: u32, random: &mut Rng) -> BigInt {
    let is_plain = random.bool();
    let mut word = |_| match random.usize(..8) {
        choice @ 0..7 if !is_plain => [0, 0, 1, u32::MAX, u32::MAX, 1 << 31, (1 << 31) - 1][choice],
        _ => random.u32(..),
    };
    let words = BigInt::new(
        num_bigint::Sign::Plus,
        (0..bits.div_ceil(32)).map(&mut word).collect(),
    );
    words & (power_of_two(bits) - 1)
}

/// Drivers may change the bits of any NaN but the canonical one.
fn quiet(number: Number) -> Number {
    if number.scalar().is_float() && number.to_f64().is_nan() {
        number.scalar().nearest(f64::NAN)
    } else {
        number
    }
}

fn power_of_two(exponent: u32) -> BigInt {
    BigInt::from(1) << exponent
}
