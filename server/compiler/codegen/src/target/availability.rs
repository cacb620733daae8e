//! Which features each environment has for certain, and which it allows.
//!
//! What is allowed follows the Khronos validator, so that a module within its target is not then
//! refused for a capability.

use super::{Api, Environment, Feature, SpirvVersion};
use rspirv::spirv::Capability::{self, *};

/// What every device of the API has.
pub(super) fn bare_device(api: Api) -> &'static [Capability] {
    match api {
        Api::Vulkan | Api::OpenGl => &[
            Shader,
            Matrix,
            ImageQuery,
            Sampled1D,
            Image1D,
            DerivativeControl,
            StorageImageExtendedFormats,
        ],
        Api::OpenCl => &[Kernel, Addresses, Linkage, ImageBasic, Int8, Int16, Int64],
    }
}

pub(super) fn allows(environment: Environment, spirv: SpirvVersion, feature: Feature) -> bool {
    let allows_alone = |feature| match feature {
        Feature::Capability(capability) => match environment.api() {
            Api::OpenCl => opencl_allows(environment.version(), spirv, capability),
            api => shader_api_allows(api, spirv, capability),
        },
        Feature::ScalarBlockLayout => true,
    };
    feature.implied().iter().all(allows_alone)
}

/// The extension that a module of this version must declare to use a capability.
pub(super) fn extension(capability: Capability, spirv: SpirvVersion) -> Option<&'static str> {
    let offering = Feature::from(capability).extensions();
    let khronos = offering.iter().find(|name| name.starts_with("SPV_KHR"));
    let in_core = core_since(capability).is_some_and(|minor| spirv.minor >= minor);
    khronos.or(offering.first()).copied().filter(|_| !in_core)
}

/// The version of SPIR-V that took in a capability that an extension offers too, or that 1.0 lacks.
fn core_since(capability: Capability) -> Option<u8> {
    let within = |first, last| (first..=last).contains(&capability);
    match capability {
        Groups => Some(0),
        SubgroupDispatch | NamedBarrier | PipeStorage => Some(1),
        DrawParameters | DeviceGroup | MultiView => Some(3),
        VariablePointers | VariablePointersStorageBuffer => Some(3),
        _ if within(GroupNonUniform, GroupNonUniformQuad) => Some(3),
        _ if within(StorageBuffer16BitAccess, StorageInputOutput16) => Some(3),
        _ if within(DenormPreserve, RoundingModeRTZ) => Some(4),
        ShaderLayer | ShaderViewportIndex | PhysicalStorageBufferAddresses => Some(5),
        VulkanMemoryModel | VulkanMemoryModelDeviceScope => Some(5),
        _ if within(StorageBuffer8BitAccess, StoragePushConstant8) => Some(5),
        _ if within(ShaderNonUniform, StorageTexelBufferArrayNonUniformIndexing) => Some(5),
        UniformDecoration | DemoteToHelperInvocation => Some(6),
        _ if within(DotProductInputAll, DotProduct) => Some(6),
        _ => None,
    }
}

fn shader_api_allows(api: Api, spirv: SpirvVersion, capability: Capability) -> bool {
    let offering = Feature::from(capability).extensions();
    let for_opencl = |name: &&str| name.starts_with("SPV_INTEL") || name.starts_with("SPV_ALTERA");
    match capability {
        Kernel | Addresses | Linkage | UniformDecoration => false,
        ImageRect | SampledRect | AtomicStorage => api == Api::OpenGl,
        PhysicalStorageBufferAddresses | RuntimeDescriptorArray | VulkanMemoryModel => {
            api == Api::Vulkan
        }
        _ if offering.is_empty() => core_since(capability).is_none_or(|since| spirv.minor >= since),
        _ => !offering.iter().all(for_opencl),
    }
}

fn opencl_allows(version: (u8, u8), spirv: SpirvVersion, capability: Capability) -> bool {
    match capability {
        Kernel | Addresses | Linkage | Vector16 | Int8 | Int16 | Int64 => true,
        Float16 | Float16Buffer | Float64 => true,
        ImageBasic | LiteralSampler | Sampled1D | Image1D | SampledBuffer | ImageBuffer => true,
        DeviceEnqueue | GenericPointer | Groups | Pipes | ImageReadWrite => version >= (2, 0),
        SubgroupDispatch | PipeStorage => spirv.minor >= 1,
        _ => !Feature::from(capability).extensions().is_empty(),
    }
}
