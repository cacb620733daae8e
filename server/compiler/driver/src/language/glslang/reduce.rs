//! Runs the preprocessor on a job, with its includes, its stage and glslang's predefined macros.

use std::collections::BTreeSet;

use foldhash::HashMap;
use spvc_frontend::{
    SourceLocation,
    preprocess::{self, File, Header, Predefined, Program, Surroundings, Version},
};
use spvc_khronos::glslang::Stage;

use super::memo::{Environment, Memo, PredefinedMacro, Probe};
use crate::{
    Diagnostic, Error, ErrorKind, Job,
    language::{Budget, ReduceError, dialect::Dialect, includes::Includes},
};

/// What a define counts as, beyond its own bytes.
const DEFINE_BYTES: usize = 128;
/// The most predefined macros that one pass probes, or reports to the daemon.
const MAX_NAMES: usize = 4096;
/// None of glslang's macros has a longer name.
const MAX_NAME_BYTES: usize = 100;
/// Each conditional on one of glslang's macros can hide another, which takes one more probe.
const MAX_PROBES: usize = 100;

pub(super) struct Reducer<'a> {
    pub(super) job: &'a Job,
    pub(super) is_hlsl: bool,
    /// The job asks for the preprocessed text, and not for a module.
    pub(super) prints_text: bool,
    pub(super) memo: &'a Memo,
}

/// The predefined macros that conditionals have tested, with their values.
type Tested = HashMap<(Environment, String), Predefined>;

/// One pass over the source, as the shader of one stage.
struct Pass<'a> {
    reducer: &'a Reducer<'a>,
    stage: Stage,
    budget: Option<usize>,
    includes: Includes<'a>,
    tested: Tested,
    /// The macros that were taken to be undefined, since their values are not known.
    unknown: Option<Probe>,
    /// A conditional has tested a predefined macro. glslang has none for a stage that the version lacks.
    depends_on_stage: bool,
    /// A conditional has tested a macro such as `GL_VERTEX_SHADER`.
    tests_stage: bool,
    /// What `#pragma shader_stage` has said, or what is wrong with it.
    pragma: Option<Result<Stage, Error>>,
}

enum Interruption {
    UnknownMacros(Box<Probe>),
    Stopped(ReduceError),
}

impl Reducer<'_> {
    /// The stage is what the options say, or else the pragma, or else the file's name.
    pub(super) fn run(&self, budget: &mut Budget) -> Result<(Program, Option<Stage>), ReduceError> {
        let limit = budget.bytes();
        // The preprocessor sorts the defines before it starts to count its work.
        let defines = self
            .job
            .defines
            .iter()
            .map(|define| define.len() + DEFINE_BYTES);
        if limit.is_some_and(|limit| defines.sum::<usize>() > limit) {
            return Err(ReduceError::OverBudget);
        }
        for _ in 0..MAX_PROBES {
            let mut tested = Tested::default();
            let result = match self.try_once(limit, &mut tested) {
                Ok(reduced) => Ok(reduced),
                Err(Interruption::Stopped(error)) => Err(error),
                Err(Interruption::UnknownMacros(_)) if budget.is_fixed() => {
                    Err(ReduceError::OverBudget)
                }
                Err(Interruption::UnknownMacros(probe)) => {
                    (self.memo).probe(*probe, Dialect::of(&self.job.options.target));
                    continue;
                }
            };
            if let Budget::Unlimited(learnt) = budget {
                learnt.extend(tested.into_iter().map(|((environment, name), value)| {
                    PredefinedMacro {
                        environment,
                        name,
                        value,
                    }
                }));
            }
            return result;
        }
        let message = "the conditionals depend on too many names that start with GL_";
        Err(ErrorKind::OverLimit.because(message).into())
    }

    fn try_once(
        &self,
        budget: Option<usize>,
        tested: &mut Tested,
    ) -> Result<(Program, Option<Stage>), Interruption> {
        let mut read = |stage| self.read(stage, budget, tested);
        let requested = self.job.options.glslang.stage.map(|stage| stage.0);
        let mut stage = requested.or_else(|| stage_of_name(&self.job.file_name));
        let (mut result, mut pass) = read(stage.unwrap_or(Stage::VERTEX))?;
        if requested.is_none() {
            let mut pragma = pass.pragma.take();
            // As glslc does, this looks for the pragma in what a vertex shader would see.
            if pass.tests_stage && pass.stage != Stage::VERTEX {
                let (found, search) = read(Stage::VERTEX)?;
                if search.includes.lacks_content() {
                    search.includes.check()?;
                } else if found.is_ok() || search.pragma.is_some() {
                    pragma = search.pragma;
                }
            }
            stage = pragma.transpose()?.or(stage);
            if let Some(stage) = stage.filter(|&it| pass.depends_on_stage && it != pass.stage) {
                (result, pass) = read(stage)?;
            }
        }
        pass.includes.check()?;
        Ok((result?, stage))
    }

    fn read(
        &self,
        stage: Stage,
        budget: Option<usize>,
        tested: &mut Tested,
    ) -> Result<(Result<Program, Error>, Pass<'_>), Interruption> {
        let job = self.job;
        let source = File {
            name: job.file_name.clone(),
            text: job.source.bytes().clone(),
        };
        let options = preprocess::Options {
            is_hlsl: self.is_hlsl,
            defines: &job.defines,
            preamble: &job.options.glslang.preamble,
            include_needs_extension: job.options.glslang.glslang_defaults && !self.is_hlsl,
            version: job.options.glslang.version,
            keep_places: job.options.debug_info || self.prints_text,
            prints_text: self.prints_text,
            budget,
        };
        let mut pass = Pass {
            reducer: self,
            stage,
            budget,
            includes: Includes::new(&job.includes),
            tested: Tested::default(),
            unknown: None,
            depends_on_stage: false,
            tests_stage: false,
            pragma: None,
        };
        let result = preprocess::preprocess(source, options, &mut pass);
        tested.extend(pass.tested.drain());
        // An error may be only the result of a wrong guess at a macro.
        if let Some(probe) = pass.unknown.take() {
            return Err(Interruption::UnknownMacros(probe.into()));
        }
        let error = match result {
            Ok(program) => return Ok((Ok(program), pass)),
            Err(error) => error,
        };
        let kind = match error.kind {
            preprocess::ErrorKind::Invalid => ErrorKind::InvalidSource,
            preprocess::ErrorKind::OverLimit => ErrorKind::OverLimit,
            preprocess::ErrorKind::OverBudget => {
                return Err(Interruption::Stopped(ReduceError::OverBudget));
            }
        };
        let diagnostic = Diagnostic::error(error.place, error.message);
        Ok((Err(Error::diagnosed(kind, vec![diagnostic])), pass))
    }
}

