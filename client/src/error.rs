//! What a caller is told when a call fails.

use std::fmt;

use crate::proto::Problem;

/// The result of a call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed, after any failover and retries.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Error {
    /// The source or the request was refused, and would be by any server.
    Refused(Box<Problem>),
    /// A server answered, but not with a result: the token was not accepted, the pinned compiler
    /// is not there, it stayed overloaded, or it has a bug.
    Service(Box<Problem>),
    /// No server could be reached in time.
    Unreachable(String),
    /// The configuration cannot be used.
    Config(String),
}

impl Error {
    /// The server's own account of the failure, with its status and diagnostics.
    pub fn problem(&self) -> Option<&Problem> {
        match self {
            Self::Refused(problem) | Self::Service(problem) => Some(problem),
            Self::Unreachable(_) | Self::Config(_) => None,
        }
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        match problem.status {
            400 | 404 | 409 | 413 | 422 => Self::Refused(problem.into()),
            _ => Self::Service(problem.into()),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Refused(problem) | Self::Service(problem) => match &problem.diagnostics[..] {
                [first, rest @ ..] if !first.file.is_empty() => {
                    write!(formatter, "{first}")?;
                    rest.iter()
                        .try_for_each(|next| write!(formatter, "\n{next}"))
                }
                // It is about no source, and only the detail says which server it came from.
                _ => formatter.write_str(&problem.detail),
            },
            Self::Unreachable(message) | Self::Config(message) => formatter.write_str(message),
        }
    }
}

impl std::error::Error for Error {}
