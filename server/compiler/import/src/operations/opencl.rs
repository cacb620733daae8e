//! OpenCL.std in KIR. A function that is there only for its precision (`expm1`, `sinpi`), or that
//! KIR has nothing like (`erf`), has no formula.

use super::{extended, special_values};
use crate::formula::Formula;
use crate::formula::Sign::{Either, Signed, Unsigned};
use crate::importer::{Expression, Importer};
use crate::instruction::Instruction;
use crate::refusal::Result;
use spvc_ir::TypeId;

impl Importer<'_, '_> {
    /// The functions whose meaning depends on the count of lanes.
    pub(super) fn opencl_on_lanes(
        &mut self,
        name: &str,
        it: &Instruction,
        ty: TypeId,
    ) -> Result<Option<String>> {
        let steps = match (name, self.types.lanes(ty)) {
            ("select", 1) => "select(ne($2, 0), $1, $0)",
            ("select", _) => "select(lt($2, 0), $1, $0)",
            ("cross", 3) => "cross($0, $1)",
            ("cross", _) => {
                "cross(shuffle($0, $0, [0, 1, 2]), shuffle($1, $1, [0, 1, 2])); shuffle($a, zero<$T>(), [0, 1, 2, 3])"
            }
            ("shuffle" | "shuffle2", _) => return self.shuffled(it, ty).map(Some),
            _ => return Ok(None),
        };
        self.formula_of((Signed, steps), it.operands, ty).map(Some)
    }

    fn shuffled(&mut self, it: &Instruction, ty: TypeId) -> Result<String> {
        let mut operands = self.values(it.operands)?;
        let mask = operands.pop().map(|it| self.lanes(&it)).unwrap_or_default();
        let lanes: Vec<_> = operands.iter().flat_map(|it| self.lanes(it)).collect();
        let element = self.types.scalar(ty);
        let array = self.types.array(lanes.len() as u32, element);
        let (all, last) = (self.make(array, &lanes).text, lanes.len().saturating_sub(1));
        let all = self.bind(&all);
        let chosen = |index: &Expression| Expression {
            text: format!("{all}[and(cast<u32>({}), {last})]", index.text),
            ty: element,
        };
        Ok(self
            .make(ty, &mask.iter().map(chosen).collect::<Vec<_>>())
            .text)
    }
}

pub(super) fn formula(name: &str) -> Option<Formula> {
    match name.split_once('_') {
        Some(("s", name)) => Some((Signed, integer(name, true)?)),
        Some(("u", name)) => Some((Unsigned, integer(name, false)?)),
        Some(("native" | "half" | "fast", name)) | Some((name, "common")) => float(name),
        _ => integer(name, false)
            .map(|it| (Unsigned, it))
            .or_else(|| special_values::formula(name))
            .or_else(|| float(name)),
    }
}

fn integer(name: &str, is_signed: bool) -> Option<&'static str> {
    Some(match name {
        "abs" => "abs($0)",
        "abs_diff" => "sub(max($0, $1), min($0, $1))",
        "add_sat" => "add_sat($0, $1)",
        "sub_sat" => "sub_sat($0, $1)",
        "hadd" => "add(and($0, $1), shr(xor($0, $1), 1))",
        "rhadd" => "sub(or($0, $1), shr(xor($0, $1), 1))",
        "clamp" => "clamp($0, $1, $2)",
        "min" => "min($0, $1)",
        "max" => "max($0, $1)",
        "mul_hi" => "mul_hi($0, $1)",
        "mad_hi" => "add(mul_hi($0, $1), $2)",
        "mad_sat" if is_signed => {
            "cast<$R>(clamp(add(mul(cast<$D>($0), cast<$D>($1)), cast<$D>($2)), not($H), $H))"
        }
        "mad_sat" => "add_sat(mul_sat($0, $1), $2)",
        "mul24" => "mul($0, $1)",
        "mad24" => "add(mul($0, $1), $2)",
        "upsample" => "or(shl(cast<$R>($0), $N), cast<$R>(cast<$U>($1)))",
        "clz" => "cast<$R>(clz($0))",
        "ctz" => "cast<$R>(ctz($0))",
        "popcount" => "cast<$R>(popcount($0))",
        "rotate" => "rotl($0, cast<$W>($1))",
        "bitselect" => {
            "bitcast<$U>($2); bitcast<$R>(or(and(bitcast<$U>($0), not($a)), and(bitcast<$U>($1), $a)))"
        }
        _ => return None,
    })
}

