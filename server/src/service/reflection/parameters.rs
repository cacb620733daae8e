//! What a host supplies: a shader's resources, and an OpenCL kernel's arguments.

use rspirv::spirv::{
    AccessQualifier, Decoration, Dim, FunctionParameterAttribute, Op, StorageClass,
};
use spvc_proto::v1::{Descriptor, EntryPoint, Parameter, ValueBlock};

use super::{
    declarations::Declarations,
    types::{Type, Types},
};

/// Adds a global variable to an entry point, if it is one that a host supplies.
pub(super) fn add_resource(
    entry: &mut EntryPoint,
    id: u32,
    pointer: u32,
    module: &Declarations,
    types: &mut Types,
) -> Option<()> {
    let (class, pointee) = types.pointee(pointer)?;
    let (variable, whole) = ((id, None), types.get(pointee).clone());
    let (block, element) = ((whole.innermost, None), types.get(whole.innermost).clone());
    let data = types.unwrapped(pointee);
    let kind = match class {
        StorageClass::PushConstant => {
            entry.values = Some(ValueBlock {
                size: whole.size.saturating_add(3) & !3,
                binding: None,
            });
            entry
                .parameters
                .extend(types.fields(data).into_iter().map(|field| Parameter {
                    name: field.name,
                    type_name: field.type_name,
                    kind: "value".into(),
                    offset: Some(field.offset),
                    size: field.size,
                    stride: field.stride,
                    struct_index: field.struct_index,
                    ..Parameter::default()
                }));
            return Some(());
        }
        StorageClass::Uniform if !module.has(block, Decoration::BufferBlock) => "uniform",
        StorageClass::Uniform | StorageClass::StorageBuffer => "block",
        StorageClass::AtomicCounter => "atomic_counter",
        StorageClass::UniformConstant => handle_kind(&element, types).unwrap_or("value"),
        _ => return None,
    };
    let members = (0..element.operands.len() as u32).map(|member| (whole.innermost, Some(member)));
    let is_read_only = |subject| module.has(subject, Decoration::NonWritable);
    let last_member = element
        .operands
        .last()
        .map(|ty| types.get(*ty))
        .filter(|_| kind == "block");
    // GLSL's blocks need no instance name.
    let name = Some(module.name(variable)).filter(|name| !name.is_empty());
    entry.parameters.push(Parameter {
        name: name.unwrap_or_else(|| module.name(block)),
        kind: kind.into(),
        writable: match kind {
            "block" => !is_read_only(variable) && !members.into_iter().all(is_read_only),
            "storage_image" | "storage_texel_buffer" | "atomic_counter" => !is_read_only(variable),
            _ => false,
        },
        descriptor: module
            .number(variable, Decoration::Binding)
            .map(|binding| Descriptor {
                set: module
                    .number(variable, Decoration::DescriptorSet)
                    .unwrap_or(0),
                binding,
                count: whole.count,
            }),
        location: module.number(variable, Decoration::Location),
        offset: module.number(variable, Decoration::Offset),
        size: if kind == "value" {
            whole.size
        } else {
            element.size
        },
        stride: last_member
            .filter(|it| it.op == Op::TypeRuntimeArray)
            .and_then(|it| it.stride),
        struct_index: types.struct_index(data),
        type_name: types.get(data).name.clone(),
        argument: None,
    });
    Some(())
}

pub(super) fn argument(
    index: u32,
    id: u32,
    ty: u32,
    module: &Declarations,
    types: &mut Types,
) -> Parameter {
    let has = |attribute: FunctionParameterAttribute| {
        module
            .decorations((id, None), Decoration::FuncParamAttr)
            .any(|it| it == [attribute as u32])
    };
    let (kind, data) = match types.pointee(ty) {
        // A struct by value.
        Some((StorageClass::Function, pointee)) => ("value", pointee),
        Some((StorageClass::Workgroup, pointee)) => ("shared", pointee),
        Some((StorageClass::UniformConstant, pointee)) => ("uniform", pointee),
        Some((_, pointee)) => ("buffer", pointee),
        None => (handle_kind(types.get(ty), types).unwrap_or("value"), ty),
    };
    let Type { size, .. } = *types.get(data);
    let is_array = matches!(kind, "buffer" | "shared" | "uniform");
    Parameter {
        name: module.name((id, None)),
        type_name: types.get(if is_array { ty } else { data }).name.clone(),
        kind: kind.into(),
        writable: matches!(kind, "buffer" | "shared" | "storage_image")
            && !has(FunctionParameterAttribute::NoWrite),
        argument: Some(index),
        size: if is_array { 0 } else { size },
        stride: is_array.then_some(size),
        struct_index: types.struct_index(data),
        ..Parameter::default()
    }
}

fn handle_kind(ty: &Type, types: &Types) -> Option<&'static str> {
    const BUFFER: u32 = Dim::DimBuffer as u32;
    const SUBPASS: u32 = Dim::DimSubpassData as u32;
    const STORAGE: u32 = 2;
    Some(match (ty.op, ty.operands) {
        (Op::TypeImage, [_, SUBPASS, ..]) => "input_attachment",
        (Op::TypeImage, [_, BUFFER, _, _, _, STORAGE, ..]) => "storage_texel_buffer",
        (Op::TypeImage, [_, _, _, _, _, STORAGE, ..]) => "storage_image",
        (Op::TypeImage, [_, _, _, _, _, _, _, access])
            if *access != AccessQualifier::ReadOnly as u32 =>
        {
            "storage_image"
        }
        (Op::TypeImage, [_, BUFFER, ..]) => "texel_buffer",
        (Op::TypeImage, _) => "image",
        (Op::TypeSampledImage, &[image]) if types.get(image).operands.get(1) == Some(&BUFFER) => {
            "texel_buffer"
        }
        (Op::TypeSampledImage, _) => "sampled_image",
        (Op::TypeSampler, _) => "sampler",
        (Op::TypeAccelerationStructureKHR, _) => "acceleration_structure",
        (Op::Nop, _) => "opaque",
        _ => return None,
    })
}
