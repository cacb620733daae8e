//! What a host supplies: a shader's resources, and an OpenCL kernel's arguments.

use super::functions::Usage;
use super::types::{Type, Types};
use super::{
    Descriptor, EntryPoint, Image, Parameter, ParameterKind as Kind, PushRange, ValueBlock,
    decorations, type_names,
};
use crate::{Id, Module};
use rspirv::spirv::{
    AccessQualifier, Decoration, Dim, FunctionParameterAttribute, Op, StorageClass,
};

/// Adds a global variable to an entry point's parameters, if it is one that a host supplies.
pub(super) fn add_resource(
    entry: &mut EntryPoint,
    variable: Id,
    (class, pointee): (StorageClass, Id),
    usage: &Usage,
    module: &Module,
    types: &mut Types,
) {
    let block = types.get(pointee).innermost;
    let kind = match class {
        StorageClass::PushConstant => {
            return add_push_constants(entry, variable, pointee, usage, types);
        }
        StorageClass::Uniform if !module.has(block, Decoration::BufferBlock) => Kind::Uniform,
        StorageClass::Uniform | StorageClass::StorageBuffer => Kind::Block,
        StorageClass::AtomicCounter => Kind::AtomicCounter,
        StorageClass::UniformConstant => handle_kind(types.get(block), types),
        _ => return,
    };
    let data = types.unwrapped(pointee);
    let struct_index = types.struct_index(data);
    let (whole, element) = (types.get(pointee), types.get(block));
    let descriptor = |id| {
        Some(Descriptor {
            set: (module.decoration(id, None, Decoration::DescriptorSet)).unwrap_or(0),
            binding: module.decoration(id, None, Decoration::Binding)?,
            count: whole.count,
        })
    };
    // Reflection does not show a block that only wraps the source's type.
    let has_fields = element.op == Op::TypeStruct && data == pointee;
    let fields = (0..element.operands.len() as u32).filter(|_| has_fields);
    let decoration = |kind| module.decoration(variable, None, kind);
    let may_write = |id, member| {
        module
            .decoration(id, member, Decoration::NonWritable)
            .is_none()
    };
    let last_member = element.operands.last().filter(|_| kind == Kind::Block);
    // GLSL's blocks need no instance name.
    let name = Some(module.name(variable, None)).filter(|name| !name.is_empty());
    entry.parameters.push(Parameter {
        name: name.unwrap_or_else(|| module.name(block, None)),
        type_name: types.get(data).name.clone(),
        kind,
        writable: match kind {
            Kind::Block => {
                let mut members = 0..element.operands.len() as u32;
                may_write(variable, None) && members.any(|it| may_write(block, Some(it)))
            }
            Kind::StorageImage | Kind::StorageTexelBuffer | Kind::AtomicCounter => {
                may_write(variable, None)
            }
            _ => false,
        },
        descriptor: descriptor(variable),
        offset: decoration(Decoration::Offset),
        size: match kind {
            Kind::Value => whole.size,
            _ => element.size,
        },
        stride: (last_member.map(|ty| types.get(*ty)))
            .filter(|it| it.op == Op::TypeRuntimeArray)
            .and_then(|it| it.stride),
        struct_index,
        location: decoration(Decoration::Location),
        unused: !usage.has(variable),
        unused_fields: (fields.filter(|it| !usage.has_member(variable, *it))).collect(),
        lengths: types.lengths(pointee),
        image: image(element, types),
        input_attachment_index: decoration(Decoration::InputAttachmentIndex),
        counter: decoration(Decoration::CounterBuffer).and_then(descriptor),
        decorations: decorations::others(module, variable, None),
        ..Parameter::default()
    });
}

