//! Whether a front end's module fits the target.

mod hints;

use rspirv::spirv::{BuiltIn, Capability, Decoration, Dim, Op, StorageClass};
use spvc_codegen::{
    Api, Feature, Target, check_newer_rules, complete_declarations, mend_memory_semantics,
};
use spvc_khronos::{BlockLayout, validate};
use spvc_spirv::{declares, edit, minor_version, scan_declarations};

use super::{
    build::{block_layout, validator_environment},
    options::Options,
    retarget::retarget,
    translate::universal,
};
use crate::failure::{Failure, Kind};

/// Why a module cannot be kept as it is.
struct Misfit {
    cause: String,
    /// The features with which it could, if any would do.
    remedy: Option<Vec<Feature>>,
}

/// Gives a module that has passed the validator for the target, and needs nothing beyond the
/// target's features. The input may be anything.
pub(super) fn fit(words: Vec<u32>, options: &Options) -> Result<Vec<u32>, Failure> {
    let target = &options.target;
    let mut words = hints::without_hints(&words, target).unwrap_or(words);
    let misfit = match declared_misfit(&mut words, target) {
        Some(misfit) => {
            check_any_flavour(&words)?;
            misfit
        }
        None => {
            // Only now is it known to be a shader: OpenCL has other kinds of memory.
            mend_memory_semantics(&mut words, target);
            let Some(misfit) = layout_misfit(&words, target)? else {
                check_newer_rules(&words, target).map_err(invalid)?;
                return Ok(words);
            };
            misfit
        }
    };
    retarget(&words, options, &misfit.cause).map_err(|mut failure| {
        if let (Kind::Unsupported, Some(features)) = (failure.kind, misfit.remedy) {
            let names: Vec<_> = features.into_iter().map(Feature::name).collect();
            failure.detail = format!(
                "{}; if the device has what it needs, add the features {}",
                failure.detail.trim_end(),
                names.join(",")
            );
        }
        failure
    })
}

/// Validates the module, and fails unless it is valid with some layout of blocks.
fn layout_misfit(words: &[u32], target: &Target) -> Result<Option<Misfit>, Failure> {
    let environment = validator_environment(target)?;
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
        false => return Err(invalid(error)),
        true if passes(BlockLayout::UniformAsStorage) => Feature::UniformBufferStandardLayout,
        true => Feature::ScalarBlockLayout,
    };
    Ok(Some(Misfit {
        cause: format!("the module needs the feature {feature}, which the target lacks: {error}"),
        remedy: Some(vec![feature]),
    }))
}

/// Validates by SPIR-V's own rules, since the module may be for another API or a later version.
pub(super) fn check_any_flavour(words: &[u32]) -> Result<(), Failure> {
    let environment = universal(6)?;
    let check = |words: &[u32]| validate(words, environment, BlockLayout::Scalar);
    let verdict = check(words).or_else(|error| {
        // clang's optimized modules often have this one fault, which makes no difference to the importer.
        let is_misordered = error.to_string().contains("before its dominator");
        match is_misordered.then(|| edit::with_blocks_in_order(words)) {
            Some(Ok(sorted)) => check(&sorted),
            _ => check(&edit::without_other_widths(words).ok_or(error)?),
        }
    });
    verdict.map_err(invalid)
}

/// What the module asks for that the target does not have. If that is nothing, the module gains the
/// declarations that it left out.
fn declared_misfit(words: &mut Vec<u32>, target: &Target) -> Option<Misfit> {
    let for_good = |cause| {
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
        return for_good(format!("this is {kind}, which {api} does not take"));
    }
    if let Some(construct) = (api == Api::OpenGl)
        .then(|| only_in_vulkan(words))
        .flatten()
    {
        return for_good(format!("the module has {construct}, which OpenGL does not"));
    }
    if api == Api::OpenGl
        && let Some(binding) = spvc_import::opengl_collision(words)
    {
        return for_good(format!(
            "on OpenGL, two resources would have the binding {binding}"
        ));
    }
    let minor = minor_version(words);
    if let Err(shortfall) = complete_declarations(words, target) {
        return Some(Misfit {
            cause: shortfall.to_string(),
            remedy: shortfall.remedy(),
        });
    } else if minor > version.minor {
        return for_good(format!(
            "the module is SPIR-V 1.{minor}, and the target takes {version}"
        ));
    }
    None
}

/// The validator lets these pass for OpenGL.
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

fn invalid(error: impl std::error::Error) -> Failure {
    let words = error.to_string();
    if words.contains("Maximum Control Flow nesting depth exceeded") {
        return Kind::OverLimit.because(
            "control flow is nested too deeply for SPIR-V, where each `else if` is a level: the limit is 1023",
        );
    }
    let is_unknown = ["Invalid capability operand", "Invalid opcode"]
        .iter()
        .any(|it| words.contains(it));
    Kind::InvalidSource.because(match is_unknown {
        true => format!(
            "the module uses something that this server's validator ({}) does not know, and so \
             cannot check: {words}",
            spvc_khronos::version()
        ),
        false => format!("the module is not valid: {words}"),
    })
}
