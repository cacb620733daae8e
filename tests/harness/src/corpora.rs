//! Other projects' shaders. Each package is fetched once, into `target/corpora`.

pub mod fetch;
pub mod glslang;
pub mod gpui;
pub mod llama;
pub mod slang;
pub mod vello;

use std::{
    fs, io,
    path::{Path, PathBuf},
};

/// The files in and below a folder whose names end in one of these, in order.
fn files_below(folder: &Path, endings: &[&str]) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(files_below(&path, endings)?);
        } else if endings
            .iter()
            .any(|it| path.to_string_lossy().ends_with(it))
        {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
