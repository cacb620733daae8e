//! Compute and graphics pipelines.

use std::ffi::CString;

use anyhow::{Context, Result};
use ash::vk;

use super::{
    Recording,
    resources::{LAYOUT, Object, image_format},
};
use crate::{Attribute, Format, Image, Job, Shape, Stage, Work};

/// The render target of a draw.
pub(super) struct Canvas {
    pub(super) image: Object,
    pass: vk::RenderPass,
    framebuffer: vk::Framebuffer,
    area: vk::Rect2D,
    vertices: u32,
}

impl Recording<'_> {
    /// Returns a canvas if the job draws.
    pub(super) fn bind_pipeline(
        &mut self,
        job: &Job,
        layout: vk::PipelineLayout,
    ) -> Result<Option<Canvas>> {
        let (mut entries, mut values) = (Vec::new(), Vec::new());
        for (id, value) in &job.specialization {
            entries.push(vk::SpecializationMapEntry {
                constant_id: *id,
                offset: values.len() as u32,
                size: value.len(),
            });
            values.extend(value);
        }
        let specialization = vk::SpecializationInfo::default()
            .map_entries(&entries)
            .data(&values);
        let stages = match &job.work {
            Work::Compute { stage, .. } => vec![(vk::ShaderStageFlags::COMPUTE, stage)],
            Work::Source { .. } => anyhow::bail!("Vulkan does not compile OpenCL C"),
            Work::Draw {
                vertex, fragment, ..
            } => vec![
                (vk::ShaderStageFlags::VERTEX, vertex),
                (vk::ShaderStageFlags::FRAGMENT, fragment),
            ],
        };
        let names = stages
            .iter()
            .map(|(_, stage)| CString::new(&*stage.entry))
            .collect::<Result<Vec<_>, _>>()?;
        let stages = stages.iter().zip(&names).map(|(&(kind, stage), name)| {
            let creation = vk::PipelineShaderStageCreateInfo::default()
                .flags(subgroup_flags(stage))
                .stage(kind)
                .name(name);
            Ok(creation
                .module(self.module(stage)?)
                .specialization_info(&specialization))
        });
        let stages = stages.collect::<Result<Vec<_>>>()?;

        let (device, no_cache) = (self.device, vk::PipelineCache::null());
        let (point, created, canvas) = if let Work::Draw {
            vertices,
            attributes,
            size,
            ..
        } = &job.work
        {
            let canvas = self.canvas(*size, *vertices)?;
            let created = self.graphics_pipeline(&stages, layout, attributes, &canvas)?;
            (vk::PipelineBindPoint::GRAPHICS, created, Some(canvas))
        } else {
            let creation = vk::ComputePipelineCreateInfo::default()
                .stage(stages[0])
                .layout(layout);
            // SAFETY: see `Recording`.
            let created = unsafe { device.create_compute_pipelines(no_cache, &[creation], None) };
            (
                vk::PipelineBindPoint::COMPUTE,
                created
                    .map_err(|(_, error)| error)
                    .context("creating the pipeline")?[0],
                None,
            )
        };
        // SAFETY: see `Recording`.
        unsafe {
            let pipeline = self
                .cleanup
                .own(created, |pipeline| device.destroy_pipeline(pipeline, None));
            device.cmd_bind_pipeline(self.commands, point, pipeline);
        }
        Ok(canvas)
    }

    pub(super) fn draw(&self, canvas: &Canvas) {
        let begin = vk::RenderPassBeginInfo::default()
            .render_pass(canvas.pass)
            .framebuffer(canvas.framebuffer)
            .render_area(canvas.area);
        // SAFETY: see `Recording`.
        unsafe {
            self.device
                .cmd_begin_render_pass(self.commands, &begin, vk::SubpassContents::INLINE);
            self.device
                .cmd_draw(self.commands, canvas.vertices, 1, 0, 0);
            self.device.cmd_end_render_pass(self.commands);
        }
    }

    fn module(&mut self, stage: &Stage) -> Result<vk::ShaderModule> {
        let (device, creation) = (
            self.device,
            vk::ShaderModuleCreateInfo::default().code(&stage.words),
        );
        // SAFETY: see `Recording`.
        unsafe {
            Ok(self
                .cleanup
                .own(device.create_shader_module(&creation, None)?, |module| {
                    device.destroy_shader_module(module, None)
                }))
        }
    }

    fn canvas(&mut self, [width, height]: [u32; 2], vertices: u32) -> Result<Canvas> {
        let image = Image {
            shape: Shape::Plane,
            format: Format::Rgba8,
            extent: [width, height, 1],
        };
        let attachments = [vk::AttachmentDescription::default()
            .format(image_format(image.format))
            .samples(vk::SampleCountFlags::TYPE_1)
            .initial_layout(LAYOUT)
            .final_layout(LAYOUT)];
        let color = [vk::AttachmentReference {
            attachment: 0,
            layout: LAYOUT,
        }];
        let subpasses = [vk::SubpassDescription::default().color_attachments(&color)];
        let pass = vk::RenderPassCreateInfo::default()
            .attachments(&attachments)
            .subpasses(&subpasses);
        let image = self.upload_image(
            image,
            &vec![0; (width * height * 4) as usize],
            vk::ImageUsageFlags::COLOR_ATTACHMENT,
        )?;
        let (device, views) = (self.device, [image.view]);
        // SAFETY: see `Recording`.
        unsafe {
            let pass = self
                .cleanup
                .own(device.create_render_pass(&pass, None)?, |pass| {
                    device.destroy_render_pass(pass, None)
                });
            let creation = vk::FramebufferCreateInfo::default()
                .render_pass(pass)
                .attachments(&views)
                .width(width)
                .height(height)
                .layers(1);
            let framebuffer = self
                .cleanup
                .own(device.create_framebuffer(&creation, None)?, |framebuffer| {
                    device.destroy_framebuffer(framebuffer, None)
                });
            Ok(Canvas {
                image,
                pass,
                framebuffer,
                area: vk::Extent2D { width, height }.into(),
                vertices,
            })
        }
    }

    fn graphics_pipeline(
        &mut self,
        stages: &[vk::PipelineShaderStageCreateInfo],
        layout: vk::PipelineLayout,
        attributes: &[Attribute],
        canvas: &Canvas,
    ) -> Result<vk::Pipeline> {
        use vk::Format as F;
        let (mut buffers, mut inputs) = (Vec::new(), Vec::new());
        for (
            &Attribute {
                location,
                lanes,
                ref bytes,
            },
            binding,
        ) in attributes.iter().zip(0..)
        {
            let format = [
                F::R32_SFLOAT,
                F::R32G32_SFLOAT,
                F::R32G32B32_SFLOAT,
                F::R32G32B32A32_SFLOAT,
            ][lanes as usize - 1];
            buffers.push(
                vk::VertexInputBindingDescription::default()
                    .binding(binding)
                    .stride(4 * lanes),
            );
            inputs.push(vk::VertexInputAttributeDescription {
                location,
                binding,
                format,
                offset: 0,
            });
            let buffer = self
                .upload_buffer(bytes, vk::BufferUsageFlags::VERTEX_BUFFER)?
                .buffer;
            // SAFETY: see `Recording`.
            unsafe {
                self.device
                    .cmd_bind_vertex_buffers(self.commands, binding, &[buffer], &[0])
            };
        }
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&buffers)
            .vertex_attribute_descriptions(&inputs);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let vk::Extent2D { width, height } = canvas.area.extent;
        let (viewports, scissors) = (
            [vk::Viewport::default()
                .width(width as f32)
                .height(height as f32)
                .max_depth(1.0)],
            [canvas.area],
        );
        let viewport = vk::PipelineViewportStateCreateInfo::default()
            .viewports(&viewports)
            .scissors(&scissors);
        let rasterization = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let replace = [vk::PipelineColorBlendAttachmentState::default()
            .color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&replace);
        let creation = vk::GraphicsPipelineCreateInfo::default()
            .stages(stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&samples)
            .color_blend_state(&blend)
            .layout(layout)
            .render_pass(canvas.pass);
        // SAFETY: see `Recording`.
        let created = unsafe {
            self.device
                .create_graphics_pipelines(vk::PipelineCache::null(), &[creation], None)
        };
        Ok(created
            .map_err(|(_, error)| error)
            .context("creating the pipeline")?[0])
    }
}

/// Before SPIR-V 1.6, Vulkan wants full subgroups asked for if a module has cooperative matrices.
fn subgroup_flags(stage: &Stage) -> vk::PipelineShaderStageCreateFlags {
    const CAPABILITY: u32 = 2 << 16 | 17;
    const COOPERATIVE_MATRIX: u32 = 6022;
    let mut capabilities = stage.words[5..]
        .chunks(2)
        .take_while(|it| it[0] == CAPABILITY);
    match stage.words[1] < 0x1_0600 && capabilities.any(|it| it[1] == COOPERATIVE_MATRIX) {
        true => vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS,
        false => vk::PipelineShaderStageCreateFlags::empty(),
    }
}
