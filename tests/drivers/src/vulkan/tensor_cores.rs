//! Finds and enables a device's cooperative matrices and vectors.

use std::ffi::{CStr, c_void};

use anyhow::Result;
use ash::{khr::cooperative_matrix, vk};

const VECTORS: &CStr = c"VK_NV_cooperative_vector";

/// `VkPhysicalDeviceCooperativeVectorFeaturesNV`, which is newer than ash.
#[repr(C)]
struct VectorFeatures {
    kind: vk::StructureType,
    next: *mut c_void,
    vectors: vk::Bool32,
    training: vk::Bool32,
}

// SAFETY: it starts as every Vulkan structure does, and extends that one.
unsafe impl vk::ExtendsPhysicalDeviceFeatures2 for VectorFeatures {}

pub(super) struct TensorCores {
    pub(super) extensions: Vec<&'static CStr>,
    matrices: vk::PhysicalDeviceCooperativeMatrixFeaturesKHR<'static>,
    vectors: VectorFeatures,
}

impl TensorCores {
    pub(super) fn of(instance: &ash::Instance, physical: vk::PhysicalDevice) -> Result<Self> {
        // SAFETY: the device is the instance's.
        let all = unsafe { instance.enumerate_device_extension_properties(physical)? };
        let is_there = |name: &&CStr| {
            all.iter()
                .any(|it| it.extension_name_as_c_str() == Ok(*name))
        };
        Ok(Self {
            extensions: [cooperative_matrix::NAME, VECTORS]
                .into_iter()
                .filter(is_there)
                .collect(),
            matrices: Default::default(),
            vectors: VectorFeatures {
                kind: vk::StructureType::from_raw(1_000_491_000),
                next: std::ptr::null_mut(),
                vectors: vk::FALSE,
                training: vk::FALSE,
            },
        })
    }

    /// Adds the structures of the extensions that the device has.
    pub(super) fn extend<'a>(
        &'a mut self,
        mut features: vk::PhysicalDeviceFeatures2<'a>,
    ) -> vk::PhysicalDeviceFeatures2<'a> {
        if self.extensions.contains(&cooperative_matrix::NAME) {
            features = features.push_next(&mut self.matrices);
        }
        if self.extensions.contains(&VECTORS) {
            features = features.push_next(&mut self.vectors);
        }
        features
    }

    /// As a target's features, once the structures have been filled in.
    pub(super) fn names(
        &self,
        library: &ash::Entry,
        instance: &ash::Instance,
        physical: vk::PhysicalDevice,
    ) -> Result<Vec<String>> {
        let mut names = Vec::new();
        if self.matrices.cooperative_matrix == vk::TRUE {
            let functions = cooperative_matrix::Instance::new(library, instance);
            // SAFETY: the device has the extension.
            let listed =
                unsafe { functions.get_physical_device_cooperative_matrix_properties(physical)? };
            names.extend(["CooperativeMatrixKHR", "VulkanMemoryModel"].map(String::from));
            names.extend(listed.iter().filter_map(shape_name));
        }
        names.extend((self.vectors.vectors == vk::TRUE).then(|| "CooperativeVectorNV".to_owned()));
        Ok(names)
    }
}

fn shape_name(it: &vk::CooperativeMatrixPropertiesKHR) -> Option<String> {
    // In the order of `VkComponentTypeKHR`.
    const ELEMENTS: [&str; 11] = [
        "f16", "f32", "f64", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64",
    ];
    let is_plain = it.scope == vk::ScopeKHR::SUBGROUP
        && it.saturating_accumulation == vk::FALSE
        && it.c_type == it.result_type;
    let [a, b, c] = [it.a_type, it.b_type, it.c_type]
        .map(|it| ELEMENTS.get(it.as_raw() as usize).filter(|_| is_plain));
    Some(format!(
        "MatrixShape:{}x{}x{}:{}:{}:{}",
        it.m_size, it.n_size, it.k_size, a?, b?, c?
    ))
}
