//! Operations that only imported code has. Legalization takes them all out.

use crate::build::{Builder, Context};
use crate::{Op, Space, Subgroup, Value};
use std::fmt;

/// Operands are listed in order, in brackets. A block is named by a constant `u32`, its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Imported {
    /// Starts a basic block, which a branch or a terminator ends. Blocks are numbered from 0 in
    /// reverse postorder. What precedes the first one runs before it.
    Label(u32),
    /// [merge block, continue target] What a shader states of the construct that this block heads.
    /// A selection has no continue target, and [`Self::NO_BLOCK`] stands for one that is never reached.
    Merge,
    /// [block]
    Branch,
    /// [condition, block if true, block if false]
    BranchIf,
    /// [unsigned integer, default block, then a constant and a block for each case]
    BranchTable,

    /// [operands] A SPIR-V instruction that is no plain KIR operation, by its index in the imported
    /// module's table. A literal operand is a constant `u32`.
    Instruction(u32),
    /// [pointer or handle] Says that its resource has this SPIR-V decoration: `Coherent`, `Volatile`
    /// or `NonUniform`.
    Mark(u32),
    /// Something that the host binds, by a number that the module's interface gives it.
    Resource(u32),

    /// [`u64`] A `global` pointer to the memory at a physical address, which has this declared layout.
    Dereference(u32),
    /// [pointer that is derived from a `Dereference`] Its physical address, as a `u64`.
    PhysicalAddress,
    /// [image, coordinate, sample] A `global` pointer to a texel, for an atomic.
    TexelPointer,
    /// [pointer to an array, start, stride, whether it is column-major, the matrix of a store] A load or
    /// a store of a cooperative matrix whose order the host can set.
    MatrixAccess,

    /// The `Type::Address` of the start of a kernel's variable or argument, by its index in the
    /// module's interface.
    Allocation(u32),
    /// [address, signed integer of any width] The address moved by the integer times so many bytes.
    Offset(u32),
    /// [address]
    Load(MemoryAccess),
    /// [address, value]
    Store(MemoryAccess),
    /// [address to, address from, integer] Copies so many bytes.
    Copy(MemoryAccess),
    /// [address]
    AddressToInteger,
    /// [integer]
    IntegerToAddress,
    /// [address] Whether it points into this space.
    IsIn(Space),
    /// A subgroup's operation, among the whole workgroup. A broadcast is from any linear index.
    Workgroup(Subgroup),
}

/// How memory is accessed through a `Type::Address`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MemoryAccess {
    /// Where the parts of a struct or an array are: the index of a layout in the module's interface.
    pub layout: u32,
    pub alignment_log2: u8,
    pub is_volatile: bool,
    /// The space that the address is in, or `Generic` if that is not known.
    pub space: Space,
}

impl Imported {
    pub const NO_BLOCK: u32 = u32::MAX;

    /// Whether it gives an address and has no effect, so that it may be computed again.
    pub fn is_address_arithmetic(self) -> bool {
        matches!(self, Self::Allocation(_) | Self::Offset(_))
    }
}

impl MemoryAccess {
    /// For a scalar, a vector, or a type that has no layout.
    pub const NO_LAYOUT: u32 = u32::MAX;

    /// An access to an address that is a multiple of `bytes`, which is not 0.
    pub fn aligned(bytes: u32) -> Self {
        Self {
            layout: Self::NO_LAYOUT,
            alignment_log2: bytes.trailing_zeros() as u8,
            is_volatile: false,
            space: Space::Generic,
        }
    }

    pub fn alignment(self) -> u32 {
        1 << self.alignment_log2
    }
}

/// As it is printed in a listing.
impl fmt::Debug for MemoryAccess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "align {}", self.alignment())?;
        if self.layout != Self::NO_LAYOUT {
            write!(f, ", layout {}", self.layout)?;
        }
        f.write_str(if self.is_volatile { ", volatile" } else { "" })
    }
}

impl<C: Context> Builder<'_, C> {
    /// A `Type::Address` that is moved by `index` times `stride` bytes.
    pub fn offset_address(&mut self, address: Value, index: Value, stride: u32) -> Value {
        if stride == 0 || self.known(index) == Some(0) {
            return address;
        }
        let op = Op::Imported(Imported::Offset(stride));
        self.push_exactly(op, self.ty(address), &[address, index])
    }
}
