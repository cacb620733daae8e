//! Finds a job's includes by name. No file is ever read.

use foldhash::{HashMap, HashSet};
use spvc_frontend::preprocess;

use crate::{Diagnostic, Error, ErrorKind, Include, IncludeDirective, MissingInclude};

/// An error names no more directives than this. The rest come up when these have been sent.
const MAX_MISSING: usize = 256;

pub(super) struct Includes<'a> {
    all: &'a [Include],
    by_directive: HashMap<&'a IncludeDirective, &'a Include>,
    by_name: HashMap<String, &'a Include>,
    missing: Vec<MissingInclude>,
    /// The error about the first include that is missing.
    error: Option<Diagnostic>,
}

impl<'a> Includes<'a> {
    pub(super) fn new(all: &'a [Include]) -> Self {
        let (mut by_directive, mut by_name) = (HashMap::default(), HashMap::default());
        for include in all {
            by_directive.extend(include.directives.iter().map(|it| (it, include)));
            if include.directives.is_empty() {
                by_name.insert(normalize(&include.name), include);
            }
        }
        Self {
            all,
            by_directive,
            by_name,
            missing: Vec::new(),
            error: None,
        }
    }

    /// The file that a directive leads to, with or without its content.
    pub(super) fn get(&self, directive: &IncludeDirective) -> Option<&'a Include> {
        let IncludeDirective {
            name,
            includer,
            angled,
        } = directive;
        let beside_includer = || {
            let (folder, _) = includer
                .rsplit_once('/')
                .filter(|_| !angled && !name.starts_with('/'))?;
            self.by_name.get(&normalize(&format!("{folder}/{name}")))
        };
        let found = self.by_directive.get(directive).or_else(beside_includer);
        found
            .or_else(|| self.by_name.get(&normalize(name)))
            .copied()
    }

    /// Gives `None` for an include that is missing, which [`Self::check`] then reports.
    pub(super) fn find(&mut self, asked: preprocess::Include) -> Option<&'a Include> {
        let directive = IncludeDirective {
            name: asked.name.into(),
            includer: asked.includer.into(),
            angled: asked.angled,
        };
        let (name, hash) = match self.get(&directive) {
            Some(include) if !include.lacks_content() => return Some(include),
            Some(include) => (include.name.clone(), Some(include.hash)),
            None => (asked.name.into(), None),
        };
        let cause = match hash {
            None => "Cannot find or open include file.",
            Some(_) => "The server does not have the content of this hash.",
        };
        let message = || format!("'#include' : {cause} for header name: {}", asked.name);
        (self.error).get_or_insert_with(|| Diagnostic::error(asked.place, message()));
        let missing = MissingInclude {
            name,
            directive: Some(directive),
            hash,
        };
        if self.missing.len() < MAX_MISSING && !self.missing.contains(&missing) {
            self.missing.push(missing);
        }
        None
    }

    /// Whether a header that was asked for came as a hash that the server does not know.
    pub(super) fn lacks_content(&self) -> bool {
        self.missing.iter().any(|it| it.hash.is_some())
    }

    /// Fails if anything was missing. A header without content hides what it includes, so the error
    /// asks for every such header at once.
    pub(super) fn check(mut self) -> Result<(), Error> {
        let Some(error) = self.error else {
            return Ok(());
        };
        let named: HashSet<_> = self.missing.iter().map(|it| it.name.clone()).collect();
        let hidden = (self.all.iter()).filter(|it| it.lacks_content() && !named.contains(&it.name));
        self.missing.extend(hidden.map(|include| MissingInclude {
            name: include.name.clone(),
            directive: None,
            hash: Some(include.hash),
        }));
        Err(Error {
            missing_includes: self.missing,
            ..Error::diagnosed(ErrorKind::MissingIncludes, vec![error])
        })
    }
}

/// Removes `.` from a path, and each `..` together with the folder before it.
pub(super) fn normalize(name: &str) -> String {
    let mut parts = Vec::new();
    for part in name.split('/') {
        match (part, parts.last()) {
            (".", _) | ("", Some(_)) => {}
            ("..", Some(&last)) if last != ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
