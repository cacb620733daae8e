//! Every way in which a request can fail, and the status of each.

use serde::{Deserialize, Serialize};
use spvc_proto::v1::{Diagnostic, MissingInclude, Problem};

/// Why a request failed. Both protocols send it as a [`Problem`].
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub(crate) kind: Kind,
    pub(crate) detail: String,
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) missing_includes: Vec<MissingInclude>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
        // A detail may quote a request, which may be huge.
        const LONGEST: usize = 4096;
        let mut detail = detail.to_string();
        if detail.len() > LONGEST {
            detail = format!("{}...", &detail[..detail.floor_char_boundary(LONGEST)]);
        }
        Failure {
            kind: self,
            detail,
            diagnostics: Vec::new(),
            missing_includes: Vec::new(),
        }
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
    /// Named after the first error among the diagnostics.
    pub(crate) fn diagnosed(kind: Kind, diagnostics: Vec<Diagnostic>) -> Self {
        let error = diagnostics.iter().find(|it| it.severity == "error");
        let detail = error.map(|error| format!("{}: {}", error.place(), error.message));
        let failure = kind.because(detail.unwrap_or_default());
        Self {
            diagnostics,
            ..failure
        }
    }

    pub(crate) fn over_limit(what: &str, most_bytes: usize) -> Self {
        Kind::OverLimit.because(format!("{what} is over the limit of {most_bytes} bytes"))
    }

    pub(crate) fn if_over(what: &str, bytes: usize, most_bytes: usize) -> Result<(), Self> {
        match bytes > most_bytes {
            true => Err(Self::over_limit(what, most_bytes)),
            false => Ok(()),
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
        }
    }
}

impl From<tokio::task::JoinError> for Failure {
    fn from(error: tokio::task::JoinError) -> Self {
        Kind::Internal.because(error)
    }
}
