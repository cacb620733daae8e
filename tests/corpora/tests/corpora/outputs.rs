//! Outputs and depfiles go where `glslc` and `cc` put them, and harm no other file.

mod clashes;
mod depfiles;
mod names;
mod writing;

use std::{fs, os::unix::fs::MetadataExt};

use spvc_harness::{Run, program};

use crate::fixture::Fixture;

const PLAIN: &str = "#version 450\nvoid main() {}\n";

/// A compute shader with one `#include`. `name` has its own quotes or angle brackets.
fn including(name: &str) -> String {
    format!("#version 450\n#include {name}\nvoid main() {{}}\n")
}

/// Runs a script in which `$client` and `$glslc` are the two programs. Under root the script runs with
/// no capabilities, so that file permissions still apply.
fn shell(fixture: &Fixture, script: &str) -> Run {
    let mut command = fixture.command(if is_root(fixture) { "setpriv" } else { "env" });
    if is_root(fixture) {
        command.args(["--bounding-set=-all", "--inh-caps=-all"]);
    }
    command.env("client", program("spvc-client"));
    command.env("glslc", program("spvc-glslc"));
    Run::of(command.args(["bash", "-ec", script]))
}

fn is_root(fixture: &Fixture) -> bool {
    fs::metadata(fixture.path("")).unwrap().uid() == 0
}
