//! Why a module cannot be retargeted.

use spvc_ir::{DiagnosticKind, Location, Site};
use std::fmt;

/// Returns a [`Refusal`] with this message.
#[macro_export]
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Refusal::new(format!($($message)*)))
    };
}

pub type Result<T, E = Refusal> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// Names the construct.
    pub message: Box<str>,
    pub site: Option<Site>,
    pub is_over_limit: bool,
}

/// A [`Refusal`] in the source's terms.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LocatedRefusal {
    pub message: String,
    /// Such as ``the function `main` ``.
    pub owner: Option<String>,
    /// Known only if the module has lines.
    pub file: Option<String>,
    pub location: Location,
    pub is_over_limit: bool,
}

impl Refusal {
    #[cold]
    pub fn new(message: impl Into<Box<str>>) -> Self {
        Self {
            message: message.into(),
            site: None,
            is_over_limit: false,
        }
    }

    pub fn at(site: Site, message: impl Into<Box<str>>) -> Self {
        Self::new(message).within(site)
    }

    pub fn malformed(what: impl fmt::Display) -> Self {
        Self::new(format!("the module is malformed: {what}"))
    }

    pub fn over_limit(what: &str, limit: usize) -> Self {
        Self {
            is_over_limit: true,
            ..Self::new(format!("{what}: the limit is {limit}"))
        }
    }

    /// From what the verifier or the code generator says of imported code.
    pub fn of_diagnostic(site: Site, kind: DiagnosticKind, message: &str) -> Self {
        let message = match kind {
            DiagnosticKind::Unsupported | DiagnosticKind::Limit => message.to_owned(),
            DiagnosticKind::Invalid => {
                format!("KIR cannot express what the module does here: {message}")
            }
        };
        Self {
            is_over_limit: kind == DiagnosticKind::Limit,
            ..Self::at(site, message)
        }
    }

    /// Gives it this site, unless it has one.
    pub fn within(mut self, site: Site) -> Self {
        self.site.get_or_insert(site);
        self
    }
}

impl From<spvc_spirv::Error> for Refusal {
    fn from(error: spvc_spirv::Error) -> Self {
        Self {
            is_over_limit: matches!(error, spvc_spirv::Error::OverLimit { .. }),
            ..Self::new(error.to_string())
        }
    }
}

impl From<Refusal> for LocatedRefusal {
    fn from(refusal: Refusal) -> Self {
        Self {
            message: refusal.message.into(),
            is_over_limit: refusal.is_over_limit,
            ..Self::default()
        }
    }
}

/// Leaves out the file and the line.
impl fmt::Display for LocatedRefusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.owner {
            Some(owner) => write!(f, "in {owner}: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for LocatedRefusal {}
