//! Numbers as they are written, and rounding them once to a float.

use num_bigint::{BigInt, BigUint, Sign};
use num_integer::Integer;
use num_traits::{One, Pow, ToPrimitive, Zero};

/// A literal's exact value.
pub(crate) enum Number {
    Integer { negative: bool, magnitude: BigUint },
    Fraction { negative: bool, ratio: [BigUint; 2] },
    Infinity { negative: bool },
    Nan,
}

impl Number {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix('-');
        let negative = unsigned.is_some();
        let text = unsigned.unwrap_or(text).to_ascii_lowercase();
        let (radix, digits) = match text.split_at_checked(2) {
            Some(("0x", digits)) => (16, digits),
            Some(("0o", digits)) => (8, digits),
            Some(("0b", digits)) => (2, digits),
            _ if text == "inf" => return Some(Self::Infinity { negative }),
            _ if text == "nan" => return Some(Self::Nan),
            _ => (10, &text[..]),
        };
        let digits = digits.replace('_', "");
        if let Some(magnitude) = natural(&digits, radix) {
            return Some(Self::Integer {
                negative,
                magnitude,
            });
        }
        let ratio = fraction(&digits, radix)?;
        Some(Self::Fraction { negative, ratio })
    }

    pub(crate) fn integer(self) -> Option<BigInt> {
        match self {
            Self::Integer {
                negative,
                magnitude,
            } => {
                let sign = if negative { Sign::Minus } else { Sign::Plus };
                Some(BigInt::from_biguint(sign, magnitude))
            }
            _ => None,
        }
    }

    /// How many 64-bit words the number takes. A large exponent makes that far more than its text.
    pub(crate) fn words(&self) -> u64 {
        match self {
            Self::Integer { magnitude, .. } => magnitude.bits() / 64,
            Self::Fraction { ratio, .. } => (ratio[0].bits() + ratio[1].bits()) / 64,
            Self::Infinity { .. } | Self::Nan => 0,
        }
    }

    /// The bits of the nearest float of this width, ties to even.
    pub(crate) fn round(self, bits: u16) -> u64 {
        let format = FloatFormat::of(bits);
        let (negative, magnitude) = match self {
            Self::Integer {
                negative,
                magnitude,
            } => (negative, format.nearest([magnitude, BigUint::one()])),
            Self::Fraction { negative, ratio } => (negative, format.nearest(ratio)),
            Self::Infinity { negative } => (negative, format.infinity()),
            Self::Nan => (false, format.infinity() | 1 << (format.fraction_bits - 1)),
        };
        u64::from(negative) << (bits - 1) | magnitude
    }
}

impl From<BigInt> for Number {
    fn from(value: BigInt) -> Self {
        let (sign, magnitude) = value.into_parts();
        Self::Integer {
            negative: sign == Sign::Minus,
            magnitude,
        }
    }
}

impl From<f64> for Number {
    fn from(value: f64) -> Self {
        let negative = value.is_sign_negative();
        if value.is_nan() {
            return Self::Nan;
        } else if value.is_infinite() {
            return Self::Infinity { negative };
        }
        let (significand, exponent, _) = num_traits::Float::integer_decode(value);
        let ratio = scaled(significand.into(), 2, exponent.into());
        Self::Fraction { negative, ratio }
    }
}

/// The value of a float's bits. Every width fits an `f64` exactly.
pub(crate) fn float_value(pattern: u64, bits: u16) -> f64 {
    match bits {
        64 => f64::from_bits(pattern),
        32 => f32::from_bits(pattern as u32).into(),
        _ => {
            let fraction = (pattern & 0x3ff) as f64;
            let magnitude = match pattern >> 10 & 0x1f {
                0 => fraction * 2_f64.powi(-24),
                0x1f if fraction == 0.0 => f64::INFINITY,
                0x1f => f64::NAN,
                exponent => (fraction + 1024.0) * 2_f64.powi(exponent as i32 - 25),
            };
            if pattern >> 15 == 1 {
                -magnitude
            } else {
                magnitude
            }
        }
    }
}

fn natural(digits: &str, radix: u32) -> Option<BigUint> {
    let plain = digits.chars().all(|digit| digit.is_digit(radix));
    plain.then(|| BigUint::parse_bytes(digits.as_bytes(), radix))?
}

