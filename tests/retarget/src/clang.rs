//! Compiles OpenCL C to SPIR-V, with Debian's clang and LLVM translator.

use std::{fs, path::Path, process::Command};

use anyhow::{Context, Result};

/// The inner error means that clang or the translator refused the source, and says which.
pub fn compile(source: &Path, options: &[&str]) -> Result<Result<Vec<u8>, String>> {
    let folder = tempfile::tempdir()?;
    let [bitcode, module] = ["a.bc", "a.spv"].map(|name| folder.path().join(name));
    let mut clang = Command::new("clang-15");
    clang.args([
        "-c",
        "-x",
        "cl",
        "-target",
        "spir64",
        "-emit-llvm",
        "-w",
        "-fno-discard-value-names",
    ]);
    clang.args(options).arg(source).arg("-o").arg(&bitcode);
    let mut translator = Command::new("llvm-spirv-15");
    translator
        .args((!options.contains(&"-cl-std=CL2.0")).then_some("--spirv-max-version=1.0"))
        .arg(&bitcode)
        .arg("-o")
        .arg(&module);
    for mut command in [clang, translator] {
        if let Err(reason) = run(&mut command)? {
            return Ok(Err(reason));
        }
    }
    Ok(Ok(fs::read(module)?))
}

/// What a compiler prints. The inner error is the first that it reports.
pub(crate) fn run(command: &mut Command) -> Result<Result<Vec<u8>, String>> {
    let program = command.get_program().display().to_string();
    let output = command
        .output()
        .with_context(|| format!("cannot run {program}; tests/setup/retarget.sh installs it"))?;
    if output.status.success() {
        return Ok(Ok(output.stdout));
    }
    let messages = String::from_utf8_lossy(&output.stderr);
    let first = messages
        .lines()
        .find(|it| it.contains("error"))
        .or(messages.lines().next());
    let cause = first
        .and_then(|it| it.rsplit("error: ").next())
        .unwrap_or_default();
    Ok(Err(format!("{program} fails: {cause:.80}")))
}
