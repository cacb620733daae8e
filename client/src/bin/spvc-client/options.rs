//! The options that say what to compile a source for, and how.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    str::FromStr,
};

use clap::{
    Args,
    builder::{PathBufValueParser, TypedValueParser},
};
use serde::Deserialize;
use spvc_client::{
    Includes, path_to_name,
    proto::{BindingBase, CompileRequest, Device, ShaderOptions},
};

use crate::files;

#[derive(Args, Clone)]
pub(crate) struct Options {
    /// The environment, such as vulkan1.3, opengl4.5 or opencl1.2 [default: the device's, or vulkan1.2]
    #[arg(short, long, value_name = "ENV")]
    target: Option<String>,
    /// A file from `vulkaninfo --json`, a Vulkan profile, or a built-in one's name; repeat it for several
    #[arg(long = "device", value_name = "FILE|NAME", value_parser = PathBufValueParser::new().try_map(device))]
    devices: Vec<Device>,
    /// What to add to the device or take from it, such as Int64,Int8 or all,-Int64
    #[arg(
        short,
        long,
        value_name = "LIST",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    features: Vec<String>,
    /// The SPIR-V version, such as 1.3 [default: the environment's]
    #[arg(long, value_name = "VERSION")]
    spirv_version: Option<String>,
    /// Compile only this entry point
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Run the Khronos optimizer
    #[arg(long, value_name = "GOAL", value_parser = ["none", "performance", "size"])]
    optimize: Option<String>,
    /// The same: -O for performance, -Os for size, -O0 for none
    #[arg(short = 'O', value_name = "LEVEL", value_parser = ["2", "s", "0"], hide_possible_values = true, overrides_with_all = ["optimize", "level"])]
    level: Option<String>,
    /// Put names, lines and the file name in the module
    #[arg(short = 'g', long)]
    debug_info: bool,
    /// More than lines, for a graphics debugger; -gV is variables, and -gVS source
    #[arg(long, value_name = "LEVEL", value_parser = ["lines", "variables", "source"])]
    debug_level: Option<String>,
    /// In debug info, write NEW where a file's name starts with OLD
    #[arg(long, value_name = "OLD=NEW")]
    path_prefix_map: Vec<OsString>,
    /// kir, glsl, hlsl, slang, wgsl, opencl or spirv [default: by the file's extension]
    #[arg(short = 'x', long)]
    language: Option<String>,
    /// vertex, fragment, compute... [default: by #pragma shader_stage, or the file's extension]
    #[arg(long)]
    stage: Option<String>,
    /// Define a macro, or set a WGSL override
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Look for includes and Slang's modules in this directory
    #[arg(short = 'I', long = "include-dir", value_name = "DIR")]
    include_dirs: Vec<PathBuf>,
    /// For a kernel that fixes no workgroup size of its own
    #[arg(long, value_name = "X,Y,Z", value_delimiter = ',')]
    workgroup_size: Vec<u32>,
    /// The version of OpenCL C, such as CL2.0 [default: CL1.2]
    #[arg(long, value_name = "VERSION")]
    cl_std: Option<String>,
    /// OpenCL's build options. One that starts with -cl- may also stand by itself
    #[arg(long = "cl-option", value_name = "OPTIONS", allow_hyphen_values = true)]
    cl_options: Vec<String>,
    /// Options of slangc, such as "-profile spirv_1_4 -matrix-layout-row-major"
    #[arg(
        long = "slang-option",
        value_name = "OPTIONS",
        allow_hyphen_values = true
    )]
    slang_options: Vec<String>,
    #[command(flatten)]
    shader: ShaderFlags,
}

/// Also a manifest's `shader` table.
#[derive(Args, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct ShaderFlags {
    /// Such as 450core, in place of the source's #version
    #[arg(long, value_name = "VERSION")]
    glsl_version: Option<String>,
    /// Give bindings to resources that state none
    #[arg(long)]
    auto_bind_uniforms: bool,
    /// Give locations to inputs and outputs that state none
    #[arg(long)]
    auto_map_locations: bool,
    /// Add N to the bindings of one kind: sampler, texture, image, ubo, ssbo or uav
    #[arg(
        long = "binding-base",
        value_name = "[STAGE:]KIND[@SET]=N",
        value_delimiter = ','
    )]
    binding_bases: Vec<Base>,
    /// Negate the Y of the position that an HLSL shader writes
    #[arg(long)]
    invert_y: bool,
    /// Make min, max and clamp give the operand that is not a NaN
    #[arg(long)]
    nan_clamp: bool,
    /// Take the names out of a shader's module, and so out of its reflection
    #[arg(long)]
    strip_names: bool,
    /// Let the optimizer remove unused resources and specialization constants
    #[arg(long)]
    remove_unused_bindings: bool,
    /// Pack GLSL's blocks by HLSL's rules
    #[arg(long)]
    hlsl_offsets: bool,
    /// Make HLSL's half and min16 types 16 bits wide
    #[arg(long = "hlsl-16bit-types")]
    hlsl_16bit_types: bool,
    /// Follow the program glslang where it differs from glslc
    #[arg(long)]
    glslang_defaults: bool,
    /// The source's function that becomes the entry point
    #[arg(long, value_name = "NAME")]
    source_entry: Option<String>,
    /// An #extension, #define or #undef line to put after #version
    #[arg(long, value_name = "LINE")]
    preamble: Vec<String>,
}

