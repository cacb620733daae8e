//! Descriptor sets and push constants.

use anyhow::Result;
use ash::vk;

use super::{
    Recording,
    resources::{LAYOUT, Object},
};
use crate::{Binding, Job, Resource, Work};

struct Descriptor<'a> {
    binding: &'a Binding,
    object: &'a Object,
    kind: vk::DescriptorType,
}

impl Recording<'_> {
    pub(super) fn bind_resources(
        &mut self,
        job: &Job,
        objects: &[Object],
        push_constants: &[u8],
    ) -> Result<vk::PipelineLayout> {
        let descriptors: Vec<_> = (job.bindings.iter().zip(objects))
            .filter_map(|(binding, object)| {
                Some(Descriptor {
                    binding,
                    object,
                    kind: descriptor_type(binding.resource)?,
                })
            })
            .collect();
        let last_set = descriptors
            .iter()
            .map(|descriptor| descriptor.binding.set)
            .max()
            .unwrap_or(0);
        let sets = (0..=last_set).map(|set| {
            let members: Vec<_> = descriptors
                .iter()
                .filter(|descriptor| descriptor.binding.set == set)
                .collect();
            self.descriptor_set(&members)
        });
        let (set_layouts, sets): (Vec<_>, Vec<_>) = sets.collect::<Result<_>>()?;

        let (device, stages) = (self.device, vk::ShaderStageFlags::ALL);
        let range = [vk::PushConstantRange::default()
            .stage_flags(stages)
            .size(128)];
        let layout = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&set_layouts)
            .push_constant_ranges(&range);
        let point = match job.work {
            Work::Compute { .. } | Work::Source { .. } => vk::PipelineBindPoint::COMPUTE,
            Work::Draw { .. } => vk::PipelineBindPoint::GRAPHICS,
        };
        // SAFETY: see `Recording`.
        unsafe {
            let layout = self
                .cleanup
                .own(device.create_pipeline_layout(&layout, None)?, |layout| {
                    device.destroy_pipeline_layout(layout, None)
                });
            device.cmd_bind_descriptor_sets(self.commands, point, layout, 0, &sets, &[]);
            if !push_constants.is_empty() {
                device.cmd_push_constants(self.commands, layout, stages, 0, push_constants);
            }
            Ok(layout)
        }
    }

    fn descriptor_set(
        &mut self,
        members: &[&Descriptor],
    ) -> Result<(vk::DescriptorSetLayout, vk::DescriptorSet)> {
        let slots: Vec<_> = (members.iter().filter(|member| member.binding.element == 0))
            .map(|first| {
                let elements = members
                    .iter()
                    .filter(|member| member.binding.number == first.binding.number);
                vk::DescriptorSetLayoutBinding::default()
                    .binding(first.binding.number)
                    .descriptor_type(first.kind)
                    .descriptor_count(elements.count() as u32)
                    .stage_flags(vk::ShaderStageFlags::ALL)
            })
            .collect();
        let sizes: Vec<_> = members
            .iter()
            .map(|member| vk::DescriptorPoolSize {
                ty: member.kind,
                descriptor_count: 1,
            })
            .collect();
        let device = self.device;
        // SAFETY: see `Recording`.
        unsafe {
            let layout = vk::DescriptorSetLayoutCreateInfo::default().bindings(&slots);
            let layout = self.cleanup.own(
                device.create_descriptor_set_layout(&layout, None)?,
                |layout| device.destroy_descriptor_set_layout(layout, None),
            );
            let pool = vk::DescriptorPoolCreateInfo::default()
                .max_sets(1)
                .pool_sizes(&sizes);
            let pool = self
                .cleanup
                .own(device.create_descriptor_pool(&pool, None)?, |pool| {
                    device.destroy_descriptor_pool(pool, None)
                });
            let set = device.allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default()
                    .descriptor_pool(pool)
                    .set_layouts(&[layout]),
            )?[0];
            for Descriptor {
                binding,
                object,
                kind,
            } in members
            {
                // The descriptor's type says which of the two the driver reads.
                let buffer = [vk::DescriptorBufferInfo::default()
                    .buffer(object.buffer)
                    .range(vk::WHOLE_SIZE)];
                let image = [vk::DescriptorImageInfo {
                    sampler: object.sampler,
                    image_view: object.view,
                    image_layout: LAYOUT,
                }];
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(set)
                    .dst_binding(binding.number)
                    .dst_array_element(binding.element)
                    .descriptor_type(*kind)
                    .buffer_info(&buffer)
                    .image_info(&image);
                device.update_descriptor_sets(&[write], &[]);
            }
            Ok((layout, set))
        }
    }
}

fn descriptor_type(resource: Resource) -> Option<vk::DescriptorType> {
    Some(match resource {
        Resource::StorageBuffer | Resource::SameAs(_) => vk::DescriptorType::STORAGE_BUFFER,
        Resource::UniformBuffer => vk::DescriptorType::UNIFORM_BUFFER,
        Resource::StorageImage(_) => vk::DescriptorType::STORAGE_IMAGE,
        Resource::Texture(_) => vk::DescriptorType::SAMPLED_IMAGE,
        Resource::SampledImage(..) => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
        Resource::Sampler(_) => vk::DescriptorType::SAMPLER,
        Resource::Value
        | Resource::Local(_)
        | Resource::LooseUniform { .. }
        | Resource::Pointee { .. } => return None,
    })
}
