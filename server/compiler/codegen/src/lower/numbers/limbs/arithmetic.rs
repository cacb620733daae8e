//! Sums, products and comparisons of limbs.

use super::{Limbs, count, count_in_use, inline_or_call, join, split};
use crate::Workaround;
use crate::unit::Builder;
use rspirv::spirv;
use spvc_ir::{Math, TypeId, Value, formula};

/// A product of more limbs than this is a loop.
const MOST_UNROLLED_LIMBS: usize = 8;

/// `add` or `sub`.
pub(super) fn sum(b: &mut Builder<'_, '_>, math: Math, x: Value, y: Value) -> Value {
    let limbs = split(b, y);
    let changes_top_only = limbs.iter().rev().skip(1).all(|it| b.known(*it) == Some(0));
    let helper = (math.name(), b.ty(x));
    inline_or_call(b, changes_top_only, helper, &[x, y], |b, it| {
        let (mut limbs, others) = (split(b, it[0]), split(b, it[1]));
        let (mut carry, top) = (b.zero(b.ty(limbs[0])), limbs.len() - 1);
        for index in 0..top {
            (limbs[index], carry) = with_carries(b, math, [limbs[index], others[index], carry]);
        }
        let partial = b.math(math, &[limbs[top], others[top]]);
        limbs[top] = b.math(math, &[partial, carry]);
        join(b, &limbs)
    })
}

/// `mul`, or unsigned `mul_hi`.
pub(super) fn product(b: &mut Builder<'_, '_>, math: Math, x: Value, y: Value) -> Value {
    let (ty, length) = (b.ty(x), count(b, x));
    let is_one_row = count_in_use(b, x).min(count_in_use(b, y)) <= 1;
    if length > MOST_UNROLLED_LIMBS && !is_one_row {
        let both = b.types.structure(&[ty, ty]);
        let halves = b.call_helper("multiply", &[x, y], both, |b, it| looped(b, it[0], it[1]));
        return b.extract(halves, (math == Math::MulHi).into());
    }
    inline_or_call(b, is_one_row, (math.name(), ty), &[x, y], |b, it| {
        let (multiplicand, multiplier) = (split(b, it[0]), split(b, it[1]));
        let skipped = if math == Math::MulHi { length } else { 0 };
        let mut total = Limbs::from_elem(b.zero(b.ty(multiplier[0])), skipped + length);
        for (row, &factor) in multiplier.iter().enumerate() {
            add_row(b, &mut total[row..], &multiplicand, factor);
        }
        join(b, &total[skipped..])
    })
}

pub(super) fn equal(b: &mut Builder<'_, '_>, x: Value, y: Value) -> Value {
    let helper = ("equal", flags(b, x));
    inline_or_call(b, false, helper, &[x, y], |b, it| {
        let (left, right) = (split(b, it[0]), split(b, it[1]));
        let mut difference = b.zero(b.ty(left[0]));
        for (x, y) in left.into_iter().zip(right) {
            difference = formula!(b, Or(difference, Xor(x, y)));
        }
        formula!(b, Eq(difference, 0))
    })
}

pub(super) fn less(b: &mut Builder<'_, '_>, x: Value, y: Value, is_signed: bool) -> Value {
    let name = if is_signed { "signed less" } else { "less" };
    let (result, tests_sign) = (flags(b, x), b.known(y) == Some(0));
    inline_or_call(b, tests_sign, (name, result), &[x, y], |b, it| {
        let [left, right] = [it[0], it[1]].map(|wide| {
            let mut limbs = split(b, wide);
            if let Some(top) = limbs.last_mut().filter(|_| is_signed) {
                *top = b.signed(*top);
            }
            limbs
        });
        let mut is_less = b.zero(result);
        for (x, y) in left.into_iter().zip(right) {
            is_less = formula!(b, Or(Lt(x, y), And(Eq(x, y), is_less)));
        }
        is_less
    })
}

/// The type of a comparison's result.
fn flags(b: &mut Builder<'_, '_>, wide: Value) -> TypeId {
    let limb = b.types.part(b.ty(wide), 0).ty;
    b.types.with_element(limb, TypeId::BOOL)
}

