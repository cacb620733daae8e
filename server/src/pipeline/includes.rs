//! Finds a request's includes by name. No file is ever read.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use moka::{policy::EvictionPolicy, sync::Cache};
use spvc_frontend::preprocess::{self, File, Header};
use spvc_proto::v1::{Diagnostic, Include, IncludeDirective, MissingInclude};

use super::{options::stated, shader::diagnostic};
use crate::failure::{Failure, Kind};

/// A reply names no more directives than this. The rest come up when these have been sent.
const MAX_MISSING: usize = 256;
const LARGE_HEADER_BYTES: usize = 4096;
/// More than one request can hold of that size.
const REMEMBERED_HEADERS: u64 = 20_000;

pub(super) struct Includes<'a> {
    all: &'a [Include],
    by_directive: HashMap<IncludeDirective, &'a Include>,
    by_name: HashMap<String, &'a Include>,
    missing: Vec<MissingInclude>,
    /// About the first that is missing.
    error: Option<Diagnostic>,
}

/// Whether an include's content is neither in the request nor known.
pub(crate) fn is_only_hash(include: &Include) -> bool {
    static OF_NOTHING: LazyLock<String> = LazyLock::new(|| blake3::hash(b"").to_string());
    include.content.is_empty() && include.blake3 != *OF_NOTHING
}

/// Remembered by hash, since a build reads a large header for every permutation, and leaves out
/// most of it. A small one is not worth the memory.
fn has_only_good_tokens(include: &Include, is_hlsl: bool) -> bool {
    static KNOWN: LazyLock<Cache<(String, bool), bool>> = LazyLock::new(|| {
        let builder = Cache::builder().eviction_policy(EvictionPolicy::lru());
        builder.max_capacity(REMEMBERED_HEADERS).build()
    });
    let check = || preprocess::has_only_good_tokens(&include.content, is_hlsl);
    include.content.len() >= LARGE_HEADER_BYTES
        && KNOWN.get_with((include.blake3.clone(), is_hlsl), check)
}

impl<'a> Includes<'a> {
    /// Each must have its hash.
    pub(super) fn new(all: &'a [Include]) -> Self {
        let (mut by_directive, mut by_name) = (HashMap::default(), HashMap::default());
        for include in all {
            by_directive.extend(include.directives.iter().map(|it| (it.clone(), include)));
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

    pub(super) fn find(&mut self, asked: preprocess::Include, is_hlsl: bool) -> Option<Header> {
        let directive = IncludeDirective {
            name: asked.name.into(),
            includer: asked.includer.into(),
            angled: asked.angled,
        };
        let folder = asked
            .includer
            .rsplit_once('/')
            .filter(|_| !asked.angled && !asked.name.starts_with('/'));
        let beside = || {
            self.by_name
                .get(&normalize(&format!("{}/{}", folder?.0, asked.name)))
        };
        let found = (self.by_directive.get(&directive).or_else(beside))
            .or_else(|| self.by_name.get(&normalize(asked.name)));
        let (name, blake3) = match found {
            Some(include) if !is_only_hash(include) => {
                return Some(Header {
                    file: File {
                        name: include.name.clone(),
                        text: include.content.clone(),
                    },
                    identity: stated(&include.same_as).unwrap_or(&include.name).into(),
                    has_only_good_tokens: has_only_good_tokens(include, is_hlsl),
                });
            }
            Some(include) => (include.name.clone(), include.blake3.clone()),
            None => (asked.name.into(), String::new()),
        };
        let cause = match blake3.is_empty() {
            true => "Cannot find or open include file.",
            false => "The server does not have the content of this hash.",
        };
        let message = || format!("'#include' : {cause} for header name: {}", asked.name);
        self.error
            .get_or_insert_with(|| diagnostic(true, asked.place, message()));
        let missing = MissingInclude {
            name,
            directive: Some(directive),
            blake3,
        };
        if self.missing.len() < MAX_MISSING && !self.missing.contains(&missing) {
            self.missing.push(missing);
        }
        None
    }

    /// Whether a header that was asked for came as a hash that the server does not know.
    pub(super) fn lacks_content(&self) -> bool {
        self.missing.iter().any(|it| !it.blake3.is_empty())
    }

    /// Fails if anything was missing. A header that came as a hash hides what it includes, so
    /// all such are asked for at once.
    pub(super) fn check(mut self) -> Result<(), Failure> {
        let Some(error) = self.error else {
            return Ok(());
        };
        let named: HashSet<_> = self.missing.iter().map(|it| it.name.clone()).collect();
        let hidden = self
            .all
            .iter()
            .filter(|it| is_only_hash(it) && !named.contains(&it.name));
        self.missing.extend(hidden.map(|include| MissingInclude {
            name: include.name.clone(),
            directive: None,
            blake3: include.blake3.clone(),
        }));
        Err(Failure {
            missing_includes: self.missing,
            ..Failure::diagnosed(Kind::MissingIncludes, vec![error])
        })
    }
}

/// Without `.`, and without `..` wherever there is a folder for it to leave.
fn normalize(name: &str) -> String {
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
