//! What the preprocessor remembers from one job to the next.
//!
//! glslang defines macros of its own, such as one for each extension that it has. They depend on the
//! version, the stage and the target, and only glslang knows how. So a worker asks glslang about each
//! name that a conditional mentions, and the daemon remembers the worker's answers.

use std::collections::BTreeSet;

use moka::{policy::EvictionPolicy, sync::Cache};
use serde::{Deserialize, Serialize};
use spvc_frontend::preprocess::{self, Predefined, Version};
use spvc_khronos::glslang::{self, Language as Syntax, Stage, is_newer_than_validator};

use crate::{Include, language::dialect::Dialect};

const REMEMBERED_MACROS: u64 = 50_000;
/// A smaller header is checked faster than it is looked up.
const LARGE_HEADER_BYTES: usize = 4096;
/// More large headers than one request can hold.
const REMEMBERED_HEADERS: u64 = 20_000;

/// Its clones share one memory.
#[derive(Clone)]
pub(crate) struct Memo {
    macros: Cache<(Environment, String), Predefined>,
    /// By a header's hash, and whether it is HLSL.
    good_headers: Cache<([u8; 32], bool), bool>,
}

/// What glslang has for one name.
#[derive(Debug, Serialize, Deserialize)]
pub struct PredefinedMacro {
    pub(super) environment: Environment,
    pub(super) name: String,
    pub(super) value: Predefined,
}

/// All that glslang's macros depend on.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Environment {
    pub(super) is_hlsl: bool,
    /// The name of the target's environment, such as `vulkan1.2`.
    pub(super) api: String,
    pub(super) spirv_minor: u8,
    pub(super) stage: String,
    pub(super) version: Option<Version>,
}

/// Names that glslang has yet to be asked about.
pub(super) struct Probe {
    pub(super) environment: Environment,
    pub(super) stage: Stage,
    pub(super) names: BTreeSet<String>,
}

impl Memo {
    pub(crate) fn new() -> Self {
        Self {
            macros: lru(REMEMBERED_MACROS),
            good_headers: lru(REMEMBERED_HEADERS),
        }
    }

    pub(crate) fn remember(&self, macros: Vec<PredefinedMacro>) {
        for it in macros {
            self.macros.insert((it.environment, it.name), it.value);
        }
    }

    pub(super) fn predefined(&self, key: &(Environment, String)) -> Option<Predefined> {
        self.macros.get(key)
    }

    /// Has glslang preprocess a text in which each name becomes its value or stays as it is.
    pub(super) fn probe(&self, probe: Probe, dialect: Dialect) {
        let Probe {
            environment,
            stage,
            names,
        } = probe;
        let version = environment.version;
        let mut source = version.map_or(String::new(), |version| format!("#version {version}\n"));
        source.extend(names.iter().map(|name| format!("; {name}\n")));
        let syntax = match environment.is_hlsl {
            true => Syntax::Hlsl,
            false => Syntax::Glsl,
        };
        let output = glslang::preprocess(&glslang::Shader {
            client: dialect.client,
            spirv_minor: dialect.spirv_minor,
            ..glslang::Shader::new(syntax, stage, source.as_bytes())
        });
        // If glslang refuses the version there is no text, and the compile itself will say why.
        let text = output.product.unwrap_or_default();
        let mut values = (text.split(';').skip(1)).map(|value| value.trim().parse().ok());
        for name in names {
            let value = match values.next().flatten() {
                Some(_) if is_newer_than_validator(&name) => Predefined::Withheld,
                value => value.map_or(Predefined::Absent, Predefined::Value),
            };
            self.macros.insert((environment.clone(), name), value);
        }
    }

    /// Whether a header is known to hold only valid tokens, so that its inactive branches need no
    /// check. A build reads a large header for every permutation, and leaves out most of it.
    pub(super) fn has_only_good_tokens(&self, header: &Include, is_hlsl: bool) -> bool {
        let check = || preprocess::has_only_good_tokens(&header.content, is_hlsl);
        header.content.len() >= LARGE_HEADER_BYTES
            && self.good_headers.get_with((header.hash, is_hlsl), check)
    }
}

fn lru<K, V>(capacity: u64) -> Cache<K, V>
where
    K: std::hash::Hash + Eq + Send + Sync + 'static,
    V: Clone + Send + Sync + 'static,
{
    let builder = Cache::builder().eviction_policy(EvictionPolicy::lru());
    builder.max_capacity(capacity).build()
}
