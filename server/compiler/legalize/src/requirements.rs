//! The capabilities and extensions that a retargeted module declares as its original did.

use crate::is_same_family;
use rspirv::dr::Operand;
use rspirv::spirv::Capability;
use spvc_codegen::{Feature, Target};
use spvc_import::ImportedModule;

/// These let instructions that pass through have 16 bits.
const WIDENING: [&str; 2] = ["SPV_AMD_gpu_shader_half_float", "SPV_AMD_gpu_shader_int16"];

/// For an entry point's `capabilities`. Code that needs one that the target lacks is refused where
/// it stands.
pub(crate) fn requirements(imported: &ImportedModule, target: &Target) -> Vec<String> {
    let mut kept = imported.capabilities.clone();
    kept.retain(|it| {
        is_same_family(imported, target) && target.has(*it) && !follows_from_code(*it)
    });
    if imported
        .capabilities
        .contains(&Capability::CooperativeMatrixKHR)
    {
        // Its matrices belong to the device's own subgroups, for which a workgroup cannot stand.
        kept.retain(|it| *it != Capability::GroupNonUniform);
        kept.push(Capability::GroupNonUniform);
    }
    // Matrices of bfloat16 have become others, for whose shapes the author does not answer.
    if imported
        .capabilities
        .contains(&Capability::BFloat16CooperativeMatrixKHR)
    {
        kept.retain(|it| *it != Capability::CooperativeMatrixKHR);
    }
    // Two vendors may offer one capability, and the host has enabled the one that the module names.
    let offering = kept
        .iter()
        .filter(|it| target.extension_for(**it).is_some());
    let offering = offering.flat_map(|it| Operand::Capability(*it).required_extensions());
    let mut extensions: Vec<_> = offering.chain(WIDENING).collect();
    extensions.retain(|it| {
        imported.extensions.iter().any(|name| name == it) && target.has(Feature::of_extension(it))
    });
    extensions.sort_unstable();
    extensions.dedup();
    let capabilities = kept.iter().map(|it| format!("{it:?}"));
    capabilities
        .chain(extensions.into_iter().map(String::from))
        .collect()
}

/// Whether the code generator declares this capability when it is needed, or does without it.
fn follows_from_code(capability: Capability) -> bool {
    use Capability::*;
    let is_storage = (StorageBuffer16BitAccess..=StoragePushConstant16).contains(&capability)
        || (StorageBuffer8BitAccess..=StoragePushConstant8).contains(&capability);
    is_storage
        || matches!(
            capability,
            Matrix
                | Shader
                | Addresses
                | Linkage
                | Kernel
                | Vector16
                | Float16Buffer
                | Float16
                | Float64
                | Int8
                | Int16
                | Int64
                | GenericPointer
                | BFloat16TypeKHR
                | BFloat16CooperativeMatrixKHR
                | VulkanMemoryModel
                | VulkanMemoryModelDeviceScope
        )
}
