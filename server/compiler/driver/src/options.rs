//! The options of a job. Each can change the module's bytes.

use serde::{Deserialize, Serialize};
use spvc_codegen::{Feature, Room};
use spvc_frontend::preprocess::Version;
use spvc_khronos::glslang;

use crate::{Error, ErrorKind, KeyPart, Target};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Options {
    pub target: Target,
    /// The one entry point to compile. In GLSL, the name that the module gives to `main`.
    pub entry: Option<String>,
    pub optimize: Option<Goal>,
    pub debug_info: bool,
    /// Counts only with `debug_info`.
    pub debug_level: DebugLevel,
    /// For OpenCL kernels that fix none.
    pub workgroup_size: Option<[u32; 3]>,
    pub strip_names: bool,
    pub remove_unused_bindings: bool,
    pub glslang: GlslangOptions,
    pub opencl: crate::OpenClOptions,
    pub slang: crate::SlangOptions,
}

/// How much debug info a module gets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum DebugLevel {
    #[default]
    Lines,
    /// Types, variables and scopes too, as `NonSemantic.Shader.DebugInfo`.
    Variables,
    /// That, with the text of each file.
    Source,
}

/// What the optimizer aims for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Goal {
    Performance,
    Size,
}

/// The options that only GLSL and HLSL have. Each is a flag of `glslc` or of `glslang`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GlslangOptions {
    /// If unset, `#pragma shader_stage` or else the file's name decides.
    pub stage: Option<Stage>,
    /// Replaces the source's `#version`.
    pub version: Option<Version>,
    pub auto_bind_uniforms: bool,
    pub auto_map_locations: bool,
    pub binding_bases: Vec<BindingBase>,
    pub invert_y: bool,
    pub nan_clamp: bool,
    pub hlsl_offsets: bool,
    pub hlsl_16bit_types: bool,
    /// Follows the program `glslang` where it differs from `glslc`.
    pub glslang_defaults: bool,
    /// The source's function that the module calls by the job's `entry`.
    pub source_entry: Option<String>,
    /// Directives that come before the source.
    pub preamble: Vec<String>,
}

/// The lowest binding of one kind of resource.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct BindingBase {
    pub kind: ResourceKind,
    /// If unset, the base applies to every stage.
    pub stage: Option<Stage>,
    /// If unset, it applies to the sets that have no base of their own.
    pub set: Option<u32>,
    pub base: u32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum ResourceKind {
    Sampler,
    Texture,
    Image,
    UniformBuffer,
    StorageBuffer,
    UnorderedAccessView,
    CombinedSampler,
    AccelerationStructure,
}

/// A shader's stage in its pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&'static str")]
pub struct Stage(pub(crate) glslang::Stage);

impl Options {
    /// The options that are left when none but the target is given.
    pub fn new(target: Target) -> Self {
        Self {
            target,
            entry: None,
            optimize: None,
            debug_info: false,
            debug_level: DebugLevel::Lines,
            workgroup_size: None,
            strip_names: false,
            remove_unused_bindings: false,
            glslang: GlslangOptions::default(),
            opencl: Default::default(),
            slang: Default::default(),
        }
    }

    /// What a front end is to give. A target without non-semantic instructions gets lines.
    pub(crate) fn debug_level(&self) -> Option<DebugLevel> {
        let takes_more = self.target.has(Feature::Extension(DebugLevel::EXTENSION));
        self.debug_info.then_some(if takes_more {
            self.debug_level
        } else {
            DebugLevel::Lines
        })
    }

    /// The parts of a module's key that every language has. `structure` is the hash of a KIR program
    /// or of a front end's module.
    pub(crate) fn key_parts(&self, structure: [u8; 32], fingerprint: &str) -> Vec<KeyPart> {
        let target = &self.target;
        let of_cores: Vec<_> = target.tensor_cores.names().collect();
        let mut features: Vec<_> = target.features().map(|feature| feature.name()).collect();
        features.extend(of_cores.iter().map(String::as_str));
        let optimize = match self.optimize {
            None => "none",
            Some(Goal::Performance) => "performance",
            Some(Goal::Size) => "size",
        };
        let mut parts = vec![
            ("structure", blake3::Hash::from(structure).to_string()),
            ("environment", target.environment().to_string()),
            ("spirv_version", target.spirv_version().to_string()),
            ("features", features.join(",")),
            ("optimize", optimize.into()),
            ("debug_info", self.debug_info.to_string()),
            ("compiler", fingerprint.into()),
        ];
        if let Some([x, y, z]) = self.workgroup_size {
            parts.push(("workgroup_size", format!("{x},{y},{z}")));
        }
        let (room, usual) = (target.room, Room::USUAL);
        if room.push_bytes != usual.push_bytes {
            parts.push(("push_bytes", room.push_bytes.to_string()));
        }
        if room.local_argument_bytes != usual.local_argument_bytes {
            parts.push((
                "local_argument_bytes",
                room.local_argument_bytes.to_string(),
            ));
        }
        if (target.tensor_cores.shapes.as_ref()).is_some_and(|it| it.is_empty()) {
            parts.push(("matrix_shapes", "none".into()));
        }
        if self.strip_names {
            parts.push(("strip_names", "true".into()));
        }
        if self.remove_unused_bindings {
            parts.push(("remove_unused_bindings", "true".into()));
        }
        parts
    }
}

impl DebugLevel {
    /// What a target needs for more than lines.
    pub const EXTENSION: &str = "SPV_KHR_non_semantic_info";
}

impl TryFrom<String> for Stage {
    type Error = Error;

    /// Takes a stage's name or the extension of its files, in any letter case.
    fn try_from(name: String) -> Result<Self, Error> {
        let stage = glslang::Stage::named(&name.to_lowercase()).ok_or_else(|| {
            let stages = glslang::Stage::ALL.map(glslang::Stage::name).join(", ");
            ErrorKind::Malformed.because(format!("unknown stage {name:?}; the stages are {stages}"))
        });
        stage.map(Self)
    }
}

impl From<Stage> for &'static str {
    fn from(stage: Stage) -> Self {
        stage.0.name()
    }
}
