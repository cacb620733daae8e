//! The headers that a source may reach, and where clang finds them.
//!
//! The client has decided which file each `#include` leads to, so clang must not search. Each file gets a
//! folder of its own, named by its number. Whatever name it includes is there as a file of one line, which
//! includes the right one. So the files' own names are not in the key, and checkouts share it.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use spvc_frontend::SourceLocation;

use super::VirtualFile;
use crate::{
    Error, ErrorKind, Include, IncludeDirective, Job, MissingInclude,
    cached::Position,
    language::{
        SourceMap,
        includes::{Includes, normalize},
    },
};

/// Each is an open file while clang runs, and so is the line that includes it.
const MAX_HEADERS: usize = 400;

const ROOT: &str = "/spvc/";

/// File 0 is the source, and the others are the headers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Headers {
    contents: Vec<Bytes>,
    /// The file that each name leads to. A name in quotes has the number of the file that includes it.
    links: BTreeMap<(Option<usize>, String), usize>,
}

/// The name of each file.
pub(super) struct Names(pub(super) Vec<String>);

impl Headers {
    /// Follows every `#include`, whether or not an `#if` rules it out. One that leads nowhere matters only if
    /// clang comes to it.
    pub(super) fn of(job: &Job) -> Result<(Self, Names), Error> {
        let (includes, mut stated) = (
            Includes::new(&job.includes),
            HashMap::<_, BTreeSet<_>>::default(),
        );
        for it in job.includes.iter().flat_map(|it| &it.directives) {
            stated
                .entry(it.includer.as_str())
                .or_default()
                .insert((it.name.clone(), it.angled));
        }
        let (mut headers, mut names) = (Self::default(), vec![job.file_name.clone()]);
        let (mut numbers, mut lacks_content) = (HashMap::default(), false);
        let mut next = 0;
        while let Some(includer) = names.get(next).cloned() {
            let content = next
                .checked_sub(1)
                .map_or(job.source.bytes(), |it| &headers.contents[it]);
            let (mut asked, has_macro) = directives(content);
            asked.extend(stated.remove(includer.as_str()).into_iter().flatten());
            let by_name = job
                .includes
                .iter()
                .filter(|it| has_macro && it.directives.is_empty());
            asked.extend(by_name.map(|it| (it.name.clone(), true)));
            for (name, angled) in asked {
                let directive = IncludeDirective {
                    name,
                    includer: includer.clone(),
                    angled,
                };
                let Some(include) = includes.get(&directive) else {
                    continue;
                };
                let number = *numbers
                    .entry(include.same_as.as_ref().unwrap_or(&include.name))
                    .or_insert_with(|| {
                        lacks_content |= include.lacks_content();
                        headers.contents.push(include.content.clone());
                        names.push(include.name.clone());
                        headers.contents.len()
                    });
                headers
                    .links
                    .insert(((!angled).then_some(next), directive.name), number);
            }
            if headers.count() > MAX_HEADERS {
                let message =
                    format!("the source includes too many files: the limit is {MAX_HEADERS}");
                return Err(ErrorKind::OverLimit.because(message));
            }
            next += 1;
        }
        if lacks_content {
            // A header without content hides what it includes, so all such are asked for at once.
            let missing_includes = job
                .includes
                .iter()
                .filter(|it| it.lacks_content())
                .map(missing)
                .collect();
            let error = ErrorKind::MissingIncludes
                .because("the server does not have the content of an include's hash");
            return Err(Error {
                missing_includes,
                ..error
            });
        }
        Ok((headers, Names(names)))
    }

    pub(super) fn count(&self) -> usize {
        self.contents.len()
    }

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

fn missing(include: &Include) -> MissingInclude {
    MissingInclude {
        name: include.name.clone(),
        directive: None,
        hash: Some(include.hash),
    }
}

/// Each name that a line includes and whether it is in angle brackets, and whether any line includes a macro.
fn directives(content: &[u8]) -> (BTreeSet<(String, bool)>, bool) {
    let (mut found, mut has_macro) = (BTreeSet::new(), false);
    let text = spvc_frontend::plain_text(content);
    let operands = text.lines().filter_map(|it| {
        it.trim_start()
            .strip_prefix('#')?
            .trim_start()
            .strip_prefix("include")
    });
    for operand in operands.map(str::trim_start) {
        let between =
            |open, close| Some(operand.strip_prefix(open)?.split_once(close)?.0.to_owned());
        match between('"', '"')
            .map(|it| (it, false))
            .or(between('<', '>').map(|it| (it, true)))
        {
            Some(directive) => _ = found.insert(directive),
            None => has_macro = true,
        }
    }
    (found, has_macro)
}

impl SourceMap for Names {
    /// A position has a file's number, or else the name that a `#line` gave.
    fn locate(&self, position: &Position) -> SourceLocation {
        let Position::Text { file, line, column } = position.clone() else {
            return SourceLocation::default();
        };
        let number = if file.is_empty() {
            Some(0)
        } else {
            file.parse().ok()
        };
        let file = number
            .and_then(|it: usize| self.0.get(it))
            .cloned()
            .unwrap_or(file);
        SourceLocation { file, line, column }
    }

    fn size(&self) -> usize {
        self.0.iter().map(String::len).sum()
    }

    fn included(&self) -> Vec<String> {
        self.0[1..].to_vec()
    }
}
