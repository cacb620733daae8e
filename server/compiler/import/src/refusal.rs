//! Why a module cannot be retargeted.

use spvc_ir::{DiagnosticKind, Location};
use std::fmt;

/// Returns a refusal with this message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Refusal::new(format!($($message)*)))
    };
}

pub(crate) type Result<T> = std::result::Result<T, Refusal>;

/// The comment that stands before each function and variable in the text, and says whose it is.
pub(crate) const PLACE_COMMENT: &str = "// From ";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// Names the construct.
    pub message: String,
    /// Such as ``the function `main` ``.
    pub place: Option<String>,
    pub is_over_limit: bool,
}

impl Refusal {
    pub(crate) fn new(message: String) -> Self {
        Self {
            message,
            place: None,
            is_over_limit: false,
        }
    }

    pub(crate) fn malformed(what: impl fmt::Display) -> Self {
        Self::new(format!("the module is malformed: {what}"))
    }

    pub(crate) fn over_limit(what: &str, limit: usize) -> Self {
        Self {
            is_over_limit: true,
            ..Self::new(format!("{what}: the limit is {limit}"))
        }
    }

    pub(crate) fn within(mut self, place: impl FnOnce() -> String) -> Self {
        self.place.get_or_insert_with(place);
        self
    }

    /// What the checker or the code generator said of a line of the imported text.
    pub(crate) fn in_text(text: &str, at: Location, kind: DiagnosticKind, message: &str) -> Self {
        let lines = text.lines().take(at.line as usize);
        let place = lines.filter_map(|it| it.strip_prefix(PLACE_COMMENT)).last();
        Self {
            message: match kind {
                DiagnosticKind::Unsupported | DiagnosticKind::Limit => message.to_owned(),
                _ => format!("KIR cannot express what the module does here: {message}"),
            },
            place: place.map(str::to_owned),
            is_over_limit: kind == DiagnosticKind::Limit,
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Some(place) => write!(f, "in {place}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Refusal {}
