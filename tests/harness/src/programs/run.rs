//! Runs a command to its end, and asserts on its exit status and output.

use std::process::{Command, Output};

/// A command that has finished.
#[derive(Debug, PartialEq)]
pub struct Run {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    /// Standard output, exactly as it was written.
    pub bytes: Vec<u8>,
    /// Standard output, with any invalid UTF-8 replaced.
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        match command.output() {
            Ok(output) => output.into(),
            Err(error) => panic!("cannot run {command:?}: {error}"),
        }
    }

    /// Asserts the exit status, and that standard error contains `complaint`.
    #[track_caller]
    pub fn exits(self, code: i32, complaint: &str) -> Self {
        let Self { stdout, stderr, .. } = &self;
        assert_eq!(self.code, Some(code), "{stdout}{stderr}");
        assert!(stderr.contains(complaint), "no {complaint:?} in: {stderr}");
        self
    }

    /// Asserts that the command succeeded.
    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0, "")
    }

    /// Asserts that the command succeeded with nothing on standard error, and gives its standard output.
    #[track_caller]
    pub fn quiet(self) -> Vec<u8> {
        assert_eq!((self.code, &*self.stderr), (Some(0), ""), "{}", self.stdout);
        self.bytes
    }

    /// Like [`Self::quiet`], for output that must be UTF-8.
    #[track_caller]
    pub fn text(self) -> String {
        String::from_utf8(self.quiet()).unwrap()
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
            bytes: output.stdout,
        }
    }
}
