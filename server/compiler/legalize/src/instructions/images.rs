//! Image instructions. From a shader to a shader they pass through. Otherwise only those that KIR
//! has are accepted.

use super::expansion::cast_integers;
use super::selection::{Call, Selector};
use super::{Values, push_checked};
use crate::Builder;
use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
use rspirv::spirv::{self, Decoration, ImageOperands as Flags};
use spvc_import::{Refusal, Result, lanes_of, with_sign};
use spvc_ir::{ImageOp, Imported, Op, TypeId, Usage, Value};

#[cfg(test)]
mod tests;

/// Where an instruction has, or may have, its mask of image operands.
pub(super) fn mask_position(op: spirv::Op) -> Option<usize> {
    use OperandKind::{IdResult, IdResultType, ImageOperands};
    let kinds = INSTRUCTION_TABLE.get(op).operands.iter().map(|it| it.kind);
    let mut operands = kinds.filter(|it| !matches!(it, IdResult | IdResultType));
    operands.position(|it| it == ImageOperands)
}

pub(super) fn has_kir_operation(op: spirv::Op) -> bool {
    use spirv::Op::*;
    matches!(
        op,
        ImageQuerySize
            | ImageQuerySizeLod
            | ImageRead
            | ImageFetch
            | ImageSampleExplicitLod
            | ImageWrite
    )
}

/// Keeps an instruction, without the image operands that the target's version or memory model
/// lacks. A coherent or volatile access marks the whole image instead.
pub(super) fn pass_through(
    b: &mut Builder,
    selector: &mut Selector,
    position: usize,
    call: &Call,
) -> Result<Value> {
    let Some(mask) = call.operands.get(position).and_then(|it| b.known(*it)) else {
        return selector.pass_through(b, call);
    };
    let mask = Flags::from_bits_retain(mask as u32);
    let scoped = Flags::MAKE_TEXEL_AVAILABLE | Flags::MAKE_TEXEL_VISIBLE;
    let mut dropped = Flags::NONTEMPORAL;
    if selector.target.spirv_version().minor < 4 {
        dropped |= Flags::SIGN_EXTEND | Flags::ZERO_EXTEND;
    }
    for (flags, decoration) in [
        (scoped | Flags::NON_PRIVATE_TEXEL, Decoration::Coherent),
        (Flags::VOLATILE_TEXEL, Decoration::Volatile),
    ] {
        dropped |= flags;
        if mask.intersects(flags) {
            b.effect(
                Op::Imported(Imported::Mark(decoration as u32)),
                &call.operands[..1],
            );
        }
    }
    let mut operands = Values::from_slice(call.operands);
    operands[position] = b.word((mask - dropped).bits());
    // Of the instructions that can have a scope, none takes an operand after it.
    if mask.intersects(scoped) {
        operands.pop();
    }
    selector.pass_through(b, &call.with_operands(&operands))
}

/// Builds an instruction for which [`has_kir_operation`] holds.
pub(super) fn build(b: &mut Builder, op: spirv::Op, call: &Call) -> Result<Value> {
    use spirv::Op::*;
    let handle = call
        .operands
        .first()
        .and_then(|it| b.types.image_of(b.ty(*it)));
    let (image, _) =
        handle.ok_or_else(|| Refusal::malformed("an image instruction has no image"))?;
    let (operation, count) = match op {
        ImageQuerySize | ImageQuerySizeLod => (ImageOp::Size, 1),
        ImageSampleExplicitLod => (ImageOp::Sample, 2),
        ImageWrite => (ImageOp::Store, 3),
        _ if image.usage == Usage::Sampled => (ImageOp::Fetch, 2),
        _ => (ImageOp::Load, 2),
    };
    let (fixed, rest) =
        (call.operands.split_at_checked(count)).ok_or_else(|| call.wrong_operands())?;
    let mut operands = Values::from_slice(fixed);
    let is_sampling = operation == ImageOp::Sample;
    if let Some(point) = operands.get_mut(1) {
        *point = coordinate(b, *point, image.coordinates(is_sampling));
        let texel = fixed.get(2).map_or(call.ty, |it| b.ty(*it));
        if texel != b.types.vector(4, image.channel) {
            refuse!("only texels of four channels can be retargeted to OpenCL");
        }
    }
    match level(b, op, rest)? {
        Some(level) => operands.push(with_sign(b, level, true)),
        None if image.has_levels() && !is_sampling => operands.push(b.zero(TypeId::I32)),
        None => {}
    }
    if operation != ImageOp::Size {
        return push_checked(b, Op::Image(operation), call.ty, &operands);
    }
    let extents = b.types.vector(image.extents(), TypeId::U32);
    let size = push_checked(b, Op::Image(operation), extents, &operands)?;
    cast_integers(b, size, call.ty).ok_or_else(|| call.wrong_operands())
}

/// The first `count` lanes, since SPIR-V lets a coordinate have more. Integers become signed.
fn coordinate(b: &mut Builder, mut point: Value, count: u16) -> Value {
    if b.lanes(point) > count {
        let lanes = lanes_of(b, point);
        point = b.concatenate(&lanes[..count.into()]);
    }
    with_sign(b, point, true)
}

/// The level of detail among an instruction's last operands. KIR has no other image operand.
fn level(b: &Builder, op: spirv::Op, rest: &[Value]) -> Result<Option<Value>> {
    let ignored = Flags::SIGN_EXTEND | Flags::ZERO_EXTEND | Flags::NONTEMPORAL;
    let flags = |mask| Some(Flags::from_bits_retain(b.known(mask)? as u32) - ignored);
    Ok(match (op, rest) {
        (_, []) => None,
        (spirv::Op::ImageQuerySizeLod, &[level]) => Some(level),
        (_, &[mask]) if flags(mask) == Some(Flags::empty()) => None,
        (_, &[mask, level]) if flags(mask) == Some(Flags::LOD) => Some(level),
        _ => refuse!("`Op{op:?}` with offsets, gradients or samples cannot be retargeted"),
    })
}