#[derive(Clone, PartialEq, Deserialize)]
#[serde(try_from = "String")]
struct Base(BindingBase);

impl FromStr for Base {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const WRONG: &str =
            "a binding base is like texture=16, or for one stage and set fragment:texture@1=16";
        let number = |text: &str| text.parse().map_err(|_| WRONG);
        let (kind, base) = text.split_once('=').ok_or(WRONG)?;
        let (stage, kind) = kind.split_once(':').unwrap_or(("", kind));
        let (kind, set) = kind
            .split_once('@')
            .map_or((kind, None), |(kind, set)| (kind, Some(set)));
        Ok(Self(BindingBase {
            kind: kind.into(),
            stage: stage.into(),
            base: number(base)?,
            set: set.map(number).transpose()?,
        }))
    }
}

impl TryFrom<String> for Base {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

/// Respells what clap has no way to take: `-O` and `-g`, which have a value only if one is attached, and
/// OpenCL's own options, which have one hyphen.
pub(crate) fn respelled(words: impl Iterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    words.scan(false, |is_value, word| {
        let text = word.to_str().unwrap_or_default();
        let option = text.strip_prefix("--cl-").or(text.strip_prefix("-cl-"));
        Some(match option {
            _ if std::mem::replace(is_value, ["--cl-option", "--slang-option"].contains(&text)) => {
                word
            }
            Some("std") => "--cl-std".into(),
            Some(option) if !option.starts_with("option") => {
                format!("--cl-option=-cl-{option}").into()
            }
            _ if text == "-O" => "-O2".into(),
            _ if text == "-gV" => "--debug-level=variables".into(),
            _ if text == "-gVS" => "--debug-level=source".into(),
            _ => word,
        })
    })
}

pub(crate) fn device(file_or_name: impl AsRef<Path>) -> Result<Device, String> {
    let path = file_or_name.as_ref();
    spvc_client::hash_device(path).map_err(|error| files::cannot("read", path, error))
}

/// The names of the files that these devices were read from.
pub(crate) fn device_files(devices: &[Device]) -> impl Iterator<Item = &String> {
    let described = devices.iter().filter(|it| !it.blake3.is_empty());
    described.map(|it| &it.name)
}

impl ShaderFlags {
    pub(crate) fn to_message(&self) -> Option<ShaderOptions> {
        (*self != Self::default()).then(|| ShaderOptions {
            glsl_version: self.glsl_version.clone().unwrap_or_default(),
            auto_bind_uniforms: self.auto_bind_uniforms,
            auto_map_locations: self.auto_map_locations,
            binding_bases: self.binding_bases.iter().map(|it| it.0.clone()).collect(),
            invert_y: self.invert_y,
            nan_clamp: self.nan_clamp,
            strip_names: self.strip_names,
            remove_unused_bindings: self.remove_unused_bindings,
            hlsl_offsets: self.hlsl_offsets,
            hlsl_16bit_types: self.hlsl_16bit_types,
            glslang_defaults: self.glslang_defaults,
            source_entry: self.source_entry.clone().unwrap_or_default(),
            preamble: self.preamble.clone(),
        })
    }
}

impl Options {
    pub(crate) fn includes(&self) -> Includes {
        Includes::new(&self.include_dirs)
    }

    pub(crate) fn devices(&self) -> &[Device] {
        &self.devices
    }

    /// `source`, with these options.
    pub(crate) fn apply_to(&self, source: CompileRequest) -> CompileRequest {
        let options = self.clone();
        let features = options.features.iter().map(|feature| feature.trim());
        CompileRequest {
            features: features
                .filter(|name| !name.is_empty())
                .map(String::from)
                .collect(),
            target: options.target.unwrap_or_default(),
            devices: options.devices,
            spirv_version: options.spirv_version.unwrap_or_default(),
            entry: options.entry.unwrap_or_default(),
            optimize: match options.level.as_deref() {
                Some("2") => "performance".into(),
                Some("s") => "size".into(),
                _ => options.optimize.unwrap_or_default(),
            },
            path_prefix_map: options.path_prefix_map.iter().map(path_to_name).collect(),
            language: options.language.unwrap_or(source.language),
            stage: options.stage.unwrap_or_default(),
            defines: options.defines,
            workgroup_size: options.workgroup_size,
            cl_std: options.cl_std.unwrap_or_default(),
            cl_options: options.cl_options,
            slang_options: options.slang_options,
            debug_level: options.debug_level.unwrap_or_default(),
            shader: options.shader.to_message(),
            debug_info: options.debug_info,
            ..source
        }
    }
}
