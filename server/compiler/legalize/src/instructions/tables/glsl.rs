//! GLSL.std.450 and AMD's minimum and maximum of three, for OpenCL and for the integers that a
//! target lacks.

use crate::instructions::expansion::Code::{self, Operation};
use crate::instructions::expansion::{Expansion, Keep, Sign};
use spvc_ir::Math;

pub(in crate::instructions) fn expansion(name: &str) -> Option<Expansion> {
    let (for_integers, for_floats) = match name {
        // Not every device has these, and their expansions cost no more.
        _ if name.ends_with("3AMD") => (Keep::Never, Keep::Never),
        "FrexpStruct" | "ModfStruct" => (Keep::Never, Keep::Never),
        "FindILsb" | "FindSMsb" | "FindUMsb" => (Keep::IfNative32, Keep::IfWidenable),
        "Ldexp" => (Keep::IfNative, Keep::IfNative),
        _ => (Keep::IfNative, Keep::IfWidenable),
    };
    let sign = match name {
        "SAbs" | "SSign" | "SMin" | "SMax" | "SClamp" | "FindSMsb" | "Ldexp" => Sign::Signed,
        "SMin3AMD" | "SMax3AMD" | "SMid3AMD" => Sign::Signed,
        "UMin" | "UMax" | "UClamp" | "FindUMsb" => Sign::Unsigned,
        "UMin3AMD" | "UMax3AMD" | "UMid3AMD" => Sign::Unsigned,
        _ => Sign::Either,
    };
    let code = (operation(name).map(Operation)).or_else(|| function(name).map(Code::library))?;
    Some(Expansion {
        code,
        sign,
        for_integers,
        for_floats,
    })
}

fn operation(name: &str) -> Option<Math> {
    Some(match name {
        "FAbs" | "SAbs" => Math::Abs,
        "FMin" | "NMin" | "SMin" | "UMin" => Math::Min,
        "FMax" | "NMax" | "SMax" | "UMax" => Math::Max,
        "FClamp" | "NClamp" | "SClamp" | "UClamp" => Math::Clamp,
        "Round" | "RoundEven" => Math::Round,
        "Trunc" => Math::Trunc,
        "Floor" => Math::Floor,
        "Ceil" => Math::Ceil,
        "Sin" => Math::NativeSin,
        "Cos" => Math::NativeCos,
        "Tan" => Math::NativeTan,
        "Asin" => Math::NativeAsin,
        "Acos" => Math::NativeAcos,
        "Atan" => Math::NativeAtan,
        "Atan2" => Math::NativeAtan2,
        "Sinh" => Math::NativeSinh,
        "Cosh" => Math::NativeCosh,
        "Tanh" => Math::NativeTanh,
        "Asinh" => Math::Asinh,
        "Acosh" => Math::Acosh,
        "Atanh" => Math::Atanh,
        "Pow" => Math::NativePow,
        "Exp" => Math::NativeExp,
        "Exp2" => Math::NativeExp2,
        "Log" => Math::NativeLog,
        "Log2" => Math::NativeLog2,
        "Sqrt" => Math::NativeSqrt,
        "InverseSqrt" => Math::NativeRsqrt,
        "Fma" => Math::Mad,
        "Cross" => Math::NativeCross,
        "PackDouble2x32" | "UnpackDouble2x32" => Math::Bitcast,
        _ => return None,
    })
}

fn function(name: &str) -> Option<&'static str> {
    Some(match name {
        "FindILsb" => "find_lsb",
        "FindUMsb" => "find_msb",
        "FindSMsb" => "find_signed_msb",
        "FMin3AMD" | "SMin3AMD" | "UMin3AMD" => "min3",
        "FMax3AMD" | "SMax3AMD" | "UMax3AMD" => "max3",
        "FMid3AMD" | "SMid3AMD" | "UMid3AMD" => "median3",
        "FSign" | "SSign" => "sign",
        "Radians" => "radians",
        "Degrees" => "degrees",
        "Step" => "step",
        "SmoothStep" => "smoothstep",
        "FMix" => "mix_by_weights",
        "Fract" => "fract",
        "ModfStruct" => "modf",
        "FrexpStruct" => "frexp",
        "Ldexp" => "ldexp",
        "Length" => "length",
        "Distance" => "distance",
        "Normalize" => "normalize",
        "FaceForward" => "face_forward",
        "Reflect" => "reflect",
        "Refract" => "refract",
        "PackSnorm4x8" => "pack_snorm_4x8",
        "PackUnorm4x8" => "pack_unorm_4x8",
        "PackSnorm2x16" => "pack_snorm_2x16",
        "PackUnorm2x16" => "pack_unorm_2x16",
        "PackHalf2x16" => "pack_half_2x16",
        "UnpackSnorm4x8" => "unpack_snorm_4x8",
        "UnpackUnorm4x8" => "unpack_unorm_4x8",
        "UnpackSnorm2x16" => "unpack_snorm_2x16",
        "UnpackUnorm2x16" => "unpack_unorm_2x16",
        "UnpackHalf2x16" => "unpack_half_2x16",
        _ => return None,
    })
}
