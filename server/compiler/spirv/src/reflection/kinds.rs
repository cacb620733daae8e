//! The stages and the kinds of parameter, with the names that users see.

use rspirv::spirv::ExecutionModel;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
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

/// OpenGL numbers the bindings of each kind separately.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BindingKind {
    UniformBlock,
    StorageBlock,
    Texture,
    StorageImage,
}

impl BindingKind {
    pub fn is_block(self) -> bool {
        matches!(self, Self::UniformBlock | Self::StorageBlock)
    }
}

impl Stage {
    pub fn vulkan_name(self) -> &'static str {
        match self {
            Self::Compute => "VK_SHADER_STAGE_COMPUTE_BIT",
            Self::Vertex => "VK_SHADER_STAGE_VERTEX_BIT",
            Self::Fragment => "VK_SHADER_STAGE_FRAGMENT_BIT",
            Self::TessellationControl => "VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT",
            Self::TessellationEvaluation => "VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT",
            Self::Geometry => "VK_SHADER_STAGE_GEOMETRY_BIT",
            Self::Task => "VK_SHADER_STAGE_TASK_BIT_EXT",
            Self::Mesh => "VK_SHADER_STAGE_MESH_BIT_EXT",
            Self::RayGeneration => "VK_SHADER_STAGE_RAYGEN_BIT_KHR",
            Self::Intersection => "VK_SHADER_STAGE_INTERSECTION_BIT_KHR",
            Self::AnyHit => "VK_SHADER_STAGE_ANY_HIT_BIT_KHR",
            Self::ClosestHit => "VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR",
            Self::Miss => "VK_SHADER_STAGE_MISS_BIT_KHR",
            Self::Callable => "VK_SHADER_STAGE_CALLABLE_BIT_KHR",
        }
    }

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
    /// `None` for what Vulkan does not bind with a descriptor.
    pub fn descriptor_type(self) -> Option<&'static str> {
        Some(match self {
            Self::Buffer | Self::Block => "VK_DESCRIPTOR_TYPE_STORAGE_BUFFER",
            Self::Uniform => "VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER",
            Self::Image => "VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE",
            Self::StorageImage => "VK_DESCRIPTOR_TYPE_STORAGE_IMAGE",
            Self::Sampler => "VK_DESCRIPTOR_TYPE_SAMPLER",
            Self::SampledImage => "VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER",
            Self::TexelBuffer => "VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER",
            Self::StorageTexelBuffer => "VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER",
            Self::InputAttachment => "VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT",
            Self::AccelerationStructure => "VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR",
            Self::Opaque | Self::Value | Self::AtomicCounter | Self::Shared => return None,
        })
    }

    /// The kind of descriptor that serves both, if one does.
    pub fn common_with(self, other: Self) -> Option<Self> {
        use ParameterKind::{Image, SampledImage, Sampler};
        match (self, other) {
            _ if self.descriptor_type() == other.descriptor_type() => Some(self),
            (Image | Sampler | SampledImage, Image | Sampler | SampledImage) => Some(SampledImage),
            _ => None,
        }
    }

    /// Which of OpenGL's ranges of bindings it is in.
    pub fn binding_kind(self) -> Option<BindingKind> {
        Some(match self {
            Self::Uniform => BindingKind::UniformBlock,
            Self::Buffer | Self::Block => BindingKind::StorageBlock,
            Self::Image | Self::Sampler | Self::SampledImage | Self::TexelBuffer => {
                BindingKind::Texture
            }
            Self::StorageImage | Self::StorageTexelBuffer => BindingKind::StorageImage,
            _ => return None,
        })
    }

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
