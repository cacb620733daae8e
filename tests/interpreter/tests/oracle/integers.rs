//! Against Rust's integers, and at other widths against the fixed-width integers of `bnum`.

use fastrand::Rng;
use num_bigint::BigInt;
use spvc_interpreter::{Error, Number, Scalar, Type, Value, evaluate};

/// `$wide` has twice the bits of `$narrow`.
macro_rules! agrees {
    ($($name:ident: $narrow:ty, $wide:ty;)*) => {$(
        #[test]
        fn $name() {
            let scalar: Scalar = stringify!($name).parse().unwrap();
            let bits = scalar.bits();
            let theirs = |number: &Number| number.value().to_string().parse::<$narrow>().unwrap();
            let widen = |value: $narrow| value.to_string().parse::<$wide>().unwrap();
            let [zero, one] = [0, 1].map(|value| theirs(&scalar.wrap(value)));
            for (x, y, amount) in operands(scalar) {
                let (a, b, n) = (theirs(&x), theirs(&y), Number::from(amount));
                let unary = |name: &str, expected: &dyn ToString| check(name, &[&x], &expected.to_string());
                let binary = |name: &str, expected: &dyn ToString| check(name, &[&x, &y], &expected.to_string());
                let shift = |name: &str, expected: &dyn ToString| check(name, &[&x, &n], &expected.to_string());
                let flagged = |(value, overflow): ($narrow, bool)| format!("{value} {}", u8::from(overflow));

                binary("add", &a.wrapping_add(b));
                binary("sub", &a.wrapping_sub(b));
                binary("mul", &a.wrapping_mul(b));
                binary("add_sat", &a.saturating_add(b));
                binary("sub_sat", &a.saturating_sub(b));
                binary("mul_sat", &a.saturating_mul(b));
                binary("add_overflow", &flagged(a.overflowing_add(b)));
                binary("sub_overflow", &flagged(a.overflowing_sub(b)));
                binary("mul_overflow", &flagged(a.overflowing_mul(b)));
                binary("mul_hi", &((widen(a) * widen(b)) >> bits));
                binary("and", &(a & b));
                binary("or", &(a | b));
                binary("xor", &(a ^ b));
                binary("min", &a.min(b));
                binary("max", &a.max(b));
                for (name, holds) in [("eq", a == b), ("ne", a != b), ("lt", a < b), ("le", a <= b), ("gt", a > b), ("ge", a >= b)] {
                    binary(name, &u8::from(holds));
                }

                let (quotient, remainder) = if b == zero { (a, zero) } else { (a.wrapping_div(b), a.wrapping_rem(b)) };
                let was_rounded_up = remainder != zero && (remainder < zero) != (b < zero);
                binary("div", &quotient);
                binary("rem", &remainder);
                binary("div_floor", &if was_rounded_up { quotient - one } else { quotient });
                binary("mod", &if was_rounded_up { remainder + b } else { remainder });

                unary("neg", &a.wrapping_neg());
                unary("abs", &if a < zero { a.wrapping_neg() } else { a });
                unary("not", &!a);
                unary("clz", &a.leading_zeros());
                unary("ctz", &a.trailing_zeros());
                unary("popcount", &a.count_ones());
                unary("bit_reverse", &a.reverse_bits());
                if bits.is_multiple_of(8) {
                    let bytes = x.to_bytes().into_iter().take(bits as usize / 8).collect::<Vec<_>>();
                    unary("byte_swap", scalar.wrap(BigInt::from_signed_bytes_be(&bytes)).value());
                }

                let (shifted, exact) = (a.unbounded_shl(amount), widen(a) << amount.min(bits));
                let limited = exact.clamp(widen(<$narrow>::MIN), widen(<$narrow>::MAX));
                shift("shl", &shifted);
                shift("shr", &a.unbounded_shr(amount));
                shift("shl_sat", &limited);
                shift("shl_overflow", &flagged((shifted, limited != exact)));
                shift("rotl", &a.rotate_left(amount % bits));
                shift("rotr", &a.rotate_right(amount % bits));
            }
        }
    )*};
}

