//! Decides whether a front end's module fits the target as it is.

pub(crate) mod hints;

use rspirv::spirv::{BuiltIn, Capability, Decoration, Dim, Op, StorageClass};
use spvc_codegen::{
    Api, Feature, Target, check_newer_rules, complete_declarations, mend_memory_semantics,
};
use spvc_khronos::{BlockLayout, validate};
use spvc_spirv::{declares, edit, minor_version, scan_declarations};

use crate::{
    Error, retarget,
    validate::{block_layout, environment, invalid_module, validate_any_flavour},
};

pub(crate) enum Fit {
    /// The module has passed the validator for the target, and needs only the target's features.
    Fits(Vec<u32>),
    /// The module is valid SPIR-V, but has to be retargeted.
    Misfit(Vec<u32>, Misfit),
}

/// Why a module cannot be kept as it is.
pub(crate) struct Misfit {
    pub(crate) cause: String,
    /// The features with which it could, if any would do.
    remedy: Option<Vec<Feature>>,
}

/// The words may be anything. Fails if they are not a valid module for any target.
pub(crate) fn check(words: Vec<u32>, target: &Target) -> Result<Fit, Error> {
    // An OpenCL driver is given what its translator made, so long as that is valid.
    if target.api() == Api::OpenCl
        && declares(&words, Capability::Kernel)
        && let Ok(fit @ Fit::Fits(_)) = check_as_it_is(words.clone(), target)
    {
        return Ok(fit);
    }
    check_as_it_is(mended(words), target)
}

/// Takes out the known faults of the translators that make OpenCL modules.
pub(crate) fn mended(words: Vec<u32>) -> Vec<u32> {
    let is_kernel = spvc_spirv::has_valid_lengths(&words) && declares(&words, Capability::Kernel);
    is_kernel
        .then(|| spvc_spirv::translated::mend(&words, None).ok())
        .flatten()
        .unwrap_or(words)
}

fn check_as_it_is(words: Vec<u32>, target: &Target) -> Result<Fit, Error> {
    let mut words = without_hints(words, target);
    if let Some(misfit) = declared_misfit(&mut words, target) {
        validate_any_flavour(&words)?;
        return Ok(Fit::Misfit(words, misfit));
    }
    // Only now is the module known to be for the target's API, whose kinds of memory this assumes.
    mend_memory_semantics(&mut words, target);
    if let Some(misfit) = layout_misfit(&words, target)? {
        return Ok(Fit::Misfit(words, misfit));
    }
    check_newer_rules(&words, target).map_err(invalid_module)?;
    Ok(Fit::Fits(words))
}

/// Takes out the extensions that the target lacks and that change no result.
pub(crate) fn without_hints(words: Vec<u32>, target: &Target) -> Vec<u32> {
    hints::without_hints(&words, target).unwrap_or(words)
}

impl Misfit {
    /// Adds to a refusal the features with which the module would need no retargeting.
    pub(crate) fn with_advice(&self, refusal: String) -> String {
        let Some(features) = &self.remedy else {
            return refusal;
        };
        let names: Vec<_> = features.iter().map(|feature| feature.name()).collect();
        format!(
            "{}; if the device has what it needs, add the features {}",
            refusal.trim_end(),
            names.join(",")
        )
    }
}

/// Validates the module, and fails unless it is valid with some layout of blocks.
fn layout_misfit(words: &[u32], target: &Target) -> Result<Option<Misfit>, Error> {
    let environment = environment(target)?;
    let Err(error) = validate(words, environment, block_layout(target)) else {
        return Ok(None);
    };
    if let Some(rest) = edit::without_other_widths(words)
        && validate(&rest, environment, BlockLayout::Scalar).is_ok()
    {
        return Ok(Some(Misfit {
            cause: format!(
                "the target lacks an instruction at the width that the module has: {error}"
            ),
            remedy: None,
        }));
    }
    let passes =
        |layout| layout > block_layout(target) && validate(words, environment, layout).is_ok();
    let feature = match passes(BlockLayout::Scalar) {
        false => return Err(invalid_module(error)),
        true if passes(BlockLayout::UniformAsStorage) => Feature::UniformBufferStandardLayout,
        true => Feature::ScalarBlockLayout,
    };
    Ok(Some(Misfit {
        cause: format!("the module needs the feature {feature}, which the target lacks: {error}"),
        remedy: Some(vec![feature]),
    }))
}

/// Finds what the module asks for and the target lacks. If there is nothing, the declarations that the
/// module left out are added to it.
fn declared_misfit(words: &mut Vec<u32>, target: &Target) -> Option<Misfit> {
    let without_remedy = |cause| {
        Some(Misfit {
            cause,
            remedy: None,
        })
    };
    let (api, version) = (target.api(), target.spirv_version());
    let is_kernel = declares(words, Capability::Kernel);
    if is_kernel != (api == Api::OpenCl) {
        let kind = if api == Api::OpenCl {
            "a shader"
        } else {
            "an OpenCL module"
        };
        return without_remedy(format!("this is {kind}, which {api} does not take"));
    }
    if let Some(construct) = (api == Api::OpenGl)
        .then(|| only_in_vulkan(words))
        .flatten()
    {
        return without_remedy(format!("the module has {construct}, which OpenGL does not"));
    }
    if api == Api::OpenGl
        && let Some(binding) = retarget::opengl_collision(words)
    {
        return without_remedy(format!(
            "on OpenGL, two resources would have the binding {binding}"
        ));
    }
    let minor = minor_version(words);
    if let Err(shortfall) = complete_declarations(words, target) {
        return Some(Misfit {
            cause: shortfall.to_string(),
            remedy: shortfall.remedy(),
        });
    } else if let Some(matrix) = spvc_codegen::unlisted_matrix(words, target) {
        return without_remedy(format!(
            "the module has {matrix}, which the target does not list"
        ));
    } else if minor > version.minor {
        return without_remedy(format!(
            "the module is SPIR-V 1.{minor}, and the target takes {version}"
        ));
    }
    None
}

/// Finds a construct that only Vulkan has. The validator lets these pass for OpenGL.
fn only_in_vulkan(words: &[u32]) -> Option<&'static str> {
    const PUSH_CONSTANT: u32 = StorageClass::PushConstant as u32;
    const STORAGE_BUFFER: u32 = StorageClass::StorageBuffer as u32;
    const SET: u32 = Decoration::DescriptorSet as u32;
    const BUILT_IN: u32 = Decoration::BuiltIn as u32;
    const VERTEX: u32 = BuiltIn::VertexIndex as u32;
    const INSTANCE: u32 = BuiltIn::InstanceIndex as u32;
    const SUBPASS: u32 = Dim::DimSubpassData as u32;
    scan_declarations(words).find_map(|it| match (it.op, it.operands) {
        (Op::Variable, [PUSH_CONSTANT, ..]) => Some("push constants"),
        (Op::Variable, [STORAGE_BUFFER, ..]) => Some("the StorageBuffer storage class"),
        (Op::TypeImage, [_, SUBPASS, ..]) => Some("a subpass image"),
        (Op::TypeSampler, _) => Some("a separate sampler"),
        (Op::Decorate, [_, SET, set]) if *set > 0 => Some("descriptor sets"),
        (Op::Decorate, [_, BUILT_IN, VERTEX | INSTANCE]) => Some("VertexIndex or InstanceIndex"),
        _ => None,
    })
}
