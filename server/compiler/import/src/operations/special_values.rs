//! OpenCL's functions at the operands for which a shader's own are undefined.
//!
//! OpenCL says what a NaN, an infinity or an operand outside the domain gives. A Vulkan driver may
//! give any number: SwiftShader's `log` of a NaN is 89. The `native_` and `half_` forms skip this.

use crate::formula::Formula;
use crate::formula::Sign::Either;

macro_rules! logarithm {
    ($name:literal) => {
        concat!(
            "select(eq($0, inf), inf, ",
            $name,
            "($0)); select(ge($0, 0), select(eq($0, 0), -inf, $a), nan)"
        )
    };
}

pub(super) fn formula(name: &str) -> Option<Formula> {
    let steps = match name {
        "log" => logarithm!("log"),
        "log2" => logarithm!("log2"),
        "log10" => logarithm!("log10"),
        "cosh" => "select(eq($0, $0), cosh($0), nan)",
        // From 20 on it rounds to 1 in every width, while `sinh` over `cosh` overflows.
        "tanh" => "select(gt($0, 20), 1, select(lt($0, -20), -1, tanh($0)))",
        "asinh" => {
            "abs($0); log(add($a, sqrt(mad($a, $a, 1)))); \
             select(lt($a, inf), select(lt($0, 0), neg($b), $b), $0)"
        }
        "acosh" => {
            "log(add($0, sqrt(mad($0, $0, -1)))); select(ge($0, 1), select(eq($0, inf), inf, $a), nan)"
        }
        "atanh" => {
            "mul(0.5, log(div(add(1, $0), sub(1, $0)))); select(eq($0, 1), inf, select(eq($0, -1), -inf, $a)); \
             select(le(abs($0), 1), $b, nan)"
        }
        _ => return None,
    };
    Some((Either, steps))
}
