//! Operations that only imported code has. Legalization takes them all out.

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
}

impl Imported {
    pub const NO_BLOCK: u32 = u32::MAX;

    /// Whether it gives an address and has no effect, so that it may be computed again.
    pub fn is_address_arithmetic(self) -> bool {
        false
    }
}
