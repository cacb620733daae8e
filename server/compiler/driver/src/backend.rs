//! From a KIR program or a front end's SPIR-V to a module that has passed the validator.

use spvc_ir::Program;
use spvc_spirv::{
    edit,
    reflection::{self, Reflection},
};

use crate::{
    BuildError, CachedModule, Error, ErrorKind, Goal, Note, Severity, Timings, TranslationUnit,
    cached::Position,
    error::Cause,
    fit::{self, Fit, Misfit},
    language::Language,
    optimize::optimize,
    retarget::{self, Refusal, RetargetError, Retargeted},
    session::timed,
    validate::{validate_any_flavour, validate_own},
};

pub(crate) struct Backend<'a> {
    pub(crate) language: &'a dyn Language,
    pub(crate) unit: &'a TranslationUnit,
    pub(crate) goal: Option<Goal>,
    pub(crate) verify_passes: bool,
    pub(crate) timings: &'a mut Timings,
}

impl Backend<'_> {
    /// Emits a KIR program, validates it and optimizes it.
    pub(crate) fn emit(self, program: &Program) -> Result<CachedModule, BuildError> {
        let options = &self.unit.options;
        let settings = spvc_codegen::Options {
            debug_file: self.unit.debug_name(),
            ..self.settings()
        };
        let compile = || spvc_codegen::compile(program, &options.target, &settings);
        let words = timed(&mut self.timings.emit, compile).map_err(|error| match error {
            spvc_codegen::Error::Refused(all) => {
                BuildError(Cause::Refusals(all.into_iter().map(Into::into).collect()))
            }
            spvc_codegen::Error::Internal(message) => ErrorKind::Internal.because(message).into(),
        })?;
        // This comes before the optimizer too, which may do anything with an invalid module.
        match timed(&mut self.timings.validate, || {
            validate_own(&words, &options.target)
        }) {
            Err(error) if program.has_raw_instructions() => {
                let message =
                    format!("check the SPIR-V instructions that the source names: {error}");
                return Err(ErrorKind::InvalidSource.because(message).into());
            }
            verdict => verdict?,
        }
        let optimized = optimize(&words, options, self.goal, self.timings)?;
        let finished = optimized.as_ref().unwrap_or(&words);
        let mut own = reflect(finished, &options.target)?;
        // Each job of this key describes the types itself, with its own names.
        own.structs.clear();
        Ok(CachedModule::new(finished, &own))
    }

    /// Validates a front end's module, retargets it if it does not fit, optimizes it and reflects it.
    pub(crate) fn finish(self, words: Vec<u32>) -> Result<CachedModule, BuildError> {
        let (language, unit) = (self.language, self.unit);
        let options = &unit.options;
        let words = apply_options(language, unit, words)?;
        let mut time = self.timings.validate;
        let fitted = timed(&mut time, || {
            Ok::<_, BuildError>(match fit::check(words, &options.target)? {
                Fit::Fits(words) => (words, None),
                Fit::Misfit(words, misfit) => {
                    let retargeted = self.retarget(&words, &misfit)?;
                    (words, Some(retargeted))
                }
            })
        });
        self.timings.validate = time;
        let (original, retargeted) = fitted?;
        let valid = retargeted.as_ref().map_or(&original, |it| &it.words);
        let optimized = optimize(valid, options, self.goal, self.timings)?;
        let finished = optimized.as_ref().unwrap_or(valid);
        let own = reflect(finished, &options.target)?;
        let reflection = match &retargeted {
            Some(retargeted) => {
                let (moved, imported) = (&retargeted.legalized.moved_bindings, || {
                    retargeted.reflect(&options.target)
                });
                reflection::of_retargeted(&original, own, moved, imported)
            }
            None if options.strip_names => {
                reflection::of_stripped(&original, finished).map(|it| Reflection {
                    needs: own.needs,
                    ..it
                })
            }
            None => Ok(own),
        };
        let mut reflection = reflection.map_err(|error| ErrorKind::OverLimit.because(error))?;
        if let Some(Retargeted { legalized, .. }) = &retargeted {
            reflection.emulated =
                spvc_codegen::emulated_features(legalized.program.module(), &options.target);
        }
        Ok(CachedModule::new(finished, &reflection))
    }

    /// A front end's module as KIR text.
    pub(crate) fn import(self, words: Vec<u32>) -> Result<String, BuildError> {
        let words = fit::mended(apply_options(self.language, self.unit, words)?);
        validate_any_flavour(&words)?;
        let target = &self.unit.options.target;
        let print = |words: &[u32]| retarget::to_kir(words, target, self.verify_passes);
        print(&words).map_err(|error| match error {
            RetargetError::Internal(message) => ErrorKind::Internal.because(message).into(),
            RetargetError::Refused(refusal) => {
                let refusal = self.with_line(refusal, |words| print(&words).err());
                refusal_error(&refusal, refusal.to_string())
            }
        })
    }

    fn settings(&self) -> spvc_codegen::Options<'static> {
        spvc_codegen::Options {
            optimize: self.goal.is_some(),
            verify_passes: self.verify_passes,
            ..Default::default()
        }
    }

    fn retarget(&self, words: &[u32], misfit: &Misfit) -> Result<Retargeted, BuildError> {
        let (target, cause) = (&self.unit.options.target, &misfit.cause);
        let retarget = |words: &[u32]| retarget::retarget(words, target, self.settings());
        let retargeted = retarget(words).map_err(|error| match error {
            RetargetError::Internal(message) => ErrorKind::Internal.because(message).into(),
            RetargetError::Refused(refusal) => {
                let refusal = self.with_line(refusal, |words| {
                    retarget(&fit::without_hints(words, target)).err()
                });
                // Whoever sent source knows of no module.
                let is_ported = self.language.traits().has_opencl_options
                    && target.api() != spvc_codegen::Api::OpenCl;
                let repeats_cause = cause
                    .strip_suffix(", which the target lacks")
                    .is_some_and(|need| refusal.to_string().contains(need));
                let message = match is_ported || repeats_cause {
                    true => refusal.to_string(),
                    false => format!("{cause}, and it cannot be retargeted: {refusal}"),
                };
                match refusal.is_over_limit {
                    true => refusal_error(&refusal, message),
                    false => refusal_error(&refusal, misfit.with_advice(message)),
                }
            }
        })?;
        // Some instructions and decorations pass through unread, so only the validator knows whether
        // the target has them.
        if let Err(error) = validate_own(&retargeted.words, target) {
            let message = format!("{cause}, and after it was retargeted {error}");
            let message = misfit.with_advice(message);
            return Err(ErrorKind::Unsupported.because(message).into());
        }
        Ok(retargeted)
    }

    /// Finds the line of a refusal, by translating the unit with lines and having `refuse` try that
    /// module.
    ///
    /// Modules have no lines unless a job asks for them, since sources that differ only in their lines
    /// must get the same module. A refusal is rare, so it is cheaper to translate again for it.
    fn with_line(
        &self,
        refusal: Refusal,
        refuse: impl FnOnce(Vec<u32>) -> Option<RetargetError>,
    ) -> Refusal {
        let Some(words) = self.language.translate_with_lines(self.unit) else {
            return refusal;
        };
        let words = apply_options(self.language, self.unit, words);
        match words.ok().and_then(refuse) {
            Some(RetargetError::Refused(located)) => located,
            // Any line that it has is in the terms of debug info, which a source map does not take.
            _ => Refusal {
                file: None,
                ..refusal
            },
        }
    }
}

