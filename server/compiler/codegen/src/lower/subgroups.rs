//! Rewrites subgroup operations on the types that some devices cannot exchange. Afterwards they
//! work on 32-bit numbers, or do arithmetic on native 64-bit ones. Votes become arithmetic on a
//! device that has only that.

#[cfg(test)]
mod tests;

use crate::unit::{Builder, Unit};
use crate::{Api, Capability};
use spvc_ir::rewrite::{Step, rewrite_instructions};
use spvc_ir::{Math, Op, Scan, Subgroup, TypeId, Uses, Value, formula};

pub(super) fn lower(unit: &mut Unit<'_>) {
    let concerns = |function: &spvc_ir::Function| function.uses().contains(Uses::SUBGROUP);
    let votes_by_arithmetic = unit.target.api() == Api::Vulkan
        && !unit.target.has(Capability::GroupNonUniformVote)
        && unit.target.has(Capability::GroupNonUniformArithmetic);
    rewrite_instructions(unit, concerns, |b, step| {
        use Subgroup::{All, Any, Ballot, Elect};
        let subgroup = match step.op {
            Op::Subgroup(vote @ (All | Any)) if votes_by_arithmetic => {
                let math = if vote == All { Math::And } else { Math::Or };
                let own = b.cast(step.operands[0], TypeId::U32);
                let op = Op::Subgroup(Subgroup::Combine(math, Scan::Whole));
                let all = b.push_exactly(op, TypeId::U32, &[own]);
                return formula!(b, Ne(all, 0));
            }
            Op::Subgroup(Elect | All | Any | Ballot) => return step.copy(b),
            Op::Subgroup(subgroup) => subgroup,
            _ => return step.copy(b),
        };
        let lanes = b.types.lanes(step.ty);
        if b.types.bits(step.ty) == 32 && lanes <= 4 && b.target.api() == Api::Vulkan {
            return step.copy(b);
        }
        let lane = |index| {
            let lane = b.extract(step.operands[0], index);
            match subgroup {
                Subgroup::Combine(math, scan) => combine(b, step, math, scan, lane),
                _ => word_by_word(b, step, lane),
            }
        };
        let lanes: Vec<_> = (0..lanes.into()).map(lane).collect();
        b.concatenate(&lanes)
    });
}

fn combine(
    b: &mut Builder<'_, '_>,
    step: &Step<'_>,
    math: Math,
    scan: Scan,
    value: Value,
) -> Value {
    let ty = b.ty(value);
    let (bits, signed) = (b.types.bits(ty), b.types.is_signed(ty));
    let wider = match b.types.is_float(ty) {
        true => b.types.float(bits.max(32)),
        false => b.types.int(bits.next_multiple_of(32), signed),
    };
    if matches!(math, Math::And | Math::Or | Math::Xor) {
        return word_by_word(b, step, value);
    } else if b.types.is_float(ty) && !b.is_native(wider) {
        let site = b.site;
        b.require(
            Capability::Float64,
            site,
            &format!("a subgroup's `{math}` of doubles"),
        );
    } else if math == Math::Add && !b.is_native(wider) {
        return sum_in_halves(b, step, value);
    } else if bits > 64 {
        let site = b.site;
        b.refuse(
            site,
            format!("a subgroup's `{math}` takes integers of at most 64 bits"),
        );
    } else if !b.is_native(wider) {
        let site = b.site;
        b.require(
            Capability::Int64,
            site,
            &format!("a subgroup's `{math}` above 32 bits"),
        );
    }
    let wide = b.cast(value, wider);
    let mut result = on(b, step, wide);
    if scan == Scan::Exclusive && signed && matches!(math, Math::Min | Math::Max) {
        // The first invocation gets the wider type's extreme value, which must be clamped to that
        // of the original type.
        let limit = 1_u64 << (bits.min(64) - 1);
        result = b.math_by(
            math,
            result,
            if math == Math::Min {
                limit - 1
            } else {
                limit.wrapping_neg()
            },
        );
    }
    b.cast(result, ty)
}

/// Sums of 16 bits at a time cannot overflow a word in any subgroup.
fn sum_in_halves(b: &mut Builder<'_, '_>, step: &Step<'_>, value: Value) -> Value {
    let ty = b.ty(value);
    let mut total = b.zero(ty);
    for position in (0..b.types.bits(ty).into()).step_by(16) {
        let half = b.math_by(Math::Shr, value, position);
        let half = b.cast(half, TypeId::U32);
        let half = b.math_by(Math::And, half, 0xffff);
        let sum = on(b, step, half);
        let sum = b.cast(sum, ty);
        let sum = b.math_by(Math::Shl, sum, position);
        total = b.math(Math::Add, &[total, sum]);
    }
    total
}

fn word_by_word(b: &mut Builder<'_, '_>, step: &Step<'_>, value: Value) -> Value {
    let ty = b.ty(value);
    let bits = b.types.bits(ty);
    let [pattern, padded] = [bits, bits.next_multiple_of(32)].map(|it| b.types.int(it, false));
    let words = b.types.vector(bits.div_ceil(32), TypeId::U32);
    let is_bool = ty == TypeId::BOOL;

    let value = if is_bool {
        value
    } else {
        b.bitcast(value, pattern)
    };
    let value = b.cast(value, padded);
    let value = b.bitcast(value, words);
    let word = |index| {
        let word = b.extract(value, index);
        on(b, step, word)
    };
    let results: Vec<_> = (0..bits.div_ceil(32).into()).map(word).collect();
    let result = b.concatenate(&results);
    if is_bool {
        let zero = b.word(0);
        return b.compare(Math::Ne, result, zero);
    }
    let result = b.bitcast(result, padded);
    let result = b.cast(result, pattern);
    b.bitcast(result, ty)
}

/// The same operation on another value.
fn on(b: &mut Builder<'_, '_>, step: &Step<'_>, value: Value) -> Value {
    let operands = [&[value], &step.operands[1..]].concat();
    b.push_exactly(step.op, b.ty(value), &operands)
}
