//! Compiles the SPIRV-Tools that `spirv-tools-sys` carries, many source files at a time.
//!
//! That crate's own script compiles each of some 190 files alone, and spends most of its time on
//! the same headers and templates again and again. It also keeps the assertions, and a debug check
//! that makes the optimizer more than twice as slow. As one unit, the validator is faster too.

use std::{
    env,
    error::Error,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// The lists below are for this version, which the workspace pins too.
const VERSION: &str = "0.13.3";
/// Fewer would take less time in all, but more memory, and would leave cores idle.
const OPTIMIZER_UNITS: usize = 4;
/// For tools that spvc does not have, or for another build system.
const LEFT_OUT: &[&str] = &[
    "mimalloc",
    "pch_source",
    "pch_source_opt",
    "spirv_fuzzer_options",
    "spirv_reducer_options",
    "timer",
];
/// Names that several files of the validator each define for themselves.
const VALIDATOR_CLASHES: &[&str] = &["GetArrayLength"];
const OPTIMIZER_CLASHES: &[&str] = &[
    "HasFloatingPoint",
    "IsSeparator",
    "kConstantValueInIdx",
    "kDebugDeclareOperandVariableIndex",
    "kEntryPointExecutionModelInIdx",
    "kEntryPointFunctionIdInIdx",
    "kExtInstInstructionInIdx",
    "kExtInstOpInIdx",
    "kExtInstSetIdInIdx",
    "kExtInstSetInIdx",
    "kExtractCompositeIdInIdx",
    "kInsertCompositeIdInIdx",
    "kInsertObjectIdInIdx",
    "kInterpolantInIdx",
    "kLoopMergeContinueBlockIdInIdx",
    "kOpAccessChainInOperandIndexes",
    "kOpEntryPointInOperandInterface",
    "kSelectionMergeMergeBlockIdInIdx",
    "kStoreValIdInIdx",
    "kTypePointerStorageClassInIdx",
    "kTypePointerTypeIdInIdx",
    "kVariableInitIdInIdx",
    "kVariableStorageClassInIdx",
];

fn main() -> Result {
    println!("cargo::rerun-if-changed=build.rs");
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("run this through Cargo")?);
    let package = package_folder(&out)?;
    let sources = |folder| sources_in(&package.join("spirv-tools/source").join(folder));

    let validator = [sources("")?, sources("util")?, sources("val")?].concat();
    let mut units = vec![joined(&validator, VALIDATOR_CLASHES)];
    let optimizer = sources("opt")?;
    let parts = optimizer.chunks(optimizer.len().div_ceil(OPTIMIZER_UNITS));
    units.extend(parts.map(|part| joined(part, OPTIMIZER_CLASHES)));

    let mut build = cc::Build::new();
    for (number, unit) in units.iter().enumerate() {
        let path = out.join(format!("unit{number}.cpp"));
        fs::write(&path, unit)?;
        build.file(path);
    }
    build.file(package.join("src/c/opt.cpp"));
    let headers = [
        "generated",
        "spirv-headers/include",
        "spirv-headers/include/spirv/unified1",
        "spirv-tools",
        "spirv-tools/include",
    ];
    build.includes(headers.map(|folder| package.join(folder)));
    build.cpp(true).std("c++17").opt_level(2).debug(false);
    build.define("NDEBUG", None).warnings(false);
    build.flags(["-fno-exceptions", "-fno-rtti", "-fvisibility=hidden", "-w"]);
    Ok(build.try_compile("spirv-tools")?)
}

/// Cargo has the package by now, as a dependency, but does not tell a build script where. Asked
/// about this workspace, it would first fetch whatever the tests depend on too.
fn package_folder(out: &Path) -> Result<PathBuf> {
    let manifest = out.join("Cargo.toml");
    fs::write(
        &manifest,
        format!(
            "package = {{ name = 'asker', edition = '2024' }}\n\
             lib.path = 'none.rs'\n\
             dependencies.spirv-tools-sys = '={VERSION}'\n\
             [workspace]\n"
        ),
    )?;
    // An earlier run's choices may no longer be at hand.
    fs::write(out.join("Cargo.lock"), "")?;
    let answer = Command::new(env::var_os("CARGO").ok_or("run this through Cargo")?)
        .args(["metadata", "--offline", "--format-version=1"])
        .args(["--filter-platform", &env::var("HOST")?])
        .arg("--manifest-path")
        .arg(manifest)
        .output()?;
    if !answer.status.success() {
        return Err(String::from_utf8_lossy(&answer.stderr).into());
    }
    let metadata: serde_json::Value = serde_json::from_slice(&answer.stdout)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let package = packages.find(|package| package["name"] == "spirv-tools-sys");
    let manifest = package.and_then(|package| package["manifest_path"].as_str());
    Ok(Path::new(manifest.ok_or("Cargo did not find spirv-tools-sys")?).with_file_name(""))
}

fn sources_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut sources = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let is_left_out = LEFT_OUT
            .iter()
            .any(|it| path.ends_with(format!("{it}.cpp")));
        if path.extension().is_some_and(|it| it == "cpp") && !is_left_out {
            sources.push(path);
        }
    }
    sources.sort();
    Ok(sources)
}

/// C++ that includes all of `sources`, each with its own spelling of the names that would clash.
fn joined(sources: &[PathBuf], clashes: &[&str]) -> String {
    let mut text = String::new();
    for (number, source) in sources.iter().enumerate() {
        for name in clashes {
            text += &format!("#undef {name}\n#define {name} {name}{number}\n");
        }
        text += &format!("#include \"{}\"\n", source.display());
    }
    text
}
