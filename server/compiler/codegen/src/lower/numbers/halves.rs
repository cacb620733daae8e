//! Removes `f16` where the target lacks it. Each is kept as the `f32` of the same value, a NaN with
//! its payload, and is rounded again after each operation that can leave the set.
//!
//! An `f32` has more than twice the digits, so rounding its sum, product, quotient or root gives what
//! rounding once would. Every subnormal `f16` is a normal `f32`, which no driver flushes.

#[cfg(test)]
mod tests;

use crate::unit::{Builder, Unit};
use spvc_ir::rewrite::{Rewriter, Step, rewrite};
use spvc_ir::{ConstantId, Math, Op, Traits, TypeId, Types, Value, formula};

const F32: TypeId = TypeId::F32;
const U32: TypeId = TypeId::U32;

// Patterns of `f32`.
const SIGN: u32 = 1 << 31;
const INFINITY: u32 = 0x7f80_0000;
const QUIET: u32 = 1 << 22;
const LEAST_NORMAL_HALF: u32 = 0x3880_0000;
const GREATEST_HALF: u32 = 0x477f_e000;
/// What the wider exponent's bias adds.
const REBIAS: u32 = (127 - 15) << 23;
/// The bits of its fraction that an `f16` lacks.
const EXTRA_BITS: u32 = 13;
const EXTRA: u32 = (1 << EXTRA_BITS) - 1;

/// The distance between subnormal halves.
const STEP: f64 = 1.0 / (1 << 24) as f64;

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    if unit.emulated.contains(Traits::FLOAT16) {
        rewrite(unit, &mut Halves);
    }
}

/// The nearest `f32` that an `f16` can hold, ties to even.
pub(super) fn round(b: &mut Builder<'_, '_>, single: Value) -> Value {
    b.call_or_fold("round to half", &[single], b.ty(single), |b, it| {
        let pattern = b.unsigned(it[0]);
        let size = formula!(b, And(pattern, { !SIGN }));
        let nudge = formula!(b, Add(And(Shr(size, EXTRA_BITS), 1), { EXTRA / 2 }));
        let normal = formula!(b, And(Add(size, nudge), { !EXTRA }));
        let steps = formula!(b, Round(Mul(Bitcast(size, F32), { 1.0 / STEP })));
        let subnormal = formula!(b, Bitcast(Mul(steps, STEP), U32));
        let nan = formula!(b, Or(And(size, { !EXTRA }), QUIET));
        let rounded = formula!(b, Select(Gt(normal, GREATEST_HALF), INFINITY, normal));
        let rounded = formula!(b, Select(Lt(size, LEAST_NORMAL_HALF), subnormal, rounded));
        let rounded = formula!(b, Select(Gt(size, INFINITY), nan, rounded));
        formula!(b, Bitcast(Or(rounded, And(pattern, SIGN)), F32))
    })
}

/// The `f32` of an `f16`. A driver's own conversion may flush a subnormal.
pub(super) fn widen(b: &mut Builder<'_, '_>, half: Value) -> Value {
    match b.emulated.contains(Traits::FLOAT16) {
        true => b.cast(half, F32),
        false => decode(b, half),
    }
}

/// The `f16` nearest to an `f32`, also if it is subnormal.
pub(super) fn narrow(b: &mut Builder<'_, '_>, single: Value) -> Value {
    let half = b.types.float(16);
    if b.emulated.contains(Traits::FLOAT16) {
        return b.cast(single, half);
    }
    let rounded = round(b, single);
    let pattern = encode(b, rounded);
    formula!(b, Bitcast({ b.resize(pattern, 16) }, half))
}

struct Halves;

impl Rewriter<Unit<'_>> for Halves {
    fn replaced(&self) -> Traits {
        Traits::FLOAT16
    }

    fn replace_type(&mut self, types: &mut Types, ty: TypeId) -> Option<TypeId> {
        is_half(types, ty).then(|| types.with_element(ty, F32))
    }

    fn replace_constant(&mut self, b: &mut Builder<'_, '_>, old: ConstantId, _: TypeId) -> Value {
        decode(b, old.into())
    }

    fn instruction(&mut self, b: &mut Builder<'_, '_>, step: &Step<'_>) -> Value {
        use Math::*;
        let Op::Math(math) = step.op else {
            return step.copy(b);
        };
        let (first, gives_half) = (step.operands[0], is_half(&b.types, step.old().ty));
        match math {
            Bitcast if gives_half => decode(b, first),
            Bitcast if is_half(&b.types, step.old_operand_type(b, 0)) => {
                let pattern = encode(b, first);
                b.cast(pattern, b.types.scalar(step.ty))
            }
            Cast => {
                let value = b.cast(first, b.types.scalar(step.ty));
                if gives_half { round(b, value) } else { value }
            }
            Neg | Abs | Min | Max | Clamp | Select | Splat => step.copy(b),
            Floor | Ceil | Trunc | Round => step.copy(b),
            _ if gives_half => {
                let value = step.copy(b);
                round(b, value)
            }
            _ => step.copy(b),
        }
    }
}

fn is_half(types: &Types, ty: TypeId) -> bool {
    types.is_float(ty) && types.bits(ty) == 16
}

/// The `f32` that 16 bits stand for.
fn decode(b: &mut Builder<'_, '_>, half: Value) -> Value {
    let pattern = b.unsigned(half);
    let pattern = b.cast(pattern, U32);
    let ty = b.ty(pattern);
    let result = b.types.with_element(ty, F32);
    b.call_or_fold("decode half", &[pattern], result, |b, it| {
        let size = formula!(b, And({ it[0] }, 0x7fff));
        let moved = formula!(b, Shl(size, EXTRA_BITS));
        let subnormal = formula!(b, Bitcast(Mul(Cast(size, F32), STEP), U32));
        let finite = formula!(b, Select(Lt(size, 0x400), subnormal, Add(moved, REBIAS)));
        let size = formula!(b, Select(Lt(size, 0x7c00), finite, Or(moved, INFINITY)));
        formula!(b, Bitcast(Or(size, And(Shl({ it[0] }, 16), SIGN)), F32))
    })
}

/// The 16 bits, in a `u32`, of an `f32` that holds an `f16`.
fn encode(b: &mut Builder<'_, '_>, single: Value) -> Value {
    let pattern = b.unsigned(single);
    b.call_or_fold("encode half", &[pattern], b.ty(pattern), |b, it| {
        let size = formula!(b, And({ it[0] }, { !SIGN }));
        let small = formula!(b, Bitcast(Min(size, LEAST_NORMAL_HALF), F32));
        let subnormal = formula!(b, CastUnchecked(Mul(small, { 1.0 / STEP }), U32));
        let normal = formula!(b, Select(Lt(size, INFINITY), Sub(size, REBIAS), size));
        let normal = formula!(b, And(Shr(normal, EXTRA_BITS), 0x7fff));
        let size = formula!(b, Select(Lt(size, LEAST_NORMAL_HALF), subnormal, normal));
        formula!(b, Or(size, Shr(And({ it[0] }, SIGN), 16)))
    })
}
