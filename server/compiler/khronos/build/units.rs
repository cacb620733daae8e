//! Joins C++ files into units, and compiles those into libraries.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
};

use crate::{Result, spirv_tools};

/// A build of one file that includes many.
pub(crate) struct Unit(cc::Build);

impl Unit {
    /// Each source gets its own spelling of the names that would clash.
    pub(crate) fn new(
        mut build: cc::Build,
        path: &Path,
        sources: &[PathBuf],
        clashes: &[&str],
    ) -> Result<Self> {
        let mut text = String::new();
        for (number, source) in sources.iter().enumerate() {
            for name in clashes {
                text += &format!("#undef {name}\n#define {name} {name}{number}\n");
            }
            text += &format!("#include \"{}\"\n", source.display());
        }
        let path = path.with_extension("cpp");
        fs::write(&path, text)?;
        build.file(path);
        Ok(Self(build))
    }
}

pub(crate) fn cpp_build(level: u32) -> cc::Build {
    let mut build = cc::Build::new();
    build.cpp(true).std("c++17").opt_level(level).debug(false);
    build.define("NDEBUG", None).warnings(false);
    build.flags(["-fno-exceptions", "-fvisibility=hidden", "-w"]);
    build
}

/// Compiles all units at once, as far as Cargo's `-j` allows.
pub(crate) fn compile(libraries: Vec<(&str, Vec<Unit>)>) -> Result {
    let start = |Unit(build)| thread::spawn(move || build.try_compile_intermediates());
    let started = Vec::from_iter(
        libraries
            .into_iter()
            .map(|(name, units)| (name, Vec::from_iter(units.into_iter().map(start)))),
    );
    for (name, units) in started {
        let mut library = cpp_build(2);
        for unit in units {
            library.objects(unit.join().map_err(|_| "cc panicked")??);
        }
        // The linker then reads the units in order, and keeps the first copy of each template.
        library
            .link_lib_modifier("+whole-archive")
            .try_compile(name)?;
    }
    Ok(())
}

pub(crate) fn has_stem(path: &Path, test: impl Fn(&str) -> bool) -> bool {
    path.file_stem()
        .and_then(|it| it.to_str())
        .is_some_and(test)
}

pub(crate) fn sources_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut sources = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|it| it == "cpp") {
            sources.push(path);
        }
    }
    sources.sort();
    Ok(sources)
}

/// Of SPIRV-Tools and glslang. Cargo has them by now, as dependencies, but does not tell a build script where. Asked
/// about this workspace, it would first fetch whatever the tests depend on too.
pub(crate) fn package_folders(out: &Path) -> Result<[PathBuf; 2]> {
    let manifest = out.join("Cargo.toml");
    fs::write(
        &manifest,
        format!(
            "package = {{ name = 'asker', edition = '2024' }}\n\
             lib.path = 'none.rs'\n\
             dependencies.spirv-tools-sys = '={}'\n\
             dependencies.glslang-sys = '*'\n\
             [workspace]\n",
            spirv_tools::VERSION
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
    let folder = |name: &str| -> Result<PathBuf> {
        let mut packages = metadata["packages"].as_array().into_iter().flatten();
        let package = packages.find(|package| package["name"] == name);
        let manifest = package.and_then(|package| package["manifest_path"].as_str());
        Ok(Path::new(manifest.ok_or(format!("Cargo did not find {name}"))?).with_file_name(""))
    };
    Ok([folder("spirv-tools-sys")?, folder("glslang-sys")?])
}
