//! Finds the `#include` lines that name a file outright.

use std::{collections::HashMap, ffi::OsStr, os::unix::ffi::OsStrExt, path::PathBuf};

use memchr::memmem;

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
        let path = OsStr::from_bytes(&rest[..length]);
        Some(Line {
            name: path.to_string_lossy().into(),
            path: path.into(),
            angled: opening == b'<',
        })
    };
    let lines = memmem::find_iter(text, "include").filter_map(directive);
    without_ambiguous(lines.collect())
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
