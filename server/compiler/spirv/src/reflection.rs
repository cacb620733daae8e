//! What a host needs to know to bind a compiled module.
//!
//! The code generator fills in these types from a KIR program. For every other language they are
//! read from the module, by [`of_module`].

mod entry_points;
mod functions;
mod kinds;
mod notes;
mod parameters;
mod retargeted;
mod type_names;
mod types;

pub use kinds::{ParameterKind, Stage};
pub use notes::{SPLIT_PREFIX, StructNote, StructSize};
pub use retargeted::of_retargeted;

use crate::{Module, Result};
use serde::{Deserialize, Serialize};

/// The reflection of a valid module.
pub fn of_module(words: &[u32]) -> Result<Reflection> {
    let module = Module::read_declarations(words)?;
    Ok(entry_points::reflect(&module, notes::of(&module)))
}

/// The reflection of `stripped`, which lost its [`StructNote`]s when it lost its names. `named` is
/// the same module from before that.
pub fn of_stripped(named: &[u32], stripped: &[u32]) -> Result<Reflection> {
    let notes = notes::of(&Module::read_declarations(named)?);
    let module = Module::read_declarations(stripped)?;
    Ok(entry_points::reflect(&module, notes))
}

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
    /// Where the plain values go on Vulkan and OpenGL, if there are any.
    pub values: Option<ValueBlock>,
    /// The `uint` arguments that follow the declared ones on OpenCL.
    pub hidden_arguments: Vec<HiddenLength>,
    pub inputs: Vec<Varying>,
    pub outputs: Vec<Varying>,
}

/// A resource or a plain value that the host supplies.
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
    /// A plain value of size 0 takes none.
    pub argument: Option<u32>,
    /// A plain value's offset in the [`ValueBlock`].
    pub offset: Option<u32>,
    /// Bytes of a plain value (on OpenCL, of its argument), of a uniform, or of a block up to its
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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Descriptor {
    pub set: u32,
    pub binding: u32,
    /// 1, or the length of an array of descriptors; 0 if the host chooses the length.
    /// On OpenGL an array takes this many bindings in a row.
    pub count: u32,
}

/// The block that holds an entry point's plain values.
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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Varying {
    pub name: String,
    pub type_name: String,
    pub location: Option<u32>,
    pub builtin: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SpecializationConstant {
    pub name: String,
    pub type_name: String,
    pub id: u32,
    /// Bytes that the host supplies: 4 for an integer that is computed in 32 bits. A bool takes 4,
    /// or 1 on OpenCL.
    pub size: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StructLayout {
    pub size: u32,
    pub alignment: u32,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub type_name: String,
    pub offset: u32,
    pub size: u32,
    /// The stride of an array, or of a matrix's columns.
    pub stride: Option<u32>,
    /// Index in [`Reflection::structs`], if the field is a struct or an array of them.
    pub struct_index: Option<u32>,
}
