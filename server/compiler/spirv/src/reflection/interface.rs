//! The types of reflection. `proto/spvc/v1/reflection.proto` describes each field for users.

use super::{ParameterKind, Stage};
use serde::{Deserialize, Serialize};

/// The interface of a module on one target, in the names of the program that was asked about.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reflection {
    /// In order of name.
    pub entry_points: Vec<EntryPoint>,
    pub specialization_constants: Vec<SpecializationConstant>,
    /// The structs that parameters and fields refer to by index.
    pub structs: Vec<StructLayout>,
    /// What the module declares, spelled as SPIR-V spells it.
    pub capabilities: Vec<String>,
    pub extensions: Vec<String>,
    /// The features whose types the source has, and that the module does without.
    pub emulated: Vec<String>,
    /// The module is SPIR-V 1.N.
    pub spirv_minor: u8,
    /// Such as `GLSL 450`, if the module says.
    pub source_language: String,
    /// What the module needs of a Vulkan device, whichever that is.
    pub needs: Vec<Need>,
    /// How a host meets those needs on the job's target.
    pub vulkan: Option<VulkanSetup>,
}

/// Something that a module needs of a Vulkan device.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Need {
    /// A feature of the target, such as a capability. Vulkan may have several ways to give it.
    OfTarget(String),
    Feature(String),
    Extension(String),
    /// A property, and the flag that it must have or `VK_TRUE`.
    Property(String, String),
    /// The device's subgroups are at least this large.
    SubgroupSize(u32),
}

/// What a host enables when it creates its instance and its device, by Vulkan's names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct VulkanSetup {
    /// The version is 1.N.
    pub minor: u8,
    /// Each feature, and the struct that holds it in that version.
    pub features: Vec<(String, String)>,
    pub extensions: Vec<String>,
    pub instance_extensions: Vec<String>,
    /// What the device must have, though there is nothing to enable: `NAME=VALUE`.
    pub properties: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct EntryPoint {
    pub name: String,
    pub stage: Stage,
    /// For a compute, task or mesh stage that states one. Specialization constants give their defaults.
    pub workgroup_size: Option<[u32; 3]>,
    /// For each axis, the `SpecId` of the constant that sets its size.
    pub workgroup_size_ids: [Option<u32>; 3],
    /// In declared order, without the inputs and outputs of a graphics stage.
    pub parameters: Vec<Parameter>,
    /// Where the by-value arguments go on Vulkan and OpenGL, if there are any.
    pub values: Option<ValueBlock>,
    /// The `uint` arguments that follow the declared ones on OpenCL.
    pub hidden_arguments: Vec<HiddenLength>,
    pub inputs: Vec<Varying>,
    pub outputs: Vec<Varying>,
    /// The bytes of the push constants that it declares.
    pub push_range: Option<PushRange>,
    /// Workgroup memory, with its padding.
    pub shared_bytes: u32,
    /// The name of the largest variable in workgroup memory, for messages.
    pub largest_shared: String,
    /// Whether a specialization constant can change `shared_bytes`.
    pub is_shared_specialized: bool,
    /// Each with its operands, but for `LocalSize`.
    pub execution_modes: Vec<(String, Vec<u32>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PushRange {
    pub offset: u32,
    pub size: u32,
}

/// A resource or a by-value argument that the host supplies.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// The type, as KIR text.
    pub type_name: String,
    /// For an array of descriptors, the kind of one element.
    pub kind: ParameterKind,
    pub writable: bool,
    /// Resources on Vulkan and OpenGL. On OpenGL the set is always 0.
    pub descriptor: Option<Descriptor>,
    /// On OpenCL, the argument's index. A sampled image takes two: the image here, then its sampler.
    /// A by-value argument of size 0 takes none.
    pub argument: Option<u32>,
    /// A by-value argument's offset in the [`ValueBlock`].
    pub offset: Option<u32>,
    /// Bytes of a by-value argument (on OpenCL, as it is passed), of a uniform, or of a block up to its
    /// runtime array. 0 for buffers and handles.
    pub size: u32,
    /// The stride of a buffer, or of the runtime array that ends a block.
    pub stride: Option<u32>,
    /// Index in [`Reflection::structs`], if the data is a struct or an array of them.
    pub struct_index: Option<u32>,
    /// The location of an OpenGL uniform that is in no block.
    pub location: Option<u32>,
    /// What the buffer of an OpenCL program's variables must hold before the first kernel runs.
    pub initial: Vec<u8>,
    /// The kind of descriptor that it takes, where that is not `kind`'s.
    pub bound_as: Option<ParameterKind>,
    /// No instruction of the entry point uses it.
    pub unused: bool,
    /// The positions of a block's fields that no instruction uses.
    pub unused_fields: Vec<u32>,
    /// Of an array of descriptors or of values, outermost first.
    pub lengths: Vec<ArrayLength>,
    pub matrix: Option<MatrixLayout>,
    pub image: Option<Image>,
    pub input_attachment_index: Option<u32>,
    /// Where an HLSL buffer's counter is bound.
    pub counter: Option<Descriptor>,
    pub decorations: Vec<String>,
    /// What this was in a Vulkan shader, if that has been retargeted to OpenGL.
    pub origin: Option<Origin>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Origin {
    Descriptor { set: u32, binding: u32 },
    PushConstants,
}

/// One dimension of an array.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ArrayLength {
    /// At the defaults of the specialization constants. 0 if the host chooses it.
    pub length: u32,
    /// The `SpecId`s that it depends on.
    pub constant_ids: Vec<u32>,
    /// How it follows from those, such as `(N + 1)`. Empty if there are none.
    pub expression: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MatrixLayout {
    pub row_major: bool,
    /// From one column to the next, or from row to row.
    pub stride: u32,
}

/// An image's type, in KIR's words.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    pub dimension: String,
    pub channel: String,
    /// Empty if it states none.
    pub format: String,
    pub depth: bool,
    pub arrayed: bool,
    pub multisampled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Descriptor {
    pub set: u32,
    pub binding: u32,
    /// 1, or the length of an array of descriptors; 0 if the host chooses the length.
    /// On OpenGL an array takes this many bindings in a row.
    pub count: u32,
}

/// The block that holds an entry point's by-value arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ValueBlock {
    /// Bytes to supply: rounded up to 4 for push constants, and to 16 for a uniform block.
    pub size: u32,
    /// The uniform block's binding on OpenGL. On Vulkan the block is push constants.
    pub binding: Option<u32>,
}

/// An argument through which an OpenCL host passes the `len` of a parameter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HiddenLength {
    pub argument: u32,
    /// The parameter's name.
    pub length_of: String,
}

