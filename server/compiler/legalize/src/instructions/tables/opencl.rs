//! OpenCL.std.

use crate::instructions::expansion::Code::{self, Operation};
use crate::instructions::expansion::{Expansion, Keep, Sign};
use spvc_ir::Math;
use spvc_library::Routine;

pub(in crate::instructions) fn expansion(name: &str) -> Option<Expansion> {
    let (sign, code) = match name.split_once('_') {
        Some(("s", name)) => (Sign::Signed, integer(name, true)?),
        Some(("u", name)) => (Sign::Unsigned, integer(name, false)?),
        Some(("native" | "half" | "fast", name)) => (Sign::Signed, native(name)?),
        // These forms leave the special values undefined.
        Some((name, "common")) => (Sign::Signed, float(name)?),
        _ if let Some(code) = integer(name, false) => (Sign::Unsigned, code),
        _ => (Sign::Signed, float(name)?),
    };
    let for_floats = match name {
        "select" | "frexp" | "modf" | "fract" | "sincos" | "remquo" | "lgamma_r" => Keep::Never,
        "nextafter" | "bitselect" => Keep::IfNative,
        _ => Keep::IfWidenable,
    };
    Some(Expansion {
        code,
        sign,
        for_integers: Keep::Never,
        for_floats,
    })
}

/// For an instruction with fast-math flags.
pub(in crate::instructions) fn fast_expansion(name: &str) -> Option<Expansion> {
    let precise = expansion(name)?;
    let code = match name {
        "fma" => Operation(Math::Mad),
        // The device's own is undefined for a negative base.
        "pow" => precise.code,
        _ => native(name).unwrap_or(precise.code),
    };
    Some(Expansion { code, ..precise })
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

/// The device's own instruction, or code that is built on those.
fn native(name: &str) -> Option<Code> {
    Some(match name {
        "divide" => Operation(Math::NativeDiv),
        "powr" => Operation(Math::NativePow),
        "recip" => Code::library("native_reciprocal"),
        "exp10" => Code::library("native_exp10"),
        "length" => Code::library("length"),
        "distance" => Code::library("distance"),
        "normalize" => Code::library("normalize_keeping_zero"),
        _ => Operation(Math::named(name)?.native()?),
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
        "fmod" => Math::Rem,
        // KIR's other functions have OpenCL's names.
        _ => Math::named(name).filter(|it| Routine::defining(*it).is_some())?,
    })
}

fn float_function(name: &str) -> Option<&'static str> {
    Some(match name {
        "select" => "select_by_integer",
        "sign" => "sign_keeping_zero",
        "maxmag" => "max_magnitude",
        "minmag" => "min_magnitude",
        "fdim" => "positive_difference",
        "radians" => "radians",
        "degrees" => "degrees",
        "step" => "step",
        "smoothstep" => "smoothstep",
        "mix" => "mix_by_difference",
        "copysign" => "copysign",
        "nan" => "quiet_nan",
        "nextafter" => "next_after",
        "ldexp" => "ldexp",
        "frexp" => "frexp",
        "modf" => "modf",
        "fract" => "fract_and_floor",
        "round" => "round_half_away",
        "sincos" => "sincos",
        "ilogb" => "ilogb",
        "logb" => "logb",
        "pown" => "pown",
        "powr" => "powr",
        "rootn" => "rootn",
        "remquo" => "remquo",
        "lgamma_r" => "lgamma_and_sign",
        "length" => "full_range_length",
        "distance" => "full_range_distance",
        "normalize" => "full_range_normalize",
        _ => return None,
    })
}
