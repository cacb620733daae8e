//! Converts the compiler's reflection to the message that a reply carries.

use spvc_driver::Layout;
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
        spirv_version: format!("1.{}", reflection.spirv_minor),
        source_language: reflection.source_language,
        vulkan: reflection.vulkan.map(vulkan_setup),
    }
}

pub(super) fn layout(layout: Layout) -> v1::PipelineLayout {
    let names = |stages: Vec<Stage>| each(stages, |it| it.name().into());
    let (range, stages) = layout.push_constants.unzip();
    v1::PipelineLayout {
        bindings: each(layout.bindings, |binding| v1::LayoutBinding {
            name: binding.name,
            kind: binding.kind.name().into(),
            descriptor_type: binding.kind.descriptor_type().unwrap_or_default().into(),
            descriptor: Some(descriptor(binding.descriptor)),
            stages: names(binding.stages),
            size: binding.size,
            unused: binding.unused,
            origin: binding.origin.map(origin),
        }),
        push_range: range.map(push_range),
        push_stages: names(stages.unwrap_or_default()),
        vertex_inputs: each(layout.vertex_inputs, varying),
        fragment_outputs: each(layout.fragment_outputs, varying),
        vulkan: layout.vulkan.map(vulkan_setup),
    }
}

fn vulkan_setup(setup: VulkanSetup) -> v1::VulkanSetup {
    v1::VulkanSetup {
        api_version: format!("1.{}", setup.minor),
        features: setup.features.iter().map(|it| it.0.clone()).collect(),
        feature_structs: setup.features.into_iter().collect(),
        extensions: setup.extensions,
        instance_extensions: setup.instance_extensions,
        properties: setup.properties,
    }
}

fn entry_point(entry: EntryPoint) -> v1::EntryPoint {
    let axes = ["x", "y", "z"].into_iter().zip(entry.workgroup_size_ids);
    let modes = entry
        .execution_modes
        .into_iter()
        .filter(|it| it.0 != "LocalSizeId");
    let mode = |(name, operands): (String, Vec<u32>)| {
        (operands.iter()).fold(name, |text, operand| format!("{text} {operand}"))
    };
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
        push_range: entry.push_range.map(push_range),
        shared_bytes: entry.shared_bytes,
        execution_modes: modes.map(mode).collect(),
    }
}

fn parameter(parameter: Parameter) -> v1::Parameter {
    let descriptor_type = parameter
        .descriptor
        .and(parameter.descriptor_kind().descriptor_type());
    v1::Parameter {
        name: parameter.name,
        type_name: parameter.type_name,
        kind: parameter.kind.name().into(),
        writable: parameter.writable,
        descriptor: parameter.descriptor.map(descriptor),
        argument: parameter.argument,
        offset: parameter.offset,
        size: parameter.size,
        stride: parameter.stride,
        struct_index: parameter.struct_index,
        location: parameter.location,
        initial: (!parameter.initial.is_empty()).then(|| parameter.initial.into()),
        descriptor_type: descriptor_type.unwrap_or_default().into(),
        unused: parameter.unused,
        unused_fields: parameter.unused_fields,
        lengths: each(parameter.lengths, length),
        matrix: parameter.matrix.map(matrix),
        image: parameter.image.map(|image| v1::ImageType {
            dimension: image.dimension,
            channel: image.channel,
            format: image.format,
            depth: image.depth,
            arrayed: image.arrayed,
            multisampled: image.multisampled,
        }),
        input_attachment_index: parameter.input_attachment_index,
        counter: parameter.counter.map(descriptor),
        decorations: parameter.decorations,
        origin: parameter.origin.map(origin),
    }
}

fn descriptor(
    Descriptor {
        set,
        binding,
        count,
    }: Descriptor,
) -> v1::Descriptor {
    v1::Descriptor {
        set,
        binding,
        count,
    }
}

fn push_range(PushRange { offset, size }: PushRange) -> v1::PushRange {
    v1::PushRange { offset, size }
}

fn matrix(MatrixLayout { row_major, stride }: MatrixLayout) -> v1::MatrixLayout {
    v1::MatrixLayout { row_major, stride }
}

fn length(length: ArrayLength) -> v1::ArrayLength {
    v1::ArrayLength {
        length: length.length,
        constant_ids: length.constant_ids,
        expression: length.expression,
    }
}

fn origin(origin: Origin) -> v1::BindingOrigin {
    let (set, binding) = match origin {
        Origin::Descriptor { set, binding } => (set, binding),
        Origin::PushConstants => (0, 0),
    };
    v1::BindingOrigin {
        set,
        binding,
        push_constants: origin == Origin::PushConstants,
    }
}

fn varying(it: Varying) -> v1::Varying {
    let format = it.location.and(it.loaded).and_then(|it| it.vulkan_format());
    v1::Varying {
        name: it.name,
        type_name: it.type_name,
        location: it.location,
        builtin: it.builtin,
        component: it.component,
        index: it.index,
        locations: it.locations,
        format: format.unwrap_or_default(),
        members: each(it.members, varying),
        semantic: it.semantic,
        decorations: it.decorations,
        unused: it.unused,
    }
}

fn constant(constant: SpecializationConstant) -> v1::SpecializationConstant {
    v1::SpecializationConstant {
        default_value: constant.default_text(),
        default_bits: constant.default,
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
            lengths: each(field.lengths, length),
            matrix: field.matrix.map(matrix),
            decorations: field.decorations,
        }),
    }
}

fn each<T, U>(items: Vec<T>, convert: impl Fn(T) -> U) -> Vec<U> {
    items.into_iter().map(convert).collect()
}
