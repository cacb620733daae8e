//! Buffers, images and samplers. Contents live in the device's own memory, and travel through a staging buffer.

use std::{ptr::NonNull, slice};

use anyhow::{Context, Result};
use ash::vk::{
    self, BufferUsageFlags as BufferUsage, ImageUsageFlags as ImageUsage,
    MemoryPropertyFlags as Memory,
};

use super::Recording;
use crate::{Binding, Format, Image, Resource, Sampler, Shape};

/// The only image layout that is valid for every use.
pub(super) const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// The handles behind one binding; those that it lacks are null.
#[derive(Default)]
pub(super) struct Object {
    pub(super) buffer: vk::Buffer,
    pub(super) view: vk::ImageView,
    pub(super) sampler: vk::Sampler,
    image: Option<(vk::Image, vk::BufferImageCopy)>,
    staging: Option<Staging>,
}

#[derive(Clone, Copy)]
struct Staging {
    buffer: vk::Buffer,
    mapped: NonNull<u8>,
    length: usize,
}

impl Object {
    /// The queue must be idle, and the recording alive.
    pub(super) unsafe fn downloaded(&self) -> Vec<u8> {
        let Some(Staging { mapped, length, .. }) = self.staging else {
            return Vec::new();
        };
        // SAFETY: the memory is coherent and still mapped, and the device is done with it.
        unsafe { slice::from_raw_parts(mapped.as_ptr(), length) }.to_vec()
    }
}

