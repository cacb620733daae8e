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
    /// In HLSL the function to start at. In GLSL the name that the module gives to `main`.
    pub entry: &'a str,
    /// Asks for `OpLine`, and names the file that `OpSource` refers to.
    pub debug_file: Option<&'a str>,
    pub auto_bind_uniforms: bool,
    pub auto_map_locations: bool,
    pub binding_bases: &'a [(ResourceKind, u32)],
    pub invert_y: bool,
    pub hlsl_offsets: bool,
    pub hlsl_16bit_types: bool,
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

/// The resources that share a binding base.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceKind {
    Sampler,
    Texture,
    Image,
    UniformBuffer,
    StorageBuffer,
    UnorderedAccessView,
}

/// A call's result and its messages. There is no result if any message is an error.
#[derive(Debug)]
pub struct Output<T> {
    pub product: Option<T>,
    pub messages: Vec<Message>,
}
