//! Floats. Every `f16` and `f32` is exactly an `f64`, and one function does all rounding.

use half::f16;
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive, Zero, float::FloatCore};

use crate::{Number, Scalar, library};

impl Number {
    /// A float's exact value.
    pub fn to_f64(&self) -> f64 {
        let bits = self.value().to_u64().expect("a float has at most 64 bits");
        match self.scalar().bits() {
            16 => f16::from_bits(bits as u16).to_f64(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }
}

impl Scalar {
    /// The float nearest to `value`, ties to even.
    pub fn nearest(self, value: f64) -> Number {
        if value == 0.0 || !value.is_finite() {
            return self.exactly(value);
        }
        let (mantissa, exponent) = split(value);
        self.round(&mantissa, exponent)
    }

    /// The bits of a float's significand, the hidden one included.
    pub fn precision(self) -> u32 {
        match self.bits() {
            16 => 11,
            32 => 24,
            _ => 53,
        }
    }

    /// The exponent of the largest finite float, which is also the bias.
    pub fn highest_exponent(self) -> i32 {
        (1 << (self.bits() - self.precision() - 1)) - 1
    }

    /// The float nearest to `mantissa * 2^exponent`, ties to even.
    pub(crate) fn round(self, mantissa: &BigInt, exponent: i32) -> Number {
        let (precision, bias) = (self.precision() as i32, self.highest_exponent());
        let sign = BigInt::from(u8::from(mantissa.is_negative())) << (self.bits() - 1);
        if mantissa.is_zero() {
            return self.wrap(0);
        }
        // Subnormals are spaced like the lowest normal floats.
        let leading = (exponent + mantissa.bits() as i32 - 1).max(1 - bias);
        let dropped = leading - (precision - 1) - exponent;
        let magnitude = mantissa.abs();
        let steps = if dropped <= 0 {
            magnitude << -dropped
        } else {
            let kept = &magnitude >> dropped;
            let (rest, half) = (
                magnitude - (&kept << dropped),
                BigInt::from(1) << (dropped - 1),
            );
            let rounds_up = rest > half || (rest == half && kept.bit(0));
            kept + u8::from(rounds_up)
        };
        // The hidden bit, and any carry out of the rounding, add themselves to the exponent field.
        let bits = (BigInt::from(leading + bias - 1) << (precision - 1)) + steps;
        let infinity = BigInt::from(2 * bias + 1) << (precision - 1);
        self.wrap(sign | bits.min(infinity))
    }

    fn exactly(self, value: f64) -> Number {
        match self.bits() {
            16 => self.wrap(f16::from_f64(value).to_bits()),
            32 => self.wrap((value as f32).to_bits()),
            _ => self.wrap(value.to_bits()),
        }
    }
}

/// Returns `None` if floats have no such operation.
pub(crate) fn apply(name: &str, operands: &[&Number]) -> Option<Number> {
    let scalar = operands[0].scalar();
    let [a, b, c] =
        [0, 1, 2].map(|index| operands.get(index).map_or(0.0, |operand| operand.to_f64()));
    // An `f64` has over twice the precision of an `f32`, so these results can be rounded a second time.
    let result = match name.trim_end_matches("_unchecked") {
        "eq" => return Some((a == b).into()),
        "ne" => return Some((a != b).into()),
        "lt" => return Some((a < b).into()),
        "le" => return Some((a <= b).into()),
        "gt" => return Some((a > b).into()),
        "ge" => return Some((a >= b).into()),
        "fma" | "mad" => return Some(fused(scalar, a, b, c)),
        "add" => a + b,
        "sub" => a - b,
        "mul" => a * b,
        "div" => a / b,
        "neg" => -a,
        "abs" => a.abs(),
        "min" => smaller(a, b),
        "max" => -smaller(-a, -b),
        "clamp" => smaller(-smaller(-a, -b), c),
        "floor" => a.floor(),
        "ceil" => a.ceil(),
        "trunc" => a.trunc(),
        "round" => a.round_ties_even(),
        "sqrt" => a.sqrt(),
        "rem" => a % b,
        "mod" if a % b != 0.0 && (a < 0.0) != (b < 0.0) => a % b + b,
        "mod" => a % b,
        "div_floor" => Scalar::Float(scalar.bits().max(32))
            .nearest(a / b)
            .to_f64()
            .floor(),
        _ => return library::apply(name, operands),
    };
    Some(scalar.nearest(result))
}

/// A finite float without its fraction.
pub(crate) fn truncate(value: f64) -> BigInt {
    let (mantissa, exponent) = split(value.trunc());
    if exponent < 0 {
        mantissa >> -exponent
    } else {
        mantissa << exponent
    }
}

/// `f64::min` leaves signalling NaNs to the platform.
fn smaller(a: f64, b: f64) -> f64 {
    if a.is_nan() || b < a { b } else { a }
}

fn fused(scalar: Scalar, a: f64, b: f64, c: f64) -> Number {
    let approximate = a.mul_add(b, c);
    if approximate == 0.0 || !approximate.is_finite() {
        return scalar.nearest(approximate);
    }
    let [(a, a_exponent), (b, b_exponent), (c, c_exponent)] = [a, b, c].map(split);
    let exponent = c_exponent.min(a_exponent + b_exponent);
    let exact = ((a * b) << (a_exponent + b_exponent - exponent)) + (c << (c_exponent - exponent));
    scalar.round(&exact, exponent)
}

/// A finite float as a signed mantissa and a power of two.
fn split(value: f64) -> (BigInt, i32) {
    let (mantissa, exponent, sign) = FloatCore::integer_decode(value);
    (BigInt::from(mantissa) * sign, exponent.into())
}
