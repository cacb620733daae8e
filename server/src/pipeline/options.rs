//! Everything in a request but its source.

use spvc_codegen::Target;
use spvc_khronos::Goal;
use spvc_proto::v1::CompileRequest;

use crate::failure::{Failure, Kind};

pub(crate) const LANGUAGES: [&str; 1] = ["kir"];
/// For the target, the features, the file name and the other options together.
pub(crate) const OPTION_BYTES: usize = 16 << 10;

const DEFAULT_TARGET: &str = "vulkan1.2";
pub(super) const DEFAULT_FILE_NAME: &str = "<source>";

pub(super) struct Options {
    pub(super) target: Target,
    pub(super) optimize: Option<Goal>,
    pub(super) debug_info: bool,
    pub(super) file_name: String,
}

impl Options {
    /// KIR has no use for `stage`, `defines` or `includes`, and they make no difference to it.
    pub(super) fn new(request: &CompileRequest) -> Result<Self, Failure> {
        check_size(request)?;
        check_language(&request.language)?;
        let target = Target::new(
            stated(&request.target).unwrap_or(DEFAULT_TARGET),
            stated(&request.spirv_version),
            request.features.iter().map(String::as_str),
        );
        Ok(Self {
            target: target.map_err(|error| Kind::UnknownTarget.because(error))?,
            optimize: goal(&request.optimize)?,
            debug_info: request.debug_info,
            file_name: (stated(&request.file_name).unwrap_or(DEFAULT_FILE_NAME)).into(),
        })
    }

    pub(super) fn debug_file(&self) -> Option<&str> {
        self.debug_info.then_some(&self.file_name)
    }

    pub(super) fn optimize_name(&self) -> &'static str {
        match self.optimize {
            None => "none",
            Some(Goal::Performance) => "performance",
            Some(Goal::Size) => "size",
        }
    }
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
    ];
    let options = single.into_iter().chain(&request.features);
    let size = options.map(|text| text.len() + 1).sum();
    Failure::if_over("the text of the options", size, OPTION_BYTES)?;
    if request.file_name.contains('\0') {
        return Err(Kind::Malformed.because("a file name cannot hold a NUL character"));
    }
    Ok(())
}

fn check_language(language: &str) -> Result<(), Failure> {
    if stated(language).is_none_or(|name| LANGUAGES.contains(&&*name.to_lowercase())) {
        return Ok(());
    }
    Err(Kind::UnknownLanguage.because(format!(
        "this server does not compile the language {language:?}; it compiles {}",
        LANGUAGES.join(", ")
    )))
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
