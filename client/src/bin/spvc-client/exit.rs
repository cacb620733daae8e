//! The exit statuses.

use std::{fmt::Display, process::ExitCode};

use spvc_client::Error;

use crate::diagnostics;

/// Whoever makes an [`Exit`] has told the user why.
pub(crate) type Outcome<T = ()> = Result<T, Exit>;

/// In order of gravity: of several failures, the greatest is the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    /// Also for a file that cannot be read or written, as in other compilers.
    Refused = 1,
    Usage = 2,
    NoService = 3,
}

impl Exit {
    pub(crate) fn because(self, cause: impl Display) -> Self {
        diagnostics::print_error("spvc-client", cause);
        self
    }

    pub(crate) fn for_error(error: &Error) -> Self {
        match error {
            Error::Refused(_) => Self::Refused,
            Error::Config(_) => Self::Usage,
            _ => Self::NoService,
        }
    }
}

/// The graver of two outcomes.
pub(crate) fn worse(one: Outcome, other: Outcome) -> Outcome {
    one.max(other)
}

impl From<Error> for Exit {
    fn from(error: Error) -> Self {
        Self::for_error(&error).because(error)
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}
