//! GLSL and HLSL to SPIR-V.
//!
//! The first call for each `#version` builds that version's built-in functions, which takes far
//! longer than a compile. The process then keeps them.

mod calls;
mod extensions;
mod limits;
mod log;
mod stage;

pub use calls::{compile, preprocess};
pub use extensions::is_newer_than_validator;
pub use limits::Limits;
pub use log::Message;
pub use stage::Stage;

/// One shader, in one text: `#include` is an error, so glslang never reads a file.
#[derive(Clone, Debug)]
pub struct Shader<'a> {
    pub language: Language,
    pub stage: Stage,
    pub client: Client,
    /// N, for SPIR-V 1.N.
    pub spirv_minor: u8,
    /// Directives that come before the text, even before its `#version`.
    pub preamble: &'a str,
    pub text: &'a [u8],
    /// The entry point's name in the module.
    pub entry: &'a str,
    /// Its name in the source, if that is another.
    pub source_entry: Option<&'a str>,
    /// Asks for `OpLine`, and names the file that `OpSource` refers to.
    pub debug_file: Option<&'a str>,
    /// With a `debug_file`, asks for `NonSemantic.Shader.DebugInfo` in place of those.
    pub describes_variables: bool,
    pub limits: Limits,
    pub auto_bind_uniforms: bool,
    pub auto_map_locations: bool,
    pub binding_bases: &'a [BindingBase],
    pub invert_y: bool,
    pub hlsl_offsets: bool,
    pub hlsl_16bit_types: bool,
}

impl<'a> Shader<'a> {
    /// A text for Vulkan 1.0, with no options.
    pub fn new(language: Language, stage: Stage, text: &'a [u8]) -> Self {
        Self {
            language,
            stage,
            client: Client::Vulkan { minor: 0 },
            spirv_minor: 0,
            preamble: "",
            text,
            entry: "main",
            source_entry: None,
            debug_file: None,
            describes_variables: false,
            limits: Limits::Glslc,
            auto_bind_uniforms: false,
            auto_map_locations: false,
            binding_bases: &[],
            invert_y: false,
            hlsl_offsets: false,
            hlsl_16bit_types: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Glsl,
    Hlsl,
}

/// The API whose dialect the shader is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    Vulkan { minor: u8 },
    OpenGl,
}

#[derive(Clone, Copy, Debug)]
pub struct BindingBase {
    pub kind: ResourceKind,
    /// If unset, the base holds for the sets that have none of their own.
    pub set: Option<u32>,
    pub base: u32,
}

/// The resources that share a binding base.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// A call's result and its messages. There is no result if any message is an error.
#[derive(Debug)]
pub struct Output<T> {
    pub product: Option<T>,
    pub messages: Vec<Message>,
}
