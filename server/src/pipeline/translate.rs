//! A worker's job: run a language's front end.

mod hlsl;

use std::time::Instant;

use rspirv::spirv::Capability;
use spvc_codegen::{Api, Target};
use spvc_frontend::{plain_text, preprocess, sources, wgsl};
use spvc_khronos::glslang::{self, Client, ResourceKind, Stage};
use spvc_proto::v1::{CompileRequest, ShaderOptions};
use spvc_spirv::edit;

use super::{
    Language, Note, Outcome, Step,
    build::bug,
    options::{Options, stated},
};
use crate::failure::{Failure, Kind};

/// glslang goes on after an error, and a long source could have a million.
const MAX_NOTES: usize = 200;

/// What a shader is compiled for when it has to be retargeted anyway.
const TO_RETARGET: (Client, u8) = (Client::Vulkan { minor: 1 }, 3);

type Made<T> = (Option<T>, Vec<Note>);

/// The request is one that [`super::Shader`] made.
pub(super) fn translate(step: Step, request: &CompileRequest) -> Result<Outcome, Failure> {
    let start = Instant::now();
    let options = Options::new(request)?;
    let as_bytes =
        |(words, notes): Made<Vec<u32>>| (words.map(|it| spvc_spirv::to_bytes(&it)), notes);
    let (product, mut notes) = match options.language {
        _ if step == Step::Preprocess => {
            let dialect = dialect(&options.target);
            let (text, notes) = with_glslang(request, &options, dialect, glslang::preprocess)?;
            (text.map(String::into_bytes), notes)
        }
        Language::Glsl => as_bytes(from_glsl(request, &options)?),
        Language::Hlsl => as_bytes(hlsl::from_hlsl(request, &options)?),
        Language::Wgsl => as_bytes(from_wgsl(request, &options)),
        Language::Spirv | Language::Kir => as_bytes(from_assembly(request, &options.target)?),
    };
    // Whatever comes before it, the first error stays.
    let first_error = notes.iter().position(|note| note.is_error).unwrap_or(0);
    notes.drain(first_error.min(MAX_NOTES)..first_error);
    notes.truncate(MAX_NOTES + 1);
    Ok(Outcome::Translated {
        product: product.map(Into::into),
        notes,
        time: start.elapsed(),
    })
}

pub(super) fn stage_named(name: &str) -> Result<Stage, Failure> {
    Stage::named(&name.to_lowercase()).ok_or_else(|| {
        let stages = Stage::ALL.map(Stage::name).join(", ");
        Kind::Malformed.because(format!("unknown stage {name:?}; the stages are {stages}"))
    })
}

pub(super) fn binding_bases(
    shader: &ShaderOptions,
    stage: Stage,
) -> Result<Vec<(ResourceKind, u32)>, Failure> {
    let mut bases = Vec::new();
    for base in &shader.binding_bases {
        let kind = match &*base.kind {
            "sampler" => ResourceKind::Sampler,
            "texture" => ResourceKind::Texture,
            "image" => ResourceKind::Image,
            "ubo" => ResourceKind::UniformBuffer,
            "ssbo" => ResourceKind::StorageBuffer,
            "uav" => ResourceKind::UnorderedAccessView,
            other => {
                let kinds = "sampler, texture, image, ubo, ssbo or uav";
                return Err(Kind::Malformed
                    .because(format!("a binding base is for {kinds}, not {other:?}")));
            }
        };
        if stated(&base.stage).map_or(Ok(stage), stage_named)? == stage {
            bases.push((kind, base.base));
        }
    }
    Ok(bases)
}

/// The API and the SPIR-V to write a shader for. No shading language has OpenCL's flavour.
fn dialect(target: &Target) -> (Client, u8) {
    let minor = target
        .environment()
        .name()
        .bytes()
        .last()
        .map_or(0, |digit| digit - b'0');
    match target.api() {
        Api::Vulkan => (Client::Vulkan { minor }, target.spirv_version().minor),
        Api::OpenGl => (Client::OpenGl, 0),
        Api::OpenCl => TO_RETARGET,
    }
}

