//! Everything in a request but its source.

use prost::Message;
use spvc_codegen::Target;
use spvc_khronos::{Goal, Recipe};
use spvc_proto::v1::CompileRequest;

use crate::{
    failure::{Failure, Kind},
    key::{KeyPart, fingerprint},
};

pub(crate) const LANGUAGES: [(&str, Language); 5] = [
    ("kir", Language::Kir),
    ("glsl", Language::Glsl),
    ("hlsl", Language::Hlsl),
    ("wgsl", Language::Wgsl),
    ("spirv", Language::Spirv),
];
/// For the target, the features, the file name and the other options together, but not the defines.
pub(crate) const OPTION_BYTES: usize = 16 << 10;

const DEFAULT_TARGET: &str = "vulkan1.2";
pub(super) const DEFAULT_FILE_NAME: &str = "<source>";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    Kir,
    Glsl,
    Hlsl,
    Wgsl,
    Spirv,
}

pub(super) struct Options {
    pub(super) language: Language,
    pub(super) target: Target,
    pub(super) recipe: Recipe,
    /// For kernels that fix none.
    pub(super) workgroup_size: Option<[u32; 3]>,
    pub(super) file_name: String,
    /// What debug info calls the source, if there is to be any.
    debug_file: Option<String>,
}

impl Language {
    pub(crate) fn of(request: &CompileRequest) -> Result<Self, Failure> {
        let name = stated(&request.language).unwrap_or("kir");
        let found = LANGUAGES.iter().find(|it| it.0.eq_ignore_ascii_case(name));
        found.map(|it| it.1).ok_or_else(|| {
            Kind::UnknownLanguage.because(format!(
                "this server does not compile the language {name:?}; it compiles {}",
                LANGUAGES.map(|it| it.0).join(", ")
            ))
        })
    }
}

impl Options {
    /// KIR has no use for `stage`, `defines`, `includes` or `shader`, and they make no difference
    /// to it.
    pub(super) fn new(request: &CompileRequest) -> Result<Self, Failure> {
        check_size(request)?;
        let language = Language::of(request)?;
        let target = Target::new(
            stated(&request.target).unwrap_or(DEFAULT_TARGET),
            stated(&request.spirv_version),
            request.features.iter().map(String::as_str),
        );
        let shader = request
            .shader
            .as_ref()
            .filter(|_| language != Language::Kir);
        let file_name = stated(&request.file_name).unwrap_or(DEFAULT_FILE_NAME);
        let debug_file = map_prefix(file_name, &request.path_prefix_map)?;
        Ok(Self {
            language,
            target: target.map_err(|error| Kind::UnknownTarget.because(error))?,
            recipe: Recipe {
                legalize: false,
                strip_names: shader.is_some_and(|it| it.strip_names),
                goal: goal(&request.optimize)?,
                remove_unused_bindings: shader.is_some_and(|it| it.remove_unused_bindings),
            },
            workgroup_size: workgroup_size(&request.workgroup_size)?,
            file_name: file_name.into(),
            debug_file: request.debug_info.then_some(debug_file),
        })
    }

    pub(super) fn debug_file(&self) -> Option<&str> {
        self.debug_file.as_deref()
    }

    /// `structure` is the hash of the program.
    pub(super) fn key_parts(&self, structure: String) -> Vec<KeyPart> {
        let Self { target, recipe, .. } = self;
        let features: Vec<_> = target.features().map(|feature| feature.name()).collect();
        let optimize = match recipe.goal {
            None => "none",
            Some(Goal::Performance) => "performance",
            Some(Goal::Size) => "size",
        };
        let mut parts = vec![
            ("structure", structure),
            ("environment", target.environment().to_string()),
            ("spirv_version", target.spirv_version().to_string()),
            ("features", features.join(",")),
            ("optimize", optimize.into()),
            ("debug_info", self.debug_file.is_some().to_string()),
            ("compiler", fingerprint().into()),
        ];
        if let Some([x, y, z]) = self.workgroup_size {
            parts.push(("workgroup_size", format!("{x},{y},{z}")));
        }
        if recipe.strip_names {
            parts.push(("strip_names", "true".into()));
        }
        if recipe.remove_unused_bindings {
            parts.push(("remove_unused_bindings", "true".into()));
        }
        parts
    }
}

/// A file's name as debug info has it.
pub(super) fn map_prefix(name: &str, path_prefix_map: &[String]) -> Result<String, Failure> {
    let mut mapped = name.to_owned();
    for entry in path_prefix_map {
        let malformed =
            || Kind::Malformed.because(format!("a path prefix map is OLD=NEW, not {entry:?}"));
        let (old, new) = entry.rsplit_once('=').ok_or_else(malformed)?;
        if let Some(rest) = name.strip_prefix(old) {
            mapped = format!("{new}{rest}");
        }
    }
    Ok(mapped)
}

/// Protobuf does not tell an empty string from none.
pub(super) fn stated(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

fn check_size(request: &CompileRequest) -> Result<(), Failure> {
    let single = [
        &request.target,
        &request.spirv_version,
        &request.language,
        &request.optimize,
        &request.entry,
        &request.file_name,
        &request.stage,
    ];
    let options = (single.into_iter().chain(&request.features)).chain(&request.path_prefix_map);
    let size = options.clone().map(|text| text.len() + 1).sum::<usize>()
        + request.shader.as_ref().map_or(0, Message::encoded_len);
    Failure::if_over("the text of the options", size, OPTION_BYTES)?;
    if options.into_iter().any(|text| text.contains('\0')) {
        return Err(Kind::Malformed.because("an option or a file name cannot hold a NUL character"));
    }
    Ok(())
}

fn workgroup_size(numbers: &[u32]) -> Result<Option<[u32; 3]>, Failure> {
    if numbers.len() > 3 || numbers.contains(&0) {
        return Err(Kind::Malformed.because("a workgroup size is one to three numbers above 0"));
    }
    let axis = |axis| numbers.get(axis).copied().unwrap_or(1);
    Ok((!numbers.is_empty()).then(|| std::array::from_fn(axis)))
}

fn goal(name: &str) -> Result<Option<Goal>, Failure> {
    match name {
        "" | "none" | "false" | "0" => Ok(None),
        "performance" | "true" | "1" => Ok(Some(Goal::Performance)),
        "size" => Ok(Some(Goal::Size)),
        _ => Err(Kind::Malformed.because(format!(
            "optimize is none, performance or size, not {name:?}"
        ))),
    }
}
