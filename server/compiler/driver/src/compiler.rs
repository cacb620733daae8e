//! The languages and the fingerprint of one compiler.

use crate::{
    Error, ErrorKind, Job, Key, LanguageId, LanguageTraits, MAX_SOURCE_BYTES, PredefinedMacro,
    Prepared, Source, Tool, TreeReader,
    language::{self, Budget, Language, ReduceError, glslang::Memo},
};

/// What the program that links the driver knows about its own build, and the programs that it runs for it.
pub struct BuildInfo {
    /// A hash of the compiler's source code and of its libraries' versions.
    pub code_hash: &'static str,
    pub glslang_version: &'static str,
    pub naga_version: &'static str,
    pub clang: &'static dyn crate::Clang,
    pub slang: &'static dyn crate::Slang,
}

/// A process needs only one, which its threads can share.
pub struct Compiler {
    fingerprint: String,
    languages: Vec<Box<dyn Language>>,
    glslang: Memo,
}

impl Compiler {
    /// The most that a preprocessor reads and keeps in [`Self::prepare`].
    pub const PREPROCESSED_BYTES: usize = 16 << 20;

    pub fn new(build: &BuildInfo, read_tree: TreeReader) -> Self {
        let hash = Key::of(&[
            ("code", build.code_hash.into()),
            ("spirv-tools", spvc_khronos::version().into()),
            ("glslang", format!("{:?}", spvc_khronos::glslang_version())),
        ]);
        let glslang = Memo::new();
        Self {
            fingerprint: hash.hex()[..32].into(),
            languages: language::all(build, read_tree, &glslang),
            glslang,
        }
    }

    /// Changes with the compiler's source, its libraries' locked versions and the C++ that is linked.
    /// It is part of every key.
    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// The languages that work here.
    pub fn language_names(&self) -> impl Iterator<Item = &'static str> {
        self.languages
            .iter()
            .filter(|it| it.why_missing().is_none())
            .map(|language| language.name())
    }

    /// The front ends that are other people's code. A tool comes once for each of its languages.
    pub fn tools(&self) -> impl Iterator<Item = Tool> {
        self.languages.iter().filter_map(|language| language.tool())
    }

    /// Finds a language by its name, in any letter case.
    pub fn language(&self, name: &str) -> Result<(LanguageId, LanguageTraits), Error> {
        let language = self.find(name)?;
        if let Some(reason) = language.why_missing() {
            let message = format!("this server does not compile the language {name:?}: {reason}");
            return Err(ErrorKind::UnknownLanguage.because(message));
        }
        Ok((LanguageId(language.name().into()), language.traits()))
    }

    /// Checks or preprocesses a job as far as its key. Gives `None` if that would take C++ or more than
    /// a fixed amount of work: the job then needs [`Session::compile`](crate::Session::compile).
    ///
    /// Needs a stack of `spvc_ir::limits::STACK_BYTES`.
    pub fn prepare(&self, job: &Job) -> Result<Option<Prepared>, Error> {
        self.prepare_within(job, Self::PREPROCESSED_BYTES)
    }

    /// Like [`Self::prepare`], with a preprocessor that reads and keeps at most `bytes`.
    pub fn prepare_within(&self, job: &Job, bytes: usize) -> Result<Option<Prepared>, Error> {
        match self.reduce(job, &mut Budget::Fixed(bytes)) {
            Ok(prepared) => Ok(Some(prepared)),
            Err(ReduceError::OverBudget) => Ok(None),
            Err(ReduceError::Failed(error)) => Err(error),
        }
    }

    /// Keeps what a session has found out from glslang, so that [`Self::prepare`] can handle the next
    /// source that tests the same macros.
    pub fn remember(&self, macros: Vec<PredefinedMacro>) {
        self.glslang.remember(macros);
    }

    pub(crate) fn reduce(&self, job: &Job, budget: &mut Budget) -> Result<Prepared, ReduceError> {
        let reduced = self.language_of(job)?.reduce(job, budget)?;
        Ok(Prepared::new(reduced, job))
    }

    /// Also checks that the source is one that the language can be given.
    pub(crate) fn language_of(&self, job: &Job) -> Result<&dyn Language, Error> {
        let language = self.find(&job.language.0)?;
        Error::check_size("the source", job.source.bytes().len(), MAX_SOURCE_BYTES)?;
        if language.traits().has_front_end && matches!(job.source, Source::Tree(_)) {
            return Err(ErrorKind::Malformed.because("a `kir` message has the language kir"));
        }
        Ok(language)
    }

    pub(crate) fn find(&self, name: &str) -> Result<&dyn Language, Error> {
        let mut languages = self.languages.iter().map(Box::as_ref);
        let found = languages.find(|language| language.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| {
            ErrorKind::UnknownLanguage.because(format!(
                "this server does not compile the language {name:?}; it compiles {}",
                self.language_names().collect::<Vec<_>>().join(", ")
            ))
        })
    }
}
