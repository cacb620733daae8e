//! Runs the Khronos validator, and our own checks of the rules that it lacks.

use spvc_codegen::{Feature, Target};
use spvc_khronos::{BlockLayout, Environment};
use spvc_spirv::edit;

use crate::{Error, ErrorKind, error::internal};

/// The validator's rules for a target.
pub(crate) fn environment(target: &Target) -> Result<Environment, Error> {
    (target.validator_environment().parse()).map_err(internal("no validator"))
}

/// The rules of SPIR-V 1.N itself, without those of any API.
pub(crate) fn universal_environment(minor: u8) -> Result<Environment, Error> {
    (format!("spv1.{minor}").parse()).map_err(internal("no validator"))
}

pub(crate) fn block_layout(target: &Target) -> BlockLayout {
    if target.has(Feature::ScalarBlockLayout) {
        BlockLayout::Scalar
    } else if target.has(Feature::UniformBufferStandardLayout) {
        BlockLayout::UniformAsStorage
    } else {
        BlockLayout::Standard
    }
}

/// Validates a module that the compiler has made, so a failure is an internal error.
pub(crate) fn validate_own(words: &[u32], target: &Target) -> Result<(), Error> {
    spvc_codegen::check_declarations(words, target).map_err(internal("the module does not fit"))?;
    spvc_khronos::validate(words, environment(target)?, block_layout(target))
        .map_err(internal("the module failed validation"))?;
    spvc_codegen::check_newer_rules(words, target).map_err(internal("the module failed validation"))
}

/// Validates by SPIR-V's own rules, since the module may be for another API or a later version.
pub(crate) fn validate_any_flavour(words: &[u32]) -> Result<(), Error> {
    let environment = universal_environment(6)?;
    let check = |words: &[u32]| spvc_khronos::validate(words, environment, BlockLayout::Scalar);
    let verdict =
        check(words).or_else(|error| check(&edit::without_other_widths(words).ok_or(error)?));
    verdict.map_err(invalid_module)
}

/// Explains why the validator has refused a front end's module.
pub(crate) fn invalid_module(error: impl std::error::Error) -> Error {
    let text = error.to_string();
    if text.contains("Maximum Control Flow nesting depth exceeded") {
        return ErrorKind::OverLimit.because(
            "control flow is nested too deeply for SPIR-V, where each `else if` is a level: the limit is 1023",
        );
    }
    let signs_of_unknown = ["Invalid capability operand", "Invalid opcode"];
    ErrorKind::InvalidSource.because(match signs_of_unknown.iter().any(|it| text.contains(it)) {
        true => format!(
            "the module uses something that this server's validator ({}) does not know, and so \
             cannot check: {text}",
            spvc_khronos::version()
        ),
        false => format!("the module is not valid: {text}"),
    })
}
