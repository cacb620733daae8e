//! Errors and warnings, with their places in the source.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub kind: DiagnosticKind,
    pub message: String,
    pub location: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiagnosticKind {
    /// A mistake in the module.
    Invalid,
    /// Something that the target cannot have.
    Unsupported,
    /// Something past one of the [`limits`](crate::limits).
    Limit,
}

/// Lines and columns count from 1, and columns count characters. 0 means unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    pub line: u32,
    pub column: u32,
}

impl Diagnostic {
    pub fn error(kind: DiagnosticKind, location: Location, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            kind,
            message: message.into(),
            location,
        }
    }

    pub fn invalid(location: Location, message: impl Into<String>) -> Self {
        Self::error(DiagnosticKind::Invalid, location, message)
    }

    /// Says that there is more of `what` than `limit`.
    pub fn over_limit(location: Location, what: &str, limit: impl fmt::Display) -> Self {
        let message = format!("{what}: the limit is {limit}");
        Self::error(DiagnosticKind::Limit, location, message)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
        };
        write!(f, "{}: {severity}: {}", self.location, self.message)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.line, self.column)
    }
}