/// An input or output of a graphics stage. It has either a location or a built-in meaning.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Varying {
    pub name: String,
    pub type_name: String,
    pub location: Option<u32>,
    pub builtin: Option<String>,
    pub component: u32,
    /// 1 for the second colour of dual-source blending.
    pub index: u32,
    /// How many locations it takes in the module, for one vertex.
    pub locations: u32,
    /// Of a block or a struct, or of the first in an array of them.
    pub members: Vec<Varying>,
    pub semantic: String,
    pub decorations: Vec<String>,
    pub unused: bool,
    /// Its numbers as the source has them. A block or a struct has none.
    pub declared: Option<Shape>,
    /// The same as the module has them, which emulation can change.
    pub loaded: Option<Shape>,
}

/// A number of equal scalars or vectors, each of which starts a location.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    /// Such as `f32`.
    pub scalar: String,
    pub bits: u32,
    pub lanes: u32,
    /// The columns of all its elements, for one vertex.
    pub count: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SpecializationConstant {
    pub name: String,
    pub type_name: String,
    pub id: u32,
    /// Bytes that the host supplies: 4 for an integer that is computed in 32 bits. A bool takes 4,
    /// or 1 on OpenCL.
    pub size: u32,
    /// The bits of its value if the host sets none.
    pub default: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StructLayout {
    pub size: u32,
    pub alignment: u32,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub type_name: String,
    pub offset: u32,
    pub size: u32,
    /// The stride of an array, or of a matrix's columns.
    pub stride: Option<u32>,
    /// Index in [`Reflection::structs`], if the field is a struct or an array of them.
    pub struct_index: Option<u32>,
    /// Outermost first.
    pub lengths: Vec<ArrayLength>,
    /// Of a matrix, or of the matrices in an array.
    pub matrix: Option<MatrixLayout>,
    pub decorations: Vec<String>,
}

impl EntryPoint {
    /// The operands of an execution mode, if the entry point has it.
    pub fn mode(&self, name: &str) -> Option<&[u32]> {
        let found = self.execution_modes.iter().find(|it| it.0 == name);
        found.map(|it| &it.1[..])
    }
}

impl Parameter {
    pub fn descriptor_kind(&self) -> ParameterKind {
        self.bound_as.unwrap_or(self.kind)
    }
}

impl SpecializationConstant {
    /// Its default, as a number or a truth value.
    pub fn default_text(&self) -> String {
        let (bits, (kind, width)) = (
            self.default,
            self.type_name.split_at(self.type_name.len().min(1)),
        );
        match (kind, width.parse::<u32>()) {
            _ if self.type_name == "bool" => (bits != 0).to_string(),
            ("f", Ok(16)) => format!("{:?}", half::f16::from_bits(bits as u16).to_f32()),
            ("f", Ok(32)) => format!("{:?}", f32::from_bits(bits as u32)),
            ("f", Ok(64)) => format!("{:?}", f64::from_bits(bits)),
            ("i", Ok(width @ 1..=64)) => {
                ((bits << (64 - width)) as i64 >> (64 - width)).to_string()
            }
            _ => bits.to_string(),
        }
    }
}

impl Varying {
    /// The parts of it that are numbers, vectors, matrices or arrays of those.
    pub fn leaves(&self) -> Vec<&Self> {
        match self.members.is_empty() {
            true => vec![self],
            false => self.members.iter().flat_map(Self::leaves).collect(),
        }
    }

    pub fn has(&self, decoration: &str) -> bool {
        self.decorations.iter().any(|it| it == decoration)
    }
}

impl Shape {
    /// A location has four, of 32 bits each.
    pub fn components(&self) -> u32 {
        self.lanes.saturating_mul(self.bits.div_ceil(32))
    }

    /// The `VkFormat` of a vertex attribute or an attachment that fills one of the vectors.
    pub fn vulkan_format(&self) -> Option<String> {
        let kind = match self.scalar.chars().next()? {
            'f' if self.bits >= 16 => "SFLOAT",
            'i' => "SINT",
            'u' => "UINT",
            _ => return None,
        };
        let channels = ["R", "G", "B", "A"].get(..self.lanes as usize)?.iter();
        let channels: String = channels.map(|it| format!("{it}{}", self.bits)).collect();
        Some(format!("VK_FORMAT_{channels}_{kind}"))
    }
}
