//! From a `CompileRequest` to a job.

use prost::Message;
use spvc_driver::{
    BindingBase, DEFAULT_FILE_NAME, GlslVersion, GlslangOptions, Goal, Include, IncludeDirective,
    Job, LanguageTraits, OpenClOptions, Options, ResourceKind, Source, Stage, Target,
};
use spvc_proto::v1::{self, CompileRequest, ShaderOptions};

use super::Request;
use crate::{
    compiler::COMPILER,
    failure::{Failure, Kind},
};

/// For the target, the features, the file name and the other options together, but not the defines.
pub(crate) const MAX_OPTION_BYTES: usize = 16 << 10;
const MAX_INCLUDE_NAME_BYTES: usize = 4096;
const DEFAULT_LANGUAGE: &str = "kir";
const DEFAULT_TARGET: &str = "vulkan1.2";

/// The includes must have been through [`fill_in_hashes`]. An option that the language does not have is
/// ignored, so that one set of options can serve the sources of several languages.
pub(crate) fn job(request: Request) -> Result<(Job, LanguageTraits), Failure> {
    let Request {
        message: request,
        kir,
    } = request;
    let (language, traits) = match &*request.language {
        "" => COMPILER.language(DEFAULT_LANGUAGE)?,
        name => COMPILER.language(name)?,
    };
    check_option_texts(&request)?;
    let path_prefix_map = request
        .path_prefix_map
        .iter()
        .map(|entry| path_prefix(entry));
    let path_prefix_map = path_prefix_map.collect::<Result<_, _>>()?;
    let target = Target::new(
        stated(request.target).unwrap_or_else(|| DEFAULT_TARGET.into()),
        stated(request.spirv_version),
        request.features,
    )?;
    let shader = (request.shader.filter(|_| traits.has_front_end)).unwrap_or_default();
    let options = Options {
        target,
        entry: stated(request.entry),
        optimize: goal(&request.optimize)?,
        debug_info: request.debug_info,
        workgroup_size: workgroup_size(&request.workgroup_size)?,
        strip_names: shader.strip_names,
        remove_unused_bindings: shader.remove_unused_bindings,
        glslang: match traits.has_glslang_options {
            true => glslang_options(request.stage, shader)?,
            false => GlslangOptions::default(),
        },
        opencl: match traits.has_opencl_options {
            true => OpenClOptions::new(&request.cl_std, &request.cl_options)?,
            false => OpenClOptions::default(),
        },
    };
    let source = match kir {
        None => Source::File(request.source),
        Some(_) if !request.source.is_empty() && !traits.has_front_end => {
            return Err(Kind::Malformed.because("give `source` or `kir`, not both"));
        }
        Some(encoded) => Source::Tree(encoded),
    };
    let job = Job {
        language,
        source,
        file_name: stated(request.file_name).unwrap_or_else(|| DEFAULT_FILE_NAME.into()),
        includes: (request.includes.into_iter().map(include)).collect::<Result<_, _>>()?,
        defines: request.defines,
        path_prefix_map,
        options,
        disassemble: request.disassemble,
    };
    Ok((job, traits))
}

/// Gives every include its hash in canonical form, and checks those that came with their content.
pub(crate) fn fill_in_hashes(includes: &mut [v1::Include]) -> Result<(), Failure> {
    for include in includes {
        let stated = (!include.blake3.is_empty()).then(|| stated_hash(include));
        let hash = match stated.transpose()? {
            Some(stated) if include.content.is_empty() => stated,
            Some(stated) if stated != blake3::hash(&include.content) => {
                return Err(wrong_hash(include, "is not that of its content"));
            }
            stated => stated.unwrap_or_else(|| blake3::hash(&include.content)),
        };
        include.blake3.replace_range(.., &hash.to_hex());
        Failure::check_size(
            "an include's name",
            include.name.len(),
            MAX_INCLUDE_NAME_BYTES,
        )?;
        if include.name.contains('\0') {
            return Err(Kind::Malformed.because("an include's name cannot hold a NUL character"));
        }
    }
    Ok(())
}

