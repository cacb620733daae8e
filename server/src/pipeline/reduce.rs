//! Runs the preprocessor on a request, with its includes and glslang's own macros around it.

use spvc_frontend::preprocess::{self, File, Program, Surroundings, Version};
use spvc_khronos::glslang::Stage;
use spvc_proto::v1::CompileRequest;

use super::{
    Language, Purpose, Unready,
    includes::Includes,
    options::{Options, stated},
    predefined::{Dialect, Predefined, Probe},
    shader::diagnostic,
    translate::stage_named,
};
use crate::failure::{Failure, Kind};

/// What the request says, or else the pragma, or else the file's name: `a.frag`, `a.frag.glsl`.
pub(super) fn stage_of(
    request: &CompileRequest,
    pragma: Option<&str>,
) -> Result<Option<Stage>, Failure> {
    let name = &request.file_name.to_lowercase();
    let name = name
        .strip_suffix(".glsl")
        .or(name.strip_suffix(".hlsl"))
        .unwrap_or(name);
    Ok(match (stated(&request.stage), pragma) {
        (Some(stated), _) => Some(stage_named(stated)?),
        (None, Some(pragma)) => Stage::named(pragma),
        (None, None) => name
            .rsplit_once('.')
            .and_then(|(_, it)| Stage::of_extension(it)),
    })
}

pub(super) fn preprocess(
    request: &CompileRequest,
    options: &Options,
    purpose: Purpose,
    predefined: &Predefined,
) -> Result<Program, Unready> {
    let version = request
        .shader
        .as_ref()
        .and_then(|it| stated(&it.glsl_version))
        .map(|text| {
            let wrong = || {
                Kind::Malformed.because(format!("{text:?} is not a GLSL version, such as 450core"))
            };
            Version::parse(text).ok_or_else(wrong)
        });
    let source = File {
        name: options.file_name.clone(),
        text: request.source.clone(),
    };
    let settings = preprocess::Options {
        is_hlsl: options.language == Language::Hlsl,
        defines: &request.defines,
        version: version.transpose()?,
        keep_places: request.debug_info || purpose == Purpose::Preprocess,
    };
    let mut around = Around {
        request,
        options,
        includes: Includes::new(&request.includes),
        predefined,
        probe: None,
    };
    let result = preprocess::preprocess(source, settings, &mut around);
    // After a guess, an error may be only its consequence.
    if let Some(probe) = around.probe {
        return Err(Unready::Asks(probe));
    }
    around.includes.check()?;
    result.map_err(|error| {
        let kind = if error.is_over_limit {
            Kind::OverLimit
        } else {
            Kind::InvalidSource
        };
        Failure::diagnosed(kind, vec![diagnostic(true, error.place, error.message)]).into()
    })
}

struct Around<'a> {
    request: &'a CompileRequest,
    options: &'a Options,
    includes: Includes<'a>,
    predefined: &'a Predefined,
    probe: Option<Probe>,
}

impl Surroundings for Around<'_> {
    fn include(&mut self, include: preprocess::Include) -> Option<File> {
        self.includes.find(include)
    }

    fn predefined(
        &mut self,
        name: &str,
        version: Option<Version>,
        pragma: Option<&str>,
    ) -> Option<i32> {
        let Options {
            language, target, ..
        } = self.options;
        let stage = stage_of(self.request, pragma).ok().flatten();
        let dialect = Dialect {
            is_hlsl: *language == Language::Hlsl,
            environment: target.environment().name(),
            spirv_minor: target.spirv_version().minor,
            stage: stage.unwrap_or(Stage::VERTEX).name(),
            version,
        };
        self.predefined.get(dialect, name, &mut self.probe)
    }
}
