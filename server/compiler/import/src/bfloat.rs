//! `bfloat16`, which is the high half of an `f32`. SPIR-V can only move it, convert it and multiply
//! matrices of it, so it is read as the `u16` of its bits.

use crate::Result;
use crate::arithmetic::{Operands, conversion};
use crate::by_element::{apply, apply_by, change, convert, element_of, filled, with_sign};
use crate::reader::{Builder, value};
use rspirv::spirv::{self, Decoration, FPEncoding};
use spvc_ir::{Math, Type, TypeId, Value};
use spvc_spirv::{Id, Instruction};

/// The operands of its `OpTypeFloat`.
pub(crate) const OPERANDS: &[u32] = &[16, FPEncoding::BFloat16KHR as u32];

/// More than it has, and so few that an `f32` has them all even where it is subnormal.
const KEPT_BITS: u32 = 16;

/// Builds a conversion from or to it. `None` for any other instruction.
pub(crate) fn instruction(b: &mut Builder, it: &Instruction, ty: TypeId) -> Result<Option<Value>> {
    let gives_one = is_bfloat(b, it.ty);
    if it.op == spirv::Op::Dot && holds_bfloat(b, it.word(0)?) {
        refuse!("a dot product of bfloat16 cannot be retargeted");
    }
    let Some((from, _)) = conversion(it.op) else {
        return Ok(None);
    };
    if !gives_one && !holds_bfloat(b, it.word(0)?) {
        return Ok(None);
    } else if b.source.has(it.id, Decoration::FPRoundingMode) {
        refuse!("a conversion of bfloat16 that states its rounding cannot be retargeted");
    }
    let operand = widened(b, it.word(0)?)?;
    Ok(Some(if gives_one {
        let numbers = with_sign(b, operand, from == Operands::Signed)?;
        narrowed(b, numbers)?
    } else {
        convert(b, it.op, operand, element_of(b, ty))?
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

/// Rounds numbers to nearest even. A matrix has no `select`, so a NaN is kept by arithmetic.
pub(crate) fn narrowed(b: &mut Builder, numbers: Value) -> Result<Value> {
    use Math::{Add, And, Or, ShrUnchecked};
    let shortened = shortened(b, numbers)?;
    let floats = change(b, Math::Cast, shortened, TypeId::F32)?;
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

/// Leaves numbers about [`KEPT_BITS`] significant bits, so that an `f32` holds them exactly. The last
/// is set if any was lost, so they still round to the same `bfloat16`.
fn shortened(b: &mut Builder, numbers: Value) -> Result<Value> {
    let (ty, element) = (b.ty(numbers), element_of(b, b.ty(numbers)));
    match b.types[element] {
        Type::Float { bits: 64 } => {
            let long = b.types.int(64, false);
            let pattern = change(b, Math::Bitcast, numbers, long)?;
            let lost = filled(
                b,
                b.ty(pattern),
                (1 << (f64::MANTISSA_DIGITS - KEPT_BITS)) - 1,
            )?;
            let rounded = rounded_to_odd(b, pattern, lost)?;
            change(b, Math::Bitcast, rounded, element)
        }
        Type::Int {
            bits: bits @ 32..,
            signed,
        } => {
            let mut size = numbers;
            if signed {
                let sign = apply_by(b, Math::ShrUnchecked, numbers, (bits - 1).into())?;
                size = apply(b, Math::Xor, ty, &[numbers, sign])?;
            }
            let mut lost = apply_by(b, Math::ShrUnchecked, size, KEPT_BITS.into())?;
            for step in 0..bits.ilog2() {
                let lower = apply_by(b, Math::ShrUnchecked, lost, 1 << step)?;
                lost = apply(b, Math::Or, ty, &[lost, lower])?;
            }
            rounded_to_odd(b, numbers, lost)
        }
        _ => Ok(numbers),
    }
}

/// Clears the low bits that are set in `lost`, and sets the next if that changes the integer.
fn rounded_to_odd(b: &mut Builder, integers: Value, lost: Value) -> Result<Value> {
    let ty = b.ty(integers);
    let low = apply(b, Math::And, ty, &[integers, lost])?;
    let carried = apply(b, Math::Add, ty, &[low, lost])?;
    let marked = apply(b, Math::Or, ty, &[integers, carried])?;
    let kept = apply(b, Math::Not, ty, &[lost])?;
    apply(b, Math::And, ty, &[marked, kept])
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
