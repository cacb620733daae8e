//! OpenCL.std. A function that exists only for its precision (`expm1`, `sinpi`), or that KIR has
//! nothing like (`erf`), has no expansion.

use crate::instructions::expansion::Code::{self, Operation};
use crate::instructions::expansion::{Expansion, Keep, Sign};
use spvc_ir::Math;

pub(in crate::instructions) fn expansion(name: &str) -> Option<Expansion> {
    let (sign, code) = match name.split_once('_') {
        Some(("s", name)) => (Sign::Signed, integer(name, true)?),
        Some(("u", name)) => (Sign::Unsigned, integer(name, false)?),
        // These forms leave the special values undefined.
        Some(("native" | "half" | "fast", name) | (name, "common")) => (Sign::Signed, float(name)?),
        _ if let Some(code) = integer(name, false) => (Sign::Unsigned, code),
        _ if let Some(total) = with_special_values(name) => (Sign::Signed, Code::library(total)),
        _ => (Sign::Signed, float(name)?),
    };
    let for_floats = match name {
        "select" | "frexp" | "modf" | "fract" | "sincos" => Keep::Never,
        "nextafter" | "bitselect" => Keep::IfNative,
        _ => Keep::Always,
    };
    Some(Expansion {
        code,
        sign,
        for_integers: Keep::Never,
        for_floats,
    })
}

fn integer(name: &str, is_signed: bool) -> Option<Code> {
    let library = Code::library;
    Some(match name {
        "abs" => Operation(Math::Abs),
        "add_sat" => Operation(Math::AddSat),
        "sub_sat" => Operation(Math::SubSat),
        "clamp" => Operation(Math::Clamp),
        "min" => Operation(Math::Min),
        "max" => Operation(Math::Max),
        "mul_hi" => Operation(Math::MulHi),
        "mul24" => Operation(Math::Mul),
        "clz" => Operation(Math::Clz),
        "ctz" => Operation(Math::Ctz),
        "popcount" => Operation(Math::Popcount),
        "abs_diff" => library("abs_diff"),
        "hadd" => library("mean_down"),
        "rhadd" => library("mean_up"),
        "mad24" => library("mul_add"),
        "mad_hi" => library("mul_hi_add"),
        "mad_sat" if is_signed => library("mul_add_sat_signed"),
        "mad_sat" => library("mul_add_sat_unsigned"),
        "upsample" => library("upsample"),
        "rotate" => library("rotate"),
        "bitselect" => library("select_bits"),
        _ => return None,
    })
}

/// The functions whose special values OpenCL defines and a shader's own do not.
fn with_special_values(name: &str) -> Option<&'static str> {
    Some(match name {
        "log" => "total_log",
        "log2" => "total_log2",
        "log10" => "total_log10",
        "cosh" => "total_cosh",
        "tanh" => "total_tanh",
        "asinh" => "total_asinh",
        "acosh" => "total_acosh",
        "atanh" => "total_atanh",
        "pow" => "total_pow",
        _ => return None,
    })
}

fn float(name: &str) -> Option<Code> {
    (float_operation(name).map(Operation)).or_else(|| float_function(name).map(Code::library))
}

fn float_operation(name: &str) -> Option<Math> {
    Some(match name {
        "fabs" => Math::Abs,
        "floor" => Math::Floor,
        "ceil" => Math::Ceil,
        "trunc" => Math::Trunc,
        "rint" => Math::Round,
        "fmin" => Math::Min,
        "fmax" => Math::Max,
        "fclamp" => Math::Clamp,
        "fma" => Math::Fma,
        "mad" => Math::Mad,
        "divide" => Math::Div,
        "sqrt" => Math::Sqrt,
        "rsqrt" => Math::Rsqrt,
        "sin" => Math::Sin,
        "cos" => Math::Cos,
        "tan" => Math::Tan,
        "asin" => Math::Asin,
        "acos" => Math::Acos,
        "atan" => Math::Atan,
        "atan2" => Math::Atan2,
        "sinh" => Math::Sinh,
        "exp" => Math::Exp,
        "exp2" => Math::Exp2,
        "log" => Math::Log,
        "log2" => Math::Log2,
        "log10" => Math::Log10,
        "powr" => Math::Pow,
        _ => return None,
    })
}

fn float_function(name: &str) -> Option<&'static str> {
    Some(match name {
        "select" => "select_by_integer",
        "sign" => "sign_keeping_zero",
        "maxmag" => "max_magnitude",
        "minmag" => "min_magnitude",
        "fdim" => "positive_difference",
        "recip" => "reciprocal",
        "radians" => "radians",
        "degrees" => "degrees",
        "step" => "step",
        "smoothstep" => "smoothstep",
        "mix" => "mix_by_difference",
        "fmod" => "fmod",
        "copysign" => "copysign",
        "nan" => "quiet_nan",
        "nextafter" => "next_after",
        "ldexp" => "ldexp",
        "frexp" => "frexp",
        "modf" => "modf",
        "fract" => "fract_and_floor",
        "round" => "round_half_away",
        "sincos" => "sincos",
        "asinpi" => "asinpi",
        "acospi" => "acospi",
        "atanpi" => "atanpi",
        "atan2pi" => "atan2pi",
        "exp10" => "exp10",
        "hypot" => "hypot",
        "pown" => "pown",
        "length" => "length",
        "distance" => "distance",
        "normalize" => "normalize_keeping_zero",
        _ => return None,
    })
}
