//! How far a float result may be from the interpreter's.

use spvc_drivers::precision;
use spvc_interpreter::{Number, Value};

use crate::values::{is_subnormal, smallest_normal};

/// One scalar of a result that is not the interpreter's.
pub struct Difference<'a> {
    pub operation: &'a str,
    /// Whether the operation is left to the API's precision.
    pub is_approximate: bool,
    /// Those that this scalar is made from.
    pub operands: &'a [Number],
    pub expected: &'a Number,
    pub actual: &'a Number,
}

impl Difference<'_> {
    /// Whether it is right all the same: another NaN, or within Vulkan's bound.
    pub fn is_close_enough(&self) -> bool {
        let scalar = self.expected.scalar();
        if !scalar.is_float() {
            return false;
        }
        let (expected, actual) = (self.expected.to_f64(), self.actual.to_f64());
        let is_allowed = || {
            let operands: Vec<_> = self.operands.iter().map(Number::to_f64).collect();
            precision::allows(self.operation, scalar.bits(), &operands, actual) == Some(true)
        };
        (expected.is_nan() && actual.is_nan()) || (self.is_approximate && is_allowed())
    }

    /// Whether it is what a driver gives that flushes subnormals, drops the sign of a zero, or
    /// assumes that all is finite, as the language lets it. `flushed` gives the interpreter's result
    /// for operands whose subnormals are zeros.
    pub fn is_excused(&self, flushed: impl FnOnce() -> Number) -> bool {
        let only_moves = matches!(self.operation, "select" | "shuffle" | "splat" | "bitcast");
        !only_moves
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
        // `min` and its like may compare zeros, and yet give back an operand as it was.
        let chooses = ["min", "max", "clamp"]
            .iter()
            .any(|it| self.operation.ends_with(it));
        let is_operand =
            chooses && is_subnormal(self.actual) && self.operands.contains(self.actual);
        result.to_f64() == actual
            || (result.to_f64().is_nan() && actual.is_nan())
            || (is_tiny && (actual == 0.0 || is_operand))
    }

    /// Such a driver folds `x * 0` and `x - x` to zero, passes an operand on, or stops at the
    /// largest float. It makes up no other number.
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