impl Recording<'_> {
    pub(super) fn upload(&mut self, binding: &Binding, earlier: &[Object]) -> Result<Object> {
        let bytes = &binding.bytes;
        match binding.resource {
            Resource::StorageBuffer => self.upload_buffer(bytes, BufferUsage::STORAGE_BUFFER),
            Resource::UniformBuffer => self.upload_buffer(bytes, BufferUsage::UNIFORM_BUFFER),
            Resource::Pointee { .. } => {
                self.upload_buffer(bytes, BufferUsage::SHADER_DEVICE_ADDRESS)
            }
            Resource::StorageImage(image) => self.upload_image(image, bytes, ImageUsage::STORAGE),
            Resource::Texture(image) => self.upload_image(image, bytes, ImageUsage::SAMPLED),
            Resource::SampledImage(image, sampler) => Ok(Object {
                sampler: self.sampler(sampler)?,
                ..self.upload_image(image, bytes, ImageUsage::SAMPLED)?
            }),
            Resource::Sampler(sampler) => Ok(Object {
                sampler: self.sampler(sampler)?,
                ..Object::default()
            }),
            Resource::Value => Ok(Object::default()),
            Resource::SameAs(position) => Ok(Object {
                buffer: earlier[position].buffer,
                ..Object::default()
            }),
            Resource::Local(_) => anyhow::bail!("Vulkan has no `local` arguments"),
            Resource::LooseUniform { .. } => anyhow::bail!("Vulkan has no loose uniforms"),
        }
    }

    pub(super) fn upload_buffer(&mut self, bytes: &[u8], usage: BufferUsage) -> Result<Object> {
        let staging = self.stage(bytes)?;
        let (buffer, _) = self.buffer(bytes.len(), usage, Memory::DEVICE_LOCAL)?;
        let whole = vk::BufferCopy::default().size(bytes.len() as u64);
        // SAFETY: see `Recording`.
        unsafe {
            self.device
                .cmd_copy_buffer(self.commands, staging.buffer, buffer, &[whole])
        };
        Ok(Object {
            buffer,
            staging: Some(staging),
            ..Object::default()
        })
    }

    pub(super) fn upload_image(
        &mut self,
        image: Image,
        bytes: &[u8],
        usage: ImageUsage,
    ) -> Result<Object> {
        use vk::{ImageType as Axes, ImageViewType as View};
        let [x, y, z] = image.extent;
        let (axes, view_type, [width, height, depth], layers) = match image.shape {
            Shape::Line => (Axes::TYPE_1D, View::TYPE_1D, [x, 1, 1], 1),
            Shape::LineArray => (Axes::TYPE_1D, View::TYPE_1D_ARRAY, [x, 1, 1], y),
            Shape::Plane => (Axes::TYPE_2D, View::TYPE_2D, [x, y, 1], 1),
            Shape::PlaneArray => (Axes::TYPE_2D, View::TYPE_2D_ARRAY, [x, y, 1], z),
            Shape::Volume => (Axes::TYPE_3D, View::TYPE_3D, [x, y, z], 1),
            Shape::Cube => (Axes::TYPE_2D, View::CUBE, [x, y, 1], z),
        };
        let (extent, format) = (
            vk::Extent3D {
                width,
                height,
                depth,
            },
            image_format(image.format),
        );
        let mut creation = vk::ImageCreateInfo::default()
            .image_type(axes)
            .format(format)
            .extent(extent)
            .mip_levels(1)
            .array_layers(layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage | ImageUsage::TRANSFER_SRC | ImageUsage::TRANSFER_DST);
        if image.shape == Shape::Cube {
            creation.flags = vk::ImageCreateFlags::CUBE_COMPATIBLE;
        }
        let color = vk::ImageAspectFlags::COLOR;
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(color)
            .level_count(1)
            .layer_count(layers);
        let all_layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(color)
            .layer_count(layers);
        let whole = vk::BufferImageCopy::default()
            .image_subresource(all_layers)
            .image_extent(extent);
        let (device, staging) = (self.device, self.stage(bytes)?);
        // SAFETY: see `Recording`.
        unsafe {
            let image = self
                .cleanup
                .own(device.create_image(&creation, None)?, |image| {
                    device.destroy_image(image, None)
                });
            let memory = self.allocate(
                device.get_image_memory_requirements(image),
                Memory::DEVICE_LOCAL,
            )?;
            device.bind_image_memory(image, memory, 0)?;
            let view = vk::ImageViewCreateInfo::default()
                .image(image)
                .view_type(view_type)
                .format(format)
                .subresource_range(range);
            let view = self
                .cleanup
                .own(device.create_image_view(&view, None)?, |view| {
                    device.destroy_image_view(view, None)
                });
            let transition = vk::ImageMemoryBarrier::default()
                .image(image)
                .subresource_range(range)
                .new_layout(LAYOUT)
                .dst_access_mask(vk::AccessFlags::MEMORY_WRITE);
            let all = vk::PipelineStageFlags::ALL_COMMANDS;
            device.cmd_pipeline_barrier(
                self.commands,
                all,
                all,
                vk::DependencyFlags::empty(),
                &[],
                &[],
                &[transition],
            );
            device.cmd_copy_buffer_to_image(self.commands, staging.buffer, image, LAYOUT, &[whole]);
            Ok(Object {
                view,
                image: Some((image, whole)),
                staging: Some(staging),
                ..Object::default()
            })
        }
    }

    pub(super) fn download(&self, object: &Object) {
        let Some(Staging { buffer, length, .. }) = object.staging else {
            return;
        };
        // SAFETY: see `Recording`.
        unsafe {
            if let Some((image, whole)) = object.image {
                self.device.cmd_copy_image_to_buffer(
                    self.commands,
                    image,
                    LAYOUT,
                    buffer,
                    &[whole],
                );
            } else {
                self.device.cmd_copy_buffer(
                    self.commands,
                    object.buffer,
                    buffer,
                    &[vk::BufferCopy::default().size(length as u64)],
                );
            }
        }
    }

    pub(super) fn address(&self, object: &Object) -> u64 {
        // SAFETY: see `Recording`.
        unsafe {
            self.device.get_buffer_device_address(
                &vk::BufferDeviceAddressInfo::default().buffer(object.buffer),
            )
        }
    }

    fn sampler(&mut self, sampler: Sampler) -> Result<vk::Sampler> {
        let filter = if sampler == Sampler::Linear {
            vk::Filter::LINEAR
        } else {
            vk::Filter::NEAREST
        };
        let (device, edge) = (self.device, vk::SamplerAddressMode::CLAMP_TO_EDGE);
        let creation = vk::SamplerCreateInfo::default()
            .unnormalized_coordinates(sampler == Sampler::Unnormalized)
            .mag_filter(filter)
            .min_filter(filter)
            .address_mode_u(edge)
            .address_mode_v(edge)
            .address_mode_w(edge);
        // SAFETY: see `Recording`.
        unsafe {
            Ok(self
                .cleanup
                .own(device.create_sampler(&creation, None)?, |sampler| {
                    device.destroy_sampler(sampler, None)
                }))
        }
    }

    fn stage(&mut self, bytes: &[u8]) -> Result<Staging> {
        let (length, readable) = (
            bytes.len(),
            Memory::HOST_VISIBLE | Memory::HOST_COHERENT | Memory::HOST_CACHED,
        );
        let (buffer, memory) = self.buffer(length, BufferUsage::empty(), readable)?;
        // SAFETY: see `Recording`; the mapping is at least `length` bytes.
        unsafe {
            let mapped =
                self.device
                    .map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?;
            let mapped = NonNull::new(mapped.cast::<u8>()).context("the mapping is null")?;
            mapped
                .as_ptr()
                .copy_from_nonoverlapping(bytes.as_ptr(), length);
            Ok(Staging {
                buffer,
                mapped,
                length,
            })
        }
    }

    fn buffer(
        &mut self,
        length: usize,
        usage: BufferUsage,
        kind: Memory,
    ) -> Result<(vk::Buffer, vk::DeviceMemory)> {
        let (device, usage) = (
            self.device,
            usage | BufferUsage::TRANSFER_SRC | BufferUsage::TRANSFER_DST,
        );
        let creation = vk::BufferCreateInfo::default()
            .size(length as u64)
            .usage(usage);
        // SAFETY: see `Recording`.
        unsafe {
            let buffer = self
                .cleanup
                .own(device.create_buffer(&creation, None)?, |buffer| {
                    device.destroy_buffer(buffer, None)
                });
            let memory = self.allocate(device.get_buffer_memory_requirements(buffer), kind)?;
            device.bind_buffer_memory(buffer, memory, 0)?;
            Ok((buffer, memory))
        }
    }

    fn allocate(
        &mut self,
        needs: vk::MemoryRequirements,
        kind: Memory,
    ) -> Result<vk::DeviceMemory> {
        let mut types = self.vulkan.memory.memory_types_as_slice().iter().zip(0..);
        let (_, index) = types
            .find(|(candidate, index)| {
                needs.memory_type_bits >> index & 1 == 1 && candidate.property_flags.contains(kind)
            })
            .context("no suitable memory type")?;
        let mut addressable =
            vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let request = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(index)
            .push_next(&mut addressable);
        let device = self.device;
        // SAFETY: see `Recording`.
        unsafe {
            Ok(self
                .cleanup
                .own(device.allocate_memory(&request, None)?, |memory| {
                    device.free_memory(memory, None)
                }))
        }
    }
}

pub(super) fn image_format(format: Format) -> vk::Format {
    match format {
        Format::Rgba8 => vk::Format::R8G8B8A8_UNORM,
        Format::Rgba32f => vk::Format::R32G32B32A32_SFLOAT,
        Format::Rgba32i => vk::Format::R32G32B32A32_SINT,
        Format::Rgba32ui => vk::Format::R32G32B32A32_UINT,
        Format::R32f => vk::Format::R32_SFLOAT,
        Format::R32ui => vk::Format::R32_UINT,
    }
}