agrees! {
    u8: u8, u16;
    i8: i8, i16;
    u16: u16, u32;
    i16: i16, i32;
    u32: u32, u64;
    i32: i32, i64;
    u64: u64, u128;
    i64: i64, i128;
    u128: u128, bnum::t!(U256);
    i128: i128, bnum::t!(I256);
    u5: bnum::t!(U5), u16;
    i5: bnum::t!(I5), i16;
    i24: bnum::t!(I24), i64;
    u33: bnum::t!(U33), u128;
    i33: bnum::t!(I33), i128;
    i257: bnum::t!(I257), bnum::t!(I520);
    u1024: bnum::t!(U1024), bnum::t!(U2048);
    i1024: bnum::t!(I1024), bnum::t!(I2048);
}

#[test]
fn casts_extend_by_the_source_and_then_wrap() {
    for (number, _, _) in operands(Scalar::Signed(32)) {
        let value = i32::try_from(number.value()).unwrap();
        let cast = |number: &Number, to| {
            evaluate("cast", &[&number.clone().into()], &Type::Scalar(to))
                .unwrap()
                .number()
                .value()
                .clone()
        };
        assert_eq!(cast(&number, Scalar::Unsigned(64)), (value as u64).into());
        assert_eq!(cast(&number, Scalar::Signed(8)), (value as i8).into());
        assert_eq!(
            cast(&Scalar::U32.wrap(value), Scalar::Signed(64)),
            i64::from(value as u32).into()
        );
    }
}

#[test]
fn an_unchecked_edge_case_has_no_result() {
    let scalar = Scalar::Signed(8);
    for (name, a, b) in [
        ("div_unchecked", 1, 0),
        ("mod_unchecked", -128, -1),
        ("shl_unchecked", 1, 8),
    ] {
        let result = evaluate(
            name,
            &[&scalar.wrap(a).into(), &scalar.wrap(b).into()],
            &Type::Scalar(scalar),
        );
        assert!(matches!(result, Err(Error::Undefined(_))), "{name}");
    }
}

/// Every pair of limits, then random values of random lengths; each with a shift amount.
fn operands(scalar: Scalar) -> Vec<(Number, Number, u32)> {
    let (random, bits) = (&mut Rng::with_seed(0), scalar.bits());
    let limits = [
        0.into(),
        1.into(),
        (-1).into(),
        scalar.lowest(),
        scalar.highest(),
    ]
    .map(|value| scalar.wrap(value));
    let mut pairs: Vec<_> = limits
        .iter()
        .flat_map(|a| limits.iter().map(|b| (a.clone(), b.clone())))
        .collect();
    let mut draw = || {
        let bytes: Vec<_> = (0..random.u32(1..=bits.div_ceil(8)))
            .map(|_| random.u8(..))
            .collect();
        scalar.wrap(BigInt::from_signed_bytes_le(&bytes))
    };
    pairs.extend((0..200).map(|_| (draw(), draw())));
    let amounts = |index: usize| [0, bits - 1, bits, u32::MAX].get(index % 9).copied();
    pairs
        .into_iter()
        .enumerate()
        .map(|(index, (a, b))| (a, b, amounts(index).unwrap_or(random.u32(..bits))))
        .collect()
}

fn check(name: &str, operands: &[&Number], expected: &str) {
    let values: Vec<_> = operands
        .iter()
        .map(|&operand| Value::from(operand.clone()))
        .collect();
    let result = evaluate(
        name,
        &Vec::from_iter(&values),
        &Type::Scalar(operands[0].scalar()),
    )
    .unwrap();
    let result: Vec<_> = result
        .numbers()
        .iter()
        .map(|number| number.value().to_string())
        .collect();
    assert_eq!(result.join(" "), expected, "{name} of {operands:?}");
}