/// Both halves of a product, a row at a time. One shift register holds the multiplier's remaining
/// limbs and the product's finished low limbs, so nothing is indexed and a driver can keep it all
/// in registers.
fn looped(b: &mut Builder<'_, '_>, x: Value, y: Value) -> Value {
    let multiplicand = split(b, x);
    let zero = b.zero(b.ty(x));
    let (high, low) = (b.variable(zero), b.variable(y));
    let rows = b.word(multiplicand.len() as u32);
    b.repeat(rows, |b, _| {
        let [mut total, mut register] = [high, low].map(|variable| {
            let wide = b.load(variable);
            split(b, wide)
        });
        total.push(b.zero(b.ty(total[0])));
        add_row(b, &mut total, &multiplicand, register[0]);
        register.push(total[0]);
        for (variable, limbs) in [(high, total), (low, register)] {
            let moved = join(b, &limbs[1..]);
            b.store(variable, moved);
        }
    });
    let (low, high) = (b.load(low), b.load(high));
    b.pair(low, high)
}

/// Adds as much of `multiplicand × factor` as `total` has room for. The limb of `total` above the
/// multiplicand's, if there is one, must be zero.
fn add_row(b: &mut Builder<'_, '_>, total: &mut [Value], multiplicand: &[Value], factor: Value) {
    let mut carry = b.zero(b.ty(factor));
    for (index, &limb) in multiplicand.iter().enumerate() {
        if index + 1 == total.len() {
            total[index] = formula!(b, Add(Add(Mul(limb, factor), { total[index] }), carry));
            return;
        }
        let (low, high) = wide_product(b, limb, factor);
        (total[index], carry) = with_carries(b, Math::Add, [low, total[index], carry]);
        carry = formula!(b, Add(high, carry));
    }
    total[multiplicand.len()] = carry;
}

/// The first limb plus or minus the other two, and what that carries or borrows.
fn with_carries(b: &mut Builder<'_, '_>, math: Math, [x, y, z]: [Value; 3]) -> (Value, Value) {
    let (partial, first) = with_carry(b, math, x, y);
    let (result, second) = with_carry(b, math, partial, z);
    (result, formula!(b, Add(first, second)))
}

fn with_carry(b: &mut Builder<'_, '_>, math: Math, x: Value, y: Value) -> (Value, Value) {
    let is_addition = math == Math::Add;
    if b.known(y) == Some(0) {
        (x, y)
    } else if is_addition && b.known(x) == Some(0) {
        (y, x)
    } else if !uses_paired_instruction(b, x, y) {
        let result = b.math(math, &[x, y]);
        let carries = match is_addition {
            true => formula!(b, Lt(result, x)),
            false => formula!(b, Lt(x, y)),
        };
        (result, b.cast(carries, b.element_type(x)))
    } else if is_addition {
        paired(b, spirv::Op::IAddCarry, x, y)
    } else {
        paired(b, spirv::Op::ISubBorrow, x, y)
    }
}

fn wide_product(b: &mut Builder<'_, '_>, x: Value, y: Value) -> (Value, Value) {
    if [x, y].iter().any(|it| matches!(b.known(*it), Some(0 | 1))) {
        (formula!(b, Mul(x, y)), b.zero(b.ty(x)))
    } else if uses_paired_instruction(b, x, y) {
        paired(b, spirv::Op::UMulExtended, x, y)
    } else {
        (formula!(b, Mul(x, y)), formula!(b, MulHi(x, y)))
    }
}

/// Whether to use an instruction that gives both words of its result. These do not fold.
fn uses_paired_instruction(b: &Builder<'_, '_>, x: Value, y: Value) -> bool {
    let is_offered = !b.needs(Workaround::NoCarryInstructions)
        && (!b.needs(Workaround::SimpleLongOperations) || b.bits(x) == 32);
    is_offered && x.as_constant().and(y.as_constant()).is_none()
}

fn paired(b: &mut Builder<'_, '_>, op: spirv::Op, x: Value, y: Value) -> (Value, Value) {
    let limb = b.ty(x);
    let ty = b.types.structure(&[limb, limb]);
    let both = b.core(op, ty, &[x, y]);
    b.unpair(both)
}
