//! Finds the code that decides what is cached, for the compiler's fingerprint.
//!
//! That is every file of the compiler's crates and of the reader of KIR messages, and the libraries that
//! those crates depend on. Test code is left out, so that a new test does not empty a farm's cache. Only
//! contents and relative names are hashed, so one source gives one hash wherever it is built.

use std::{
    collections::{BTreeMap, BTreeSet},
    error::Error,
    fs,
    path::{Path, PathBuf},
};

use toml::{Table, Value};
use walkdir::{DirEntry, WalkDir};

pub(crate) type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// These paths are relative to the server's folder.
pub(crate) const SOURCES: [&str; 3] = ["compiler", "src/kir_message", "src/kir_message.rs"];
pub(crate) const LOCK_FILE: &str = "../Cargo.lock";

pub(crate) struct Inputs {
    /// The content of each file, without its tests.
    pub(crate) files: BTreeMap<PathBuf, Vec<u8>>,
    pub(crate) libraries: BTreeSet<Library>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Library {
    pub(crate) name: String,
    pub(crate) version: String,
    /// Its checksum, or else its source.
    origin: String,
}

impl Inputs {
    pub(crate) fn read(server: &Path) -> Result<Self> {
        let (mut files, mut test_modules, mut dependencies) = (BTreeMap::new(), vec![], vec![]);
        for source in SOURCES {
            for entry in WalkDir::new(server.join(source))
                .into_iter()
                .filter_entry(is_source)
            {
                let entry = entry?;
                if !entry.file_type().is_file() {
                    continue;
                }
                let path = entry.path().strip_prefix(server)?.to_owned();
                let mut content = fs::read(entry.path())?;
                if path.ends_with("Cargo.toml") {
                    dependencies.extend(direct_dependencies(str::from_utf8(&content)?)?);
                    continue;
                }
                if path.extension().is_some_and(|extension| extension == "rs") {
                    let (code, modules) = without_tests(str::from_utf8(&content)?);
                    test_modules.extend(modules.iter().map(|name| module_path(&path, name)));
                    content = code.into();
                }
                files.insert(path, content);
            }
        }
        for module in test_modules {
            files.retain(|path, _| {
                !path.starts_with(&module) && *path != module.with_extension("rs")
            });
        }
        let lock = fs::read_to_string(server.join(LOCK_FILE))?.parse()?;
        let libraries = locked_libraries(&lock, dependencies)?;
        Ok(Self { files, libraries })
    }

    pub(crate) fn hash(&self) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        for (path, content) in &self.files {
            hasher.update(format!("{} {}\n", path.display(), blake3::hash(content)).as_bytes());
        }
        for it in &self.libraries {
            hasher.update(format!("{} {} {}\n", it.name, it.version, it.origin).as_bytes());
        }
        hasher.finalize()
    }
}

fn is_source(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    // Editors and file managers leave such files about, on one machine and not on the next.
    let is_litter = name.starts_with('.') || name.ends_with('~');
    !is_litter && !matches!(&*name, "tests" | "tests.rs" | "benches" | "target")
}

/// Takes the top-level `#[cfg(test)]` modules out of formatted Rust. Also gives the names of those
/// whose code is in files of their own.
fn without_tests(source: &str) -> (String, Vec<String>) {
    let (mut code, mut modules) = (String::new(), Vec::new());
    let mut lines = source.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        let module = (lines.peek().copied()).filter(|_| line.trim_end() == "#[cfg(test)]");
        let Some(declaration) = module.and_then(module_declaration) else {
            code += line;
            continue;
        };
        lines.next();
        match declaration.strip_suffix(';') {
            Some(name) => modules.push(name.into()),
            None => _ = lines.find(|line| line.trim_end() == "}"),
        }
        // The empty line before the module goes with it.
        if code.ends_with("\n\n") {
            code.pop();
        }
    }
    (code, modules)
}

/// Gives `name;` or `name {`, if the line starts a module.
fn module_declaration(line: &str) -> Option<&str> {
    let (visibility, rest) = line.trim_end().split_once("mod ")?;
    let is_module = matches!(visibility, "" | "pub " | "pub(crate) " | "pub(super) ");
    (is_module && rest.ends_with([';', '{'])).then_some(rest)
}

/// The path, without `.rs`, of a module that `parent` declares.
fn module_path(parent: &Path, name: &str) -> PathBuf {
    match ["lib.rs", "main.rs", "mod.rs"]
        .iter()
        .any(|root| parent.ends_with(root))
    {
        true => parent.with_file_name(name),
        false => parent.with_extension("").join(name),
    }
}

/// The dependencies in a crate's manifest, but not those of its tests, which `Cargo.lock` mixes in.
fn direct_dependencies(manifest: &str) -> Result<Vec<String>> {
    let manifest: Table = manifest.parse()?;
    let tables = ["dependencies", "build-dependencies"].map(|key| manifest.get(key)?.as_table());
    Ok(tables
        .into_iter()
        .flatten()
        .flat_map(Table::keys)
        .cloned()
        .collect())
}

/// The given packages and all that they depend on, except the workspace's own crates.
fn locked_libraries(lock: &Table, mut pending: Vec<String>) -> Result<BTreeSet<Library>> {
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
            let Some(origin) = field("checksum").or(field("source")) else {
                continue;
            };
            let library = Library {
                name: name.unwrap_or_default().into(),
                version: field("version").unwrap_or_default().into(),
                origin: origin.into(),
            };
            if libraries.insert(library) {
                let dependencies = package.get("dependencies").and_then(Value::as_array);
                let names = dependencies.into_iter().flatten().filter_map(Value::as_str);
                pending.extend(names.map(String::from));
            }
        }
    }
    Ok(libraries)
}
