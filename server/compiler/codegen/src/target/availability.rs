//! Which features each environment allows, and which extensions go with them.
//!
//! What is allowed follows the Khronos validator, so that a module within its target is not then
//! refused for a capability.

use super::feature::FeatureSet;
use super::guarantees::guaranteed;
use super::{Api, Environment, Feature, SpirvVersion};
use rspirv::spirv::Capability::{self, *};
use std::sync::OnceLock;

/// What an environment offers with one version of SPIR-V.
pub(super) struct Offer {
    /// What `all` means.
    pub(super) allowed: FeatureSet,
    pub(super) bare: FeatureSet,
    /// The capabilities that every device has, provided that it also has those that they imply.
    pub(super) conditional: FeatureSet,
}

pub(super) fn offer(environment: Environment, spirv: SpirvVersion) -> &'static Offer {
    const ENVIRONMENTS: usize = Environment::ALL.len();
    static OFFERS: [[OnceLock<Offer>; 7]; ENVIRONMENTS] =
        [const { [const { OnceLock::new() }; 7] }; ENVIRONMENTS];
    let at = Environment::ALL.iter().position(|it| *it == environment);
    OFFERS[at.expect("the list is whole")][usize::from(spirv.minor)].get_or_init(|| {
        let allows = |feature: &Feature| allows(environment, spirv, *feature);
        let guaranteed: FeatureSet = guaranteed(environment).filter(allows).collect();
        let is_usable = |feature: &Feature| guaranteed.contains_all(feature.implied());
        Offer {
            allowed: Feature::all().filter(allows).collect(),
            bare: guaranteed.iter().filter(is_usable).collect(),
            conditional: guaranteed.iter().filter(|it| !is_usable(it)).collect(),
        }
    })
}

fn allows(environment: Environment, spirv: SpirvVersion, feature: Feature) -> bool {
    let allows_alone = |feature| match (feature, environment.api()) {
        (Feature::Capability(it), Api::OpenCl) => opencl_allows(environment.version(), spirv, it),
        (Feature::Capability(it), api) => shader_api_allows(api, spirv, it),
        (Feature::Extension(name), api) => api == Api::OpenCl || !is_for_opencl(name),
        _ => true,
    };
    feature.implied().iter().all(allows_alone)
}

/// The extensions that offer a capability, of which a module must declare one. The first is the
/// best. There is none if the capability is in the core.
pub(super) fn extensions(
    capability: Capability,
    api: Api,
    spirv: SpirvVersion,
) -> &'static [&'static str] {
    match core_since(capability) {
        // Shaders have this only through an extension of AMD's.
        _ if capability == Groups && api != Api::OpenCl => Feature::from(Groups).extensions(),
        Some(minor) if spirv.minor >= minor => &[],
        _ => Feature::from(capability).extensions(),
    }
}

/// The extensions that a device has if it has this feature.
pub(super) fn companions(feature: Feature, api: Api) -> impl Iterator<Item = Feature> {
    let (offering, further) = match (feature, api) {
        (Feature::Capability(Groups), Api::OpenCl) => (&[][..], None),
        // Vulkan's extensions for these depend on the one for that storage class.
        (
            Feature::Capability(
                StorageBuffer8BitAccess
                | StoragePushConstant8
                | StorageBuffer16BitAccess
                | StoragePushConstant16
                | StorageInputOutput16
                | VariablePointersStorageBuffer,
            ),
            Api::Vulkan,
        ) => (feature.extensions(), Some(Feature::STORAGE_BUFFER_CLASS)),
        // Its instruction comes from the extension for wider floats.
        (Feature::Capability(AtomicFloat16AddEXT), _) => (
            feature.extensions(),
            Some(Feature::Extension("SPV_EXT_shader_atomic_float_add")),
        ),
        _ => (feature.extensions(), None),
    };
    offering
        .iter()
        .copied()
        .map(Feature::Extension)
        .chain(further)
}

/// The version of SPIR-V that added this capability to the core, if 1.0 lacks it.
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

fn is_for_opencl(extension: &str) -> bool {
    (extension.starts_with("SPV_INTEL") || extension.starts_with("SPV_ALTERA"))
        && extension != "SPV_INTEL_shader_integer_functions2"
}

fn shader_api_allows(api: Api, spirv: SpirvVersion, capability: Capability) -> bool {
    let offering = Feature::from(capability).extensions();
    match capability {
        Kernel | Addresses | Linkage | UniformDecoration => false,
        ImageRect | SampledRect | AtomicStorage => api == Api::OpenGl,
        // OpenGL has no way to bind what these work on.
        PhysicalStorageBufferAddresses
        | RuntimeDescriptorArray
        | VulkanMemoryModel
        | InputAttachment
        | TileImageColorReadAccessEXT
        | TileImageDepthReadAccessEXT
        | TileImageStencilReadAccessEXT
        | RayQueryKHR
        | RayTracingKHR
        | RayTracingNV
        | TensorsARM => api == Api::Vulkan,
        _ if offering.is_empty() => core_since(capability).is_none_or(|since| spirv.minor >= since),
        _ => !offering.iter().all(|name| is_for_opencl(name)),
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
