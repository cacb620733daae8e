//! Against the processor's floats, and for `f16` against the `half` crate.

use fastrand::Rng;
use half::f16;
use spvc_interpreter::{Number, Scalar, Type, Value, evaluate};

const F16: Scalar = Scalar::Float(16);
const F32: Scalar = Scalar::Float(32);
const F64: Scalar = Scalar::Float(64);

macro_rules! agrees {
    ($($float:ident: $scalar:expr, $bits:ident;)*) => {$(
        #[test]
        fn $float() {
            let random = &mut Rng::with_seed(0);
            for round in 0..5000 {
                // Clearing low bits makes ties, and a near-cancelling addend shows a second rounding.
                let [a, b, c] = [(); 3].map(|()| $float::from_bits(random.$bits(..) & (!0 << random.u32(..$scalar.precision()))));
                let c = if round % 2 == 0 { -(a * b) } else { c };
                let numbers = [a, b, c].map(|value| $scalar.wrap(value.to_bits()));
                let check = |name, count: usize, expected: $float| same(apply(name, &numbers[..count], $scalar), $scalar.wrap(expected.to_bits()));
                check("add", 2, a + b);
                check("sub", 2, a - b);
                check("mul", 2, a * b);
                check("div", 2, a / b);
                check("sqrt", 1, a.sqrt());
                check("fma", 3, a.mul_add(b, c));
                check("round", 1, a.round_ties_even());
                same(apply("cast", &numbers[..1], F32), F32.wrap((a as f32).to_bits()));
                assert_eq!(*apply("cast", &numbers[..1], Scalar::Signed(128)).value(), (a as i128).into());
                assert_eq!(*apply("cast", &numbers[..1], Scalar::Unsigned(8)).value(), (a as u8).into());

                let integer = (random.i128(..) >> random.u32(..128)) << random.u32(..100);
                same(apply("cast", &[Scalar::Signed(128).wrap(integer)], $scalar), $scalar.wrap((integer as $float).to_bits()));
            }
        }
    )*};
}

agrees! {
    f32: F32, u32;
    f64: F64, u64;
}

#[test]
fn every_tie_between_two_f16s_rounds_to_even() {
    for bits in 0..0x7c00 {
        let [low, high] = [bits, bits + 1].map(|bits| f16::from_bits(bits).to_f32().min(65536.0));
        let tie = low.midpoint(high);
        for value in [low, tie.next_down(), tie, -tie.next_up()] {
            same(
                apply("cast", &[F32.wrap(value.to_bits())], F16),
                F16.wrap(f16::from_f32(value).to_bits()),
            );
        }
    }
}

#[test]
fn f16_rounds_once() {
    // Each lies just above a tie, by less than an `f32` can show.
    same(
        apply("cast", &[F64.nearest(2049.0 + 1e-9)], F16),
        F16.nearest(2050.0),
    );
    same(
        apply(
            "fma",
            &[3.0, 683.0, 6e-8].map(|value| F16.nearest(value)),
            F16,
        ),
        F16.nearest(2050.0),
    );
}

#[test]
fn nan_loses_to_a_number_and_equals_nothing() {
    for operands in
        [[f64::NAN, 2.0], [2.0, f64::NAN]].map(|pair| pair.map(|value| F32.nearest(value)))
    {
        for name in ["min", "max"] {
            same(apply(name, &operands, F32), F32.nearest(2.0));
        }
        for name in ["eq", "ne", "lt", "le", "gt", "ge"] {
            assert_eq!(apply(name, &operands, Scalar::Bool).is_true(), name == "ne");
        }
    }
}

fn apply(name: &str, operands: &[Number], result: Scalar) -> Number {
    let values: Vec<_> = operands.iter().cloned().map(Value::from).collect();
    evaluate(name, &Vec::from_iter(&values), &Type::Scalar(result))
        .unwrap()
        .number()
        .clone()
}

#[track_caller]
fn same(actual: Number, expected: Number) {
    assert!(
        actual == expected || (actual.to_f64().is_nan() && expected.to_f64().is_nan()),
        "{actual} is not {expected}"
    );
}
