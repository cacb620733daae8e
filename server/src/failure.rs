//! Every way in which a request can fail, and the status of each.

use spvc_driver::ErrorKind;
use spvc_proto::v1::{Diagnostic, MissingInclude, Problem};

use crate::wire;

/// Why a request failed. Both protocols send it as a [`Problem`].
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub(crate) kind: Kind,
    pub(crate) detail: String,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) missing_includes: Vec<MissingInclude>,
    /// Which stage of a pipeline has failed.
    pub(crate) stage: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Malformed,
    UnknownTarget,
    UnknownLanguage,
    Unauthenticated,
    Forbidden,
    NotFound,
    MethodNotAllowed,
    MissingIncludes,
    OtherCompiler,
    OverLimit,
    UnknownEncoding,
    InvalidSource,
    UnknownStage,
    Unsupported,
    WorkerCrash,
    WorkerDeadline,
    WorkerMemory,
    Internal,
    Overloaded,
    Unavailable,
    CallerDeadline,
}

impl Kind {
    pub(crate) fn because(self, detail: impl ToString) -> Failure {
        Failure {
            kind: self,
            // The driver cuts a message short if it quotes too much of the request.
            ..ErrorKind::Internal.because(detail).into()
        }
    }

    /// Whether a worker died under the job, or was killed.
    pub(crate) fn is_worker_loss(self) -> bool {
        matches!(
            self,
            Self::WorkerCrash | Self::WorkerDeadline | Self::WorkerMemory
        )
    }

    /// The end of the problem's `type`. Clients match on it, so it never changes.
    pub(crate) fn name(self) -> &'static str {
        self.describe().1
    }

    fn describe(self) -> (u32, &'static str, &'static str) {
        match self {
            Self::Malformed => (400, "malformed", "The request is malformed"),
            Self::UnknownTarget => (400, "target", "There is no such target"),
            Self::UnknownLanguage => (400, "language", "This server has no such language"),
            Self::Unauthenticated => (401, "unauthenticated", "A valid token is needed"),
            Self::Forbidden => (403, "forbidden", "The request is not allowed"),
            Self::NotFound => (404, "not-found", "There is no such thing"),
            Self::MethodNotAllowed => (405, "method", "The route has no such method"),
            Self::MissingIncludes => (409, "includes", "The server needs more includes"),
            Self::OtherCompiler => (412, "compiler", "This server has another compiler"),
            Self::OverLimit => (413, "limit", "The input is over a limit"),
            Self::UnknownEncoding => (415, "encoding", "The content encoding is unknown"),
            Self::InvalidSource => (422, "source", "The source does not compile"),
            Self::UnknownStage => (422, "stage", "The shader's stage is not known"),
            Self::Unsupported => (422, "unsupported", "The target cannot run the source"),
            Self::WorkerCrash => (422, "crash", "The compile crashed"),
            Self::WorkerDeadline => (422, "deadline", "The compile took too long"),
            Self::WorkerMemory => (422, "memory", "The compile took too much memory"),
            Self::Internal => (500, "internal", "This is a bug in spvc"),
            Self::Overloaded => (503, "overloaded", "The server is overloaded"),
            Self::Unavailable => (503, "unavailable", "The server cannot do this now"),
            Self::CallerDeadline => (504, "timeout", "The caller's time ran out"),
        }
    }
}

impl Failure {
    pub(crate) fn over_limit(what: &str, limit: usize) -> Self {
        spvc_driver::Error::over_limit(what, limit).into()
    }

    /// Fails if `bytes` is over `limit`.
    pub(crate) fn check_size(what: &str, bytes: usize, limit: usize) -> Result<(), Self> {
        Ok(spvc_driver::Error::check_size(what, bytes, limit)?)
    }
}

impl From<spvc_driver::Error> for Failure {
    fn from(error: spvc_driver::Error) -> Self {
        let kind = match error.kind {
            ErrorKind::Malformed => Kind::Malformed,
            ErrorKind::UnknownTarget => Kind::UnknownTarget,
            ErrorKind::UnknownLanguage => Kind::UnknownLanguage,
            ErrorKind::UnknownStage => Kind::UnknownStage,
            ErrorKind::MissingIncludes => Kind::MissingIncludes,
            ErrorKind::OverLimit => Kind::OverLimit,
            ErrorKind::InvalidSource => Kind::InvalidSource,
            ErrorKind::Unsupported => Kind::Unsupported,
            // The service cancels a job only when it has the result from elsewhere.
            ErrorKind::Cancelled | ErrorKind::Internal => Kind::Internal,
        };
        let missing = error.missing_includes.into_iter();
        Self {
            kind,
            detail: error.message,
            diagnostics: wire::diagnostics(error.diagnostics),
            missing_includes: missing.map(wire::missing_include).collect(),
            stage: None,
        }
    }
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        let (status, name, title) = failure.kind.describe();
        let mut diagnostics = failure.diagnostics;
        if diagnostics.is_empty() {
            // A client that shows only diagnostics must still show the cause.
            diagnostics.push(Diagnostic {
                severity: "error".into(),
                message: failure.detail.clone(),
                ..Diagnostic::default()
            });
        }
        Self {
            r#type: format!("urn:spvc:problem:{name}"),
            title: title.into(),
            status,
            detail: failure.detail,
            diagnostics,
            retry_after_seconds: (status == 503).then_some(1),
            missing_includes: failure.missing_includes,
            stage: failure.stage,
        }
    }
}

impl From<tokio::task::JoinError> for Failure {
    fn from(error: tokio::task::JoinError) -> Self {
        Kind::Internal.because(error)
    }
}
