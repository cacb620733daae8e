//! The floats of one width, and errors in units of their last place.

use spvc_drivers::mpfr::Exact;
use spvc_interpreter::Scalar;

#[derive(Clone, Copy)]
pub(super) struct Format {
    pub(super) bits: u32,
    /// The bits of the fraction.
    pub(super) places: i32,
    pub(super) bias: i32,
}

impl Format {
    pub(super) fn of(bits: u32) -> Self {
        let scalar = Scalar::Float(bits);
        let (places, bias) = (scalar.precision() as i32 - 1, scalar.highest_exponent());
        Self { bits, places, bias }
    }

    pub(super) fn sign(self) -> u64 {
        1 << (self.bits - 1)
    }

    pub(super) fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    pub(super) fn value(self, bits: u64) -> f64 {
        match self.bits {
            16 => half::f16::from_bits(bits as u16).into(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of a float that is near the value.
    pub(super) fn near(self, value: f64) -> u64 {
        match self.bits {
            16 => half::f16::from_f64(value).to_bits().into(),
            32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    /// Whether a result is within so many ulps of the value that `near` is the nearest double to, or
    /// close enough for the difference not to show in two decimals.
    pub(super) fn is_surely_within(self, near: f64, result: f64, ulps: f64) -> bool {
        if near.is_nan() || result.is_nan() || near.is_sign_negative() != result.is_sign_negative()
        {
            return near.is_nan() && result.is_nan();
        }
        let leading = (near.abs().to_bits() >> 52) as i32 - 1023;
        let unit = 2_f64.powi(leading.clamp(1 - self.bias, self.bias) - self.places);
        let overflows = leading > self.bias && result.is_infinite();
        overflows || (result - near).abs() <= unit * (ulps + 1e-6)
    }

    /// The unit is that of `exact`, or of `least` if that is larger. A NaN, a pole and the sign must be met
    /// exactly, and an infinite result counts as the power of two after the largest float.
    pub(super) fn ulps_between(self, exact: &Exact, result: f64, least: f64) -> f64 {
        let (near, largest) = (exact.truncated(), self.value(self.near(f64::INFINITY) - 1));
        let keeps_sign = least > 0.0 || near.is_sign_negative() == result.is_sign_negative();
        if near.is_nan() || result.is_nan() || near.is_infinite() || !keeps_sign {
            let is_met = near.to_bits() == result.to_bits() || (near.is_nan() && result.is_nan());
            return if is_met { 0.0 } else { f64::INFINITY };
        }
        let leading = (near.abs().max(least).to_bits() >> 52) as i32 - 1023;
        let unit = leading.clamp(1 - self.bias, self.bias) - self.places;
        match result.is_infinite() {
            true => {
                (1.0 - exact.distance(largest.copysign(result), unit) * result.signum()).max(0.0)
            }
            false => exact.distance(result, unit).abs(),
        }
    }
}
