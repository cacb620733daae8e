//! The macros that glslang defines itself, such as one for each extension that it has.
//!
//! They depend on the version, the stage and the target, and only glslang knows how. So a worker is
//! asked about each name that a conditional mentions, once.

use std::collections::BTreeSet;

use moka::{policy::EvictionPolicy, sync::Cache};
use spvc_frontend::preprocess::{Predefined as Macro, Version};
use spvc_khronos::glslang::is_newer_than_validator;
use spvc_proto::v1::CompileRequest;

const REMEMBERED: u64 = 50_000;
const LONGEST_NAME: usize = 100;
const MAX_NAMES_AT_ONCE: usize = 4096;

pub(crate) struct Predefined(Cache<(Dialect, String), Macro>);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Dialect {
    pub(super) is_hlsl: bool,
    pub(super) environment: &'static str,
    pub(super) spirv_minor: u8,
    pub(super) stage: &'static str,
    pub(super) version: Option<Version>,
}

/// The names that nobody has asked about yet.
pub(crate) struct Probe {
    dialect: Dialect,
    names: BTreeSet<String>,
}

impl Predefined {
    pub(crate) fn new() -> Self {
        let builder = Cache::builder().eviction_policy(EvictionPolicy::lru());
        Self(builder.max_capacity(REMEMBERED).build())
    }

    /// A name that is not known counts as undefined, and joins the probe.
    pub(super) fn get(&self, dialect: Dialect, name: &str, probe: &mut Option<Probe>) -> Macro {
        if name.len() > LONGEST_NAME {
            return Macro::Absent;
        }
        let key = (dialect, name.to_owned());
        self.0.get(&key).unwrap_or_else(|| {
            let (dialect, name) = key;
            let probe = probe.get_or_insert_with(|| Probe {
                dialect: dialect.clone(),
                names: BTreeSet::new(),
            });
            if probe.dialect == dialect && probe.names.len() < MAX_NAMES_AT_ONCE {
                probe.names.insert(name);
            }
            Macro::Absent
        })
    }

    /// Takes the text that the probe's request gave. If glslang refused its version there is none,
    /// and the compile itself will say why.
    pub(crate) fn learn(&self, probe: Probe, text: &[u8]) {
        let text = String::from_utf8_lossy(text);
        let mut values = text
            .split(';')
            .skip(1)
            .map(|value| value.trim().parse().ok());
        for name in probe.names {
            let value = match values.next().flatten() {
                Some(_) if is_newer_than_validator(&name) => Macro::Withheld,
                value => value.map_or(Macro::Absent, Macro::Value),
            };
            self.0.insert((probe.dialect.clone(), name), value);
        }
    }
}

impl Probe {
    /// A job for `Step::Preprocess`, in which each name becomes its value or stays as it is.
    pub(crate) fn request(&self) -> CompileRequest {
        let Dialect {
            is_hlsl,
            environment,
            spirv_minor,
            stage,
            version,
        } = self.dialect;
        let mut source = version.map_or(String::new(), |version| format!("#version {version}\n"));
        source.extend(self.names.iter().map(|name| format!("; {name}\n")));
        CompileRequest {
            source: source.into(),
            language: if is_hlsl { "hlsl" } else { "glsl" }.into(),
            target: environment.into(),
            spirv_version: format!("1.{spirv_minor}"),
            stage: stage.into(),
            ..CompileRequest::default()
        }
    }
}
