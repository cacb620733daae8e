//! Reads a command line, with the words of each `@FILE` in its place.

use std::{env, ffi::OsString, fs, path::PathBuf, sync::Mutex};

use crate::{name_to_path, names::word_to_name};

/// A response file may name others, and so itself.
const MOST_FILES: usize = 1000;

/// Those that this process has read. No output may replace one.
pub(crate) static READ: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// This process's arguments, after its own name. As in GCC, an `@` before no file is an argument like any other.
pub fn command_line() -> Result<Vec<OsString>, String> {
    let (mut pending, mut words, mut files) =
        (Vec::from_iter(env::args_os().skip(1).rev()), Vec::new(), 0);
    while let Some(word) = pending.pop() {
        let name = word_to_name(&word);
        let Some(file) = name
            .strip_prefix('@')
            .filter(|it| name_to_path(it).exists())
        else {
            words.push(word);
            continue;
        };
        files += 1;
        let read = match files > MOST_FILES {
            true => Err(format!(
                "it is one of over {MOST_FILES}: does it name itself?"
            )),
            false => read(file),
        };
        let read =
            read.map_err(|cause| format!("cannot read the response file {file:?}: {cause}"))?;
        pending.extend(read.into_iter().rev().map(OsString::from));
    }
    Ok(words)
}

fn read(file: &str) -> Result<Vec<String>, String> {
    READ.lock().unwrap().push(name_to_path(file));
    let bytes = fs::read(name_to_path(file)).map_err(|error| error.to_string())?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) if !text.contains('\0') => split(&text.replace("\r\n", "\n")),
        _ => Err("it should be UTF-8, or UTF-16 with a byte-order mark".into()),
    }
}

#[cfg(unix)]
fn split(text: &str) -> Result<Vec<String>, String> {
    shlex::split(text).ok_or("a quotation has no end".into())
}

#[cfg(windows)]
fn split(text: &str) -> Result<Vec<String>, String> {
    Ok(text.lines().flat_map(winsplit::split).collect())
}