/// Takes the stage from a name such as `a.frag` or `a.frag.glsl`.
fn stage_of_name(name: &str) -> Option<Stage> {
    let name = &name.to_lowercase();
    let extensions = [".glsl", ".hlsl"];
    let stem = extensions.iter().find_map(|it| name.strip_suffix(it));
    Stage::of_extension(stem.unwrap_or(name).rsplit_once('.')?.1)
}

impl Surroundings for Pass<'_> {
    fn include(&mut self, directive: preprocess::Include) -> Option<Header> {
        let include = self.includes.find(directive)?;
        let Reducer { memo, is_hlsl, .. } = self.reducer;
        let is_affordable = self.budget.is_none_or(|it| include.content.len() <= it);
        Some(Header {
            file: File {
                name: include.name.clone(),
                text: include.content.clone(),
            },
            identity: include.same_as.as_ref().unwrap_or(&include.name).clone(),
            has_only_good_tokens: is_affordable && memo.has_only_good_tokens(include, *is_hlsl),
        })
    }

    fn predefined(&mut self, name: &str, version: Option<Version>) -> Predefined {
        self.depends_on_stage = true;
        self.tests_stage |= name.contains("_SHADER");
        if name.len() > MAX_NAME_BYTES {
            return Predefined::Absent;
        }
        let target = &self.reducer.job.options.target;
        let environment = Environment {
            is_hlsl: self.reducer.is_hlsl,
            api: target.environment().name().into(),
            spirv_minor: target.spirv_version().minor,
            stage: self.stage.name().into(),
            version,
        };
        let key = (environment, name.to_owned());
        if let Some(value) = self.reducer.memo.predefined(&key) {
            if self.tested.len() < MAX_NAMES {
                self.tested.insert(key, value);
            }
            return value;
        }
        let (environment, name) = key;
        let probe = self.unknown.get_or_insert_with(|| Probe {
            environment: environment.clone(),
            stage: self.stage,
            names: BTreeSet::new(),
        });
        if probe.environment == environment && probe.names.len() < MAX_NAMES {
            probe.names.insert(name);
        }
        Predefined::Absent
    }

    fn stage_pragma(&mut self, name: &str, place: SourceLocation) {
        let refuse = |cause: String| {
            let error = Diagnostic::error(place, format!("'#pragma' : {cause}"));
            Err(Error::diagnosed(ErrorKind::InvalidSource, vec![error]))
        };
        self.pragma = Some(match (self.pragma.take(), Stage::named(name)) {
            (Some(Err(earlier)), _) => Err(earlier),
            (Some(Ok(first)), stage) if stage != Some(first) => refuse(format!(
                "conflicting stages for 'shader_stage' #pragma: '{name}' (was '{}')",
                first.name()
            )),
            (_, Some(stage)) => Ok(stage),
            (_, None) => refuse(format!(
                "invalid stage for 'shader_stage' #pragma: '{name}'"
            )),
        });
    }
}

impl From<Error> for Interruption {
    fn from(error: Error) -> Self {
        Self::Stopped(error.into())
    }
}
