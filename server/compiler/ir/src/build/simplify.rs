//! Peephole simplifications, which replace an instruction by an existing value or by a cheaper
//! instruction. Lowerings rely on them to take apart the composites that they have just built, and
//! to drop terms that a constant makes redundant.

mod composites;

use crate::build::{Builder, Context};
use crate::{Math, Op, TypeId, Value};

#[inline]
pub(super) fn simplify(
    b: &mut Builder<'_, impl Context>,
    op: Op,
    ty: TypeId,
    operands: &[Value],
) -> Option<Value> {
    match (op, operands) {
        (Op::Extract(index), &[whole]) => composites::extract(b, ty, whole, index),
        (Op::Make, _) => composites::make(b, ty, operands),
        (Op::Shuffle, _) => composites::shuffle(b, ty, operands),
        (Op::Math(Math::Select), &[condition, a, other]) => match b.known(condition) {
            Some(0) => Some(other),
            Some(_) => Some(a),
            None => (a == other).then_some(a),
        },
        (Op::Math(Math::Cast), &[value]) => cast(b, value, ty),
        (Op::Math(Math::Bitcast), &[value]) => bitcast(b, value, ty),
        (Op::Math(math), &[x, y]) if !b.types().is_float(b.ty(x)) => {
            use Math::*;
            match math {
                Shl | Shr | ShlUnchecked | ShrUnchecked => shift(b, math, x, y),
                Add | Mul | And | Or | Xor => {
                    identity(b, math, x, y).or_else(|| identity(b, math, y, x))
                }
                Sub => identity(b, math, x, y),
                Lt | Ge if b.known(y) == Some(0) && !b.types().is_signed(b.ty(x)) => {
                    Some(b.constant(ty, (math == Ge).into()))
                }
                _ => None,
            }
        }
        _ => None,
    }
}

/// How many of the low bits of an integer's lanes may be set.
pub fn used_bits(b: &Builder<'_, impl Context>, value: Value) -> u32 {
    const DEPTH: u8 = 4;
    search_bits(b, value, DEPTH)
}

fn identity(
    b: &Builder<'_, impl Context>,
    math: Math,
    value: Value,
    constant: Value,
) -> Option<Value> {
    use Math::*;
    let pattern = b.known(constant)?;
    let ones = pattern.trailing_ones();
    match (math, pattern) {
        (Add | Sub | Or | Xor, 0) | (Mul, 1) => Some(value),
        (Mul | And, 0) => Some(constant),
        (And, _) if ones > 0 && used_bits(b, value) <= ones => Some(value),
        (Or, _) if ones == b.types().bits(b.ty(value)).into() => Some(constant),
        _ => None,
    }
}

/// A shift by an amount that is known to be in range needs no guard, so lowerings write `Shl` and
/// `Shr` with a constant wherever they like.
fn shift<C: Context>(
    b: &mut Builder<'_, C>,
    math: Math,
    value: Value,
    amount: Value,
) -> Option<Value> {
    let ty = b.ty(value);
    let bits = u64::from(b.types().bits(ty));
    let unchecked = match math {
        Math::Shl | Math::ShlUnchecked => Math::ShlUnchecked,
        _ => Math::ShrUnchecked,
    };
    let shifted = |b: &mut Builder<'_, C>, value, by| {
        let amount = b.constant(b.ty(amount), by);
        Some(b.math(unchecked, &[value, amount]))
    };
    if b.known(value) == Some(0) {
        return Some(value);
    }
    let Some(by) = b.known(amount) else {
        let loses_guard = math != unchecked && used_bits(b, amount) <= bits.ilog2();
        return loses_guard.then(|| b.math(unchecked, &[value, amount]));
    };
    if by == 0 {
        return Some(value);
    } else if by >= bits && unchecked == Math::ShrUnchecked && b.types().is_signed(ty) {
        return shifted(b, value, bits - 1);
    } else if by >= bits {
        return Some(b.zero(ty));
    }
    if let Some((Op::Math(earlier), &[inner, first])) = b.definition(value)
        && earlier == unchecked
        && let Some(first) = b.known(first)
    {
        return shifted(b, inner, (first + by).min(bits));
    }
    (math != unchecked).then(|| b.math(unchecked, &[value, amount]))
}

fn cast(b: &mut Builder<'_, impl Context>, value: Value, to: TypeId) -> Option<Value> {
    let (from, element) = (b.ty(value), b.types().scalar(to));
    if b.types().is_bool(from) {
        let flags = [1, 0].map(|flag| b.constant(from, flag));
        let [one, zero] = flags.map(|flag| b.cast(flag, element));
        return Some(b.select(value, one, zero));
    }
    let (Op::Math(Math::Cast), &[inner]) = b.definition(value)? else {
        return None;
    };
    let all_integers = [b.ty(inner), from, to]
        .iter()
        .all(|it| b.types().is_int(*it));
    (all_integers && b.types().bits(to) <= b.types().bits(from)).then(|| b.cast(inner, element))
}

fn bitcast<C: Context>(b: &mut Builder<'_, C>, value: Value, to: TypeId) -> Option<Value> {
    let from = b.ty(value);
    let keeps_lanes = |b: &Builder<'_, C>, ty| b.types().lanes(ty) == b.types().lanes(to);
    if keeps_lanes(b, from) && b.types().is_int(from) && b.types().is_int(to) {
        return Some(b.cast(value, b.types().scalar(to)));
    }
    match b.definition(value)? {
        // Two bitcasts that change the count of lanes are not merged, since the target might lack
        // the result.
        (Op::Math(Math::Bitcast), &[inner]) if keeps_lanes(b, b.ty(inner)) => {
            Some(b.bitcast(inner, to))
        }
        _ => None,
    }
}

fn search_bits(b: &Builder<'_, impl Context>, value: Value, depth: u8) -> u32 {
    use Math::*;
    let ty = b.ty(value);
    let all = u32::from(b.types().bits(ty));
    if let Some(pattern) = b.known(value) {
        return u64::BITS - pattern.leading_zeros();
    }
    let Some((op, operands)) = b.definition(value).filter(|_| depth > 0) else {
        return all;
    };
    let of = |position: usize| search_bits(b, operands[position], depth - 1);
    let amount = || b.known(operands[1]).map(|it| it as u32);
    let is_unsigned = |ty| b.types().is_int(ty) && !b.types().is_signed(ty);
    let bound = match op {
        Op::Math(And) => of(0).min(of(1)),
        Op::Math(Or | Xor) => of(0).max(of(1)),
        Op::Math(Select) => of(1).max(of(2)),
        Op::Math(ShlUnchecked) => amount().map_or(all, |by| of(0).saturating_add(by)),
        Op::Math(ShrUnchecked) if is_unsigned(ty) => {
            amount().map_or(all, |by| of(0).saturating_sub(by))
        }
        Op::Math(Cast) if is_unsigned(b.ty(operands[0])) => of(0),
        Op::Math(Splat) => of(0),
        Op::Extract(_) if b.types().lanes(b.ty(operands[0])) > 1 => of(0),
        _ => all,
    };
    bound.min(all)
}
