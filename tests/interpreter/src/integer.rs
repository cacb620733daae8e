//! Integer and `bool` operations: compute the exact result, then wrap or clamp it.

use num_bigint::{BigInt, Sign};
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive, Zero};

use crate::{Error, Number, Scalar, Value};

pub(crate) fn apply(name: &str, operands: &[&Number]) -> Result<Value, Error> {
    let (first, scalar) = (operands[0], operands[0].scalar());
    let (a, b) = (first.value(), operands.get(1).unwrap_or(&first).value());
    let bits = scalar.bits();

    if let Some(name) = name.strip_suffix("_unchecked") {
        let is_open = match name {
            "shl" | "shr" => *b >= bits.into(),
            _ => b.is_zero() || (*a == scalar.lowest() && *b == (-1).into()),
        };
        return if is_open {
            Err(Error::open_case(name, operands))
        } else {
            apply(name, operands)
        };
    }
    if let Some(exact) = name
        .strip_suffix("_sat")
        .and_then(|name| exact(name, a, b, bits))
    {
        return Ok(scalar.saturate(exact).into());
    }
    if let Some(exact) = name
        .strip_suffix("_overflow")
        .and_then(|name| exact(name, a, b, bits))
    {
        let wrapped = scalar.wrap(exact.clone());
        let overflowed = Number::from(*wrapped.value() != exact);
        return Ok(Value::List(vec![wrapped.into(), overflowed.into()]));
    }
    let count = |count: u64| Scalar::U32.wrap(count);
    let number = match name {
        "eq" => (a == b).into(),
        "ne" => (a != b).into(),
        "lt" => (a < b).into(),
        "le" => (a <= b).into(),
        "gt" => (a > b).into(),
        "ge" => (a >= b).into(),
        "clz" => count(u64::from(bits) - first.pattern().bits()),
        "ctz" => count(a.trailing_zeros().unwrap_or(bits.into())),
        "popcount" => count(first.pattern().magnitude().count_ones()),
        "clamp" => scalar.wrap(a.max(b).min(operands[2].value()).clone()),
        "rotl" | "rotr" => {
            let amount = (b % bits).to_u32().expect("less than the width");
            let left = if name == "rotl" {
                amount
            } else {
                bits - amount
            };
            scalar.wrap((first.pattern() << left) | (first.pattern() >> (bits - left)))
        }
        "bit_reverse" => reverse_digits(first, 1),
        "byte_swap" => reverse_digits(first, 8),
        _ => scalar.wrap(
            exact(name, a, b, bits)
                .ok_or_else(|| Error::Unsupported(format!("`{name}` on {scalar}")))?,
        ),
    };
    Ok(number.into())
}

fn exact(name: &str, a: &BigInt, b: &BigInt, bits: u32) -> Option<BigInt> {
    // Shifting by more than the width wraps and clamps like shifting by the width.
    let amount = || b.to_u32().map_or(bits, |amount| amount.min(bits));
    Some(match name {
        "add" => a + b,
        "sub" => a - b,
        "mul" => a * b,
        "neg" => -a,
        "abs" => a.abs(),
        "mul_hi" => (a * b) >> bits,
        "div" | "div_floor" if b.is_zero() => a.clone(),
        "rem" | "mod" if b.is_zero() => BigInt::zero(),
        "div" => a / b,
        "rem" => a % b,
        "div_floor" => a.div_floor(b),
        "mod" => a.mod_floor(b),
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        "not" => !a,
        "shl" => a << amount(),
        "shr" => a >> amount(),
        "min" => a.min(b).clone(),
        "max" => a.max(b).clone(),
        _ => return None,
    })
}

fn reverse_digits(number: &Number, digit_bits: u32) -> Number {
    let (scalar, radix) = (number.scalar(), 1 << digit_bits);
    let (_, mut digits) = number.pattern().to_radix_le(radix);
    digits.resize((scalar.bits() / digit_bits) as usize, 0);
    scalar.wrap(BigInt::from_radix_be(Sign::Plus, &digits, radix).expect("digits of this radix"))
}
