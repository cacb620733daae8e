//! Finds the `#include` lines and Slang's imports that name a file outright.

use std::{collections::HashMap, path::PathBuf};

use memchr::memmem;

use crate::names::path_of_bytes;

pub(super) struct Line {
    /// As the server reads it, with U+FFFD for what is not UTF-8.
    pub(super) name: String,
    pub(super) path: PathBuf,
    pub(super) angled: bool,
}

pub(super) fn scan(text: &[u8]) -> Vec<Line> {
    let directive = |at: usize| {
        text[..at].trim_ascii_end().strip_suffix(b"#")?;
        let (&opening, rest) = text[at + "include".len()..]
            .trim_ascii_start()
            .split_first()?;
        let closing = match opening {
            b'"' => b'"',
            b'<' => b'>',
            _ => return None,
        };
        let length = rest
            .iter()
            .take(4096)
            .position(|&it| it == closing || it == b'\n')?;
        let path = path_of_bytes(rest[..length].into());
        Some(Line {
            name: path.to_string_lossy().into(),
            path,
            angled: opening == b'<',
        })
    };
    let lines = memmem::find_iter(text, "include").filter_map(directive);
    without_ambiguous(lines.collect())
}

/// Each file that an import may mean: a module's source or its compiled form, with `_` or with `-`.
pub(super) fn scan_imports(text: &[u8]) -> Vec<Line> {
    let stem = |rest: &[u8]| {
        let length = rest.iter().take(1024).position(|&it| it == b';')?;
        let operand = str::from_utf8(&rest[..length]).ok()?.trim();
        if let Some(path) = operand
            .strip_prefix('"')
            .and_then(|it| it.strip_suffix('"'))
        {
            return Some(path.trim_end_matches(".slang").to_owned());
        }
        let words = Vec::from_iter(operand.split('.').map(str::trim));
        let is_name = words
            .iter()
            .flat_map(|it| it.chars())
            .all(|it| it.is_alphanumeric() || it == '_');
        is_name.then(|| words.join("/"))
    };
    let after =
        |word: &'static str| memmem::find_iter(text, word).map(move |at| &text[at + word.len()..]);
    let stems = ["import", "__include", "implementing"]
        .into_iter()
        .flat_map(after)
        .filter_map(stem);
    let names = stems
        .flat_map(|stem| [stem.replace('_', "-"), stem])
        .flat_map(|it| [format!("{it}.slang"), format!("{it}.slang-module")]);
    names
        .map(|name| Line {
            path: name.clone().into(),
            name,
            angled: false,
        })
        .collect()
}

/// The server cannot tell apart two names that differ only in bytes that are not UTF-8. With neither
/// supplied, it reports them missing, and does not take one file for the other.
fn without_ambiguous(mut lines: Vec<Line>) -> Vec<Line> {
    let mut only_path = HashMap::new();
    for line in lines.iter().filter(|it| it.name.contains('\u{fffd}')) {
        let only = only_path.entry(line.name.clone());
        let only = only.or_insert_with(|| Some(line.path.clone()));
        only.take_if(|path| *path != line.path);
    }
    lines.retain(|line| only_path.get(&line.name) != Some(&None));
    lines
}
