//! A worker's job: emit, optimize if asked, validate.

use std::time::{Duration, Instant};

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use spvc_codegen::{Feature, Target};
use spvc_ir::{Diagnostic, DiagnosticKind, Program, Severity, Site};
use spvc_khronos::{BlockLayout, Environment};
use spvc_proto::v1::CompileRequest;

use super::{Checked, guarded};
use crate::failure::{Failure, Kind};

#[derive(Serialize, Deserialize)]
pub(crate) enum Outcome {
    /// The only way in which a module comes to be: it has passed both checks.
    Validated(Bytes, Times),
    Refused(Vec<Refusal>),
    /// By the validator, and the source names SPIR-V instructions itself.
    Rejected(String),
    Bug(String),
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Times {
    pub(crate) emit: Duration,
    pub(crate) optimize: Option<Duration>,
    pub(crate) validate: Duration,
}

/// What the target cannot do. It has no names or lines, so it holds for every source of its key.
#[derive(Serialize, Deserialize)]
pub(crate) struct Refusal {
    site: u32,
    over_limit: bool,
    message: String,
}

/// The daemon has checked the same request, so a failure to check it here is a bug too.
pub(crate) fn run(request: &CompileRequest) -> Outcome {
    guarded(|| build(request)).unwrap_or_else(|failure| Outcome::Bug(failure.detail))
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

fn build(request: &CompileRequest) -> Result<Outcome, Failure> {
    let start = Instant::now();
    let Checked {
        program, options, ..
    } = Checked::new(request)?;
    let target = &options.target;
    let debug_file = options.debug_file();
    let mut words =
        match spvc_codegen::compile(&program, target, &spvc_codegen::Options { debug_file }) {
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
    let environment = (target.validator_environment().parse()).map_err(bug("no validator"))?;
    // Before the optimizer too, which may do anything with an invalid module.
    times.validate = match validate(&words, target, environment) {
        Err(failure) if program.has_raw_instructions() => {
            let advice = "check the SPIR-V instructions that the source names";
            return Ok(Outcome::Rejected(format!("{advice}: {}", failure.detail)));
        }
        verdict => verdict?,
    };
    if let Some(goal) = options.optimize {
        let start = Instant::now();
        words = spvc_khronos::optimize(&words, environment, goal)
            .map_err(bug("the optimizer failed"))?;
        times.optimize = Some(start.elapsed());
        times.validate += validate(&words, target, environment)?;
    }
    let module: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    Ok(Outcome::Validated(module.into(), times))
}

fn validate(words: &[u32], target: &Target, environment: Environment) -> Result<Duration, Failure> {
    let start = Instant::now();
    let layout = match target.has(Feature::ScalarBlockLayout) {
        true => BlockLayout::Scalar,
        false => BlockLayout::Standard,
    };
    spvc_codegen::check_declarations(words, target).map_err(bug("the module does not fit"))?;
    spvc_khronos::validate(words, environment, layout)
        .map_err(bug("the module failed validation"))?;
    Ok(start.elapsed())
}

fn bug<E: std::fmt::Display>(what: &str) -> impl Fn(E) -> Failure {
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
            (verdict(module, ""), "capability Int64"),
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
        let failure = guarded::<()>(|| panic!("index {}", 7)).unwrap_err();
        assert_eq!(failure.kind, Kind::Internal);
        assert_eq!(failure.detail, "the compiler panicked: index 7");
    }
}
