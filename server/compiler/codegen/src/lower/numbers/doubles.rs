//! The transcendental functions of `f64`, which GLSL.std.450 lacks. Each reduces its argument to a
//! short range and sums a Taylor series there.

use super::soft_float;
use crate::unit::Builder;
use spvc_ir::Math::{self, *};
use spvc_ir::{TypeId, Value, formula};
use std::f64::consts::{
    FRAC_1_SQRT_2, FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, LOG10_E, PI, SQRT_2,
};

const I32: TypeId = TypeId::I32;

// Each constant is split in two. Its first part has so few digits that multiplying it by a whole
// number is exact.
const LN_2_TERMS: [f64; 2] = [6.931_471_803_691_238e-1, 1.908_214_929_270_587_7e-10];
const QUARTER_TURN_TERMS: [f64; 3] = [
    1.570_796_326_734_125_6,
    6.077_100_506_303_966e-11,
    2.022_266_248_795_950_6e-21,
];

/// A call of the function's helper. Where one function uses another, the same lowering makes that
/// a call too.
pub(super) fn transcendental(b: &mut Builder<'_, '_>, math: Math, operands: &[Value]) -> Value {
    b.call_helper(math.name(), operands, b.ty(operands[0]), |b, it| {
        let result = unless_nan(b, math, it[0], it[it.len() - 1]);
        it.iter().fold(result, |result, &operand| {
            formula!(
                b,
                Select({ soft_float::is_nan(b, operand) }, operand, result)
            )
        })
    })
}

fn unless_nan(b: &mut Builder<'_, '_>, math: Math, x: Value, y: Value) -> Value {
    match math {
        Exp => {
            let x = formula!(b, Clamp(x, { -800 }, 800));
            let whole = formula!(b, Round(Mul(x, LOG2_E)));
            let rest = subtract_multiple(b, x, whole, &LN_2_TERMS);
            exponential(b, whole, rest)
        }
        Exp2 => {
            let x = formula!(b, Clamp(x, { -1100 }, 1100));
            let whole = formula!(b, Round(x));
            let rest = formula!(b, Mul(Sub(x, whole), LN_2));
            exponential(b, whole, rest)
        }
        Log | Log2 => logarithm(b, math, x),
        Log10 => formula!(b, Mul(Log(x), LOG10_E)),
        Pow => formula!(b, Exp2(Mul(y, Log2(x)))),
        Sin => sine(b, x, 0),
        Cos => sine(b, x, 1),
        Tan => formula!(b, Div(Sin(x), Cos(x))),
        Atan2 => angle(b, x, y),
        Atan => formula!(b, Atan2(x, 1)),
        Asin => formula!(b, Atan2(x, Sqrt(Mul(Sub(1, x), Add(1, x))))),
        Acos => formula!(b, Atan2(Sqrt(Mul(Sub(1, x), Add(1, x))), x)),
        Sinh | Cosh => hyperbolic(b, math, x),
        Tanh => {
            let x = formula!(b, Clamp(x, { -20 }, 20));
            formula!(b, Div(Sinh(x), Cosh(x)))
        }
        _ => unreachable!("{math:?} is not transcendental"),
    }
}

/// `2^whole × e^rest`, for a small `rest`.
fn exponential(b: &mut Builder<'_, '_>, whole: Value, rest: Value) -> Value {
    let (double, pattern) = (b.element_type(rest), b.types.int(64, false));
    let mut result = polynomial(b, rest, (0..14).map(inverse_factorial));
    // In two steps, since the power itself may be out of range.
    let whole = formula!(b, CastUnchecked(whole, I32));
    let half = formula!(b, Shr(whole, 1));
    for power in [half, formula!(b, Sub(whole, half))] {
        let scale = formula!(b, Bitcast(Shl(Cast(Add(power, 1023), pattern), 52), double));
        result = formula!(b, Mul(result, scale));
    }
    result
}

fn logarithm(b: &mut Builder<'_, '_>, math: Math, x: Value) -> Value {
    let double = b.element_type(x);
    let is_subnormal = formula!(b, Lt(x, { f64::MIN_POSITIVE }));
    let normal = formula!(b, Select(is_subnormal, Mul(x, { 1_u64 << 54 }), x));
    // x is 2^power × near, and near is within a factor of √2 of 1.
    let pattern = b.signed(normal);
    let power = formula!(b, Shr(Sub(pattern, { FRAC_1_SQRT_2.to_bits() }), 52));
    let near = formula!(b, Bitcast(Sub(pattern, Shl(power, 52)), double));
    let power = formula!(b, Cast(Cast(power, I32), double));
    let power = formula!(b, Select(is_subnormal, Sub(power, 54), power));
    let ratio = formula!(b, Div(Sub(near, 1), Add(near, 1)));
    let rest = odd_series(b, ratio, (0..11).map(|k| 2.0 / f64::from(2 * k + 1)));
    let result = match math {
        Log => formula!(b, Add(Mul(power, LN_2), rest)),
        _ => formula!(b, Add(power, Mul(rest, LOG2_E))),
    };
    let result = formula!(b, Select({ soft_float::is_finite(b, x) }, result, x));
    let result = formula!(b, Select(Eq(x, 0), { f64::NEG_INFINITY }, result));
    formula!(b, Select(Lt(x, 0), { f64::NAN }, result))
}

