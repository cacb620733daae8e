//! The compiler's diagnostics, as a reply carries them.

use spvc_ir::{Diagnostic, DiagnosticKind, Severity};
use spvc_proto::v1;

use crate::{
    failure::{Failure, Kind},
    kir_message::Paths,
};

/// What it takes to point into one asker's source.
pub(super) struct Places {
    pub(super) file: String,
    pub(super) paths: Paths,
}

impl Places {
    pub(super) fn describe(&self, diagnostics: Vec<Diagnostic>) -> Vec<v1::Diagnostic> {
        let describe = |diagnostic: Diagnostic| v1::Diagnostic {
            severity: match diagnostic.severity {
                Severity::Error => "error".into(),
                Severity::Warning => "warning".into(),
            },
            message: diagnostic.message,
            file: self.file.clone(),
            line: diagnostic.location.line,
            column: diagnostic.location.column,
        };
        (self.paths.spell_in(diagnostics).into_iter().map(describe)).collect()
    }

    /// The failure of a source with these diagnostics, named after its weightiest error.
    pub(super) fn failure(&self, diagnostics: Vec<Diagnostic>) -> Failure {
        let kinds = [
            (DiagnosticKind::Limit, Kind::OverLimit),
            (DiagnosticKind::Invalid, Kind::InvalidSource),
            (DiagnosticKind::Unsupported, Kind::Unsupported),
        ];
        let weightiest = kinds.into_iter().find_map(|(wanted, kind)| {
            let matches = |it: &Diagnostic| it.severity == Severity::Error && it.kind == wanted;
            Some((diagnostics.iter().position(matches)?, kind))
        });
        let Some((index, kind)) = weightiest else {
            return Kind::Internal.because("the compiler refused the source without a reason");
        };
        let diagnostics = self.describe(diagnostics);
        let error = &diagnostics[index];
        let place = match error.line {
            0 => String::new(),
            line => format!(":{line}:{}", error.column),
        };
        let failure = kind.because(format!("{}{place}: {}", self.file, error.message));
        Failure {
            diagnostics,
            ..failure
        }
    }
}
