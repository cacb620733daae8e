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
    thread,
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
    // Clippy runs this script a second time, in a folder of its own, and links nothing.
    if cfg!(clippy) {
        return Ok(());
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("run this through Cargo")?);
    let package = package_folder(&out)?;
    let sources = |folder| sources_in(&package.join("spirv-tools/source").join(folder));

    let write_unit = |name: String, sources: &[PathBuf], clashes| {
        let path = out.join(name).with_extension("cpp");
        fs::write(&path, joined(sources, clashes)).map(|()| path)
    };

    let mut validator = common_build(&package);
    let all = [sources("")?, sources("util")?, sources("val")?].concat();
    validator.file(write_unit("validator".into(), &all, VALIDATOR_CLASHES)?);
    // Every miss waits for it. GCC would stop inlining early in so large a unit.
    validator.opt_level(3);
    validator.flag_if_supported("--param=inline-unit-growth=200");

    let mut optimizer = common_build(&package);
    let all = sources("opt")?;
    for (number, part) in all.chunks(all.len().div_ceil(OPTIMIZER_UNITS)).enumerate() {
        optimizer.file(write_unit(
            format!("optimizer{number}"),
            part,
            OPTIMIZER_CLASHES,
        )?);
    }
    optimizer.file(package.join("src/c/opt.cpp"));

    let validator = thread::spawn(move || validator.try_compile_intermediates());
    let mut objects = optimizer.try_compile_intermediates()?;
    objects.extend(validator.join().map_err(|_| "cc panicked")??);
    Ok(common_build(&package)
        .objects(objects)
        .try_compile("spirv-tools")?)
}

fn common_build(package: &Path) -> cc::Build {
    let headers = [
        "generated",
        "spirv-headers/include",
        "spirv-headers/include/spirv/unified1",
        "spirv-tools",
        "spirv-tools/include",
    ];
    let mut build = cc::Build::new();
    build.includes(headers.map(|folder| package.join(folder)));
    build.cpp(true).std("c++17").opt_level(2).debug(false);
    build.define("NDEBUG", None).warnings(false);
    build.flags(["-fno-exceptions", "-fno-rtti", "-fvisibility=hidden", "-w"]);
    build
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
    // The locked versions are at hand, even if they have been yanked.
    fs::copy("../../../Cargo.lock", out.join("Cargo.lock"))?;
    let answer = Command::new(env::var_os("CARGO").ok_or("run this through Cargo")?)
        .args(["metadata", "--format-version=1"])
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
