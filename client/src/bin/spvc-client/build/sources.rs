//! The files that a manifest's patterns name.
//!
//! The folders are walked here, because the `glob` crate panics on a name that is not UTF-8.

use std::{
    fs, io,
    path::{Component, Path, PathBuf},
};

use glob::{MatchOptions, Pattern};

use crate::files;

const WILDCARDS: [char; 3] = ['*', '?', '['];

/// A plain path stands for itself, there or not.
pub(super) fn matching(pattern: &str, folder: &Path) -> Result<Vec<PathBuf>, String> {
    let plain = folder.join(pattern);
    if !pattern.contains(WILDCARDS) || plain.exists() {
        return Ok(vec![plain]);
    }
    let mut paths = vec![folder.strip_prefix(".").unwrap_or(folder).to_owned()];
    let parts = Path::new(pattern).components();
    for part in parts.filter(|it| *it != Component::CurDir) {
        let part = part.as_os_str().to_string_lossy();
        let wildcard = Pattern::new(&part)
            .map_err(|error| format!("the pattern {pattern:?}: {}", error.msg))?;
        let mut next = Vec::new();
        for path in paths {
            match &*part {
                "**" => add_folders(path, &mut Vec::new(), &mut next)?,
                _ if part.contains(WILDCARDS) => next.extend(entries(&path, &wildcard)?),
                name => next.push(path.join(name)),
            }
        }
        paths = next;
    }
    paths.retain(|path| path.symlink_metadata().is_ok() && !path.is_dir());
    if paths.is_empty() {
        return Err(format!("no file matches {pattern:?}"));
    }
    Ok(paths)
}

/// Adds a folder and all below it. A link back to one of the folders `above` is not followed.
fn add_folders(
    folder: PathBuf,
    above: &mut Vec<PathBuf>,
    found: &mut Vec<PathBuf>,
) -> Result<(), String> {
    let real = fs::canonicalize(folder.join(".")).ok();
    let Some(real) = real.filter(|it| it.is_dir() && !above.contains(it)) else {
        return Ok(());
    };
    above.push(real);
    let any = Pattern::new("*").expect("the pattern is valid");
    for entry in entries(&folder, &any)?.into_iter().filter(|it| it.is_dir()) {
        add_folders(entry, above, found)?;
    }
    above.pop();
    found.push(folder);
    Ok(())
}

/// Nothing, if `folder` is none.
fn entries(folder: &Path, wildcard: &Pattern) -> Result<Vec<PathBuf>, String> {
    // As in a shell, `*` skips hidden files, such as an editor's lock files.
    let options = MatchOptions {
        require_literal_leading_dot: true,
        ..MatchOptions::new()
    };
    let listed = folder.join(".");
    if !listed.is_dir() {
        return Ok(Vec::new());
    }
    let names = fs::read_dir(&listed)
        .and_then(|all| {
            all.map(|it| Ok(it?.file_name()))
                .collect::<io::Result<Vec<_>>>()
        })
        .map_err(|error| files::cannot("read", folder, error))?;
    let names = names.into_iter();
    let names = names.filter(|name| wildcard.matches_with(&name.to_string_lossy(), options));
    Ok(names.map(|name| folder.join(name)).collect())
}