/// What a finished module says of itself.
fn reflect(words: &[u32], target: &spvc_codegen::Target) -> Result<Reflection, Error> {
    let mut own = reflection::of_module(words).map_err(|it| ErrorKind::OverLimit.because(it))?;
    own.needs = spvc_device::needs_of(words, &own, target);
    Ok(own)
}

fn refusal_error(refusal: &Refusal, message: String) -> BuildError {
    let kind = match refusal.is_over_limit {
        true => ErrorKind::OverLimit,
        false => ErrorKind::Unsupported,
    };
    let Some(file) = refusal.file.clone() else {
        return kind.because(message).into();
    };
    let (line, column) = (refusal.location.line, 0);
    let note = Note {
        severity: Severity::Error,
        position: Position::Text { file, line, column },
        message,
    };
    BuildError(Cause::Notes(kind, vec![note]))
}

/// Gives a front end's module the entry point and the workgroup size that the job asks for, and
/// corrects the instructions that glslang gets wrong.
fn apply_options(
    language: &dyn Language,
    unit: &TranslationUnit,
    mut words: Vec<u32>,
) -> Result<Vec<u32>, Error> {
    // A module that is not even a list of instructions is left as it is, for the validator to refuse.
    if !spvc_spirv::has_valid_lengths(&words) {
        return Ok(words);
    }
    words = choose_entry_points(words, unit.entry_to_keep(language))?;
    if edit::has_mixed_dots(&words) {
        words = edit::expand_mixed_dots(&words);
    }
    if edit::has_early_unsigned_conversions(&words) {
        words = edit::convert_constants_as_signed(&words);
    }
    if let Some(size) = unit.options.workgroup_size {
        words = edit::fix_workgroup_size(&words, size);
    }
    Ok(words)
}

fn choose_entry_points(words: Vec<u32>, wanted: Option<&str>) -> Result<Vec<u32>, Error> {
    let names = spvc_spirv::entry_point_names(&words);
    let message = match wanted {
        _ if names.is_empty() => "the module has no entry point".into(),
        None => return Ok(words),
        Some(name) if names.iter().any(|it| it == name) => {
            return Ok(edit::keep_entry_point(&words, name));
        }
        Some(name) => {
            let names = names.join(", ");
            format!("there is no entry point `{name}`; the module has {names}")
        }
    };
    Err(ErrorKind::InvalidSource.because(message))
}
