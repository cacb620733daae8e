//! A pipeline that draws, with the vertex inputs and the attachments that its stages ask for.

use std::collections::BTreeMap;

use anyhow::Result;
use ash::vk;
use spvc_proto::v1::{EntryPoint, PipelineLayout, Varying};

use crate::{pipeline::Objects, registry::Registry};

pub(crate) fn make(
    objects: &mut Objects,
    layout: &PipelineLayout,
    entries: &[&EntryPoint],
    stages: &[vk::PipelineShaderStageCreateInfo],
    registry: &Registry,
) -> Result<()> {
    let mut attributes = Vec::new();
    for (location, input) in by_location(&layout.vertex_inputs) {
        let format = vk::Format::from_raw(registry.constant(&input.format)?);
        attributes.push(
            vk::VertexInputAttributeDescription::default()
                .location(location)
                .format(format),
        );
    }
    let buffers = [vk::VertexInputBindingDescription::default().stride(32)];
    let vertices = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&buffers)
        .vertex_attribute_descriptions(&attributes);
    let has_patches = entries.iter().any(|it| it.stage == "tesscontrol");
    let assembly =
        vk::PipelineInputAssemblyStateCreateInfo::default().topology(match has_patches {
            true => vk::PrimitiveTopology::PATCH_LIST,
            false => vk::PrimitiveTopology::TRIANGLE_LIST,
        });
    let patches = vk::PipelineTessellationStateCreateInfo::default().patch_control_points(3);

    let colours = make_pass(objects, layout, entries)?;
    let blend = vk::PipelineColorBlendAttachmentState::default()
        .color_write_mask(vk::ColorComponentFlags::RGBA);
    let blends = vec![blend; colours];
    let blending = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
    let viewports = vk::PipelineViewportStateCreateInfo::default()
        .viewport_count(1)
        .scissor_count(1);
    let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let dynamic = vk::PipelineDynamicStateCreateInfo::default()
        .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(stages)
        .vertex_input_state(&vertices)
        .input_assembly_state(&assembly)
        .tessellation_state(&patches)
        .viewport_state(&viewports)
        .rasterization_state(&rasterization)
        .multisample_state(&samples)
        .color_blend_state(&blending)
        .dynamic_state(&dynamic)
        .layout(objects.layout)
        .render_pass(objects.pass);
    // SAFETY: see `Objects::drop`.
    let made = unsafe {
        objects
            .device
            .create_graphics_pipelines(Default::default(), &[info], None)
    };
    objects.pipelines.extend(made.map_err(|it| it.1)?);
    Ok(())
}

/// Gives the number of colour attachments.
fn make_pass(
    objects: &mut Objects,
    layout: &PipelineLayout,
    entries: &[&EntryPoint],
) -> Result<usize> {
    let outputs = by_location(&layout.fragment_outputs).into_iter();
    let outputs = outputs.map(|(location, it)| {
        (
            location,
            it.format.ends_with("_UINT"),
            it.format.ends_with("_SINT"),
        )
    });
    let inputs = entries
        .iter()
        .flat_map(|it| &it.parameters)
        .filter_map(|it| {
            let channel = &it.image.as_ref()?.channel;
            Some((
                it.input_attachment_index?,
                channel.starts_with('u'),
                channel.starts_with('i'),
            ))
        });
    let mut attachments = Vec::new();
    let mut refer = |wanted: Vec<(u32, bool, bool)>| {
        let mut references = Vec::new();
        for (position, is_unsigned, is_signed) in wanted {
            let unused = vk::AttachmentReference::default().attachment(vk::ATTACHMENT_UNUSED);
            references.resize(references.len().max(position as usize + 1), unused);
            references[position as usize] = unused
                .attachment(attachments.len() as u32)
                .layout(vk::ImageLayout::GENERAL);
            attachments.push(attachment(match (is_unsigned, is_signed) {
                (true, _) => vk::Format::R8G8B8A8_UINT,
                (_, true) => vk::Format::R8G8B8A8_SINT,
                _ => vk::Format::R8G8B8A8_UNORM,
            }));
        }
        references
    };
    let (colours, inputs) = (refer(outputs.collect()), refer(inputs.collect()));
    let subpasses = [vk::SubpassDescription::default()
        .color_attachments(&colours)
        .input_attachments(&inputs)];
    let info = vk::RenderPassCreateInfo::default()
        .attachments(&attachments)
        .subpasses(&subpasses);
    // SAFETY: see `Objects::drop`.
    objects.pass = unsafe { objects.device.create_render_pass(&info, None)? };
    Ok(colours.len())
}

fn attachment(format: vk::Format) -> vk::AttachmentDescription {
    vk::AttachmentDescription::default()
        .format(format)
        .samples(vk::SampleCountFlags::TYPE_1)
        .initial_layout(vk::ImageLayout::GENERAL)
        .final_layout(vk::ImageLayout::GENERAL)
}

/// Each location that is taken, and what takes it.
fn by_location(varyings: &[Varying]) -> BTreeMap<u32, &Varying> {
    let locations = |it| {
        let &Varying {
            location,
            locations,
            ..
        } = it;
        (0..locations).map(move |offset| (location.unwrap_or(0) + offset, it))
    };
    varyings.iter().flat_map(locations).collect()
}
