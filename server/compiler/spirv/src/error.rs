use std::fmt::Display;

pub type Result<T> = std::result::Result<T, Error>;

/// Why a module cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the module is malformed: {0}")]
    Malformed(String),
    /// An opcode, an enumerant or an instruction set that rspirv's grammar lacks.
    #[error("{0}")]
    Unknown(String),
    #[error("{what}: the limit is {limit}")]
    OverLimit { what: &'static str, limit: usize },
}

impl Error {
    #[cold]
    pub(crate) fn malformed(what: impl Display) -> Self {
        Self::Malformed(what.to_string())
    }
}
