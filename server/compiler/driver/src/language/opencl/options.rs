//! OpenCL C's build options.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind};

const VERSIONS: [&str; 5] = ["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"];
const DEFAULT_VERSION: &str = "CL1.2";

/// The options that clang is given. No other text of a request reaches it as an option.
const PASSED: [&str; 9] = [
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-single-precision-constant",
    "-cl-unsafe-math-optimizations",
    "-w",
    "-Werror",
];

/// These allow or ask for what is so in any case.
const WITHOUT_EFFECT: [&str; 6] = [
    "-cl-denorms-are-zero",
    "-cl-kernel-arg-info",
    "-cl-no-subgroup-ifp",
    "-cl-opt-disable",
    "-cl-strict-aliasing",
    "-cl-uniform-work-group-size",
];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct OpenClOptions {
    /// Empty for a language other than OpenCL C.
    version: String,
    flags: BTreeSet<String>,
}

impl OpenClOptions {
    /// `version` may be empty. Each of `options` holds any number, as `clBuildProgram` takes them.
    pub fn new(version: &str, options: &[String]) -> Result<Self, Error> {
        let (mut version, mut flags) = (version, BTreeSet::new());
        for option in options.iter().flat_map(|it| it.split_whitespace()) {
            if let Some(stated) = option.strip_prefix("-cl-std=") {
                version = stated;
            } else if PASSED.contains(&option) {
                flags.insert(option.to_owned());
            } else if !WITHOUT_EFFECT.contains(&option) {
                let known = [&PASSED[..], &WITHOUT_EFFECT].concat().join(", ");
                return Err(ErrorKind::Malformed.because(format!(
                    "unknown OpenCL option {option:?}; the options are -cl-std=, {known}"
                )));
            }
        }
        let wanted = if version.is_empty() {
            DEFAULT_VERSION
        } else {
            version
        };
        let is_wanted = |it: &&str| it.eq_ignore_ascii_case(wanted) || &it[2..] == wanted;
        let version = VERSIONS.into_iter().find(is_wanted).ok_or_else(|| {
            ErrorKind::Malformed.because(format!(
                "the version of OpenCL C is one of {}, not {wanted:?}",
                VERSIONS.join(", ")
            ))
        })?;
        Ok(Self {
            version: version.into(),
            flags,
        })
    }

    pub(super) fn arguments(&self) -> impl Iterator<Item = String> {
        self.flags
            .iter()
            .cloned()
            .chain([format!("-cl-std={}", self.version)])
    }

    pub(super) fn is_fast(&self) -> bool {
        self.flags.contains("-cl-fast-relaxed-math")
            || self.flags.contains("-cl-unsafe-math-optimizations")
    }

    pub(super) fn is_correctly_rounded(&self) -> bool {
        self.flags
            .contains("-cl-fp32-correctly-rounded-divide-sqrt")
    }
}
