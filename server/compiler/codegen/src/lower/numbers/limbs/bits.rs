//! Shifts, counts and reversals of the bits of limbs.

use super::{Limbs, extension, inline_or_call, join, split};
use crate::unit::Builder;
use spvc_ir::{Math, TypeId, Value, formula};

/// `shl_unchecked` or `shr_unchecked`.
pub(super) fn shift(
    b: &mut Builder<'_, '_>,
    math: Math,
    wide: Value,
    amount: Value,
    is_signed: bool,
) -> Value {
    let is_left = math == Math::ShlUnchecked;
    let extends_sign = is_signed && !is_left;
    let name = if extends_sign { "sar" } else { math.name() };
    let (is_constant, helper) = (b.known(amount).is_some(), (name, b.ty(wide)));
    inline_or_call(b, is_constant, helper, &[wide, amount], |b, it| {
        let (mut limbs, amount) = (split(b, it[0]), it[1]);
        let (bits, fill) = (b.bits(limbs[0]), extension(b, &limbs, extends_sign));
        // Either way, bits then move toward index 0.
        if is_left {
            limbs.reverse();
        }
        let whole_limbs = formula!(b, Shr(amount, { bits.ilog2() }));
        move_down(b, &mut limbs, whole_limbs, fill);

        let back = match is_left {
            true => Math::ShrUnchecked,
            false => Math::ShlUnchecked,
        };
        let within = formula!(b, And(amount, { bits - 1 }));
        let rest = formula!(b, Xor(within, { bits - 1 }));
        for index in 0..limbs.len() {
            if b.known(within) == Some(0) {
                break;
            }
            let own = b.math(math, &[limbs[index], within]);
            // In two steps, since no shift may be by the whole width.
            let entering = b.math_by(back, *limbs.get(index + 1).unwrap_or(&fill), 1);
            limbs[index] = formula!(b, Or(own, { b.math(back, &[entering, rest]) }));
        }
        if is_left {
            limbs.reverse();
        }
        join(b, &limbs)
    })
}

/// `clz`, `ctz` or `popcount`.
pub(super) fn count(b: &mut Builder<'_, '_>, math: Math, wide: Value, result: TypeId) -> Value {
    inline_or_call(b, false, (math.name(), result), &[wide], |b, it| {
        let mut limbs = split(b, it[0]);
        if math == Math::Ctz {
            limbs.reverse();
        }
        let mut total = b.zero(result);
        for limb in limbs {
            let own = b.apply(math, &[limb.into()]);
            // Zeros run on into the limbs before this one only if it is all zeros.
            if math != Math::Popcount {
                total = formula!(b, Select(Eq(limb, 0), total, 0));
            }
            total = formula!(b, Add(total, own));
        }
        total
    })
}

/// `bit_reverse` or `byte_swap`.
pub(super) fn reverse(b: &mut Builder<'_, '_>, math: Math, wide: Value) -> Value {
    inline_or_call(b, false, (math.name(), b.ty(wide)), &[wide], |b, it| {
        let limbs = split(b, it[0]).into_iter().rev();
        let limbs: Limbs = limbs.map(|limb| b.math(math, &[limb])).collect();
        join(b, &limbs)
    })
}

/// Moves limbs toward index 0 like a barrel shifter, one power of two at a time, since each lane
/// may have its own distance.
fn move_down(b: &mut Builder<'_, '_>, limbs: &mut [Value], distance: Value, fill: Value) {
    for power in 0..=(limbs.len() - 1).ilog2() {
        let moves = formula!(b, Ne(And(distance, { 1 << power }), 0));
        for index in 0..limbs.len() {
            let source = *limbs.get(index + (1 << power)).unwrap_or(&fill);
            limbs[index] = b.select(moves, source, limbs[index]);
        }
    }
}
