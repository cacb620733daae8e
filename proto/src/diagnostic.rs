//! A [`Diagnostic`] on one line.

use std::fmt;

use crate::v1::Diagnostic;

/// `file:line:column: severity: message`, the form that editors and build tools recognize.
impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let place = self.place();
        if !place.is_empty() {
            write!(formatter, "{place}: ")?;
        }
        write!(formatter, "{}: {}", self.severity, self.message)
    }
}

impl Diagnostic {
    /// `file:line:column`, or as much of it as is known.
    pub fn place(&self) -> String {
        let numbers = [self.line, self.column].into_iter().take_while(|&n| n > 0);
        let file = Some(self.file.clone()).filter(|file| !file.is_empty());
        let parts = file.into_iter().chain(numbers.map(|n| n.to_string()));
        parts.collect::<Vec<_>>().join(":")
    }
}
