//! From a `CompileRequest` to a job.

use prost::Message;
use spvc_codegen::Api;
use spvc_driver::{
    BindingBase, DEFAULT_FILE_NAME, DebugLevel, Devices, GlslVersion, GlslangOptions, Goal,
    Include, IncludeDirective, Job, LanguageTraits, OpenClOptions, Options, ResourceKind,
    SlangOptions, Source, Stage, Target,
};
use spvc_proto::v1::{self, CompileRequest, ShaderOptions};

use super::Request;
use crate::{
    compiler::COMPILER,
    failure::{Failure, Kind},
};

/// For the target, the features, the file name and the other options together, but not the defines.
pub(crate) const MAX_OPTION_BYTES: usize = 16 << 10;
pub(crate) const MAX_DEVICES: usize = 1024;
const MAX_INCLUDE_NAME_BYTES: usize = 4096;
const DEFAULT_LANGUAGE: &str = "kir";

/// The request must have been through [`fill_in_hashes`]. An option that the language does not have is
/// ignored, so that one set of options can serve the sources of several languages.
pub(crate) fn job(request: Request, devices: Devices) -> Result<(Job, LanguageTraits), Failure> {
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
    let target = target(&request, &devices)?;
    let debug_level = debug_level(&request.debug_level)?;
    let shader = (request.shader.filter(|_| traits.has_front_end)).unwrap_or_default();
    let options = Options {
        target,
        entry: stated(request.entry),
        optimize: goal(&request.optimize)?,
        debug_info: request.debug_info || debug_level.is_some(),
        debug_level: debug_level.unwrap_or_default(),
        workgroup_size: workgroup_size(&request.workgroup_size)?,
        strip_names: shader.strip_names,
        remove_unused_bindings: shader.remove_unused_bindings,
        slang: match traits.has_slang_options {
            true => SlangOptions::new(stage(request.stage.clone())?, &request.slang_options)?,
            false => SlangOptions::default(),
        },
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
        devices,
        disassemble: request.disassemble,
    };
    Ok((job, traits))
}

pub(crate) fn target(request: &CompileRequest, devices: &Devices) -> Result<Target, Failure> {
    let [environment, version] =
        [&request.target, &request.spirv_version].map(|it| Some(&**it).filter(|it| !it.is_empty()));
    let target = |features: &[String]| Target::new(environment, version, features, devices);
    let stated = target(&request.features)?;
    // Whoever asks for such debug info has a debugger that takes it. A described device says for itself.
    let is_for_debugger = debug_level(&request.debug_level)? > Some(DebugLevel::Lines);
    if is_for_debugger && devices.is_empty() && stated.api() == Api::Vulkan {
        return Ok(target(
            &[&request.features[..], &[DebugLevel::EXTENSION.into()]].concat(),
        )?);
    }
    Ok(stated)
}

/// Gives every include and every device's description its hash in canonical form, and checks those that
/// came with their content.
pub(crate) fn fill_in_hashes(request: &mut CompileRequest) -> Result<(), Failure> {
    for include in &mut request.includes {
        fill_in_hash(
            ("the include", &include.name),
            &include.content,
            &mut include.blake3,
        )?;
    }
    if request.devices.len() > MAX_DEVICES {
        return Err(Kind::OverLimit.because(format!(
            "there are too many devices: the limit is {MAX_DEVICES}"
        )));
    }
    let devices = request.devices.iter_mut();
    for device in devices.filter(|it| !it.description.is_empty() || !it.blake3.is_empty()) {
        let (size, limit) = (device.description.len(), spvc_device::MAX_DESCRIPTION_BYTES);
        Failure::check_size("a device's description", size, limit)?;
        fill_in_hash(
            ("the device", &device.name),
            &device.description,
            &mut device.blake3,
        )?;
    }
    Ok(())
}

/// `file` is what kind of file it is, and its name.
fn fill_in_hash(file: (&str, &str), content: &[u8], text: &mut String) -> Result<(), Failure> {
    let stated = (!text.is_empty()).then(|| stated_hash(file, text));
    let hash = match stated.transpose()? {
        Some(stated) if content.is_empty() => stated,
        Some(stated) if stated != blake3::hash(content) => {
            return Err(wrong_hash(file, "is not that of its content"));
        }
        stated => stated.unwrap_or_else(|| blake3::hash(content)),
    };
    text.replace_range(.., &hash.to_hex());
    Failure::check_size(
        "an include's name or a device's",
        file.1.len(),
        MAX_INCLUDE_NAME_BYTES,
    )?;
    if file.1.contains('\0') {
        return Err(
            Kind::Malformed.because("an include's name or a device's cannot hold a NUL character")
        );
    }
    Ok(())
}

fn stated_hash(file: (&str, &str), text: &str) -> Result<blake3::Hash, Failure> {
    blake3::Hash::from_hex(text).map_err(|_| wrong_hash(file, "is not 64 hexadecimal digits"))
}

fn wrong_hash((kind, name): (&str, &str), fault: &str) -> Failure {
    Kind::Malformed.because(format!("the hash of {kind} {name:?} {fault}"))
}

fn include(include: v1::Include) -> Result<Include, Failure> {
    let hash = stated_hash(("the include", &include.name), &include.blake3)?.into();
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
        &request.debug_level,
    ];
    let mut texts = (single.into_iter().chain(&request.features))
        .chain(&request.path_prefix_map)
        .chain(&request.cl_options)
        .chain(&request.slang_options);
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

fn debug_level(name: &str) -> Result<Option<DebugLevel>, Failure> {
    match name {
        "" => Ok(None),
        "lines" => Ok(Some(DebugLevel::Lines)),
        "variables" => Ok(Some(DebugLevel::Variables)),
        "source" => Ok(Some(DebugLevel::Source)),
        _ => Err(Kind::Malformed.because(format!(
            "debug_level is lines, variables or source, not {name:?}"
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
        glslang_defaults: shader.glslang_defaults,
        source_entry: stated(shader.source_entry),
        preamble: shader.preamble,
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
        "combined-sampler" => ResourceKind::CombinedSampler,
        "as" => ResourceKind::AccelerationStructure,
        other => {
            let kinds = "sampler, texture, image, ubo, ssbo, uav, combined-sampler or as";
            return Err(
                Kind::Malformed.because(format!("a binding base is for {kinds}, not {other:?}"))
            );
        }
    };
    Ok(BindingBase {
        kind,
        stage: stage(base.stage)?,
        set: base.set,
        base: base.base,
    })
}
