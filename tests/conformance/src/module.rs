//! From KIR text to a validated module, by the same steps as the service.

use std::{fmt, panic};

use anyhow::{Context, Result, anyhow, ensure};
use spvc_codegen::{Api, Error, Feature, Options, Reflection, Target, Workarounds, reflection};
use spvc_drivers::newest_validator;
use spvc_harness::{Contents, Launch};
use spvc_ir::{Diagnostic, Program};
use spvc_khronos::BlockLayout;

/// A checked program.
pub struct Source(pub Program);

pub struct Module {
    pub words: Vec<u32>,
    pub reflection: Reflection,
    pub target: Target,
}

/// The lines and messages with which the compiler refused a program that is wrong or does not fit the
/// target.
#[derive(Debug)]
pub struct Refused(pub Vec<(u32, String)>);

impl Source {
    pub fn new(text: &str, entry: Option<&str>) -> Result<Self> {
        let check = || spvc_ir::check(&spvc_ir::parse(text.as_bytes())?, entry);
        let refused = |diagnostics: Vec<Diagnostic>| {
            Refused(
                diagnostics
                    .into_iter()
                    .map(|found| (found.location.line, found.message))
                    .collect(),
            )
        };
        Ok(Self(without_panic(check)?.map_err(refused)?))
    }

    /// Runs a launch on the interpreter, and gives what its arguments hold afterwards.
    pub fn interpret(&self, launch: &Launch) -> Result<Contents, spvc_interpreter::Error> {
        let (entry, mut contents) = (launch.entries.first(), launch.initial_contents());
        spvc_interpreter::run(
            &self.0,
            entry.map(String::as_str),
            launch.size,
            &mut contents,
        )?;
        Ok(contents)
    }

    /// Compiles without validating the result. The IR is verified after every pass.
    pub fn emit(&self, target: &Target) -> Result<Module> {
        self.emit_without(target, Workarounds::default())
    }

    pub fn emit_without(&self, target: &Target, disabled: Workarounds) -> Result<Module> {
        let options = Options {
            disabled_workarounds: disabled,
            ..verifying()
        };
        let words = without_panic(|| spvc_codegen::compile(&self.0, target, &options))?;
        let words = words.map_err(|error| self.located(error))?;
        let mut reflection = spvc_codegen::reflect(&self.0, target);
        reflection::add_facts_of_module(&mut reflection, reflection::of_module(&words)?);
        Ok(Module {
            words,
            reflection,
            target: target.clone(),
        })
    }

    pub fn compile(&self, target: &Target) -> Result<Module> {
        let module = self.emit(target)?;
        module.validate()?;
        if target.api() == Api::Vulkan {
            self.check_narrowed(&module)?;
        }
        Ok(module)
    }

    /// For a device, the key has only the features that can bear on a program. The others must not.
    fn check_narrowed(&self, module: &Module) -> Result<()> {
        let mut narrowed = module.target.clone();
        if let Some(features) = spvc_codegen::features_for_program(&self.0) {
            narrowed.keep_features(features);
        }
        let compile = || spvc_codegen::compile(&self.0, &narrowed, &Options::default());
        let is_same = narrowed == module.target || compile().is_ok_and(|it| it == module.words);
        ensure!(
            is_same,
            "the module is another with only these features: {narrowed}"
        );
        Ok(())
    }

    /// The IR as text, after the pass of this name.
    pub fn ir_after(&self, target: &Target, pass: &str) -> Result<String> {
        let text = spvc_codegen::ir_after(&self.0, target, &verifying(), pass);
        let text = text.with_context(|| format!("there is no pass called `{pass}`"))?;
        text.map_err(|error| self.located(error))
    }

    fn located(&self, error: Error) -> anyhow::Error {
        let Error::Refused(refusals) = error else {
            return anyhow!("{error}");
        };
        let located = refusals
            .into_iter()
            .map(|refusal| (self.0.locate(refusal.site).line, refusal.message));
        Refused(located.collect()).into()
    }
}

fn verifying() -> Options<'static> {
    Options {
        verify_passes: true,
        ..Options::default()
    }
}

impl Module {
    pub fn validate(&self) -> Result<()> {
        let layout = if self.target.has(Feature::ScalarBlockLayout) {
            BlockLayout::Scalar
        } else {
            BlockLayout::Standard
        };
        let environment = self.target.validator_environment().parse()?;
        spvc_khronos::validate(&self.words, environment, layout).context("invalid module")?;
        spvc_codegen::check_declarations(&self.words, &self.target)?;
        let name = self.target.validator_environment();
        newest_validator::check(&self.words, name, layout == BlockLayout::Scalar)
    }

    pub fn disassemble(&self) -> Result<String> {
        Ok(spvc_khronos::disassemble(&self.words)?)
    }
}

impl fmt::Display for Refused {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "refused:")?;
        self.0
            .iter()
            .try_for_each(|(line, message)| write!(formatter, " [line {line}] {message}"))
    }
}

impl std::error::Error for Refused {}

/// Turns a panic into an error, so that a sweep can report the program that caused it and continue.
fn without_panic<T>(work: impl FnOnce() -> T) -> Result<T> {
    panic::catch_unwind(panic::AssertUnwindSafe(work)).map_err(|_| anyhow!("the compiler panicked"))
}
