//! A worker's job for KIR: emit, optimize if asked, validate.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use spvc_codegen::{Feature, Target};
use spvc_ir::{Diagnostic, DiagnosticKind, Program, Severity, Site};
use spvc_khronos::{BlockLayout, Environment};
use spvc_proto::v1::CompileRequest;

use super::{Checked, Outcome, Times, finish::optimized};
use crate::failure::{Failure, Kind};

/// What the target cannot do. It has no names or lines, so it holds for every source of its key.
#[derive(Serialize, Deserialize)]
pub(crate) struct Refusal {
    site: u32,
    over_limit: bool,
    message: String,
}

impl Refusal {
    fn new(refusal: spvc_codegen::Refusal) -> Self {
        Self {
            site: refusal.site.0,
            over_limit: refusal.kind == DiagnosticKind::Limit,
            message: refusal.message,
        }
    }

    pub(super) fn locate(&self, program: &Program) -> Diagnostic {
        Diagnostic {
            severity: Severity::Error,
            kind: match self.over_limit {
                true => DiagnosticKind::Limit,
                false => DiagnosticKind::Unsupported,
            },
            message: self.message.clone(),
            location: program.locate(Site(self.site)),
        }
    }
}

/// The daemon has checked the same request, so a failure to check it here is a bug too.
pub(super) fn build(
    request: &CompileRequest,
    checked: Option<Checked>,
) -> Result<Outcome, Failure> {
    let start = Instant::now();
    let Checked {
        program, options, ..
    } = (checked.map_or_else(|| Checked::new(request), Ok))
        .map_err(|failure| Kind::Internal.because(failure.detail))?;
    let target = &options.target;
    let debug_file = options.debug_file();
    let mut words = match spvc_codegen::compile(
        &program,
        target,
        &spvc_codegen::Options {
            debug_file,
            ..Default::default()
        },
    ) {
        Ok(words) => words,
        Err(spvc_codegen::Error::Refused(refusals)) => {
            return Ok(Outcome::Refused(
                refusals.into_iter().map(Refusal::new).collect(),
            ));
        }
        Err(spvc_codegen::Error::Internal(message)) => {
            return Err(Kind::Internal.because(message));
        }
    };
    let mut times = Times {
        emit: start.elapsed(),
        ..Times::default()
    };
    let environment = validator_environment(target)?;
    // Before the optimizer too, which may do anything with an invalid module.
    times.validate = match validate(&words, target, environment) {
        Err(failure) if program.has_raw_instructions() => {
            let advice = "check the SPIR-V instructions that the source names";
            return Err(Kind::InvalidSource.because(format!("{advice}: {}", failure.detail)));
        }
        verdict => verdict?,
    };
    words = optimized(words, &options, &mut times)?;
    Ok(Outcome::Validated(
        spvc_spirv::to_bytes(&words).into(),
        times,
    ))
}

pub(super) fn validator_environment(target: &Target) -> Result<Environment, Failure> {
    (target.validator_environment().parse()).map_err(bug("no validator"))
}

pub(super) fn block_layout(target: &Target) -> BlockLayout {
    if target.has(Feature::ScalarBlockLayout) {
        BlockLayout::Scalar
    } else if target.has(Feature::UniformBufferStandardLayout) {
        BlockLayout::UniformAsStorage
    } else {
        BlockLayout::Standard
    }
}

/// For a module of our own making, whose failure is a bug.
pub(super) fn validate(
    words: &[u32],
    target: &Target,
    environment: Environment,
) -> Result<Duration, Failure> {
    let start = Instant::now();
    spvc_codegen::check_declarations(words, target).map_err(bug("the module does not fit"))?;
    spvc_khronos::validate(words, environment, block_layout(target))
        .map_err(bug("the module failed validation"))?;
    spvc_codegen::check_newer_rules(words, target).map_err(bug("the module failed validation"))?;
    Ok(start.elapsed())
}

pub(super) fn bug<E: std::fmt::Display>(what: &str) -> impl Fn(E) -> Failure {
    move |error| Kind::Internal.because(format!("{what}: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(assembly: &str, features: &str) -> Result<Duration, Failure> {
        let environment = "vulkan1.2".parse().unwrap();
        let words = spvc_khronos::assemble(assembly, environment).unwrap();
        validate(
            &words,
            &Target::new("vulkan1.2", None, [features]).unwrap(),
            environment,
        )
    }

    #[test]
    fn a_bad_module_of_our_own_is_a_bug_told_in_the_words_of_the_check() {
        let module = r#"OpCapability Shader OpCapability Int64 OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1
            %void = OpTypeVoid %signature = OpTypeFunction %void
            %main = OpFunction %void None %signature %start = OpLabel OpReturn OpFunctionEnd"#;
        verdict(module, "Int64").unwrap();
        for (failure, words) in [
            (verdict(module, ""), "feature Int64"),
            (
                verdict(&module.replace("OpReturn", ""), "Int64"),
                "Function end cannot be called in blocks",
            ),
        ] {
            let failure = failure.unwrap_err();
            assert_eq!(failure.kind, Kind::Internal);
            assert!(failure.detail.contains(words), "{}", failure.detail);
        }
    }

    #[test]
    fn a_panic_is_a_bug_with_its_message() {
        let failure = crate::pipeline::guarded::<()>(|| panic!("index {}", 7)).unwrap_err();
        assert_eq!(failure.kind, Kind::Internal);
        assert_eq!(failure.detail, "the compiler panicked: index 7");
    }
}
