//! Whether a front end's module fits the target.

use rspirv::spirv::{BuiltIn, Capability, Decoration, Op, StorageClass};
use spvc_codegen::{Api, Target};
use spvc_frontend::words::{declarations, minor_version};
use spvc_khronos::{BlockLayout, validate};

use super::{
    build::{block_layout, validator_environment},
    options::Options,
    retarget::retarget,
    translate::universal,
};
use crate::failure::{Failure, Kind};

/// Gives a module that has passed the validator for the target, and declares nothing beyond the
/// target's features. The input may be anything.
pub(super) fn fit(words: Vec<u32>, options: &Options) -> Result<Vec<u32>, Failure> {
    let target = &options.target;
    let environment = validator_environment(target)?;
    let misfit = match declared_misfit(&words, target) {
        Some(misfit) => {
            check_any_flavour(&words)?;
            misfit
        }
        None => match validate(&words, environment, block_layout(target)) {
            Ok(()) => return Ok(words),
            Err(error) if validate(&words, environment, BlockLayout::Scalar).is_ok() => {
                format!(
                    "the module needs the feature ScalarBlockLayout, which the target lacks: {error}"
                )
            }
            Err(error) => return Err(invalid(error)),
        },
    };
    retarget(&words, options, &misfit)
}

/// Validates by SPIR-V's own rules, since the module may be for another API or a later version.
pub(super) fn check_any_flavour(words: &[u32]) -> Result<(), Failure> {
    let environment = universal(6)?;
    let check = |words: &[u32]| validate(words, environment, BlockLayout::Scalar);
    let verdict = check(words).or_else(|error| {
        // clang's optimized modules often have this one fault, which makes no difference to the importer.
        let is_misordered = error.to_string().contains("before its dominator");
        match is_misordered.then(|| spvc_import::with_blocks_in_order(words)) {
            Some(Ok(sorted)) => check(&sorted),
            _ => Err(error),
        }
    });
    verdict.map_err(invalid)
}

/// What the module's declarations ask for that the target does not have.
fn declared_misfit(words: &[u32], target: &Target) -> Option<String> {
    let declared = declarations(words).filter(|it| it.op() == Some(Op::Capability));
    let capabilities: Vec<_> = declared
        .filter_map(|it| it.operands().first().copied())
        .collect();
    let (api, version) = (target.api(), target.spirv_version());
    if capabilities.contains(&(Capability::Kernel as u32)) != (api == Api::OpenCl) {
        let kind = if api == Api::OpenCl {
            "a shader"
        } else {
            "an OpenCL module"
        };
        return Some(format!("this is {kind}, which {api} does not take"));
    }
    if let Some(construct) = only_in_vulkan(words).filter(|_| api == Api::OpenGl) {
        return Some(format!("the module has {construct}, which OpenGL does not"));
    }
    let lacking = |number: u32| match Capability::from_u32(number) {
        Some(capability) => (!target.has(capability)).then(|| format!("{capability:?}")),
        None => Some(number.to_string()),
    };
    let lacking: Vec<_> = capabilities.into_iter().filter_map(lacking).collect();
    if !lacking.is_empty() {
        let (plural, names) = (if lacking.len() > 1 { "s" } else { "" }, lacking.join(", "));
        return Some(format!(
            "the module needs the feature{plural} {names}, which the target lacks"
        ));
    }
    let minor = minor_version(words);
    (minor > version.minor)
        .then(|| format!("the module is SPIR-V 1.{minor}, and the target takes {version}"))
}

/// The validator lets these pass for OpenGL.
fn only_in_vulkan(words: &[u32]) -> Option<&'static str> {
    const PUSH_CONSTANT: u32 = StorageClass::PushConstant as u32;
    const STORAGE_BUFFER: u32 = StorageClass::StorageBuffer as u32;
    const SET: u32 = Decoration::DescriptorSet as u32;
    const BUILT_IN: u32 = Decoration::BuiltIn as u32;
    const VERTEX: u32 = BuiltIn::VertexIndex as u32;
    const INSTANCE: u32 = BuiltIn::InstanceIndex as u32;
    declarations(words).find_map(|it| match (it.op()?, it.operands()) {
        (Op::Variable, [_, _, PUSH_CONSTANT, ..]) => Some("push constants"),
        (Op::Variable, [_, _, STORAGE_BUFFER, ..]) => Some("the StorageBuffer storage class"),
        (Op::TypeSampler, _) => Some("a separate sampler"),
        (Op::Decorate, [_, SET, set]) if *set > 0 => Some("descriptor sets"),
        (Op::Decorate, [_, BUILT_IN, VERTEX | INSTANCE]) => Some("VertexIndex or InstanceIndex"),
        _ => None,
    })
}

fn invalid(error: spvc_khronos::Error) -> Failure {
    let words = error.to_string();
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
