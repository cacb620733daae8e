//! The options of `slangc` that a job may give.

use serde::{Deserialize, Serialize};
use spvc_khronos::glslang;

use crate::{Error, ErrorKind, Stage};

/// Each option, and how many words follow it. No other reaches Slang, so none names a file or a program.
#[rustfmt::skip]
const PASSED: &[(&str, usize)] = &[
    ("-allow-glsl", 0), ("-bindless-space-index", 1), ("-capability", 1), ("-conformance", 1),
    ("-default-image-format-unknown", 0), ("-denorm-mode-fp16", 1), ("-denorm-mode-fp32", 1), ("-denorm-mode-fp64", 1),
    ("-disable-dynamic-dispatch", 0), ("-disable-non-essential-validations", 0), ("-disable-short-circuit", 0),
    ("-emit-spirv-directly", 0), ("-enable-effect-annotations", 0), ("-entry", 1), ("-experimental-feature", 0),
    ("-floating-point-mode", 1), ("-force-glsl-scalar-layout", 0), ("-fp-mode", 1), ("-fspv-reflect", 0),
    ("-fvk-b-shift", 2), ("-fvk-bind-globals", 2), ("-fvk-invert-y", 0), ("-fvk-s-shift", 2), ("-fvk-t-shift", 2),
    ("-fvk-u-shift", 2), ("-fvk-use-c-layout", 0), ("-fvk-use-dx-layout", 0), ("-fvk-use-dx-position-w", 0),
    ("-fvk-use-entrypoint-name", 0), ("-fvk-use-gl-layout", 0), ("-fvk-use-scalar-layout", 0),
    ("-ignore-capabilities", 0), ("-lang", 1), ("-matrix-layout-column-major", 0), ("-matrix-layout-row-major", 0),
    ("-minimum-slang-optimization", 0), ("-msvc-style-bitfield-packing", 0), ("-obfuscate", 0), ("-preserve-params", 0),
    ("-profile", 1), ("-restrictive-capability-check", 0), ("-specialize", 1), ("-spirv-resource-heap-stride", 1),
    ("-spirv-sampler-heap-stride", 1), ("-stage", 1), ("-std", 1), ("-unscoped-enum", 0), ("-validate-uniformity", 0),
    ("-warnings-as-errors", 1), ("-warnings-disable", 1), ("-zero-initialize", 0),
];

const SYNTAXES: [&str; 3] = ["slang", "hlsl", "glsl"];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SlangOptions {
    /// In their order, since a stage or a profile belongs to the entry point before it.
    words: Vec<String>,
    /// What `-lang` has said.
    syntax: Option<String>,
    /// In a unit, that of the Slang which is to compile it.
    pub(super) identity: String,
}

impl SlangOptions {
    /// Each of `options` holds any number. `stage` is that of the job's own entry point.
    pub fn new(stage: Option<Stage>, options: &[String]) -> Result<Self, Error> {
        let mut parsed = Self::default();
        parsed.words.extend(stage.into_iter().flat_map(stage_words));
        let mut words = options.iter().flat_map(|it| it.split_whitespace());
        while let Some(option) = words.next() {
            let count = value_count(option)?;
            let values: Vec<_> = words.by_ref().take(count).collect();
            if values.len() < count || values.iter().any(|it| it.starts_with('-')) {
                return Err(ErrorKind::Malformed
                    .because(format!("the Slang option {option} lacks a value")));
            }
            match (option, &values[..]) {
                ("-lang", [name]) if SYNTAXES.contains(name) => {
                    parsed.syntax = Some(name.to_string())
                }
                ("-lang", _) => {
                    return Err(
                        ErrorKind::Malformed.because("Slang's -lang is slang, hlsl or glsl")
                    );
                }
                _ => parsed
                    .words
                    .extend([option].into_iter().chain(values).map(String::from)),
            }
        }
        Ok(parsed)
    }

    /// As `slangc` does, this goes by the file's extension unless an option says. No option changes `.slang`.
    pub(super) fn choose_syntax(&mut self, file_name: &str) {
        let extension = file_name
            .rsplit('.')
            .next()
            .unwrap_or_default()
            .to_lowercase();
        self.syntax.take_if(|_| extension == "slang");
        let stage = glslang::Stage::of_extension(&extension).filter(|_| self.syntax.is_none());
        if let Some(stage) = stage.filter(|_| !self.words.iter().any(|it| it == "-stage")) {
            self.words.splice(..0, stage_words(Stage(stage)));
        }
        self.syntax.get_or_insert_with(|| match &*extension {
            "hlsl" | "fx" => "hlsl".into(),
            _ if extension == "glsl" || stage.is_some() => "glsl".into(),
            _ => "slang".into(),
        });
    }

    pub(super) fn has_profile(&self) -> bool {
        self.words.iter().any(|it| it == "-profile")
    }

    /// Matrices are by columns for `slangc`, but by rows for its library.
    pub(super) fn defaults(&self) -> String {
        let has_layout = self
            .words
            .iter()
            .any(|it| it.starts_with("-matrix-layout-"));
        let layout = if has_layout {
            ""
        } else {
            "-matrix-layout-column-major"
        };
        format!(
            "{layout} -lang {}",
            self.syntax.as_deref().unwrap_or("slang")
        )
    }

    pub(super) fn words(&self) -> &[String] {
        &self.words
    }
}

fn stage_words(stage: Stage) -> [String; 2] {
    let name = match stage.into() {
        "raygen" => "raygeneration",
        name => name,
    };
    ["-stage", name].map(String::from)
}

fn value_count(option: &str) -> Result<usize, Error> {
    let known = PASSED.iter().find(|it| it.0 == option).map(|it| it.1);
    known
        .or(option.starts_with("-W").then_some(0))
        .ok_or_else(|| {
            let names = Vec::from_iter(PASSED.iter().map(|it| it.0)).join(", ");
            ErrorKind::Malformed.because(format!(
                "unsupported Slang option {option:?}; the options are -W..., {names}"
            ))
        })
}