fn stated_hash(include: &v1::Include) -> Result<blake3::Hash, Failure> {
    blake3::Hash::from_hex(&include.blake3)
        .map_err(|_| wrong_hash(include, "is not 64 hexadecimal digits"))
}

fn wrong_hash(include: &v1::Include, fault: &str) -> Failure {
    Kind::Malformed.because(format!(
        "the hash of the include {:?} {fault}",
        include.name
    ))
}

fn include(include: v1::Include) -> Result<Include, Failure> {
    let hash = stated_hash(&include)?.into();
    let directives = include.directives.into_iter().map(|it| IncludeDirective {
        name: it.name,
        includer: it.includer,
        angled: it.angled,
    });
    Ok(Include {
        name: include.name,
        content: include.content,
        hash,
        directives: directives.collect(),
        same_as: stated(include.same_as),
    })
}

/// Protobuf does not tell an empty string from none.
fn stated(text: String) -> Option<String> {
    (!text.is_empty()).then_some(text)
}

fn check_option_texts(request: &CompileRequest) -> Result<(), Failure> {
    let single = [
        &request.target,
        &request.spirv_version,
        &request.language,
        &request.optimize,
        &request.entry,
        &request.file_name,
        &request.stage,
        &request.cl_std,
    ];
    let mut texts = (single.into_iter().chain(&request.features))
        .chain(&request.path_prefix_map)
        .chain(&request.cl_options);
    let size = texts.clone().map(|text| text.len() + 1).sum::<usize>()
        + request.shader.as_ref().map_or(0, Message::encoded_len);
    Failure::check_size("the text of the options", size, MAX_OPTION_BYTES)?;
    if texts.any(|text| text.contains('\0')) {
        return Err(Kind::Malformed.because("an option or a file name cannot hold a NUL character"));
    }
    Ok(())
}

fn path_prefix(entry: &str) -> Result<(String, String), Failure> {
    let (old, new) = entry.rsplit_once('=').ok_or_else(|| {
        Kind::Malformed.because(format!("a path prefix map is OLD=NEW, not {entry:?}"))
    })?;
    Ok((old.into(), new.into()))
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

fn glslang_options(stage_name: String, shader: ShaderOptions) -> Result<GlslangOptions, Failure> {
    let version = stated(shader.glsl_version).map(|text| {
        GlslVersion::parse(&text).ok_or_else(|| {
            Kind::Malformed.because(format!("{text:?} is not a GLSL version, such as 450core"))
        })
    });
    let binding_bases = shader.binding_bases.into_iter().map(binding_base);
    Ok(GlslangOptions {
        version: version.transpose()?,
        stage: stage(stage_name)?,
        auto_bind_uniforms: shader.auto_bind_uniforms,
        auto_map_locations: shader.auto_map_locations,
        binding_bases: binding_bases.collect::<Result<_, _>>()?,
        invert_y: shader.invert_y,
        nan_clamp: shader.nan_clamp,
        hlsl_offsets: shader.hlsl_offsets,
        hlsl_16bit_types: shader.hlsl_16bit_types,
    })
}

fn stage(name: String) -> Result<Option<Stage>, Failure> {
    Ok(stated(name).map(Stage::try_from).transpose()?)
}

fn binding_base(base: v1::BindingBase) -> Result<BindingBase, Failure> {
    let kind = match &*base.kind {
        "sampler" => ResourceKind::Sampler,
        "texture" => ResourceKind::Texture,
        "image" => ResourceKind::Image,
        "ubo" => ResourceKind::UniformBuffer,
        "ssbo" => ResourceKind::StorageBuffer,
        "uav" => ResourceKind::UnorderedAccessView,
        other => {
            let kinds = "sampler, texture, image, ubo, ssbo or uav";
            return Err(
                Kind::Malformed.because(format!("a binding base is for {kinds}, not {other:?}"))
            );
        }
    };
    Ok(BindingBase {
        kind,
        stage: stage(base.stage)?,
        base: base.base,
    })
}
