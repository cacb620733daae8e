//! What a finished module needs of a Vulkan device.
//!
//! Most of it is the module's capabilities and extensions. The rest is what Vulkan has a switch for and
//! SPIR-V does not, by the rules of the specification's "Runtime SPIR-V Validation".

mod instructions;

use crate::layout_feature;
use rspirv::spirv::{Op, StorageClass};
use spvc_codegen::{Api, Feature, Target, undeclared_features};
use spvc_spirv::Module;
use spvc_spirv::reflection::{EntryPoint, Need, ParameterKind, Reflection, Stage};
use std::collections::BTreeSet;

/// The extensions of SPIR-V whose use also takes a feature.
#[rustfmt::skip]
const FEATURE_OF_EXTENSION: [(&str, &str); 5] = [
    ("SPV_AMD_shader_early_and_late_fragment_tests", "shaderEarlyAndLateFragmentTests"),
    ("SPV_KHR_maximal_reconvergence", "shaderMaximalReconvergence"),
    ("SPV_KHR_relaxed_extended_instruction", "shaderRelaxedExtendedInstruction"),
    ("SPV_KHR_subgroup_uniform_control_flow", "shaderSubgroupUniformControlFlow"),
    ("SPV_KHR_terminate_invocation", "shaderTerminateInvocation"),
];

#[derive(Default)]
struct Needs(BTreeSet<Need>);

/// `own` is the reflection of these very words, which are valid. Empty for another API.
pub fn needs_of(words: &[u32], own: &Reflection, target: &Target) -> Vec<Need> {
    let module = (target.api() == Api::Vulkan).then(|| Module::read_declarations(words));
    let Some(Ok(module)) = module else {
        return Vec::new();
    };
    let (mut needs, minor) = (Needs::default(), target.environment().version().1);
    let declared = own.capabilities.iter().chain(&own.extensions);
    needs.0.extend(declared.cloned().map(Need::OfTarget));
    if minor == 1 && own.spirv_minor == 4 {
        needs.0.insert(Need::Extension("VK_KHR_spirv_1_4".into()));
    }
    for (extension, feature) in FEATURE_OF_EXTENSION {
        if own.extensions.iter().any(|it| it == extension) {
            needs.feature(feature);
        }
    }
    let mut parameters = own.entry_points.iter().flat_map(|it| &it.parameters);
    let is_initialized = |it: &spvc_spirv::Instruction| {
        it.op == Op::Variable
            && matches!(it.operands, &[class, _] if class == StorageClass::Workgroup as u32)
    };
    // Only such modules can have any, and most are spared the search.
    if parameters.any(|it| it.descriptor.is_some() && !it.lengths.is_empty())
        || module.declarations.iter().any(is_initialized)
    {
        let undeclared = undeclared_features(words, target).into_iter();
        undeclared.for_each(|it| needs.of_target(it));
    }
    // The module has passed the validator, so it needs no more than the target has.
    let weaker = Feature::UniformBufferStandardLayout;
    if let Some(found) = target
        .has(weaker)
        .then(|| layout_feature(&module, minor))
        .flatten()
    {
        needs.of_target(if target.has(found) { found } else { weaker });
    }
    own.entry_points
        .iter()
        .for_each(|it| needs.add_entry_point(it, own));
    needs.add_instructions(&module);
    needs.0.into_iter().collect()
}

impl Needs {
    fn of_target(&mut self, feature: Feature) {
        self.0.insert(Need::OfTarget(feature.name().into()));
    }

    fn feature(&mut self, name: &str) {
        self.0.insert(Need::Feature(name.into()));
    }

    fn property(&mut self, name: &str, value: &str) {
        self.0.insert(Need::Property(name.into(), value.into()));
    }

    fn add_entry_point(&mut self, entry: &EntryPoint, module: &Reflection) {
        let has_common_meshes = module.capabilities.iter().any(|it| it == "MeshShadingEXT");
        let writes = entry.parameters.iter().any(|it| it.writable && !it.unused);
        match entry.stage {
            Stage::Fragment if writes => self.feature("fragmentStoresAndAtomics"),
            Stage::Vertex
            | Stage::TessellationControl
            | Stage::TessellationEvaluation
            | Stage::Geometry
                if writes =>
            {
                self.feature("vertexPipelineStoresAndAtomics")
            }
            Stage::Task if has_common_meshes => self.feature("taskShader"),
            Stage::Mesh if has_common_meshes => self.feature("meshShader"),
            Stage::Task => self.feature("taskShaderNV"),
            Stage::Mesh => self.feature("meshShaderNV"),
            _ => {}
        }
        let mut kinds = entry.parameters.iter().map(|it| it.kind);
        if kinds.any(|it| it == ParameterKind::AccelerationStructure)
            && !module.capabilities.iter().any(|it| it == "RayTracingNV")
        {
            self.feature("accelerationStructure");
        }
        for varying in entry.inputs.iter().chain(&entry.outputs) {
            match (varying.builtin.as_deref(), entry.stage) {
                (None, _) if varying.index > 0 => self.feature("dualSrcBlend"),
                (Some("primitive_shading_rate_khr"), _) => {
                    self.feature("primitiveFragmentShadingRate")
                }
                (Some("view_index"), Stage::Geometry) => self.feature("multiviewGeometryShader"),
                (
                    Some("view_index"),
                    Stage::TessellationControl | Stage::TessellationEvaluation,
                ) => self.feature("multiviewTessellationShader"),
                (Some("view_index"), Stage::Mesh) => self.feature("multiviewMeshShader"),
                _ => {}
            }
        }
        for (mode, operands) in &entry.execution_modes {
            match (&**mode, &operands[..]) {
                ("LocalSizeId", _) => self.feature("maintenance4"),
                (
                    "DenormPreserve"
                    | "DenormFlushToZero"
                    | "SignedZeroInfNanPreserve"
                    | "RoundingModeRTE"
                    | "RoundingModeRTZ",
                    [width],
                ) => self.property(&format!("shader{mode}Float{width}"), "VK_TRUE"),
                _ => {}
            }
        }
    }
}
