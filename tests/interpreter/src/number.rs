//! Scalars, held as exact integers so that each operation can be stated as the language states it.

use std::{fmt, str::FromStr};

use num_bigint::BigInt;
use num_traits::{One, Zero};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    Unsigned(u32),
    Signed(u32),
    Float(u32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Number {
    scalar: Scalar,
    /// An integer's value, a float's bits, or 0 or 1.
    value: BigInt,
}

impl Scalar {
    pub const U32: Self = Self::Unsigned(32);

    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Unsigned(bits) | Self::Signed(bits) | Self::Float(bits) => bits,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Signed(_))
    }

    pub fn lowest(self) -> BigInt {
        if self.is_signed() {
            -(BigInt::one() << (self.bits() - 1))
        } else {
            BigInt::zero()
        }
    }

    pub fn highest(self) -> BigInt {
        (BigInt::one() << (self.bits() - u32::from(self.is_signed()))) - 1
    }

    /// The number with the low bits of `value`.
    pub fn wrap(self, value: impl Into<BigInt>) -> Number {
        let modulus = BigInt::one() << self.bits();
        let mut value: BigInt = value.into() & (&modulus - 1);
        if self.is_signed() && value.bit((self.bits() - 1).into()) {
            value -= modulus;
        }
        Number {
            scalar: self,
            value,
        }
    }

    /// The integer nearest to `value`.
    pub fn saturate(self, value: BigInt) -> Number {
        Number {
            scalar: self,
            value: value.clamp(self.lowest(), self.highest()),
        }
    }
}

impl Number {
    pub fn scalar(&self) -> Scalar {
        self.scalar
    }

    /// An integer's value, a float's bits, or 0 or 1.
    pub fn value(&self) -> &BigInt {
        &self.value
    }

    /// The bits, read as unsigned.
    pub fn pattern(&self) -> BigInt {
        Scalar::Unsigned(self.scalar.bits())
            .wrap(self.value.clone())
            .value
    }

    pub fn is_true(&self) -> bool {
        !self.value.is_zero()
    }
}

impl From<bool> for Number {
    fn from(value: bool) -> Self {
        Self {
            scalar: Scalar::Bool,
            value: u8::from(value).into(),
        }
    }
}

impl From<u32> for Number {
    fn from(value: u32) -> Self {
        Self {
            scalar: Scalar::U32,
            value: value.into(),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => write!(formatter, "bool"),
            Self::Unsigned(bits) => write!(formatter, "u{bits}"),
            Self::Signed(bits) => write!(formatter, "i{bits}"),
            Self::Float(bits) => write!(formatter, "f{bits}"),
        }
    }
}

impl FromStr for Scalar {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name
            .split_at_checked(1)
            .map(|(kind, bits)| (kind, bits.parse()))
        {
            _ if name == "bool" => Ok(Self::Bool),
            Some(("u", Ok(bits @ 1..=1024))) => Ok(Self::Unsigned(bits)),
            Some(("i", Ok(bits @ 1..=1024))) => Ok(Self::Signed(bits)),
            Some(("f", Ok(bits @ (16 | 32 | 64)))) => Ok(Self::Float(bits)),
            _ => Err(format!("`{name}` is not a scalar type")),
        }
    }
}

/// A finite number prints as a KIR literal.
impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scalar {
            Scalar::Bool => write!(formatter, "{}", self.is_true()),
            Scalar::Float(_) => write!(formatter, "{:?}", self.to_f64()),
            _ if self.value.bits() < 8 => write!(formatter, "{}", self.value),
            _ => write!(formatter, "{:#x}", self.value),
        }
    }
}
