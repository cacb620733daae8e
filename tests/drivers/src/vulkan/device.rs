//! Opens a Vulkan 1.2 device with every feature that it has turned on.

use anyhow::{Context, Result};
use ash::vk;

use super::tensor_cores::TensorCores;
use crate::{Description, Driver, names_of_present};

const SWIFTSHADER_LIBRARY: &str = "/usr/lib/chromium/libvk_swiftshader.so";

pub(super) struct Vulkan {
    pub(super) description: Description,
    pub(super) device: ash::Device,
    pub(super) queue_family: u32,
    pub(super) memory: vk::PhysicalDeviceMemoryProperties,
    pub(super) nanoseconds_per_tick: f64,
    instance: ash::Instance,
    _library: ash::Entry,
}

impl Vulkan {
    pub(super) fn new(driver: Driver) -> Result<Self> {
        // SAFETY: the libraries are Vulkan implementations, and each structure outlives the call that reads it.
        unsafe {
            let library = match driver {
                Driver::SwiftShader => ash::Entry::load_from(SWIFTSHADER_LIBRARY)?,
                _ => ash::Entry::load()?,
            };
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let instance = library.create_instance(
                &vk::InstanceCreateInfo::default().application_info(&application),
                None,
            )?;
            let is_wanted = |&physical: &vk::PhysicalDevice| {
                let kind = instance
                    .get_physical_device_properties(physical)
                    .device_type;
                (kind == vk::PhysicalDeviceType::CPU) != (driver == Driver::GpuVulkan)
            };
            let physical = instance
                .enumerate_physical_devices()?
                .into_iter()
                .find(is_wanted)
                .context("no such device")?;

            let mut properties11 = vk::PhysicalDeviceVulkan11Properties::default();
            let mut properties12 = vk::PhysicalDeviceVulkan12Properties::default();
            let mut properties13 = vk::PhysicalDeviceVulkan13Properties::default();
            let mut properties = vk::PhysicalDeviceProperties2::default()
                .push_next(&mut properties13)
                .push_next(&mut properties11)
                .push_next(&mut properties12);
            instance.get_physical_device_properties2(physical, &mut properties);
            let properties = properties.properties;

            let mut features11 = vk::PhysicalDeviceVulkan11Features::default();
            let mut features12 = vk::PhysicalDeviceVulkan12Features::default();
            let mut features13 = vk::PhysicalDeviceVulkan13Features::default();
            let mut tensor_cores = TensorCores::of(&instance, physical)?;
            let extensions: Vec<_> = tensor_cores
                .extensions
                .iter()
                .map(|it| it.as_ptr())
                .collect();
            let mut features = (tensor_cores.extend(vk::PhysicalDeviceFeatures2::default()))
                .push_next(&mut features11)
                .push_next(&mut features12)
                .push_next(&mut features13);
            instance.get_physical_device_features2(physical, &mut features);
            // Bounds checks would hide stray accesses, and slow the benchmarks.
            features.features.robust_buffer_access = vk::FALSE;
            let features10 = features.features;

            let families = instance.get_physical_device_queue_family_properties(physical);
            let needed = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
            let queue_family = families
                .iter()
                .position(|family| family.queue_flags.contains(needed));
            let queue_family = queue_family.context("no queue both draws and computes")? as u32;
            let queues = [vk::DeviceQueueCreateInfo::default()
                .queue_family_index(queue_family)
                .queue_priorities(&[1.0])];
            let creation = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&extensions)
                .push_next(&mut features);
            let device = instance.create_device(physical, &creation, None)?;

            let mut description = Description {
                name: format!(
                    "{}, {}",
                    properties.device_name_as_c_str()?.to_string_lossy(),
                    properties12.driver_info_as_c_str()?.to_string_lossy()
                ),
                environment: format!(
                    "vulkan1.{}",
                    vk::api_version_minor(properties.api_version).min(3)
                ),
                features: feature_names(
                    &features10,
                    &features11,
                    &features12,
                    properties11.subgroup_supported_operations,
                ),
            };
            let (least, most) = (
                properties13.min_subgroup_size,
                properties13.max_subgroup_size,
            );
            description
                .features
                .push(format!("SubgroupSize:{least}-{most}"));
            description
                .features
                .extend(tensor_cores.names(&library, &instance, physical)?);
            Ok(Self {
                description,
                device,
                queue_family,
                memory: instance.get_physical_device_memory_properties(physical),
                nanoseconds_per_tick: properties.limits.timestamp_period.into(),
                instance,
                _library: library,
            })
        }
    }
}

impl Drop for Vulkan {
    fn drop(&mut self) {
        // SAFETY: every job has waited for the queue and destroyed its own objects.
        unsafe {
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}

#[rustfmt::skip]
fn feature_names(
    v10: &vk::PhysicalDeviceFeatures,
    v11: &vk::PhysicalDeviceVulkan11Features,
    v12: &vk::PhysicalDeviceVulkan12Features,
    subgroups: vk::SubgroupFeatureFlags,
) -> Vec<String> {
    use vk::SubgroupFeatureFlags as Subgroup;
    let subgroup = |operations| u32::from(subgroups.contains(operations));
    names_of_present([
        ("Int8", v12.shader_int8),
        ("Int16", v10.shader_int16),
        ("Int64", v10.shader_int64),
        ("Float16", v12.shader_float16),
        ("Float64", v10.shader_float64),
        ("Int64Atomics", v12.shader_buffer_int64_atomics & v12.shader_shared_int64_atomics),
        ("StorageBuffer8BitAccess", v12.storage_buffer8_bit_access),
        ("UniformAndStorageBuffer8BitAccess", v12.uniform_and_storage_buffer8_bit_access),
        ("StoragePushConstant8", v12.storage_push_constant8),
        ("StorageBuffer16BitAccess", v11.storage_buffer16_bit_access),
        ("UniformAndStorageBuffer16BitAccess", v11.uniform_and_storage_buffer16_bit_access),
        ("StoragePushConstant16", v11.storage_push_constant16),
        ("ScalarBlockLayout", v12.scalar_block_layout),
        ("PhysicalStorageBufferAddresses", v12.buffer_device_address),
        ("ImageCubeArray", v10.image_cube_array),
        ("SampledCubeArray", v10.image_cube_array),
        ("StorageImageReadWithoutFormat", v10.shader_storage_image_read_without_format),
        ("StorageImageWriteWithoutFormat", v10.shader_storage_image_write_without_format),
        ("SampledImageArrayDynamicIndexing", v10.shader_sampled_image_array_dynamic_indexing),
        ("StorageImageArrayDynamicIndexing", v10.shader_storage_image_array_dynamic_indexing),
        ("StorageBufferArrayDynamicIndexing", v10.shader_storage_buffer_array_dynamic_indexing),
        ("UniformBufferArrayDynamicIndexing", v10.shader_uniform_buffer_array_dynamic_indexing),
        ("RuntimeDescriptorArray", v12.runtime_descriptor_array),
        ("GroupNonUniform", subgroup(Subgroup::BASIC)),
        ("GroupNonUniformVote", subgroup(Subgroup::VOTE)),
        ("GroupNonUniformArithmetic", subgroup(Subgroup::ARITHMETIC)),
        ("GroupNonUniformBallot", subgroup(Subgroup::BALLOT)),
        ("GroupNonUniformShuffle", subgroup(Subgroup::SHUFFLE)),
        ("GroupNonUniformShuffleRelative", subgroup(Subgroup::SHUFFLE_RELATIVE)),
    ].map(|(name, present)| (name, present == vk::TRUE)))
}
