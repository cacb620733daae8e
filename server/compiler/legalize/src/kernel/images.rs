//! A kernel's image instructions.
//!
//! OpenCL's image type does not say whether its channels are floats or integers, and a shader's must. So
//! each image gets the type that its texels are read or written as.

use super::accesses::Access;
use super::origins::{Origin, Purpose};
use super::sampling::{self, Texture};
use super::sizes::host_constant;
use super::storage;
use crate::Builder;
use crate::instructions::{push_checked, wrong_operands};
use rspirv::spirv::{self, ImageOperands as Flags};
use spvc_import::kernel::AllocationKind;
use spvc_import::{ImportedModule, Opcode, Result, with_sign};
use spvc_ir::rewrite::Step;
use spvc_ir::{Function, Image, ImageOp, Instruction, Op, TypeId, Value, formula};

/// OpenCL's numbers for `CL_R` and `CL_SNORM_INT8`, from which SPIR-V counts.
const FIRST_ORDER: u32 = 0x10b0;
const FIRST_DATA_TYPE: u32 = 0x10d0;

const CL_RGBA: u32 = 0x10b5;
const CL_SIGNED_INT32: u32 = 0x10d9;
const CL_UNSIGNED_INT32: u32 = 0x10dc;
const CL_FLOAT: u32 = 0x10de;

pub(crate) fn is_image_operation(op: spirv::Op) -> bool {
    use spirv::Op::*;
    matches!(
        op,
        ImageRead
            | ImageWrite
            | ImageSampleExplicitLod
            | ImageQuerySize
            | ImageQuerySizeLod
            | ImageQueryFormat
            | ImageQueryOrder
    )
}

pub(super) fn operation(module: &ImportedModule, op: Op) -> Option<spirv::Op> {
    match module.instruction_of(op)?.opcode {
        Opcode::Core(op) => Some(op),
        Opcode::Extended { .. } => None,
    }
}

/// The type of an allocation that is an image.
pub(super) fn image(module: &ImportedModule, allocation: u32) -> Image {
    let it = &module.kernel.allocations[allocation as usize];
    let AllocationKind::Image(image) = it.kind else {
        unreachable!("only an image is asked for its type")
    };
    Image {
        channel: it.storage.unit.unwrap_or(image.channel),
        ..image
    }
}

/// The order of an image's channels, as SPIR-V counts them.
pub(super) fn channel_order(b: &mut Builder, allocation: u32) -> Value {
    let order = host_constant(b, Some(allocation), "channel_order", CL_RGBA);
    formula!(b, Sub(order, FIRST_ORDER))
}

/// Notes the type of the channels that an instruction reads or writes. `origin` is that of its image.
pub(super) fn record(
    module: &mut ImportedModule,
    function: &Function,
    it: &Instruction,
    origin: &Origin,
) -> Result<()> {
    let operands = function.operands(it);
    let (texel, mask) = match (operation(module, it.op), operands) {
        (Some(spirv::Op::ImageRead), _) => (it.ty, operands.get(2)),
        (Some(spirv::Op::ImageSampleExplicitLod), _) => (it.ty, operands.get(3)),
        (Some(spirv::Op::ImageWrite), [_, _, texel, rest @ ..]) => {
            (function.type_of(*texel, &module.constants), rest.first())
        }
        _ => return Ok(()),
    };
    let mask = mask.and_then(|it| module.constants.bits(it.as_constant()?));
    let channel =
        match Flags::from_bits_retain(mask.unwrap_or(0) as u32).contains(Flags::SIGN_EXTEND) {
            _ if module.types.is_float(texel) => TypeId::F32,
            true => TypeId::I32,
            false => TypeId::U32,
        };
    for allocation in origin.allocations_for(module, Purpose::Image)? {
        let known = module.kernel.allocations[allocation as usize]
            .storage
            .unit
            .get_or_insert(channel);
        if (*known == TypeId::F32) != (channel == TypeId::F32) {
            refuse!(
                "one image is used both as floats and as integers, and a shader's image has one type"
            );
        }
    }
    Ok(())
}