/// Each member of the block is a parameter of its own.
fn add_push_constants(
    entry: &mut EntryPoint,
    variable: Id,
    block: Id,
    usage: &Usage,
    types: &mut Types,
) {
    let (size, data) = (
        types.get(block).size.saturating_add(3) & !3,
        types.unwrapped(block),
    );
    entry.values = Some(ValueBlock {
        size,
        binding: None,
    });
    let fields = types.fields(data);
    let offset = fields.iter().map(|it| it.offset & !3).min().unwrap_or(0);
    entry.push_range = (size > offset).then(|| PushRange {
        offset,
        size: size - offset,
    });
    for (position, field) in (0..).zip(fields) {
        entry.parameters.push(Parameter {
            name: field.name,
            type_name: field.type_name,
            kind: Kind::Value,
            offset: Some(field.offset),
            size: field.size,
            stride: field.stride,
            struct_index: field.struct_index,
            unused: !usage.has_member(variable, if data == block { position } else { 0 }),
            lengths: field.lengths,
            matrix: field.matrix,
            decorations: field.decorations,
            ..Parameter::default()
        });
    }
}

/// Of an image, or of one with its sampler.
fn image(ty: &Type, types: &Types) -> Option<Image> {
    let ty = match (ty.op, ty.operands) {
        (Op::TypeSampledImage, &[image]) => types.get(image),
        _ => ty,
    };
    let (channel, rest) = ty
        .operands
        .split_first()
        .filter(|_| ty.op == Op::TypeImage)?;
    let channel = Some(types.get(*channel)).filter(|it| it.op != Op::Nop);
    type_names::image(channel.map_or("void", |it| &it.name), rest)
}

/// The argument of an OpenCL kernel at this index.
pub(super) fn argument(
    index: u32,
    id: Id,
    ty: Id,
    module: &Module,
    types: &mut Types,
) -> Parameter {
    let no_write = [FunctionParameterAttribute::NoWrite as u32];
    let decorations = module.decorations(id, None);
    let is_read_only = decorations.contains(&(Decoration::FuncParamAttr, &no_write[..]));
    let (kind, data) = match types.pointee(ty) {
        // A struct that is passed by value.
        Some((StorageClass::Function, pointee)) => (Kind::Value, pointee),
        Some((StorageClass::Workgroup, pointee)) => (Kind::Shared, pointee),
        Some((StorageClass::UniformConstant, pointee)) => (Kind::Uniform, pointee),
        Some((_, pointee)) => (Kind::Buffer, pointee),
        None => (handle_kind(types.get(ty), types), ty),
    };
    let Type { size, .. } = *types.get(data);
    let is_array = matches!(kind, Kind::Buffer | Kind::Shared | Kind::Uniform);
    Parameter {
        name: module.name(id, None),
        type_name: types.get(if is_array { ty } else { data }).name.clone(),
        kind,
        writable: matches!(kind, Kind::Buffer | Kind::Shared | Kind::StorageImage) && !is_read_only,
        argument: Some(index),
        size: if is_array { 0 } else { size },
        stride: is_array.then_some(size),
        image: image(types.get(ty), types),
        struct_index: types.struct_index(data),
        ..Parameter::default()
    }
}

/// The kind of an image, sampler or other handle. Any other type is a by-value argument.
fn handle_kind(ty: &Type, types: &Types) -> Kind {
    const BUFFER: u32 = Dim::DimBuffer as u32;
    const SUBPASS: u32 = Dim::DimSubpassData as u32;
    const STORAGE: u32 = 2;
    match (ty.op, ty.operands) {
        (Op::TypeImage, [_, SUBPASS, ..]) => Kind::InputAttachment,
        (Op::TypeImage, [_, BUFFER, _, _, _, STORAGE, ..]) => Kind::StorageTexelBuffer,
        (Op::TypeImage, [_, _, _, _, _, STORAGE, ..]) => Kind::StorageImage,
        (Op::TypeImage, [_, _, _, _, _, _, _, access])
            if *access != AccessQualifier::ReadOnly as u32 =>
        {
            Kind::StorageImage
        }
        (Op::TypeImage, [_, BUFFER, ..]) => Kind::TexelBuffer,
        (Op::TypeImage, _) => Kind::Image,
        (Op::TypeSampledImage, &[image]) if types.get(image).operands.get(1) == Some(&BUFFER) => {
            Kind::TexelBuffer
        }
        (Op::TypeSampledImage, _) => Kind::SampledImage,
        (Op::TypeSampler, _) => Kind::Sampler,
        (Op::TypeAccelerationStructureKHR, _) => Kind::AccelerationStructure,
        (Op::Nop, _) => Kind::Opaque,
        _ => Kind::Value,
    }
}
