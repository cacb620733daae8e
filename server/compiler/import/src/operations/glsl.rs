//! GLSL.std.450 in KIR, for OpenCL and for the integers that a target lacks.

use super::extended::{self, ACOSH, ASINH, ATANH};
use crate::formula::Formula;
use crate::formula::Sign::{Either, Signed, Unsigned};

fn of_three(name: &str, steps: &'static str) -> Option<Formula> {
    Some((
        if name.starts_with('U') {
            Unsigned
        } else {
            Signed
        },
        steps,
    ))
}

pub(super) fn formula(name: &str) -> Option<Formula> {
    let steps = match name {
        "SAbs" => return Some((Signed, "abs($0)")),
        "SMin" => return Some((Signed, "min($0, $1)")),
        "SMax" => return Some((Signed, "max($0, $1)")),
        "SClamp" => return Some((Signed, "clamp($0, $1, $2)")),
        "UMin" => return Some((Unsigned, "min($0, $1)")),
        "UMax" => return Some((Unsigned, "max($0, $1)")),
        "UClamp" => return Some((Unsigned, "clamp($0, $1, $2)")),
        "FindUMsb" => return Some((Unsigned, "cast<$R>(sub(sub($N, 1), cast<$J>(clz($0))))")),
        "FindSMsb" => {
            return Some((
                Signed,
                "cast<$R>(sub(sub($N, 1), cast<$J>(clz(xor($0, shr($0, sub($N, 1)))))))",
            ));
        }
        "FMin3AMD" | "SMin3AMD" | "UMin3AMD" => return of_three(name, "min(min($0, $1), $2)"),
        "FMax3AMD" | "SMax3AMD" | "UMax3AMD" => return of_three(name, "max(max($0, $1), $2)"),
        "FMid3AMD" | "SMid3AMD" | "UMid3AMD" => {
            return of_three(name, "max(min($0, $1), min(max($0, $1), $2))");
        }
        "FindILsb" => "cast<$R>(select(eq($0, 0), -1, cast<$J>(ctz($0))))",
        "FSign" | "SSign" => return Some(extended::SIGN),
        "Radians" => return Some(extended::RADIANS),
        "Degrees" => return Some(extended::DEGREES),
        "Step" => return Some(extended::STEP),
        "SmoothStep" => return Some(extended::SMOOTHSTEP),
        "Length" => return Some(extended::LENGTH),
        "Distance" => return Some(extended::DISTANCE),
        "Ldexp" => return Some(extended::LDEXP),
        "Asinh" => return Some(ASINH),
        "Acosh" => return Some(ACOSH),
        "Atanh" => return Some(ATANH),
        "Round" | "RoundEven" => "round($0)",
        "Trunc" => "trunc($0)",
        "FAbs" => "abs($0)",
        "Floor" => "floor($0)",
        "Ceil" => "ceil($0)",
        "Fract" => "sub($0, floor($0))",
        "Sin" => "sin($0)",
        "Cos" => "cos($0)",
        "Tan" => "tan($0)",
        "Asin" => "asin($0)",
        "Acos" => "acos($0)",
        "Atan" => "atan($0)",
        "Sinh" => "sinh($0)",
        "Cosh" => "cosh($0)",
        "Tanh" => "tanh($0)",
        "Atan2" => "atan2($0, $1)",
        "Pow" => "pow($0, $1)",
        "Exp" => "exp($0)",
        "Log" => "log($0)",
        "Exp2" => "exp2($0)",
        "Log2" => "log2($0)",
        "Sqrt" => "sqrt($0)",
        "InverseSqrt" => "rsqrt($0)",
        "FMin" | "NMin" => "min($0, $1)",
        "FMax" | "NMax" => "max($0, $1)",
        "FClamp" | "NClamp" => "clamp($0, $1, $2)",
        "FMix" => "add(mul($0, sub(1, $2)), mul($1, $2))",
        "Fma" => "mad($0, $1, $2)",
        "Cross" => "cross($0, $1)",
        "Normalize" => "mul($0, $V(rsqrt($P($0, $0))))",
        "FaceForward" => "select(lt($P($2, $1), 0), $0, neg($0))",
        "Reflect" => "sub($0, mul($V(mul($P($1, $0), 2)), $1))",
        "Refract" => {
            "$P($1, $0); sub(1, mul(mul($2, $2), sub(1, mul($a, $a)))); \
             select(lt($b, 0), 0, sub(mul($V($2), $0), mul($V(mad($2, $a, sqrt($b))), $1)))"
        }
        "PackSnorm4x8" => "bitcast<$R>(cast<vec<4, i8>>(round(mul(clamp($0, -1, 1), 127))))",
        "PackUnorm4x8" => "bitcast<$R>(cast<vec<4, u8>>(round(mul(clamp($0, 0, 1), 255))))",
        "PackSnorm2x16" => "bitcast<$R>(cast<vec<2, i16>>(round(mul(clamp($0, -1, 1), 32767))))",
        "PackUnorm2x16" => "bitcast<$R>(cast<vec<2, u16>>(round(mul(clamp($0, 0, 1), 65535))))",
        "PackHalf2x16" => "bitcast<$R>(cast<vec<2, f16>>($0))",
        "UnpackSnorm4x8" => "max(div(cast<$R>(bitcast<vec<4, i8>>($0)), 127), -1)",
        "UnpackUnorm4x8" => "div(cast<$R>(bitcast<vec<4, u8>>($0)), 255)",
        "UnpackSnorm2x16" => "max(div(cast<$R>(bitcast<vec<2, i16>>($0)), 32767), -1)",
        "UnpackUnorm2x16" => "div(cast<$R>(bitcast<vec<2, u16>>($0)), 65535)",
        "UnpackHalf2x16" => "cast<$R>(bitcast<vec<2, f16>>($0))",
        "PackDouble2x32" | "UnpackDouble2x32" => "bitcast<$R>($0)",
        _ => return None,
    };
    Some((Either, steps))
}