fn float(name: &str) -> Option<Formula> {
    let steps = match name {
        "radians" => return Some(extended::RADIANS),
        "degrees" => return Some(extended::DEGREES),
        "step" => return Some(extended::STEP),
        "smoothstep" => return Some(extended::SMOOTHSTEP),
        "length" => return Some(extended::LENGTH),
        "distance" => return Some(extended::DISTANCE),
        "ldexp" => return Some(extended::LDEXP),
        "pown" => {
            let steps = "pow(abs($0), cast<$T>($1)); \
                         select(eq($1, 0), 1, select(and(lt(bitcast<$I>($0), 0), eq(and($1, 1), 1)), neg($a), $a))";
            return Some((Signed, steps));
        }
        "fabs" => "abs($0)",
        "floor" => "floor($0)",
        "ceil" => "ceil($0)",
        "trunc" => "trunc($0)",
        "rint" => "round($0)",
        "round" => {
            "trunc($0); select(ge(abs(sub($0, $a)), 0.5), select(lt($0, 0), sub($a, 1), add($a, 1)), $a)"
        }
        "sign" => "select(gt($0, 0), 1, select(lt($0, 0), -1, select(eq($0, 0), $0, 0)))",
        "copysign" => "bitcast<$T>(or(and(bitcast<$U>($0), $H), and(bitcast<$U>($1), not($H))))",
        "nan" => "bitcast<$R>(or($0, or($E, shr($L, 1))))",
        "nextafter" => {
            "bitcast<$U>($0); select(eq(lt($0, $1), gt($0, 0)), add($a, 1), sub($a, 1)); \
             select(eq(and($a, $H), 0), or(and(bitcast<$U>($1), not($H)), 1), $b); \
             select(eq($0, $1), $1, select(or(lt($0, $1), gt($0, $1)), bitcast<$T>($c), nan))"
        }
        "fdim" => "select(le($0, $1), 0, sub($0, $1))",
        "fmin" => "min($0, $1)",
        "fmax" => "max($0, $1)",
        "fclamp" => "clamp($0, $1, $2)",
        "maxmag" => {
            "select(gt(abs($0), abs($1)), $0, select(gt(abs($1), abs($0)), $1, max($0, $1)))"
        }
        "minmag" => {
            "select(lt(abs($0), abs($1)), $0, select(lt(abs($1), abs($0)), $1, min($0, $1)))"
        }
        "fma" => "fma($0, $1, $2)",
        "mad" => "mad($0, $1, $2)",
        "mix" => "mad(sub($1, $0), $2, $0)",
        "fmod" => {
            "select(or(eq(abs($0), inf), eq($1, 0)), nan, select(lt(abs($0), abs($1)), $0, rem($0, $1)))"
        }
        "divide" => "div($0, $1)",
        "recip" => "div(1, $0)",
        "sqrt" => "sqrt($0)",
        "rsqrt" => "rsqrt($0)",
        "hypot" => {
            "abs($0); abs($1); max($a, $b); div(min($a, $b), $c); select(eq($c, 0), 0, mul($c, sqrt(mad($d, $d, 1)))); \
             select(eq($c, inf), inf, select(or(ne($0, $0), ne($1, $1)), nan, $e))"
        }
        "normalize" => "$P($0, $0); select(eq($a, 0), $0, mul($0, $V(rsqrt($a))))",
        "sin" => "sin($0)",
        "cos" => "cos($0)",
        "tan" => "tan($0)",
        "asin" => "asin($0)",
        "acos" => "acos($0)",
        "atan" => "atan($0)",
        "atan2" => "atan2($0, $1)",
        "asinpi" => "mul(asin($0), 0.3183098861837907)",
        "acospi" => "mul(acos($0), 0.3183098861837907)",
        "atanpi" => "mul(atan($0), 0.3183098861837907)",
        "atan2pi" => "mul(atan2($0, $1), 0.3183098861837907)",
        "sinh" => "sinh($0)",
        "exp" => "exp($0)",
        "exp2" => "exp2($0)",
        "exp10" => "exp2(mul($0, 3.321928094887362))",
        "log" => "log($0)",
        "log2" => "log2($0)",
        "log10" => "log10($0)",
        "powr" => "pow($0, $1)",
        // A shader's own is undefined for a negative base.
        "pow" => {
            "pow(abs($0), $1); mul($1, 0.5); select(eq(trunc($b), $b), $a, select(eq(trunc($1), $1), neg($a), nan)); \
             select(or(eq($1, 0), eq($0, 1)), 1, select(lt($0, 0), $c, $a))"
        }
        _ => return None,
    };
    Some((Either, steps))
}