pub(super) fn build(
    b: &mut Builder,
    step: &Step,
    image: &Access,
    sampler: Option<&Access>,
) -> Result<Value> {
    let op = operation(b, step.op).filter(|it| is_image_operation(*it));
    let op = op.ok_or_else(|| wrong_operands("image instruction"))?;
    if image.allocations.is_empty() || sampler.is_some_and(|it| it.allocations.is_empty()) {
        refuse!("an image or a sampler is used that is neither an argument nor a constant");
    }
    let rest = &step.operands[1 + usize::from(sampler.is_some())..];
    image.in_each_allocation(b, step.ty, |b, allocation| {
        let Some(sampler) = sampler else {
            return without_sampler(b, op, allocation, step.ty, rest);
        };
        sampler.in_each_allocation(b, step.ty, |b, sampler| {
            let (point, level) = (rest[0], level(b, &rest[1..])?);
            let texture = Texture::new(b, allocation);
            let point = coordinate(b, point, texture.image.coordinates(true))?;
            let texel = sampling::sample(b, &texture, sampler, point, level)?;
            fit(b, texel, step.ty)
        })
    })
}

/// `operands` are those after the image.
fn without_sampler(
    b: &mut Builder,
    op: spirv::Op,
    allocation: u32,
    ty: TypeId,
    operands: &[Value],
) -> Result<Value> {
    let (image, handle) = (image(b, allocation), storage::resource(b, allocation));
    let texels = b.types.vector(4, image.channel);
    let result = match (op, operands) {
        (spirv::Op::ImageQueryOrder, _) => channel_order(b, allocation),
        (spirv::Op::ImageQueryFormat, _) => {
            let default = match image.channel {
                TypeId::I32 => CL_SIGNED_INT32,
                TypeId::U32 => CL_UNSIGNED_INT32,
                _ => CL_FLOAT,
            };
            let data_type = host_constant(b, Some(allocation), "channel_data_type", default);
            formula!(b, Sub(data_type, FIRST_DATA_TYPE))
        }
        (spirv::Op::ImageQuerySize | spirv::Op::ImageQuerySizeLod, _) => {
            Texture::new(b, allocation).size(b)?
        }
        (spirv::Op::ImageRead, [point, rest @ ..]) => {
            let (point, level) = (
                coordinate(b, *point, image.coordinates(false))?,
                level(b, rest)?,
            );
            Texture::new(b, allocation).fetch(b, point, level)?
        }
        (spirv::Op::ImageWrite, [point, texel, rest @ ..]) if level(b, rest)?.is_none() => {
            let operands = [
                handle,
                coordinate(b, *point, image.coordinates(false))?,
                fit(b, *texel, texels)?,
            ];
            return push_checked(b, Op::Image(ImageOp::Store), TypeId::VOID, &operands);
        }
        _ => refuse!("only the first level of an image can be written"),
    };
    fit(b, result, ty)
}

/// The first `count` lanes, since OpenCL's coordinates may have more. Integers become signed.
fn coordinate(b: &mut Builder, point: Value, count: u16) -> Result<Value> {
    if b.lanes(point) < count || b.bits(point) != 32 {
        return Err(wrong_operands("image instruction"));
    }
    let point = b.slice(point, 0..count.into());
    Ok(with_sign(b, point, true))
}

/// The level of detail that a mask of image operands and what follows it give, unless that is 0.
fn level(b: &Builder, operands: &[Value]) -> Result<Option<Value>> {
    let ignored = Flags::SIGN_EXTEND | Flags::ZERO_EXTEND | Flags::NONTEMPORAL;
    let flags = |mask| Some(Flags::from_bits_retain(b.known(mask)? as u32) - ignored);
    Ok(match *operands {
        [] => None,
        [mask] if flags(mask) == Some(Flags::empty()) => None,
        [mask, level] if flags(mask) == Some(Flags::LOD) => {
            (b.known(level) != Some(0)).then_some(level)
        }
        _ => {
            refuse!("an image instruction with offsets, gradients or samples cannot be retargeted")
        }
    })
}

/// A value as a `ty`, which may have other numbers or fewer lanes. A depth is one lane of four.
fn fit(b: &mut Builder, value: Value, ty: TypeId) -> Result<Value> {
    let (from, lanes) = (b.ty(value), b.types.lanes(ty));
    let is_number = |it| b.types.is_scalar_or_vector(it) && !b.types.is_bool(it);
    let fits = is_number(from) && is_number(ty) && b.types.is_float(from) == b.types.is_float(ty);
    let value = match b.lanes(value) {
        1 if fits => b.splat(value, lanes),
        count if fits && count >= lanes => b.slice(value, 0..lanes.into()),
        _ => return Err(wrong_operands("image instruction")),
    };
    Ok(b.cast(value, b.types.scalar(ty)))
}