fn with_glslang<T>(
    request: &CompileRequest,
    options: &Options,
    (client, spirv_minor): (Client, u8),
    call: fn(&glslang::Shader) -> glslang::Output<T>,
) -> Result<Made<T>, Failure> {
    let shader = request.shader.clone().unwrap_or_default();
    let stage = stage_named(&request.stage)?;
    let main_file = preprocess::marker(0);
    let mut preamble = request.defines.concat();
    if options.language == Language::Hlsl {
        // It changes only the module's `OpSourceExtension`s, to those that glslc gives.
        preamble += "#extension GL_GOOGLE_include_directive : enable\n";
    }
    let output = call(&glslang::Shader {
        language: match options.language {
            Language::Hlsl => glslang::Language::Hlsl,
            _ => glslang::Language::Glsl,
        },
        stage,
        client,
        spirv_minor,
        preamble: &preamble,
        text: &request.source,
        entry: stated(&request.entry).unwrap_or("main"),
        debug_file: request.debug_info.then_some(&main_file),
        auto_bind_uniforms: shader.auto_bind_uniforms,
        auto_map_locations: shader.auto_map_locations,
        binding_bases: &binding_bases(&shader, stage)?,
        invert_y: shader.invert_y,
        hlsl_offsets: shader.hlsl_offsets,
        hlsl_16bit_types: shader.hlsl_16bit_types,
    });
    let notes = output.messages.into_iter().map(|message| Note {
        is_error: message.is_error,
        file: message.file,
        line: message.line,
        column: message.column,
        text: message.text,
    });
    Ok((output.product, notes.collect()))
}

/// For OpenGL, a source in Vulkan's dialect is compiled as that, and retargeted.
fn from_glsl(request: &CompileRequest, options: &Options) -> Result<Made<Vec<u32>>, Failure> {
    let own = from_glslang(request, options, dialect(&options.target))?;
    if own.0.is_some() || options.target.api() != Api::OpenGl {
        return Ok(own);
    }
    let vulkans = from_glslang(request, options, TO_RETARGET)?;
    // The dialect that finds fewer errors is the one that the source is in.
    let errors = |made: &Made<_>| made.1.iter().filter(|note| note.is_error).count();
    Ok(if errors(&vulkans) < errors(&own) {
        vulkans
    } else {
        own
    })
}

fn from_glslang(
    request: &CompileRequest,
    options: &Options,
    dialect: (Client, u8),
) -> Result<Made<Vec<u32>>, Failure> {
    let (words, notes) = with_glslang(request, options, dialect, glslang::compile)?;
    let Some(mut words) = words else {
        return Ok((None, notes));
    };
    if let Some(limit) = spvc_frontend::overflow::too_long(&words) {
        return Err(Kind::OverLimit.because(limit));
    }
    // Retargeting moves the bindings that overlap in a module for Vulkan. Here the source means them to.
    if dialect.0 == Client::OpenGl && spvc_import::opengl_collision(&words).is_some() {
        words = edit::without_sets(&words);
    }
    if request.shader.as_ref().is_some_and(|it| it.nan_clamp) {
        words = edit::prefer_numbers_to_nans(&words);
    }
    if request.debug_info {
        let files = request.includes.iter().map(|include| preprocess::File {
            name: include.name.clone(),
            text: include.content.clone(),
        });
        words = sources::name_sources(&words, &files.collect::<Vec<_>>());
    }
    Ok((Some(words), notes))
}

fn from_wgsl(request: &CompileRequest, options: &Options) -> Made<Vec<u32>> {
    let wgsl = wgsl::Options {
        spirv_minor: dialect(&options.target).1,
        can_demote: options.target.has(Capability::DemoteToHelperInvocation),
        entry: stated(&request.entry),
        overrides: &request.defines,
        debug_file: options.debug_file(),
    };
    match wgsl::compile(&request.source, &wgsl) {
        Ok(words) => (Some(words), Vec::new()),
        Err(error) => refused(error.line, error.column, error.message),
    }
}

/// The version is the one in the comment that `spirv-dis` writes, or else the target's.
fn from_assembly(request: &CompileRequest, target: &Target) -> Result<Made<Vec<u32>>, Failure> {
    let text = plain_text(&request.source);
    if text.contains('\0') {
        return Ok(refused(
            0,
            0,
            "this is not SPIR-V: it has no magic number, and is not text".into(),
        ));
    }
    let mut header = text.lines().take_while(|line| line.starts_with(';'));
    let stated = header.find_map(|line| line.strip_prefix("; Version: 1.")?.trim().parse().ok());
    let minor = stated
        .filter(|minor| *minor <= 6)
        .unwrap_or(target.spirv_version().minor);
    Ok(match spvc_khronos::assemble(&text, universal(minor)?) {
        Ok(words) => (Some(words), Vec::new()),
        Err(error) => {
            let (line, column) = error.place().unwrap_or_default();
            refused(line, column, error.to_string())
        }
    })
}

/// The rules of SPIR-V 1.N itself, with no API's.
pub(super) fn universal(minor: u8) -> Result<spvc_khronos::Environment, Failure> {
    format!("spv1.{minor}").parse().map_err(bug("no validator"))
}

fn refused<T>(line: u32, column: u32, text: String) -> Made<T> {
    let note = Note {
        is_error: true,
        file: String::new(),
        line,
        column,
        text,
    };
    (None, vec![note])
}
