//! The file system that Slang sees. A file's path is its number, unless the module is to show its name.

use std::cell::Cell;

use foldhash::HashMap;
use spvc_frontend::preprocess::File;

use crate::{
    TranslationUnit,
    language::headers::{Scanned, scan_includes},
};

/// The one folder that Slang is told to search.
pub(super) const SEARCHED: &str = "any";

const KEYWORDS: [&str; 3] = ["import", "__include", "implementing"];

pub struct SlangFiles<'a> {
    unit: &'a TranslationUnit,
    paths: Vec<String>,
    numbers: HashMap<String, usize>,
    is_read: Vec<Cell<bool>>,
}

impl<'a> SlangFiles<'a> {
    /// `names` has one for each file, or none.
    pub(super) fn new(unit: &'a TranslationUnit, names: &[File]) -> Self {
        let (mut paths, mut numbers) = (Vec::new(), HashMap::default());
        for number in 0..=unit.headers.count() {
            let mut path = match names.get(number).map(|it| it.name.clone()) {
                Some(name) if number == 0 && !is_plain_argument(&name) => name + ".source",
                Some(name) if !name.is_empty() => name,
                _ => number.to_string(),
            };
            if numbers.contains_key(&path) {
                path += &format!(" ({number})");
            }
            numbers.insert(path.clone(), number);
            paths.push(path);
        }
        // Slang takes an absolute name for a path, without asking where it leads.
        for ((_, name), number) in &unit.headers.links {
            if name.starts_with(['/', '\\']) || name.get(1..2) == Some(":") {
                numbers.entry(name.clone()).or_insert(*number);
            }
        }
        let is_read = vec![Cell::new(false); paths.len()];
        Self {
            unit,
            paths,
            numbers,
            is_read,
        }
    }

    /// The path that a name leads to: beside the file at `includer`, or with `None` in the client's folders.
    pub fn find(&self, includer: Option<&str>, name: &str) -> Option<&str> {
        // An import that a define has named comes from no file.
        let includer = includer.map(|path| self.number(path).unwrap_or(0));
        Some(&self.paths[*self.unit.headers.links.get(&(includer, name.into()))?])
    }

    /// The same for all the paths of one file. `None` if there is none.
    pub fn identity(&self, path: &str) -> Option<&str> {
        Some(&self.paths[self.number(path)?])
    }

    pub fn read(&self, path: &str) -> Option<&'a [u8]> {
        let number = self.number(path)?;
        self.is_read[number].set(true);
        Some(
            number
                .checked_sub(1)
                .map_or(self.unit.source.bytes(), |it| {
                    &self.unit.headers.contents[it]
                }),
        )
    }

    pub(super) fn source(&self) -> &str {
        &self.paths[0]
    }

    pub(super) fn number(&self, path: &str) -> Option<usize> {
        self.numbers.get(path).copied()
    }

    pub(super) fn unread(&self) -> Vec<usize> {
        (1..self.is_read.len())
            .filter(|it| !self.is_read[*it].get())
            .collect()
    }
}

/// The source's path is an argument. As that, `-` is standard input, `a.slang-module` a library and `a.md` a document.
fn is_plain_argument(name: &str) -> bool {
    let extension = name.rsplit_once('.').map_or("", |it| it.1);
    !extension.is_empty()
        && extension.bytes().all(|it| it.is_ascii_alphanumeric())
        && !extension.eq_ignore_ascii_case("md")
}

/// The files that may hold the module whose source is at `name`, as Slang tries them.
pub(super) fn candidates(name: &str) -> Vec<String> {
    let mut sources = vec![name.to_owned(), name.replace('_', "-")];
    sources.dedup();
    let compiled = sources.iter().map(|it| format!("{it}-module"));
    sources.iter().cloned().chain(compiled).collect()
}

/// Reads the `#include` lines and the imports. Any word of an import may be a macro.
pub(super) fn scan(content: &[u8]) -> Scanned {
    let (mut found, text) = (scan_includes(content).0, String::from_utf8_lossy(content));
    let starts = KEYWORDS.iter().flat_map(|word| text.match_indices(word));
    for rest in starts.map(|(at, word)| text[at + word.len()..].trim_start()) {
        let Some((operand, _)) = rest[..rest.floor_char_boundary(1024)].split_once(';') else {
            continue;
        };
        let stem = match operand
            .trim_end()
            .strip_prefix('"')
            .and_then(|it| it.strip_suffix('"'))
        {
            Some(path) => path.trim_end_matches(".slang").to_owned(),
            None if operand.contains(|it: char| {
                !it.is_alphanumeric() && !it.is_whitespace() && !"._".contains(it)
            }) =>
            {
                continue;
            }
            None => operand
                .split('.')
                .map(str::trim)
                .collect::<Vec<_>>()
                .join("/"),
        };
        found.extend(
            candidates(&format!("{stem}.slang"))
                .into_iter()
                .map(|it| (it, false)),
        );
    }
    (found, true)
}
