//! Errors and warnings in glslc's form, with its count at the end.

use std::process::ExitCode;

use spvc_client::{
    drop_in::{complain, in_one_line},
    proto::Diagnostic,
};

#[derive(Default)]
pub(crate) struct Messages {
    pub(crate) hides_warnings: bool,
    pub(crate) warnings_are_errors: bool,
    pub(crate) has_failed: bool,
    warnings: usize,
    errors: usize,
}

impl Messages {
    /// Says whether none of them counted as an error.
    pub(crate) fn report(&mut self, diagnostics: &[Diagnostic]) -> bool {
        let (mut text, errors_before) = (String::new(), self.errors);
        for Diagnostic {
            severity,
            message,
            file,
            line,
            ..
        } in diagnostics
        {
            let severity = match severity.as_str() {
                "warning" if self.hides_warnings => continue,
                "warning" if self.warnings_are_errors => "error",
                severity => severity,
            };
            self.warnings += usize::from(severity == "warning");
            self.errors += usize::from(severity == "error");
            let file = in_one_line(file);
            text += &match (file.as_str(), line) {
                ("", _) => format!("glslc: {severity}: {message}\n"),
                (_, 0) => format!("{file}: {severity}: {message}\n"),
                _ => format!("{file}:{line}: {severity}: {message}\n"),
            };
        }
        complain(&text);
        self.errors == errors_before
    }

    /// For a failure that is not in a source.
    pub(crate) fn fail(&mut self, cause: String) {
        self.has_failed = true;
        complain(&format!("glslc: error: {cause}\n"));
    }

    pub(crate) fn finish(self) -> ExitCode {
        let counts = [(self.warnings, "warning"), (self.errors, "error")].into_iter();
        let counted = |(count, noun)| format!("{count} {noun}{}", if count > 1 { "s" } else { "" });
        let counts: Vec<_> = counts
            .filter(|(count, _)| *count > 0)
            .map(counted)
            .collect();
        if !counts.is_empty() {
            complain(&format!("{} generated.\n", counts.join(" and ")));
        }
        ExitCode::from(u8::from(self.has_failed || self.errors > 0))
    }
}
