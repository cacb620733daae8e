//! The stages and the kinds of parameter, with the names that users see.

use rspirv::spirv::ExecutionModel;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    /// A compute shader or an OpenCL kernel.
    #[default]
    Compute,
    Vertex,
    Fragment,
    TessellationControl,
    TessellationEvaluation,
    Geometry,
    Task,
    Mesh,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParameterKind {
    Buffer,
    Block,
    Uniform,
    /// An image that is sampled or fetched from, with no sampler of its own.
    Image,
    StorageImage,
    Sampler,
    SampledImage,
    Opaque,
    #[default]
    Value,
    TexelBuffer,
    StorageTexelBuffer,
    InputAttachment,
    AccelerationStructure,
    AtomicCounter,
    /// An OpenCL kernel's pointer to local memory, whose size the host chooses.
    Shared,
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Self::Compute => "compute",
            Self::Vertex => "vertex",
            Self::Fragment => "fragment",
            Self::TessellationControl => "tesscontrol",
            Self::TessellationEvaluation => "tesseval",
            Self::Geometry => "geometry",
            Self::Task => "task",
            Self::Mesh => "mesh",
            Self::RayGeneration => "raygen",
            Self::Intersection => "intersection",
            Self::AnyHit => "anyhit",
            Self::ClosestHit => "closesthit",
            Self::Miss => "miss",
            Self::Callable => "callable",
        }
    }
}

impl From<ExecutionModel> for Stage {
    fn from(model: ExecutionModel) -> Self {
        use ExecutionModel::*;
        match model {
            GLCompute | Kernel => Self::Compute,
            Vertex => Self::Vertex,
            Fragment => Self::Fragment,
            TessellationControl => Self::TessellationControl,
            TessellationEvaluation => Self::TessellationEvaluation,
            Geometry => Self::Geometry,
            TaskNV | TaskEXT => Self::Task,
            MeshNV | MeshEXT => Self::Mesh,
            RayGenerationKHR => Self::RayGeneration,
            IntersectionKHR => Self::Intersection,
            AnyHitKHR => Self::AnyHit,
            ClosestHitKHR => Self::ClosestHit,
            MissKHR => Self::Miss,
            CallableKHR => Self::Callable,
        }
    }
}

impl ParameterKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Buffer => "buffer",
            Self::Block => "block",
            Self::Uniform => "uniform",
            Self::Image => "image",
            Self::StorageImage => "storage_image",
            Self::Sampler => "sampler",
            Self::SampledImage => "sampled_image",
            Self::Opaque => "opaque",
            Self::Value => "value",
            Self::TexelBuffer => "texel_buffer",
            Self::StorageTexelBuffer => "storage_texel_buffer",
            Self::InputAttachment => "input_attachment",
            Self::AccelerationStructure => "acceleration_structure",
            Self::AtomicCounter => "atomic_counter",
            Self::Shared => "shared",
        }
    }
}
