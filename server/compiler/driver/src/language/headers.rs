//! The files that a source may reach, for a front end that has a preprocessor of its own.
//!
//! They are numbered, so their own names are not in the key, and checkouts share it.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use spvc_frontend::{SourceLocation, plain_file, preprocess::File};

use super::{SourceMap, includes::Includes};
use crate::{Error, ErrorKind, Include, IncludeDirective, Job, MissingInclude, cached::Position};

/// File 0 is the source, and the others are the headers.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Headers {
    pub(super) contents: Vec<Bytes>,
    /// The file that each name leads to. A name in quotes has the number of the file that includes it.
    pub(super) links: BTreeMap<(Option<usize>, String), usize>,
}

/// The name of each file.
pub(super) struct Names(pub(super) Vec<String>);

/// Each name that a file asks for and whether it is in angle brackets, and whether a macro may give another.
pub(super) type Scanned = (BTreeSet<(String, bool)>, bool);

impl Headers {
    /// Follows every `#include`, whether or not an `#if` rules it out. One that leads nowhere matters only if
    /// the front end comes to it. `scan` finds them in a file, for includes that have only a name.
    pub(super) fn of(
        job: &Job,
        scan: fn(&[u8]) -> Scanned,
        most: usize,
    ) -> Result<(Self, Names), Error> {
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
        numbers.insert(&job.file_name, 0);
        let (mut next, mut has_all_names) = (0, false);
        while let Some(includer) = names.get(next).cloned() {
            let content = next
                .checked_sub(1)
                .map_or(job.source.bytes(), |it| &headers.contents[it]);
            let (mut asked, has_macro) = scan(content);
            asked.extend(stated.remove(includer.as_str()).into_iter().flatten());
            let by_name = job.includes.iter().filter(|it| it.directives.is_empty());
            if has_macro && !std::mem::replace(&mut has_all_names, true) {
                asked.extend(by_name.map(|it| (it.name.clone(), true)));
            }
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
                        headers.contents.push(plain_file(&include.content));
                        names.push(include.name.clone());
                        headers.contents.len()
                    });
                headers
                    .links
                    .insert(((!angled).then_some(next), directive.name), number);
            }
            if headers.count() > most {
                let message = format!("the source includes too many files: the limit is {most}");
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
}

impl Names {
    /// What debug info calls the files. The front end has their texts.
    pub(super) fn for_debug_info(&self, job: &Job) -> Vec<File> {
        let file = |name: &String| File {
            name: job.debug_name(name),
            text: Bytes::new(),
        };
        self.0.iter().map(file).collect()
    }
}

fn missing(include: &Include) -> MissingInclude {
    MissingInclude {
        name: include.name.clone(),
        directive: None,
        hash: Some(include.hash),
    }
}

/// Reads the `#include` lines.
pub(super) fn scan_includes(content: &[u8]) -> Scanned {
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

    fn included(&self, unread: &[usize]) -> Vec<String> {
        let read = (1..self.0.len()).filter(|it| unread.binary_search(it).is_err());
        read.map(|it| self.0[it].clone()).collect()
    }
}
