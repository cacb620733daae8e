//! Runs the preprocessor on a request, with its includes, its stage and glslang's own macros.

use spvc_frontend::{
    Place,
    preprocess::{self, File, Header, Program, Surroundings, Version},
};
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

/// One reading of the source, as the shader of one stage.
struct Reading<'a> {
    options: &'a Options,
    stage: Stage,
    includes: Includes<'a>,
    predefined: &'a Predefined,
    probe: Option<Probe>,
    /// A conditional has asked for one of glslang's macros, of which it has none for a stage that
    /// the version lacks.
    depends_on_stage: bool,
    /// It has asked for one such as `GL_VERTEX_SHADER`.
    tests_stage: bool,
    /// What `#pragma shader_stage` has said, or what is wrong with it.
    pragma: Option<Result<Stage, Failure>>,
}

/// The stage is what the request says, or else the pragma, or else the file's name.
pub(super) fn preprocess(
    request: &CompileRequest,
    options: &Options,
    purpose: Purpose,
    predefined: &Predefined,
) -> Result<(Program, Option<Stage>), Unready> {
    let settings = preprocess::Options {
        is_hlsl: options.language == Language::Hlsl,
        defines: &request.defines,
        version: forced_version(request)?,
        keep_places: request.debug_info || purpose == Purpose::Preprocess,
        prints_text: purpose == Purpose::Preprocess,
    };
    let read = |stage| {
        let source = File {
            name: options.file_name.clone(),
            text: request.source.clone(),
        };
        let mut reading = Reading {
            options,
            stage,
            includes: Includes::new(&request.includes),
            predefined,
            probe: None,
            depends_on_stage: false,
            tests_stage: false,
            pragma: None,
        };
        let result = preprocess::preprocess(source, settings, &mut reading);
        // After a guess, an error may be only its consequence.
        match reading.probe.take() {
            Some(probe) => Err(Unready::Asks(probe)),
            None => Ok((result, reading)),
        }
    };

    let requested = stated(&request.stage).map(stage_named).transpose()?;
    let mut stage = requested.or_else(|| stage_of_name(&request.file_name));
    let (mut result, mut reading) = read(stage.unwrap_or(Stage::VERTEX))?;
    if requested.is_none() {
        let mut pragma = reading.pragma.take();
        // As glslc does, this looks for the pragma in what a vertex shader would see.
        if reading.tests_stage && reading.stage != Stage::VERTEX {
            let (found, search) = read(Stage::VERTEX)?;
            if search.includes.lacks_content() {
                search.includes.check()?;
            } else if found.is_ok() || search.pragma.is_some() {
                pragma = search.pragma;
            }
        }
        stage = pragma.transpose()?.or(stage);
        if let Some(stage) = stage.filter(|&it| reading.depends_on_stage && it != reading.stage) {
            (result, reading) = read(stage)?;
        }
    }
    reading.includes.check()?;
    let program = result.map_err(|error| {
        let kind = match error.is_over_limit {
            true => Kind::OverLimit,
            false => Kind::InvalidSource,
        };
        Failure::diagnosed(kind, vec![diagnostic(true, error.place, error.message)])
    })?;
    Ok((program, stage))
}

/// Of `a.frag` or `a.frag.glsl`.
fn stage_of_name(name: &str) -> Option<Stage> {
    let name = &name.to_lowercase();
    let name = name
        .strip_suffix(".glsl")
        .or(name.strip_suffix(".hlsl"))
        .unwrap_or(name);
    Stage::of_extension(name.rsplit_once('.')?.1)
}

fn forced_version(request: &CompileRequest) -> Result<Option<Version>, Failure> {
    let text = (request.shader.as_ref()).and_then(|it| stated(&it.glsl_version));
    let parse = |text| {
        let wrong =
            || Kind::Malformed.because(format!("{text:?} is not a GLSL version, such as 450core"));
        Version::parse(text).ok_or_else(wrong)
    };
    text.map(parse).transpose()
}

impl Surroundings for Reading<'_> {
    fn include(&mut self, include: preprocess::Include) -> Option<Header> {
        let is_hlsl = self.options.language == Language::Hlsl;
        self.includes.find(include, is_hlsl)
    }

    fn predefined(&mut self, name: &str, version: Option<Version>) -> preprocess::Predefined {
        let Options {
            language, target, ..
        } = self.options;
        self.depends_on_stage = true;
        self.tests_stage |= name.contains("_SHADER");
        let dialect = Dialect {
            is_hlsl: *language == Language::Hlsl,
            environment: target.environment().name(),
            spirv_minor: target.spirv_version().minor,
            stage: self.stage.name(),
            version,
        };
        self.predefined.get(dialect, name, &mut self.probe)
    }

    fn stage_pragma(&mut self, name: &str, place: Place) {
        let refuse = |cause: String| {
            let error = diagnostic(true, place, format!("'#pragma' : {cause}"));
            Err(Failure::diagnosed(Kind::InvalidSource, vec![error]))
        };
        self.pragma = Some(match (self.pragma.take(), Stage::named(name)) {
            (Some(Err(earlier)), _) => Err(earlier),
            (Some(Ok(first)), stage) if stage != Some(first) => refuse(format!(
                "conflicting stages for 'shader_stage' #pragma: '{name}' (was '{}')",
                first.name()
            )),
            (_, Some(stage)) => Ok(stage),
            (_, None) => refuse(format!(
                "invalid stage for 'shader_stage' #pragma: '{name}'"
            )),
        });
    }
}