/// Reads `1.5e3` or, in hexadecimal, `1.8p1`, as a numerator and a denominator.
fn fraction(text: &str, radix: u32) -> Option<[BigUint; 2]> {
    // Further than this from 0, a token of any allowed length rounds to zero or to infinity.
    const FARTHEST_EXPONENT: i64 = 10_000;
    let (marker, base, exponent_per_digit) = match radix {
        10 => ('e', 10, 1),
        16 => ('p', 2, 4),
        _ => return None,
    };
    let (digits, exponent) = text.split_once(marker).unwrap_or((text, "0"));
    let (whole, part) = digits.split_once('.').unwrap_or((digits, ""));
    let significand = natural(&[whole, part].concat(), radix)?;
    let farthest = FARTHEST_EXPONENT / (5 - exponent_per_digit);
    let exponent = exponent.parse::<i64>().ok()?.clamp(-farthest, farthest);
    let exponent = exponent - exponent_per_digit * part.len() as i64;
    Some(scaled(significand, base, exponent))
}

fn scaled(significand: BigUint, base: u32, exponent: i64) -> [BigUint; 2] {
    let scale = BigUint::from(base).pow(exponent.unsigned_abs());
    match exponent {
        0.. => [significand * scale, BigUint::one()],
        _ => [significand, scale],
    }
}

struct FloatFormat {
    fraction_bits: i64,
    bias: i64,
}

impl FloatFormat {
    fn of(bits: u16) -> Self {
        let (fraction_bits, bias) = match bits {
            16 => (10, 15),
            32 => (23, 127),
            _ => (52, 1023),
        };
        Self {
            fraction_bits,
            bias,
        }
    }

    fn infinity(&self) -> u64 {
        ((2 * self.bias + 1) as u64) << self.fraction_bits
    }

    fn nearest(&self, [numerator, denominator]: [BigUint; 2]) -> u64 {
        if numerator.is_zero() {
            return 0;
        }
        // The ratio divided by a power of two.
        let over = |power: i64| match power {
            0.. => (numerator.clone(), &denominator << power),
            _ => (&numerator << -power, denominator.clone()),
        };
        let estimate = numerator.bits() as i64 - denominator.bits() as i64;
        let (above, below) = over(estimate);
        let exponent = (estimate - i64::from(above < below)).max(1 - self.bias);
        if exponent > self.bias {
            return self.infinity();
        }
        let (above, below) = over(exponent - self.fraction_bits);
        let (significand, remainder) = above.div_rem(&below);
        let twice = remainder << 1_u8;
        let up = twice > below || (twice == below && significand.is_odd());
        // The significand's leading bit adds 1 to the exponent's field, as does a carry out of it.
        let field = (exponent + self.bias - 1) as u64;
        (field << self.fraction_bits) + significand.to_u64().unwrap_or(0) + u64::from(up)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn round(text: &str, bits: u16) -> u64 {
        Number::parse(text).unwrap().round(bits)
    }

    #[test]
    fn decimals_round_as_the_standard_library_does() {
        let significands = [
            "0",
            "1",
            "0.1",
            "-3.4028236",
            "1.7976931348623159",
            "7.0064923",
        ];
        for significand in significands {
            for exponent in (-330..330).chain([-999_999_999, 999_999_999]) {
                let text = format!("{significand}e{exponent}");
                let single = text.parse::<f32>().unwrap().to_bits();
                assert_eq!(round(&text, 32), u64::from(single), "{text}");
                assert_eq!(round(&text, 64), text.parse::<f64>().unwrap().to_bits());
            }
        }
    }

    #[test]
    fn a_half_rounds_once() {
        assert_eq!(round("1.00048828125", 16), 0x3c00);
        assert_eq!(round("1.00048828125000000000001", 16), 0x3c01);
        assert_eq!(round("65519.99", 16), 0x7bff);
        assert_eq!(round("65520", 16), 0x7c00);
        assert_eq!(round("0x1p-25", 16), 0);
        assert_eq!(round("-0x1.01p-25", 16), 0x8001);
    }

    #[test]
    fn every_half_survives_its_own_value() {
        for pattern in (0..=0x7c00).chain(0x8000..=0xfc00) {
            assert_eq!(Number::from(float_value(pattern, 16)).round(16), pattern);
        }
    }

    #[test]
    fn malformed_numbers_are_refused() {
        for text in ["0x", "1e", "1.2.3", "0b12", "12abc", "0b1.1", "1e+-2", "-"] {
            assert!(Number::parse(text).is_none(), "{text}");
        }
    }
}
