//! The trait that each source language implements, and the one table of languages.

mod dialect;
mod glsl;
pub(crate) mod glslang;
pub(crate) mod headers;
mod hlsl;
mod includes;
pub(crate) mod kir;
pub(crate) mod opencl;
pub(crate) mod slang;
mod spirv;
mod wgsl;

use serde::{Deserialize, Serialize};
use spvc_frontend::SourceLocation;

use self::{glslang::Memo, kir::CheckedProgram};
use crate::{
    BuildError, BuildInfo, Diagnostic, Error, ErrorKind, Job, Note, PredefinedMacro, Preprocessed,
    Remarks, TranslationUnit, TreeReader, cached::Position, error::Cause,
};

/// Every language, in the order in which the server lists them.
pub(crate) fn all(build: &BuildInfo, read_tree: TreeReader, memo: &Memo) -> Vec<Box<dyn Language>> {
    let glslang = glslang::Glslang::new(build.glslang_version, memo);
    vec![
        Box::new(kir::Kir::new(read_tree)),
        Box::new(glsl::Glsl(glslang.clone())),
        Box::new(hlsl::Hlsl(glslang)),
        Box::new(slang::SlangLanguage(build.slang)),
        Box::new(wgsl::Wgsl::new(build.naga_version)),
        Box::new(opencl::OpenCl(build.clang)),
        Box::new(spirv::Spirv),
    ]
}

/// A source language.
///
/// A language is a value, and holds whatever it needs from outside the driver. KIR holds the server's
/// reader of messages in this way. A front end that is another program holds the object with which the
/// server runs that program. Only [`Language::translate`] and [`Language::preprocess`] may run it, and
/// [`Language::tool`] gives the installed program's identity.
pub(crate) trait Language: Send + Sync {
    /// In lower case.
    fn name(&self) -> &'static str;

    fn traits(&self) -> LanguageTraits;

    /// The front end, if it is someone else's code. It is part of the key of each reduced source.
    fn tool(&self) -> Option<Tool>;

    /// What to install, if the front end is a program that is not there.
    fn why_missing(&self) -> Option<&str> {
        None
    }

    /// Takes out of a job what cannot change its module.
    fn reduce(&self, job: &Job, budget: &mut Budget) -> Result<Reduced, ReduceError>;

    /// Runs the front end.
    fn translate(&self, unit: &TranslationUnit) -> Result<Translation, BuildError>;

    /// Translates the unit to SPIR-V whose `OpLine`s are positions that the job's [`SourceMap`] takes.
    /// `None` if the language has no lines to add.
    fn translate_with_lines(&self, _unit: &TranslationUnit) -> Option<Vec<u32>> {
        None
    }

    /// Whether the front end leaves it to the driver to choose the job's entry point.
    fn keeps_all_entry_points(&self) -> bool {
        false
    }

    /// Expands the source's includes and macros.
    fn preprocess(&self, _job: &Job, _budget: &mut Budget) -> Result<Preprocessed, ReduceError> {
        let error = ErrorKind::Malformed.because("only GLSL and HLSL have a preprocessor");
        Err(error.into())
    }
}

/// Names a language of the [`Compiler`](crate::Compiler) that it came from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LanguageId(pub(crate) String);

/// What the server needs to know about a language.
#[derive(Clone, Copy, Debug)]
pub struct LanguageTraits {
    /// The language reaches the driver as SPIR-V, as all but KIR do. Only then do `strip_names` and
    /// `remove_unused_bindings` apply.
    pub has_front_end: bool,
    /// Whether [`GlslangOptions`](crate::GlslangOptions) apply.
    pub has_glslang_options: bool,
    /// Whether [`OpenClOptions`](crate::OpenClOptions) apply.
    pub has_opencl_options: bool,
    /// Whether [`SlangOptions`](crate::SlangOptions) apply.
    pub has_slang_options: bool,
}

#[derive(Clone, Debug)]
pub struct Tool {
    pub name: &'static str,
    pub version: String,
}

/// How much a language may do to reduce a source.
pub(crate) enum Budget<'a> {
    /// No C++, and no more work than the language's own fixed bound. A preprocessor reads and keeps at
    /// most this many bytes. This is the daemon's budget.
    Fixed(usize),
    /// Anything, as in a worker. What is found out from glslang goes in the list.
    Unlimited(&'a mut Vec<PredefinedMacro>),
}

pub(crate) enum ReduceError {
    /// Only with [`Budget::Fixed`].
    OverBudget,
    Failed(Error),
}

pub(crate) struct Reduced {
    pub(crate) unit: TranslationUnit,
    pub(crate) form: Form,
}

/// What a reduced source is, which decides how its key is made and its diagnostics are located.
pub(crate) enum Form {
    /// A checked program, which has a structural key.
    Program(Box<CheckedProgram>),
    /// SPIR-V that needs no front end.
    Binary,
    /// Text for a front end.
    Text(Box<dyn SourceMap>),
}

/// The way back from a translation unit to the files of one job.
pub(crate) trait SourceMap: Send + Sync {
    fn locate(&self, position: &Position) -> SourceLocation;

    /// What a position calls the unit's own text.
    fn own_file(&self) -> &'static str {
        ""
    }

    /// About how much memory it takes, besides the job's own files.
    fn size(&self) -> usize {
        0
    }

    /// Warnings about what was taken out of the unit.
    fn warnings(&self) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// The names of the included files, but for those that the front end has said it did not read.
    fn included(&self, _unread: &[usize]) -> Vec<String> {
        Vec::new()
    }
}

/// The source map of a unit that is the job's one file, with this name.
pub(crate) struct OneFile(pub(crate) String);

pub(crate) enum Translation {
    Program(Box<CheckedProgram>),
    /// The module has not been validated.
    Spirv {
        words: Vec<u32>,
        remarks: Remarks,
    },
}

impl LanguageTraits {
    const FRONT_END: Self = Self {
        has_front_end: true,
        has_glslang_options: false,
        has_opencl_options: false,
        has_slang_options: false,
    };
}

impl Budget<'_> {
    fn is_fixed(&self) -> bool {
        self.bytes().is_some()
    }

    fn bytes(&self) -> Option<usize> {
        match self {
            Self::Fixed(bytes) => Some(*bytes),
            Self::Unlimited(_) => None,
        }
    }
}

impl From<Error> for ReduceError {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl OneFile {
    pub(crate) fn whole(&self) -> SourceLocation {
        SourceLocation {
            file: self.0.clone(),
            ..SourceLocation::default()
        }
    }
}

impl SourceMap for OneFile {
    /// A position names a file only if it comes from the `OpLine` of a module that the job gave.
    fn locate(&self, position: &Position) -> SourceLocation {
        let (file, line, column) = match position {
            Position::Text { file, line, column } => (file.as_str(), *line, *column),
            Position::Extension(_) => ("", 0, 0),
        };
        let file = if file.is_empty() { &self.0 } else { file }.into();
        SourceLocation { file, line, column }
    }
}

impl Translation {
    fn without_warnings(words: Vec<u32>) -> Self {
        Self::with_warnings(words, Vec::new())
    }

    fn with_warnings(words: Vec<u32>, warnings: Vec<Note>) -> Self {
        let remarks = Remarks {
            warnings,
            unread: Vec::new(),
        };
        Self::Spirv { words, remarks }
    }
}

/// The failure of a front end. At least one of the notes must be an error.
fn invalid_source(notes: Vec<Note>) -> BuildError {
    BuildError(Cause::Notes(ErrorKind::InvalidSource, notes))
}
