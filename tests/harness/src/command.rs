//! Runs a command that is expected to succeed.

use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The command's standard output. If it fails, the error holds its standard error.
pub fn output_of(command: &mut Command) -> Result<String> {
    let output = (command.output()).with_context(|| format!("cannot run {command:?}"))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed: {stderr}");
    Ok(String::from_utf8_lossy(&output.stdout).into())
}
