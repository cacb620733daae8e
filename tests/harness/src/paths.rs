//! Finds the repository, the programs built from it, and the tools that `tests/setup` installs.

use std::{
    env,
    path::{Path, PathBuf},
};

/// The absolute form of a path that is relative to the repository's root.
pub fn repository(path: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
    root.expect("the crate is in tests/").join(path)
}

/// One of spvc's programs, from the same build as the running one.
pub fn program(name: &str) -> PathBuf {
    let this = env::current_exe().unwrap();
    // A documentation test runs from a temporary folder, but Cargo puts a subfolder of the build's
    // folder on the library path.
    let libraries = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let folders = this.ancestors().skip(1).take(2).map(PathBuf::from);
    let folders = folders.chain(env::split_paths(&libraries).map(|it| it.join("..")));
    let mut candidates = folders.map(|folder| folder.join(name));
    let found = candidates.find(|path| path.is_file());
    found.unwrap_or_else(|| panic!("{name} is not built: run `cargo build --workspace` first"))
}

/// A file under `target/tools`, such as `shaderc/bin/glslc`. Panics if it is not installed.
pub fn tool(path: &str) -> PathBuf {
    let path = repository("target/tools").join(path);
    assert!(path.exists(), "{path:?} is missing: tests/run installs it");
    path
}