/// The sine of an angle that is so many quarter turns beyond `x`.
fn sine(b: &mut Builder<'_, '_>, x: Value, ahead: u32) -> Value {
    let turns = formula!(b, Round(Mul(x, FRAC_2_PI)));
    let rest = subtract_multiple(b, x, turns, &QUARTER_TURN_TERMS);
    // Far from zero no digit is right, but the result stays between -1 and 1.
    let rest = formula!(b, Clamp(rest, { -1 }, 1));
    let sine = odd_series(
        b,
        rest,
        (0..9).map(|k| sign(k) * inverse_factorial(2 * k + 1)),
    );
    let square = formula!(b, Mul(rest, rest));
    let cosine = polynomial(
        b,
        square,
        (0..9).map(|k| sign(k) * inverse_factorial(2 * k)),
    );
    let quadrant = formula!(b, Cast(Sub(turns, Mul(Floor(Mul(turns, 0.25)), 4)), I32));
    let quadrant = formula!(b, Add(quadrant, ahead));
    let size = formula!(b, Select(Eq(And(quadrant, 1), 0), sine, cosine));
    let result = formula!(b, Select(Eq(And(quadrant, 2), 0), size, Neg(size)));
    formula!(
        b,
        Select({ soft_float::is_finite(b, x) }, result, { f64::NAN })
    )
}

fn angle(b: &mut Builder<'_, '_>, y: Value, x: Value) -> Value {
    let (rise, run) = (formula!(b, Abs(y)), formula!(b, Abs(x)));
    let slope = formula!(b, Div(Min(rise, run), Max(rise, run)));
    let slope = formula!(b, Select(Eq(rise, 0), 0, Select(Eq(rise, run), 1, slope)));
    let is_turned = formula!(b, Gt(slope, { SQRT_2 - 1.0 }));
    let slope = formula!(
        b,
        Select(is_turned, Div(Sub(slope, 1), Add(slope, 1)), slope)
    );
    let angle = odd_series(b, slope, (0..20).map(|k| sign(k) / f64::from(2 * k + 1)));
    let angle = formula!(b, Select(is_turned, Add(angle, FRAC_PI_4), angle));
    let angle = formula!(b, Select(Gt(rise, run), Sub(FRAC_PI_2, angle), angle));
    let angle = formula!(
        b,
        Select({ soft_float::is_negative(b, x) }, Sub(PI, angle), angle)
    );
    formula!(
        b,
        Select({ soft_float::is_negative(b, y) }, Neg(angle), angle)
    )
}

fn hyperbolic(b: &mut Builder<'_, '_>, math: Math, x: Value) -> Value {
    // This goes through the square root, so that nothing overflows before the result does.
    let root = formula!(b, Exp(Mul(Abs(x), 0.5)));
    let growing = formula!(b, Mul(Mul(root, 0.5), root));
    let fading = formula!(b, Div(0.25, growing));
    if math == Cosh {
        return formula!(b, Add(growing, fading));
    }
    let size = formula!(b, Sub(growing, fading));
    let near_zero = odd_series(b, x, (0..10).map(|k| inverse_factorial(2 * k + 1)));
    formula!(
        b,
        Select(Lt(Abs(x), 1), near_zero, Select(Lt(x, 0), Neg(size), size))
    )
}

fn subtract_multiple(b: &mut Builder<'_, '_>, x: Value, whole: Value, terms: &[f64]) -> Value {
    (terms.iter()).fold(x, |rest, &term| formula!(b, Sub(rest, Mul(whole, term))))
}

/// Takes the coefficients of `x`, `x³`, and so on.
fn odd_series(
    b: &mut Builder<'_, '_>,
    x: Value,
    coefficients: impl DoubleEndedIterator<Item = f64>,
) -> Value {
    let square = formula!(b, Mul(x, x));
    formula!(b, Mul(x, { polynomial(b, square, coefficients) }))
}

fn polynomial(
    b: &mut Builder<'_, '_>,
    x: Value,
    mut coefficients: impl DoubleEndedIterator<Item = f64>,
) -> Value {
    let highest = b.number(b.ty(x), coefficients.next_back().unwrap_or(0.0));
    coefficients.rfold(highest, |sum, next| formula!(b, Mad(sum, x, next)))
}

fn inverse_factorial(n: u32) -> f64 {
    1.0 / (1..=n).map(f64::from).product::<f64>()
}

/// -1 to a power.
fn sign(power: u32) -> f64 {
    if power.is_multiple_of(2) { 1.0 } else { -1.0 }
}
