//! One dispatch or draw, with everything that it binds.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub work: Work,
    pub bindings: Vec<Binding>,
    /// Specialization constants: an id and the value's bytes.
    pub specialization: Vec<(u32, Vec<u8>)>,
    /// How many times the work is done, each timed by the device, before the results are read.
    pub runs: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Work {
    Compute {
        stage: Stage,
        groups: [u32; 3],
        /// The workgroup size. Only OpenCL needs it, since the other APIs read it from the module.
        workgroup: [u32; 3],
    },
    /// A kernel that an OpenCL driver compiles itself.
    Source {
        text: String,
        /// As for `clBuildProgram`.
        options: String,
        entry: String,
        /// One for each of the launch's one to three dimensions.
        axes: Vec<Axis>,
    },
    /// Draws a list of triangles over a transparent black `rgba8` image.
    Draw {
        vertex: Stage,
        fragment: Stage,
        vertices: u32,
        attributes: Vec<Attribute>,
        size: [u32; 2],
    },
}

/// One dimension of an OpenCL launch.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Axis {
    pub groups: u32,
    pub workgroup: u32,
    pub offset: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stage {
    pub words: Vec<u32>,
    pub entry: String,
}

/// A vertex input of one to four `f32`s.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attribute {
    pub location: u32,
    pub lanes: u32,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Binding {
    /// The descriptor set, on Vulkan.
    pub set: u32,
    /// The binding number, or on OpenCL the argument's position.
    pub number: u32,
    /// The position in an array of descriptors.
    pub element: u32,
    pub resource: Resource,
    /// The buffer's contents, the image's texels or the value itself.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

impl Binding {
    pub fn new(number: u32, resource: Resource, bytes: Vec<u8>) -> Self {
        Self {
            set: 0,
            number,
            element: 0,
            resource,
            bytes,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Resource {
    StorageBuffer,
    /// The storage buffer of an earlier binding, by its position in the job.
    SameAs(usize),
    /// An OpenCL kernel's `local` argument, of so many bytes.
    Local(usize),
    UniformBuffer,
    /// Vulkan's push constants, or an OpenCL argument passed by value.
    Value,
    /// One of OpenGL's uniforms that are in no block, by location: up to four words, or an array of
    /// vectors of four.
    LooseUniform {
        signed: bool,
    },
    /// A Vulkan buffer with no descriptor, whose address goes in the push constants at this offset.
    Pointee {
        address_offset: u32,
    },
    StorageImage(Image),
    /// An image to be read with a separate sampler, or with none.
    Texture(Image),
    SampledImage(Image, Sampler),
    Sampler(Sampler),
}

/// An image with one level and one sample.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub shape: Shape,
    pub format: Format,
    /// Texels along each axis, then layers (or a cube's faces), then ones.
    pub extent: [u32; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    Line,
    LineArray,
    Plane,
    PlaneArray,
    Volume,
    Cube,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Format {
    Rgba8,
    Rgba32f,
    Rgba32i,
    Rgba32ui,
    R32f,
    R32ui,
}

/// A sampler that clamps coordinates to the edge. They are normalized, unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Sampler {
    Nearest,
    Linear,
    /// Takes the nearest texel, at coordinates that count texels.
    Unnormalized,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// The bytes of each of the job's bindings afterwards.
    pub contents: Vec<ByteBuf>,
    /// The image that a draw produced, starting with the row at y = -1.
    pub pixels: Vec<u8>,
    /// The device's time for each run.
    pub times: Vec<Duration>,
}

impl Stage {
    pub(crate) fn bytes(&self) -> Vec<u8> {
        self.words
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect()
    }
}
