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
        .arg("--spirv-max-version=1.0")
        .arg(&bitcode)
        .arg("-o")
        .arg(&module);
    for mut command in [clang, translator] {
        let program = command.get_program().display().to_string();
        let output = command.output().with_context(|| {
            format!("cannot run {program}; tests/setup/retarget.sh installs it")
        })?;
        if !output.status.success() {
            let first = String::from_utf8_lossy(&output.stderr)
                .lines()
                .next()
                .map(|it| it.rsplit(": ").next().unwrap_or(it).to_owned());
            return Ok(Err(format!(
                "{program} fails: {}",
                first.unwrap_or_default()
            )));
        }
    }
    Ok(Ok(fs::read(module)?))
}
