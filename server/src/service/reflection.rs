//! Reflection, as a reply carries it: of KIR from the checked program, and of the other languages
//! from the module.

mod declarations;
mod entry_points;
mod parameters;
mod retargeted;
mod types;
mod wgsl;

use spvc_codegen::reflection::*;
use spvc_proto::v1;

pub(super) use self::{entry_points::of_module, retargeted::of_retargeted, wgsl::of_stripped};

pub(super) fn to_message(reflection: Reflection) -> v1::Reflection {
    v1::Reflection {
        entry_points: each(reflection.entry_points, entry_point),
        specialization_constants: each(reflection.specialization_constants, constant),
        structs: each(reflection.structs, struct_layout),
        capabilities: reflection.capabilities,
        extensions: reflection.extensions,
    }
}

fn entry_point(entry: EntryPoint) -> v1::EntryPoint {
    let stage = match entry.stage {
        Stage::Kernel => "compute",
        Stage::Vertex => "vertex",
        Stage::Fragment => "fragment",
    };
    v1::EntryPoint {
        name: entry.name,
        stage: stage.into(),
        workgroup_size: entry.workgroup_size.into_iter().flatten().collect(),
        parameters: each(entry.parameters, parameter),
        values: (entry.values).map(|ValueBlock { size, binding }| v1::ValueBlock { size, binding }),
        hidden_arguments: each(entry.hidden_arguments, |hidden| v1::HiddenLength {
            argument: hidden.argument,
            length_of: hidden.length_of,
        }),
        inputs: each(entry.inputs, varying),
        outputs: each(entry.outputs, varying),
        workgroup_size_ids: Default::default(),
    }
}

fn parameter(parameter: Parameter) -> v1::Parameter {
    let kind = match parameter.kind {
        ParameterKind::Buffer => "buffer",
        ParameterKind::Block => "block",
        ParameterKind::Uniform => "uniform",
        ParameterKind::Image => "image",
        ParameterKind::StorageImage => "storage_image",
        ParameterKind::Sampler => "sampler",
        ParameterKind::SampledImage => "sampled_image",
        ParameterKind::Opaque => "opaque",
        ParameterKind::Value => "value",
    };
    v1::Parameter {
        name: parameter.name,
        type_name: parameter.type_name,
        kind: kind.into(),
        writable: parameter.writable,
        descriptor: parameter.descriptor.map(|descriptor| v1::Descriptor {
            set: descriptor.set,
            binding: descriptor.binding,
            count: descriptor.count,
        }),
        argument: parameter.argument,
        offset: parameter.offset,
        size: parameter.size,
        stride: parameter.stride,
        struct_index: parameter.struct_index,
        location: None,
    }
}

fn varying(varying: Varying) -> v1::Varying {
    v1::Varying {
        name: varying.name,
        type_name: varying.type_name,
        location: varying.location,
        builtin: varying.builtin,
    }
}

fn constant(constant: SpecializationConstant) -> v1::SpecializationConstant {
    v1::SpecializationConstant {
        name: constant.name,
        type_name: constant.type_name,
        id: constant.id,
        size: constant.size,
    }
}

fn struct_layout(layout: StructLayout) -> v1::StructLayout {
    v1::StructLayout {
        size: layout.size,
        alignment: layout.alignment,
        fields: each(layout.fields, |field| v1::Field {
            name: field.name,
            type_name: field.type_name,
            offset: field.offset,
            size: field.size,
            stride: field.stride,
            struct_index: field.struct_index,
        }),
    }
}

fn each<T, U>(items: Vec<T>, convert: impl Fn(T) -> U) -> Vec<U> {
    items.into_iter().map(convert).collect()
}
