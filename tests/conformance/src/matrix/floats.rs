//! How far a float result may be from the interpreter's.

use spvc_drivers::precision;
use spvc_interpreter::{Number, Value};

use crate::values::{is_subnormal, smallest_normal};

/// One scalar of a driver's result that differs from the interpreter's.
pub struct Difference<'a> {
    pub operation: &'a str,
    /// Whether the API, and not KIR, decides how precise the operation is.
    pub is_approximate: bool,
    /// The operands from which this scalar is computed.
    pub operands: &'a [Number],
    pub expected: &'a Number,
    pub actual: &'a Number,
}

impl Difference<'_> {
    /// Whether the driver's value is still correct: both values are NaNs, or it is within Vulkan's
    /// error bound.
    pub fn is_close_enough(&self) -> bool {
        let scalar = self.expected.scalar();
        if !scalar.is_float() {
            return false;
        }
        let (expected, actual) = (self.expected.to_f64(), self.actual.to_f64());
        let is_allowed = || {
            let operands: Vec<_> = self.operands.iter().map(Number::to_f64).collect();
            precision::allows(
                self.operation.trim_start_matches("native_"),
                scalar.bits(),
                &operands,
                actual,
            ) == Some(true)
        };
        (expected.is_nan() && actual.is_nan()) || (self.is_approximate && is_allowed())
    }

    /// Whether the difference comes from something that KIR lets a driver do: flush subnormals, drop
    /// the sign of a zero, or assume that all values are finite. `flushed` gives the interpreter's
    /// result when subnormal operands are replaced by zeros.
    pub fn is_excused(&self, flushed: impl FnOnce() -> Number) -> bool {
        let only_moves = matches!(self.operation, "select" | "shuffle" | "splat" | "bitcast");
        let is_librarys = matches!(self.operation, "div" | "mod" | "div_floor" | "sqrt");
        !(only_moves || is_librarys)
            && (self.flushes_to(self.expected)
                || self.assumes_finite()
                || (self.operands.iter().any(is_subnormal) && self.flushes_to(&flushed())))
    }

    fn flushes_to(&self, result: &Number) -> bool {
        if !result.scalar().is_float() {
            return result == self.actual;
        }
        let (smallest, actual) = (smallest_normal(result.scalar()), self.actual.to_f64());
        // A product may be flushed before it is rounded up to the smallest normal.
        let is_tiny = result.to_f64().abs() < smallest
            || (result.to_f64().abs() == smallest
                && matches!(self.operation, "mul" | "fma" | "cast"));
        // `min` and similar operations may flush the operands to compare them, and then return one
        // unflushed.
        let chooses = ["min", "max", "clamp"]
            .iter()
            .any(|it| self.operation.ends_with(it));
        let is_operand =
            chooses && is_subnormal(self.actual) && self.operands.contains(self.actual);
        result.to_f64() == actual
            || (result.to_f64().is_nan() && actual.is_nan())
            || (is_tiny && (actual == 0.0 || is_operand))
    }

    /// A driver that assumes finite values may fold `x * 0` and `x - x` to zero, return an operand, or
    /// saturate at the largest float. No other result is accepted.
    fn assumes_finite(&self) -> bool {
        let is_arithmetic = matches!(
            self.operation,
            "add" | "sub" | "mul" | "fma" | "floor" | "ceil" | "trunc" | "round"
        );
        if !is_arithmetic || !self.expected.scalar().is_float() {
            return false;
        }
        let (expected, actual) = (self.expected.to_f64(), self.actual.to_f64());
        if expected.is_nan() {
            let is_operand = self.operands.contains(self.actual);
            return actual == 0.0 || actual.is_infinite() || is_operand;
        }
        let next = self.actual.scalar().wrap(self.actual.value() + 1);
        expected.is_infinite() && (actual.is_nan() || next == *self.expected)
    }
}

/// Puts a zero of the same sign in place of each subnormal.
pub(super) fn flush(value: &mut Value) {
    match value {
        Value::Number(number) if is_subnormal(number) => {
            *number = number.scalar().nearest(0_f64.copysign(number.to_f64()));
        }
        Value::List(values) => values.iter_mut().for_each(flush),
        _ => {}
    }
}
