//! Hashes the code that decides what a compile returns, for the compiler's fingerprint.
//!
//! Only contents and relative names go in, so one source gives one hash wherever it is built.

use std::{collections::BTreeSet, error::Error, fs, path::Path};

use toml::Value;
use walkdir::WalkDir;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result {
    let mut hasher = blake3::Hasher::new();
    let mut crates = Vec::new();
    for module in ["src/kir_message", "src/pipeline"] {
        hash_files(&mut hasher, Path::new(module))?;
        hash_files(&mut hasher, &Path::new(module).with_extension("rs"))?;
    }
    hash_files(&mut hasher, Path::new("compiler/khronos/build.rs"))?;
    let folders = WalkDir::new("compiler").min_depth(1).max_depth(1);
    for folder in folders.sort_by_file_name() {
        let folder = folder?;
        if folder.file_type().is_dir() {
            hash_files(&mut hasher, &folder.path().join("src"))?;
            crates.push(format!("spvc-{}", folder.file_name().display()));
        }
    }
    for library in locked_libraries(crates)? {
        hasher.update(library.as_bytes());
        let mut words = library.split(' ');
        for (name, variable) in [("glslang-sys", "GLSLANG"), ("naga", "NAGA")] {
            if words.clone().next() == Some(name) {
                let version = words.nth(1).unwrap_or_default();
                println!("cargo::rustc-env=SPVC_{variable}_VERSION={name} {version}");
            }
        }
    }
    println!("cargo::rustc-env=SPVC_CODE_HASH={}", hasher.finalize());
    Ok(())
}

fn hash_files(hasher: &mut blake3::Hasher, folder: &Path) -> Result {
    println!("cargo::rerun-if-changed={}", folder.display());
    for file in WalkDir::new(folder).sort_by_file_name() {
        let file = file?;
        // Editors and file managers leave such files about, on one machine and not on the next.
        let name = file.file_name().to_string_lossy();
        if file.file_type().is_file() && !name.starts_with('.') && !name.ends_with('~') {
            let content = blake3::hash(&fs::read(file.path())?);
            hasher.update(format!("{} {content}\n", file.path().display()).as_bytes());
        }
    }
    Ok(())
}

/// The name, version and origin of the given packages and of all that they depend on.
fn locked_libraries(mut pending: Vec<String>) -> Result<BTreeSet<String>> {
    println!("cargo::rerun-if-changed=../Cargo.lock");
    let lock: toml::Table = fs::read_to_string("../Cargo.lock")?.parse()?;
    let packages = lock["package"].as_array().ok_or("no locked packages")?;
    let mut libraries = BTreeSet::new();
    while let Some(dependency) = pending.pop() {
        // A dependency is a name, followed by a version only where the name is not enough.
        let mut words = dependency.split(' ');
        let (name, version) = (words.next(), words.next());
        for package in packages {
            let field = |key| package.get(key).and_then(Value::as_str);
            if field("name") != name || version.is_some() && field("version") != version {
                continue;
            }
            let origin = field("checksum").or(field("source"));
            let parts = [name, field("version"), origin].map(Option::unwrap_or_default);
            if libraries.insert(parts.join(" ") + "\n") {
                let dependencies = package.get("dependencies").and_then(Value::as_array);
                let names = dependencies.into_iter().flatten().filter_map(Value::as_str);
                pending.extend(names.map(String::from));
            }
        }
    }
    Ok(libraries)
}
