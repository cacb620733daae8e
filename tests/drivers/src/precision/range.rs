//! Ranges of real numbers, and how a float format rounds them.

use std::ops::Neg;

/// Both ends are NaN if the range is that of a function outside its domain.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub(super) low: f64,
    pub(super) high: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Format {
    pub(super) bits: u32,
    fraction_bits: i32,
    highest_exponent: i32,
}

impl Range {
    pub(super) fn of(value: f64) -> Self {
        Self {
            low: value,
            high: value,
        }
    }

    pub(super) fn contains(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    pub(super) fn magnitude(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    pub(super) fn with(self, value: f64) -> Self {
        if value.is_nan() || self.low.is_nan() {
            return Self::of(f64::NAN);
        }
        Self {
            low: self.low.min(value),
            high: self.high.max(value),
        }
    }

    pub(super) fn widen(self, error: f64) -> Self {
        Self {
            low: self.low - error,
            high: self.high + error,
        }
    }

    /// Applies a function that is monotonic over the range.
    pub(super) fn map(self, function: impl Fn(f64) -> f64) -> Self {
        Self::of(function(self.low)).with(function(self.high))
    }

    /// Applies a function of two ranges, which must have its extremes at their ends.
    pub(super) fn combine(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        let [first, second] = [self.low, self.high].map(|x| other.map(|y| function(x, y)));
        first.with(second.low).with(second.high)
    }
}

impl Neg for Range {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(|it| -it)
    }
}

impl Format {
    pub(super) fn of(bits: u32) -> Self {
        let (fraction_bits, highest_exponent) = match bits {
            16 => (10, 15),
            32 => (23, 127),
            _ => (52, 1023),
        };
        Self {
            bits,
            fraction_bits,
            highest_exponent,
        }
    }

    pub(super) fn smallest_normal(self) -> f64 {
        2_f64.powi(1 - self.highest_exponent)
    }

    /// The distance between the floats around a value.
    pub(super) fn ulp(self, value: f64) -> f64 {
        let power_below = f64::from_bits(value.to_bits() & f64::INFINITY.to_bits());
        power_below.max(self.smallest_normal()) * 0.5_f64.powi(self.fraction_bits)
    }

    /// Ranges are computed in `f64`, so a range of doubles has already been rounded once. This widens
    /// it to allow for that.
    pub(super) fn inexact(self, range: Range) -> Range {
        match self.bits {
            64 => range.widen(self.ulp(range.magnitude())),
            _ => range,
        }
    }

    /// A driver may round either way, and may flush a subnormal. `None` if it may overflow.
    pub(super) fn round_outwards(self, range: Range) -> Option<Range> {
        let rounded = Range {
            low: (range.low / self.ulp(range.low)).floor() * self.ulp(range.low),
            high: (range.high / self.ulp(range.high)).ceil() * self.ulp(range.high),
        };
        let ends = [rounded.low.abs(), rounded.high.abs()];
        let is_finite = ends
            .iter()
            .all(|it| it / 2.0 < 2_f64.powi(self.highest_exponent));
        let may_flush = ends.iter().any(|it| *it < self.smallest_normal());
        is_finite.then(|| {
            if may_flush {
                rounded.with(0.0)
            } else {
                rounded
            }
        })
    }
}
