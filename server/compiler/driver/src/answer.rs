//! What a job gives, with the job's own names and lines.

use std::fmt::Write;

use serde::{Deserialize, Serialize};
use spvc_frontend::SourceLocation;
use spvc_spirv::reflection::Reflection;

use crate::{CachedModule, Key};

#[derive(Debug, Serialize, Deserialize)]
pub struct Answer {
    pub key: Key,
    pub module: CachedModule,
    pub reflection: Reflection,
    pub warnings: Vec<Diagnostic>,
    /// The names of the includes that the source used, in order of first use.
    pub included: Vec<String>,
    pub disassembly: Option<String>,
}

/// A source with its macros expanded.
#[derive(Debug, Serialize, Deserialize)]
pub struct Preprocessed {
    pub text: String,
    pub warnings: Vec<Diagnostic>,
    pub included: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    pub file: String,
    /// Counts from 1, and is 0 if unknown. So does the column, which counts characters.
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Severity {
    Error,
    Warning,
}

impl Diagnostic {
    pub(crate) fn new(severity: Severity, location: SourceLocation, message: String) -> Self {
        let SourceLocation { file, line, column } = location;
        Self {
            severity,
            message,
            file,
            line,
            column,
        }
    }

    pub(crate) fn error(location: SourceLocation, message: String) -> Self {
        Self::new(Severity::Error, location, message)
    }

    /// `file:line:column: message`, without the numbers that are unknown.
    pub(crate) fn summary(&self) -> String {
        let mut text = self.file.clone();
        for number in [self.line, self.column].into_iter().take_while(|&n| n > 0) {
            let _ = write!(text, ":{number}");
        }
        format!("{text}: {}", self.message)
    }
}
