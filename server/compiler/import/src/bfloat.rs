//! `bfloat16`, which is the high half of an `f32`. SPIR-V can only move it, convert it and multiply
//! matrices of it, so it is read as the `u16` of its bits.

use crate::Result;
use crate::arithmetic::conversion;
use crate::by_element::{apply, apply_by, change, convert, element_of};
use crate::reader::{Builder, value};
use rspirv::spirv::{self, Decoration, FPEncoding};
use spvc_ir::{Math, TypeId, Value};
use spvc_spirv::{Id, Instruction};

/// The operands of its `OpTypeFloat`.
pub(crate) const OPERANDS: &[u32] = &[16, FPEncoding::BFloat16KHR as u32];

/// Builds a conversion from or to it. `None` for any other instruction.
pub(crate) fn instruction(b: &mut Builder, it: &Instruction, ty: TypeId) -> Result<Option<Value>> {
    let gives_one = is_bfloat(b, it.ty);
    if it.op == spirv::Op::Dot && holds_bfloat(b, it.word(0)?) {
        refuse!("a dot product of bfloat16 cannot be retargeted");
    } else if conversion(it.op).is_none() || !(gives_one || holds_bfloat(b, it.word(0)?)) {
        return Ok(None);
    } else if b.source.has(it.id, Decoration::FPRoundingMode) {
        refuse!("a conversion of bfloat16 that states its rounding cannot be retargeted");
    }
    let operand = widened(b, it.word(0)?)?;
    let element = if gives_one {
        TypeId::F32
    } else {
        element_of(b, ty)
    };
    let result = convert(b, it.op, operand, element)?;
    Ok(Some(if gives_one {
        narrowed(b, result)?
    } else {
        result
    }))
}

/// A value, with any `bfloat16`s as `f32`s.
pub(crate) fn widened(b: &mut Builder, id: Id) -> Result<Value> {
    let value = value(b, id)?;
    if !holds_bfloat(b, id) {
        return Ok(value);
    }
    let word = change(b, Math::Cast, value, TypeId::U32)?;
    let pattern = apply_by(b, Math::ShlUnchecked, word, 16)?;
    change(b, Math::Bitcast, pattern, TypeId::F32)
}

/// Rounds `f32`s to nearest even. A matrix has no `select`, so a NaN is kept by arithmetic.
pub(crate) fn narrowed(b: &mut Builder, floats: Value) -> Result<Value> {
    use Math::{Add, And, Or, ShrUnchecked};
    let pattern = change(b, Math::Bitcast, floats, TypeId::U32)?;
    let ty = b.ty(pattern);
    // The top bit of this sum is set only above the pattern of infinity.
    let size = apply_by(b, And, pattern, 0x7fff_ffff)?;
    let carried = apply_by(b, Add, size, 0x7f_ffff)?;
    let is_nan = apply_by(b, ShrUnchecked, carried, 31)?;
    let unless_nan = apply_by(b, Math::Sub, is_nan, 1)?;

    let high = apply_by(b, ShrUnchecked, pattern, 16)?;
    let odd = apply_by(b, And, high, 1)?;
    let nudge = apply_by(b, Add, odd, 0x7fff)?;
    let nudge = apply(b, And, ty, &[nudge, unless_nan])?;
    let nudged = apply(b, Add, ty, &[pattern, nudge])?;
    let rounded = apply_by(b, ShrUnchecked, nudged, 16)?;
    let quiet = apply_by(b, Math::ShlUnchecked, is_nan, 6)?;
    let (result, half) = (apply(b, Or, ty, &[rounded, quiet])?, b.types.int(16, false));
    change(b, Math::Cast, result, half)
}

/// Whether a type is `bfloat16`, or a vector or cooperative matrix of it.
pub(crate) fn is_bfloat(b: &Builder, ty: Id) -> bool {
    use spirv::Op::{TypeCooperativeMatrixKHR, TypeFloat, TypeVector};
    let element = b.source.get(ty).and_then(|it| match it.op {
        TypeVector | TypeCooperativeMatrixKHR => b.source.get(*it.operands.first()?),
        _ => Some(it),
    });
    element.is_some_and(|it| it.op == TypeFloat && it.operands == OPERANDS)
}

fn holds_bfloat(b: &Builder, value: Id) -> bool {
    b.source.get(value).is_some_and(|it| is_bfloat(b, it.ty))
}
