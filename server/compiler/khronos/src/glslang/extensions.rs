//! GLSL extensions that glslang knows and an older validator does not.

use crate::{Environment, TargetEnv, assemble};

/// Each extension, and a capability that a module which uses it declares.
const RECENT: [(&str, &str); 18] = [
    ("GL_EXT_abort", "AbortKHR"),
    (
        "GL_EXT_cooperative_matrix_maintenance1",
        "CooperativeMatrixGetCoordinateEXT",
    ),
    ("GL_EXT_descriptor_heap", "DescriptorHeapEXT"),
    ("GL_EXT_float_e2m1", "Float4EXT"),
    ("GL_EXT_float_e2m3", "Float6EXT"),
    ("GL_EXT_float_e3m2", "Float6EXT"),
    ("GL_EXT_float_mxint8", "MXInt8EXT"),
    ("GL_EXT_float_ue8m0", "Float8UnsignedE8M0EXT"),
    ("GL_EXT_long_vector", "LongVectorEXT"),
    (
        "GL_EXT_opacity_micromap_ray_query_mode",
        "RayTracingOpacityMicromapExecutionModeKHR",
    ),
    ("GL_EXT_shader_64bit_indexing", "Shader64BitIndexingEXT"),
    (
        "GL_EXT_shader_invocation_reorder",
        "ShaderInvocationReorderEXT",
    ),
    ("GL_EXT_split_barrier", "SplitBarrierEXT"),
    ("GL_EXT_structured_descriptor_heap", "DescriptorHeapEXT"),
    (
        "GL_NV_cooperative_matrix_decode_vector",
        "CooperativeMatrixDecodeVectorNV",
    ),
    ("GL_NV_push_constant_bank", "PushConstantBanksNV"),
    (
        "GL_QCOM_cooperative_matrix_conversion",
        "CooperativeMatrixConversionQCOM",
    ),
    ("GL_QCOM_image_processing3", "ImageGatherLinearQCOM"),
];

/// Whether no module that uses this GLSL extension can pass the validator that is linked in. A
/// build that probes for the extension should then be told that it is missing.
pub fn is_newer_than_validator(extension: &str) -> bool {
    RECENT.iter().any(|(name, capability)| {
        let declaration = || format!("OpCapability {capability}");
        *name == extension
            && assemble(&declaration(), Environment(TargetEnv::Universal_1_6)).is_err()
    })
}
