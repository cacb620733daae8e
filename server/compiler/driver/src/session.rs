//! The work that runs in a worker: all that calls C++, or that only the input bounds.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::{
    Answer, BuildError, Built, CacheKey, Compiler, Error, ErrorKind, Host, Job, Key, KeyPart,
    Lookup, PredefinedMacro, Prepared, Preprocessed, Query, Remarks, TranslationUnit,
    backend::Backend,
    disassemble,
    language::{Budget, Form, ReduceError, Translation},
    prepared::spirv_key_parts,
};

/// Runs one job. Its methods need a stack of `spvc_ir::limits::STACK_BYTES`.
pub struct Session<'a> {
    compiler: &'a Compiler,
    host: &'a mut dyn Host,
    /// Leaves out the optimizer even if the job asks for it, without changing the key. This is for a
    /// job that has crashed the optimizer before.
    pub skip_optimizer: bool,
    /// Runs the IR's verifier after every pass. It changes no result, and is for tests.
    pub verify_passes: bool,
    pub report: Report,
}

/// What a session has to tell besides its result, whether or not it succeeded.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub timings: Timings,
    /// For [`Compiler::remember`].
    pub macros: Vec<PredefinedMacro>,
}

/// How long each stage took, if it ran.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Timings {
    pub front_end: Option<Duration>,
    pub emit: Option<Duration>,
    pub optimize: Option<Duration>,
    pub validate: Option<Duration>,
}

impl<'a> Session<'a> {
    pub fn new(compiler: &'a Compiler, host: &'a mut dyn Host) -> Self {
        Self {
            compiler,
            host,
            skip_optimizer: false,
            verify_passes: false,
            report: Report::default(),
        }
    }

    /// Takes a job all the way, and asks the host for each key as soon as it is known.
    pub fn compile(&mut self, job: &Job) -> Result<Answer, Error> {
        let prepared = self.prepare(job)?;
        let key = prepared.key(self.compiler)?;
        let built = match self.look_up(key, &Remarks::default())? {
            Some(built) => built,
            None => (self.build_prepared(&prepared, key)).map_err(|it| prepared.error(&it))?,
        };
        let mut answer = prepared.answer(built)?;
        if job.disassemble {
            answer.disassembly = Some(disassemble(&answer.module.spirv())?);
        }
        Ok(answer)
    }

    /// Builds a unit whose key the host has missed. If that is a source's key, the host is asked for
    /// the module's key once the front end has run.
    pub fn build(&mut self, unit: &TranslationUnit, key: CacheKey) -> Result<Built, BuildError> {
        let (words, mut remarks) = match self.translate(unit, key)? {
            Translation::Spirv { words, remarks } => (words, remarks),
            Translation::Program(checked) => return self.emit(unit, &checked.program, key),
        };
        let unit = &*unit.narrowed(|| words[..].into());
        let key = match key {
            CacheKey::Module(key) => key,
            CacheKey::Source(_) => {
                remarks.warnings.extend(crate::retarget::dropped_printf(
                    &words,
                    &unit.options.target,
                ));
                let spirv = spvc_spirv::to_bytes(&words);
                let key = Key::of(&spirv_key_parts(self.compiler, unit, &spirv)?);
                if let Some(built) = self.look_up(CacheKey::Module(key), &remarks)? {
                    return Ok(Built { remarks, ..built });
                }
                key
            }
        };
        let module = self.backend(unit)?.finish(words)?;
        Ok(Built {
            key,
            module,
            remarks,
        })
    }

    /// Like [`Self::build`], but does not check KIR a second time.
    pub fn build_prepared(
        &mut self,
        prepared: &Prepared,
        key: CacheKey,
    ) -> Result<Built, BuildError> {
        match &prepared.form {
            Form::Program(checked) => self.emit(&prepared.unit, &checked.program, key),
            Form::Binary | Form::Text(_) => self.build(&prepared.unit, key),
        }
    }

