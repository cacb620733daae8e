//! What a host supplies: a shader's resources, and an OpenCL kernel's arguments.

use super::types::{Type, Types};
use super::{Descriptor, EntryPoint, Parameter, ParameterKind as Kind, ValueBlock};
use crate::{Id, Module};
use rspirv::spirv::{
    AccessQualifier, Decoration, Dim, FunctionParameterAttribute, Op, StorageClass,
};

/// Adds a global variable to an entry point's parameters, if it is one that a host supplies.
pub(super) fn add_resource(
    entry: &mut EntryPoint,
    variable: Id,
    (class, pointee): (StorageClass, Id),
    module: &Module,
    types: &mut Types,
) {
    let block = types.get(pointee).innermost;
    let kind = match class {
        StorageClass::PushConstant => return add_push_constants(entry, pointee, types),
        StorageClass::Uniform if !module.has(block, Decoration::BufferBlock) => Kind::Uniform,
        StorageClass::Uniform | StorageClass::StorageBuffer => Kind::Block,
        StorageClass::AtomicCounter => Kind::AtomicCounter,
        StorageClass::UniformConstant => handle_kind(types.get(block), types),
        _ => return,
    };
    let data = types.unwrapped(pointee);
    let struct_index = types.struct_index(data);
    let (whole, element) = (types.get(pointee), types.get(block));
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
        initial: Vec::new(),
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
        descriptor: decoration(Decoration::Binding).map(|binding| Descriptor {
            set: decoration(Decoration::DescriptorSet).unwrap_or(0),
            binding,
            count: whole.count,
        }),
        argument: None,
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
    });
}

/// Each member of the block is a parameter of its own.
fn add_push_constants(entry: &mut EntryPoint, block: Id, types: &mut Types) {
    entry.values = Some(ValueBlock {
        size: types.get(block).size.saturating_add(3) & !3,
        binding: None,
    });
    for field in types.fields(types.unwrapped(block)) {
        entry.parameters.push(Parameter {
            name: field.name,
            type_name: field.type_name,
            kind: Kind::Value,
            offset: Some(field.offset),
            size: field.size,
            stride: field.stride,
            struct_index: field.struct_index,
            ..Parameter::default()
        });
    }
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
        struct_index: types.struct_index(data),
        ..Parameter::default()
    }
}

/// The kind of an image, sampler or other handle. Any other type is a plain value.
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
