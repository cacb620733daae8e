//! Outputs and depfiles go where `glslc` and `cc` put them, and harm no other file.

mod clashes;
mod depfiles;
mod names;
mod writing;

use std::{fs, os::unix::fs::MetadataExt};

use spvc_harness::{Run, program};

use crate::desk::Desk;

const PLAIN: &str = "#version 450\nvoid main() {}\n";

/// A compute shader that includes what follows `#include`.
fn including(name: &str) -> String {
    format!("#version 450\n#include {name}\nvoid main() {{}}\n")
}

/// Runs a script in which `$client` and `$glslc` are the two programs. Permissions hold for it even
/// if the tests run as root, since it then has no capabilities.
fn shell(desk: &Desk, script: &str) -> Run {
    let mut command = desk.command(if is_root(desk) { "setpriv" } else { "env" });
    if is_root(desk) {
        command.args(["--bounding-set=-all", "--inh-caps=-all"]);
    }
    command.env("client", program("spvc-client"));
    command.env("glslc", program("spvc-glslc"));
    Run::of(command.args(["bash", "-ec", script]))
}

fn is_root(desk: &Desk) -> bool {
    fs::metadata(desk.path("")).unwrap().uid() == 0
}
