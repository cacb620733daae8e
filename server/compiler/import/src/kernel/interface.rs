//! What an OpenCL module says of its memory and of its kernels' arguments.

use crate::{Result, Size};
use foldhash::HashMap;
use rspirv::spirv::SamplerAddressingMode;
use spvc_ir::{ConstantId, Image, Site, Space, Spelling, TypeId};

#[derive(Debug, Default)]
pub struct KernelInterface {
    /// What `Imported::Allocation` indexes.
    pub allocations: Vec<Allocation>,
    /// What `MemoryAccess::layout` indexes.
    pub layouts: Vec<Layout>,
    /// By entry point: one for each parameter of its function.
    pub arguments: Vec<Vec<Argument>>,
    /// 4 or 8.
    pub pointer_bytes: u32,
    /// The lowest specialization id above all that the module has.
    pub next_specialization_id: u32,
    /// The specializations that give the workgroup's size of every kernel that states none. The
    /// reader leaves this empty.
    pub launch_workgroup: Option<[Size; 3]>,
    /// The specializations that legalization has added, by the allocation that each is about, if any,
    /// and its name.
    pub host_constants: HashMap<(Option<u32>, &'static str), u32>,
    /// The allocation that holds all the variables that outlive a kernel, if any is used.
    pub program_variables: Option<u32>,
    /// Whether a `local` variable that is declared as a number may be an array in the source.
    pub may_have_lost_arrays: bool,
    /// How many allocations have a tag.
    tag_count: u32,
}

/// A variable, or the memory behind a kernel's argument.
#[derive(Clone, Debug)]
pub struct Allocation {
    pub kind: AllocationKind,
    /// In bytes. `None` if the host decides it, or if the type has no size.
    pub size: Option<Size>,
    /// The layout of the type that it is declared as.
    pub layout: Option<u32>,
    /// Whether it is decorated `Volatile`.
    pub is_volatile: bool,
    pub site: Site,
    pub storage: Storage,
}

/// What legalization finds out about an allocation, and makes of it. The reader leaves it empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Storage {
    pub is_accessed: bool,
    pub is_written: bool,
    pub has_volatile_access: bool,
    /// What all its accesses can be made of: for an image, the type of a channel.
    pub unit: Option<TypeId>,
    /// Whether some access can only be a view of words.
    pub needs_words: bool,
    /// The array that holds its bytes, if it is accessed.
    pub memory: Option<Memory>,
    tag: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub enum Memory {
    /// One of the module's globals, by index.
    Global(u32),
    Constant(ConstantId),
    /// The `Imported::Resource` that has the allocation's index.
    Resource,
}

#[derive(Clone, Debug)]
pub enum AllocationKind {
    /// A function's variable.
    Private,
    /// A struct that the host passes by value.
    Passed,
    /// OpenCL C's `local` memory: a variable or an argument.
    Workgroup,
    /// A `global` or `constant` argument. Unless it is `restrict`, another may be the same memory.
    Buffer {
        space: Space,
        may_alias: bool,
    },
    /// A constant variable. An initializer that cannot be read matters only if the variable is accessed.
    Constant(Result<Contents>),
    /// All the variables that keep their contents between kernels, and what they hold at first.
    Program(Result<Contents>),
    /// An input, with the number of its `BuiltIn` decoration.
    BuiltIn {
        number: u32,
        ty: TypeId,
    },
    /// A variable that another module defines.
    External,
    Image(Image),
    /// A sampler that the host passes.
    Sampler,
    ConstantSampler(Sampling),
}

/// These bytes, and zeros after them.
#[derive(Clone, Debug, Default)]
pub struct Contents {
    pub bytes: Vec<u8>,
    /// In order. Their bytes are zero.
    pub pointers: Vec<Pointer>,
}

/// A pointer among a variable's first contents.
#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    pub position: u32,
    pub allocation: u32,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    pub addressing: SamplerAddressingMode,
    pub is_normalized: bool,
    pub is_linear: bool,
}

impl AllocationKind {
    /// The space of a pointer to it. `None` for an image or a sampler.
    pub fn space(&self) -> Option<Space> {
        Some(match self {
            Self::Private | Self::Passed => Space::Local,
            Self::Workgroup => Space::Shared,
            Self::Buffer { space, .. } => *space,
            Self::Constant(_) | Self::BuiltIn { .. } => Space::Constant,
            Self::Program(_) | Self::External => Space::Global,
            Self::Image(_) | Self::Sampler | Self::ConstantSampler(_) => return None,
        })
    }

    pub fn pointers(&self) -> &[Pointer] {
        match self {
            Self::Constant(Ok(contents)) | Self::Program(Ok(contents)) => &contents.pointers,
            _ => &[],
        }
    }
}

/// Where OpenCL C puts the bytes of a type.
#[derive(Clone, Debug)]
pub struct Layout {
    pub size: u32,
    pub alignment: u32,
    pub parts: Parts,
    /// How many composites are nested here.
    pub(super) depth: usize,
}

#[derive(Clone, Debug)]
pub enum Parts {
    /// A type that cannot be imported.
    None,
    /// A scalar, a vector or an address.
    Leaf(TypeId),
    /// The layout of an array's elements, which have no gaps between them.
    Elements(u32),
    /// The layout and the offset of each of a struct's members.
    Members(Vec<(u32, u32)>),
}

#[derive(Clone, Debug)]
pub struct Argument {
    /// What the host knows it as.
    pub name: String,
    pub kind: ArgumentKind,
}

#[derive(Clone, Copy, Debug)]
pub enum ArgumentKind {
    /// A scalar or a vector.
    Value,
    /// The address of this allocation, which is a buffer, workgroup memory, an image or a sampler.
    Pointer(u32),
    /// The address of a private allocation, which holds a value that the host passes. The type has
    /// OpenCL C's offsets.
    Struct {
        allocation: u32,
        ty: TypeId,
        spelling: Spelling,
    },
}

impl KernelInterface {
    /// The number that tells addresses in this allocation from others at run time. Null has 0. Tags
    /// are given out only when they are asked for, which keeps them small.
    pub fn tag(&mut self, allocation: u32) -> u32 {
        let storage = &mut self.allocations[allocation as usize].storage;
        *storage.tag.get_or_insert_with(|| {
            self.tag_count += 1;
            self.tag_count
        })
    }

    /// The layout and the offset of one part of a struct or an array, if it has that part.
    pub fn part(&self, layout: u32, index: u32) -> Option<(u32, u32)> {
        match self.layouts.get(layout as usize)?.parts {
            Parts::None | Parts::Leaf(_) => None,
            Parts::Elements(element) => {
                let stride = self.layouts[element as usize].size;
                Some((element, stride.wrapping_mul(index)))
            }
            Parts::Members(ref members) => members.get(index as usize).copied(),
        }
    }
}
