//! Where clang finds a source's headers.
//!
//! The client has decided which file each `#include` leads to, so clang must not search. Each file gets a
//! folder of its own, named by its number. Whatever name it includes is there as a file of one line, which
//! includes the right one.

use std::collections::BTreeMap;

use super::VirtualFile;
use crate::language::{headers::Headers, includes::normalize};

const ROOT: &str = "/spvc/";

impl Headers {
    /// The files that clang sees, and the arguments that lead it to them.
    pub(super) fn lay_out<'a>(&'a self, source: &'a [u8]) -> (Vec<VirtualFile<'a>>, Vec<String>) {
        // Each folder is so deep that no name climbs out of it.
        let depth = self.links.keys().map(|it| it.1.matches("..").count()).max();
        let folder = |file: Option<usize>| {
            format!(
                "{ROOT}{}/{}",
                file.map_or("any".into(), |it| it.to_string()),
                "_/".repeat(depth.unwrap_or(0))
            )
        };
        let path = |file: usize| folder(Some(file)) + "(file)";
        let contents = [source]
            .into_iter()
            .chain(self.contents.iter().map(|it| &it[..]));
        let file = |(number, content): (usize, &'a [u8])| VirtualFile {
            paths: vec![path(number)],
            content: content.into(),
        };
        let mut files: Vec<_> = contents.enumerate().map(file).collect();
        let mut ways = BTreeMap::<usize, Vec<String>>::new();
        for ((includer, name), number) in &self.links {
            let folder = if name.starts_with('/') {
                String::new()
            } else {
                folder(*includer)
            };
            ways.entry(*number)
                .or_default()
                .push(normalize(&(folder + name)));
        }
        files.extend(ways.into_iter().map(|(number, paths)| {
            VirtualFile {
                paths,
                content: format!("#include \"{}\"\n", path(number))
                    .into_bytes()
                    .into(),
            }
        }));
        (files, vec![format!("-I{}", folder(None)), path(0)])
    }
}

/// The number of the file at one of the paths that clang sees.
pub(super) fn number_at(path: &str) -> Option<usize> {
    path.strip_prefix(ROOT)?
        .strip_suffix("(file)")?
        .split('/')
        .next()?
        .parse()
        .ok()
}
