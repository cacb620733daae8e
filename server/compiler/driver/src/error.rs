//! Why a job failed.

use std::{
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
};

use serde::{Deserialize, Serialize};

use crate::{Diagnostic, MissingInclude, Note, Severity, language::kir::Refusal};

/// The failure of one job, with that job's own file names and lines.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub diagnostics: Vec<Diagnostic>,
    pub missing_includes: Vec<MissingInclude>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrorKind {
    /// The job's options make no sense.
    Malformed,
    UnknownTarget,
    UnknownLanguage,
    UnknownStage,
    MissingIncludes,
    OverLimit,
    InvalidSource,
    /// The source is valid, but the target cannot run it.
    Unsupported,
    /// The host answered [`Lookup::Cancel`](crate::Lookup::Cancel).
    Cancelled,
    /// A bug in the compiler.
    Internal,
}

/// The failure of a translation unit. All jobs that share the unit share it, so it holds none of
/// their names or lines: [`Prepared::error`](crate::Prepared::error) adds those.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BuildError(pub(crate) Cause);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Cause {
    /// At least one of the notes is an error.
    Notes(ErrorKind, Vec<Note>),
    /// The target cannot run these parts of a KIR program.
    Refusals(Vec<Refusal>),
    /// The front end has come to an `#include` or an import that any of these files would do for, and the
    /// note says where.
    MissingInclude(Vec<String>, Note),
    /// The failure is about the module as a whole.
    Unlocated(Error),
}

impl ErrorKind {
    pub fn because(self, message: impl ToString) -> Error {
        // A message may quote the source, which may be huge.
        const MAX_BYTES: usize = 4096;
        let mut message = message.to_string();
        if message.len() > MAX_BYTES {
            message = format!("{}...", &message[..message.floor_char_boundary(MAX_BYTES)]);
        }
        Error {
            kind: self,
            message,
            diagnostics: Vec::new(),
            missing_includes: Vec::new(),
        }
    }
}

impl Error {
    /// Fails if `bytes` is over `limit`.
    pub fn check_size(what: &str, bytes: usize, limit: usize) -> Result<(), Self> {
        match bytes > limit {
            true => Err(Self::over_limit(what, limit)),
            false => Ok(()),
        }
    }

    pub fn over_limit(what: &str, limit: usize) -> Self {
        ErrorKind::OverLimit.because(format!("{what} is over the limit of {limit} bytes"))
    }

    /// Takes its message from the first error among the diagnostics.
    pub(crate) fn diagnosed(kind: ErrorKind, diagnostics: Vec<Diagnostic>) -> Self {
        let first = diagnostics.iter().find(|it| it.severity == Severity::Error);
        let error = kind.because(first.map(Diagnostic::summary).unwrap_or_default());
        Self {
            diagnostics,
            ..error
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<Error> for BuildError {
    fn from(error: Error) -> Self {
        Self(Cause::Unlocated(error))
    }
}

/// Turns a panic into an internal error, so that it fails only one job.
pub fn catch_panic<T, E: From<Error>>(work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = (panic.downcast_ref::<String>().map(String::as_str))
            .or_else(|| panic.downcast_ref::<&str>().copied())
            .unwrap_or("no message");
        let error = ErrorKind::Internal.because(format!("the compiler panicked: {message}"));
        Err(error.into())
    })
}

/// For `map_err`, where only a bug can cause the error.
pub(crate) fn internal<E: fmt::Display>(what: &str) -> impl Fn(E) -> Error {
    move |error| ErrorKind::Internal.because(format!("{what}: {error}"))
}
