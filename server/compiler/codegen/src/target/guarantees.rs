//! What every device of an environment has.

use super::Feature::{
    self, Extension, ScalarBlockLayout, ShaderZeroInitializeWorkgroupMemory,
    UniformBufferStandardLayout,
};
use super::{Api, Environment};
use rspirv::spirv::Capability::{self, *};

/// By minor version, the capabilities that Vulkan's registry, `vk.xml`, gives to that version or to
/// a feature that the version requires.
#[rustfmt::skip]
const VULKAN_CAPABILITIES: [&[Capability]; 5] = [
    &[
        Matrix, Shader, InputAttachment, Sampled1D, Image1D, SampledBuffer, ImageBuffer, ImageQuery,
        DerivativeControl, StorageImageExtendedFormats,
    ],
    &[DeviceGroup, MultiView],
    &[ShaderNonUniform],
    &[
        DemoteToHelperInvocation, DotProduct, DotProductInputAll, DotProductInput4x8Bit,
        DotProductInput4x8BitPacked, PhysicalStorageBufferAddresses, VulkanMemoryModel,
        VulkanMemoryModelDeviceScope, StorageImageReadWithoutFormat, StorageImageWriteWithoutFormat,
    ],
    &[
        Int8, Int16, StorageBuffer8BitAccess, StorageBuffer16BitAccess, VariablePointers,
        VariablePointersStorageBuffer, ImageCubeArray, SampledCubeArray, ImageGatherExtended,
        SampleRateShading, InterpolationFunction, UniformBufferArrayDynamicIndexing,
        SampledImageArrayDynamicIndexing, StorageBufferArrayDynamicIndexing,
        StorageImageArrayDynamicIndexing, UniformTexelBufferArrayDynamicIndexing,
        StorageTexelBufferArrayDynamicIndexing, GroupNonUniform, GroupNonUniformRotateKHR,
        ExpectAssumeKHR, FloatControls2,
    ],
];

/// Likewise, the features that are no capabilities.
const VULKAN_OTHERS: [&[Feature]; 5] = [
    &[],
    &[
        Extension("SPV_KHR_16bit_storage"),
        Extension("SPV_KHR_device_group"),
        Extension("SPV_KHR_multiview"),
        Extension("SPV_KHR_shader_draw_parameters"),
        Feature::STORAGE_BUFFER_CLASS,
        Extension("SPV_KHR_variable_pointers"),
    ],
    &[
        UniformBufferStandardLayout,
        Extension("SPV_EXT_descriptor_indexing"),
        Extension("SPV_EXT_shader_viewport_index_layer"),
        Extension("SPV_KHR_8bit_storage"),
        Extension("SPV_KHR_float_controls"),
        Extension("SPV_KHR_physical_storage_buffer"),
        Extension("SPV_KHR_vulkan_memory_model"),
    ],
    &[
        ShaderZeroInitializeWorkgroupMemory,
        Extension("SPV_EXT_demote_to_helper_invocation"),
        Extension("SPV_KHR_integer_dot_product"),
        Extension("SPV_KHR_non_semantic_info"),
        Extension("SPV_KHR_terminate_invocation"),
    ],
    &[
        ScalarBlockLayout,
        Extension("SPV_KHR_expect_assume"),
        Extension("SPV_KHR_float_controls2"),
        Extension("SPV_KHR_subgroup_rotate"),
    ],
];

/// The list for OpenGL 4.5 in `ARB_gl_spirv`, but for `Float64`: on every API, doubles are asked for
/// by name.
#[rustfmt::skip]
const OPENGL: &[Capability] = &[
    Matrix, Shader, Geometry, Tessellation, AtomicStorage, TessellationPointSize, GeometryPointSize,
    ImageGatherExtended, StorageImageMultisample, UniformBufferArrayDynamicIndexing,
    SampledImageArrayDynamicIndexing, StorageBufferArrayDynamicIndexing,
    StorageImageArrayDynamicIndexing, ClipDistance, CullDistance, ImageCubeArray, SampleRateShading,
    ImageRect, SampledRect, Sampled1D, Image1D, SampledCubeArray, SampledBuffer, ImageBuffer,
    ImageMSArray, StorageImageExtendedFormats, ImageQuery, DerivativeControl, InterpolationFunction,
    TransformFeedback, GeometryStreams, StorageImageWriteWithoutFormat, MultiViewport,
];

/// What OpenCL's SPIR-V environment requires of a full-profile device with images, but for
/// `Vector16`, which is emulated unless it is named. What 2.0 added is left out too, because a 3.0
/// device is compiled for as a 2.x one and may lack any of it.
#[rustfmt::skip]
const OPENCL: &[Capability] = &[
    Kernel, Addresses, Linkage, Int8, Int16, Int64, Float16Buffer, ImageBasic, LiteralSampler,
    Sampled1D, Image1D, SampledBuffer, ImageBuffer,
];

/// A device can use one of these only if it also has what that one implies. Vulkan 1.3 requires
/// `DotProductInput4x8Bit`, for one, but not the `Int8` that it works on.
pub(super) fn guaranteed(environment: Environment) -> impl Iterator<Item = Feature> {
    let versions = ..=usize::from(environment.version().1);
    let (capabilities, others): (&[&[Capability]], &[&[Feature]]) = match environment.api() {
        Api::Vulkan => (&VULKAN_CAPABILITIES[versions], &VULKAN_OTHERS[versions]),
        Api::OpenGl => (&[OPENGL], &[]),
        Api::OpenCl => (&[OPENCL], &[]),
    };
    let capabilities = capabilities.iter().copied().flatten();
    (capabilities.map(|it| Feature::from(*it))).chain(others.iter().copied().flatten().copied())
}