    /// The parts of the key of the job's module. This runs the front end, and nothing after it.
    pub fn explain(&mut self, job: &Job) -> Result<Vec<KeyPart>, Error> {
        let prepared = self.prepare(job)?;
        if let Some(parts) = prepared.module_key_parts(self.compiler)? {
            return Ok(parts);
        }
        let spirv = spvc_spirv::to_bytes(&self.spirv_of(&prepared)?);
        spirv_key_parts(self.compiler, &prepared.unit, &spirv)
    }

    /// The job's module as KIR text.
    pub fn import(&mut self, job: &Job) -> Result<String, Error> {
        let language = self.compiler.language_of(job)?;
        if !language.traits().has_front_end {
            return Err(ErrorKind::Malformed.because("the source is KIR already"));
        }
        let prepared = self.prepare(job)?;
        let words = self.spirv_of(&prepared)?;
        (self.backend(&prepared.unit)?.import(words)).map_err(|it| prepared.error(&it))
    }

    pub fn preprocess(&mut self, job: &Job) -> Result<Preprocessed, Error> {
        let mut budget = Budget::Unlimited(&mut self.report.macros);
        let language = self.compiler.language_of(job)?;
        language.preprocess(job, &mut budget).map_err(unlimited)
    }

    fn prepare(&mut self, job: &Job) -> Result<Prepared, Error> {
        let mut budget = Budget::Unlimited(&mut self.report.macros);
        (self.compiler.reduce(job, &mut budget)).map_err(unlimited)
    }

    fn look_up(&mut self, key: CacheKey, remarks: &Remarks) -> Result<Option<Built>, Error> {
        let remarks = remarks.clone();
        match self.host.look_up(Query { key, remarks }) {
            Lookup::Hit(built) => Ok(Some(built)),
            Lookup::Miss => Ok(None),
            Lookup::Cancel => Err(ErrorKind::Cancelled.because("the job was cancelled")),
        }
    }

    fn translate(
        &mut self,
        unit: &TranslationUnit,
        key: CacheKey,
    ) -> Result<Translation, BuildError> {
        let start = Instant::now();
        let translation = self.compiler.find(&unit.language.0)?.translate(unit);
        // A unit has a module's key from the start only if it needs no front end.
        if let CacheKey::Source(_) = key {
            self.report.timings.front_end = Some(start.elapsed());
        }
        translation
    }

    fn spirv_of(&mut self, prepared: &Prepared) -> Result<Vec<u32>, Error> {
        match self.translate(&prepared.unit, prepared.key(self.compiler)?) {
            Ok(Translation::Spirv { words, .. }) => Ok(words),
            Ok(Translation::Program(_)) => Err(ErrorKind::Internal.because("KIR has no front end")),
            Err(error) => Err(prepared.error(&error)),
        }
    }

    fn emit(
        &mut self,
        unit: &TranslationUnit,
        program: &spvc_ir::Program,
        key: CacheKey,
    ) -> Result<Built, BuildError> {
        Ok(Built {
            key: key.key(),
            module: self.backend(unit)?.emit(program)?,
            remarks: Remarks::default(),
        })
    }

    fn backend<'b>(&'b mut self, unit: &'b TranslationUnit) -> Result<Backend<'b>, Error> {
        Ok(Backend {
            language: self.compiler.find(&unit.language.0)?,
            unit,
            goal: unit.options.optimize.filter(|_| !self.skip_optimizer),
            verify_passes: self.verify_passes,
            timings: &mut self.report.timings,
        })
    }
}

/// The error of a reduction that had no budget.
fn unlimited(error: ReduceError) -> Error {
    match error {
        ReduceError::Failed(error) => error,
        ReduceError::OverBudget => ErrorKind::Internal.because("an unlimited budget ran out"),
    }
}

/// Runs a stage, and adds its time to `total`.
pub(crate) fn timed<T>(total: &mut Option<Duration>, stage: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = stage();
    *total.get_or_insert_default() += start.elapsed();
    result
}
