//! Converts the compiler's reflection to the message that a reply carries.

use spvc_proto::v1;
use spvc_spirv::reflection::*;

pub(super) fn to_message(reflection: Reflection) -> v1::Reflection {
    v1::Reflection {
        entry_points: each(reflection.entry_points, entry_point),
        specialization_constants: each(reflection.specialization_constants, constant),
        structs: each(reflection.structs, struct_layout),
        capabilities: reflection.capabilities,
        extensions: reflection.extensions,
        emulated: reflection.emulated,
    }
}

fn entry_point(entry: EntryPoint) -> v1::EntryPoint {
    let axes = ["x", "y", "z"].into_iter().zip(entry.workgroup_size_ids);
    v1::EntryPoint {
        name: entry.name,
        stage: entry.stage.name().into(),
        workgroup_size: entry.workgroup_size.into_iter().flatten().collect(),
        parameters: each(entry.parameters, parameter),
        values: (entry.values).map(|ValueBlock { size, binding }| v1::ValueBlock { size, binding }),
        hidden_arguments: each(entry.hidden_arguments, |hidden| v1::HiddenLength {
            argument: hidden.argument,
            length_of: hidden.length_of,
        }),
        inputs: each(entry.inputs, varying),
        outputs: each(entry.outputs, varying),
        workgroup_size_ids: axes
            .filter_map(|(axis, id)| Some((axis.into(), id?)))
            .collect(),
    }
}

fn parameter(parameter: Parameter) -> v1::Parameter {
    v1::Parameter {
        name: parameter.name,
        type_name: parameter.type_name,
        kind: parameter.kind.name().into(),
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
        location: parameter.location,
        initial: (!parameter.initial.is_empty()).then(|| parameter.initial.into()),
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
