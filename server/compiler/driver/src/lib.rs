//! The compiler driver: a [`Job`] goes in, and an [`Answer`] or an [`Error`] comes out. It knows no
//! wire format and does no I/O.
//!
//! A job is compiled in three steps, so that a cache can be searched between them:
//!
//! 1. [`Compiler::prepare`] checks or preprocesses the source, which gives its [`CacheKey`] and a
//!    [`TranslationUnit`]. It runs no C++ and has a fixed budget, so the daemon can call it.
//! 2. [`Session::build`] turns the unit into a validated module. It runs in a worker, and only on a
//!    miss. Its result holds for every job of that key.
//! 3. [`Prepared::answer`] describes that result with the job's own names and lines.
//!
//! [`Session::compile`] takes all three steps in a worker, for a job that is over the budget.

mod answer;
mod backend;
mod cached;
mod compiler;
mod disassembly;
mod error;
mod fit;
mod host;
mod job;
mod key;
mod language;
mod locate;
mod optimize;
mod options;
mod pipeline;
mod prepared;
mod retarget;
mod session;
mod target;
#[cfg(test)]
mod tests;
mod unit;
mod validate;

pub use answer::{Answer, Diagnostic, Preprocessed, Severity};
pub use cached::{Built, CachedModule, Note, Remarks, SourceRecord};
pub use compiler::{BuildInfo, Compiler};
pub use disassembly::{MAX_DISASSEMBLY_BYTES, disassemble};
pub use error::{BuildError, Error, ErrorKind, catch_panic};
pub use host::{Host, Lookup, Query};
pub use job::{
    DEFAULT_FILE_NAME, Include, IncludeDirective, Job, MAX_SOURCE_BYTES, MissingInclude, Source,
};
pub use key::{CacheKey, Key, KeyPart};
pub use language::opencl::{Clang, ClangOutput, OpenClOptions, VirtualFile};
pub use language::slang::{Slang, SlangFiles, SlangOptions, SlangOutput};
pub use language::{
    LanguageId, LanguageTraits, Tool,
    glslang::PredefinedMacro,
    kir::{NodePaths, TreeReader, read_kir},
};
pub use options::{BindingBase, DebugLevel, GlslangOptions, Goal, Options, ResourceKind, Stage};
pub use pipeline::{Layout, LayoutBinding, Pipeline, PipelineStage, link};
pub use prepared::Prepared;
pub use session::{Report, Session, Timings};
pub use spvc_device::{Device, Devices};
pub use spvc_frontend::preprocess::Version as GlslVersion;
pub use target::Target;
pub use unit::TranslationUnit;
