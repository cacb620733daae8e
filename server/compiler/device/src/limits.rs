//! The limits that a module can pass, and how much of each it takes.

mod descriptors;
mod stages;

pub use descriptors::Bound;
pub(crate) use descriptors::{after_bind, names_after_bind, of_layout};
pub(crate) use stages::of_entry_point;

use crate::Subject;

/// Each limit, with the least that the specification's "Required Limits" allow, before Vulkan 1.4 and
/// from it on. A description may leave these out. Where the least depends on the stages that a device
/// has, it is that for the fewest.
#[rustfmt::skip]
const REQUIRED: &[(&str, u64, u64)] = &[
    ("maxBoundDescriptorSets", 4, 7),
    ("maxClipDistances", 8, 8),
    ("maxColorAttachments", 4, 8),
    ("maxCombinedClipAndCullDistances", 8, 8),
    ("maxComputeSharedMemorySize", 16384, 16384),
    ("maxComputeWorkGroupInvocations", 128, 256),
    ("maxComputeWorkGroupSize[0]", 128, 256),
    ("maxComputeWorkGroupSize[1]", 128, 256),
    ("maxComputeWorkGroupSize[2]", 64, 64),
    ("maxCullDistances", 8, 8),
    ("maxDescriptorSetAccelerationStructures", 16, 16),
    ("maxDescriptorSetInputAttachments", 4, 4),
    ("maxDescriptorSetSampledImages", 48, 48),
    ("maxDescriptorSetSamplers", 48, 48),
    ("maxDescriptorSetStorageBuffers", 12, 96),
    ("maxDescriptorSetStorageImages", 12, 144),
    ("maxDescriptorSetUniformBuffers", 36, 90),
    ("maxFragmentCombinedOutputResources", 4, 16),
    ("maxFragmentDualSrcAttachments", 1, 1),
    ("maxFragmentInputComponents", 64, 64),
    ("maxFragmentOutputAttachments", 4, 4),
    ("maxGeometryInputComponents", 64, 64),
    ("maxGeometryOutputComponents", 64, 64),
    ("maxGeometryOutputVertices", 256, 256),
    ("maxGeometryShaderInvocations", 32, 32),
    ("maxGeometryTotalOutputComponents", 1024, 1024),
    ("maxMeshOutputComponents", 128, 128),
    ("maxMeshOutputPrimitives", 256, 256),
    ("maxMeshOutputVertices", 256, 256),
    ("maxMeshSharedMemorySize", 28672, 28672),
    ("maxMeshWorkGroupInvocations", 128, 128),
    ("maxMeshWorkGroupSize[0]", 128, 128),
    ("maxMeshWorkGroupSize[1]", 128, 128),
    ("maxMeshWorkGroupSize[2]", 128, 128),
    ("maxPerStageDescriptorAccelerationStructures", 16, 16),
    ("maxPerStageDescriptorInputAttachments", 4, 4),
    ("maxPerStageDescriptorSampledImages", 16, 16),
    ("maxPerStageDescriptorSamplers", 16, 16),
    ("maxPerStageDescriptorStorageBuffers", 4, 4),
    ("maxPerStageDescriptorStorageImages", 4, 4),
    ("maxPerStageDescriptorUniformBuffers", 12, 15),
    ("maxPerStageResources", 128, 200),
    ("maxPushConstantsSize", 128, 256),
    ("maxStorageBufferRange", 1 << 27, 1 << 27),
    ("maxTaskSharedMemorySize", 32768, 32768),
    ("maxTaskWorkGroupInvocations", 128, 128),
    ("maxTaskWorkGroupSize[0]", 128, 128),
    ("maxTaskWorkGroupSize[1]", 128, 128),
    ("maxTaskWorkGroupSize[2]", 128, 128),
    ("maxTessellationControlPerPatchOutputComponents", 120, 120),
    ("maxTessellationControlPerVertexInputComponents", 64, 64),
    ("maxTessellationControlPerVertexOutputComponents", 64, 64),
    ("maxTessellationEvaluationInputComponents", 64, 64),
    ("maxTessellationEvaluationOutputComponents", 64, 64),
    ("maxTessellationPatchSize", 32, 32),
    ("maxUniformBufferRange", 16384, 65536),
    ("maxVertexInputAttributes", 16, 16),
    ("maxVertexOutputComponents", 64, 64),
];

/// How much of one limit something takes.
pub(crate) struct Demand {
    pub(crate) limit: &'static str,
    pub(crate) amount: u64,
    /// What follows the amount in a message, such as `bytes of push constants`.
    pub(crate) unit: &'static str,
    pub(crate) subject: Subject,
    /// Whether the amount is that at the defaults of some specialization constants.
    pub(crate) is_default: bool,
}

impl Demand {
    fn new(
        limit: &'static str,
        amount: impl Into<u64>,
        unit: &'static str,
        subject: Subject,
    ) -> Self {
        Self {
            limit,
            amount: amount.into(),
            unit,
            subject,
            is_default: false,
        }
    }

    fn by_default(self, is_default: bool) -> Self {
        Self { is_default, ..self }
    }
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    REQUIRED.iter().map(|it| it.0)
}

/// The least that a limit is in Vulkan 1.N.
pub(crate) fn required(name: &str, minor: u8) -> u64 {
    let found = REQUIRED.binary_search_by_key(&name, |it| it.0);
    let (_, before, from) = REQUIRED[found.expect("the table has every limit")];
    if minor < 4 { before } else { from }
}
