//! What an instruction does. Operands are listed in order, in brackets.

use crate::{FunctionId, Imported, Math};

// Every pass matches on this, and a tag of its own is faster to match than one packed into a niche.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A function starts with one of these for each of its parameters.
    Parameter,
    /// The value of one of the module's specialization constants, by index.
    Specialization(u32),

    Math(Math),
    /// [parts] A composite. In lowerings, the parts of a vector may be vectors too.
    Make,
    /// [composite] One lane, column, element or field.
    Extract(u32),
    /// [composite, `u32` index] One lane, column or element.
    ExtractDynamic,
    /// [a, b, constant `u32` indices] Two or more lanes, counting through `a` and then `b`.
    Shuffle,

    /// A pointer to a new local, whose contents are undefined.
    Variable,
    /// One of the module's variables, by index.
    Global(u32),
    /// [constant] A pointer to it.
    AddressOf,
    /// [descriptors, `u32` index] One resource or handle.
    Descriptor,
    /// [resource] A pointer to what it holds.
    Contents,
    /// [pointer] A pointer to a field of the struct.
    Field(u32),
    /// [pointer, `u32` index] A pointer to an element, column or lane.
    Element,
    /// [pointer or resource] The same, read-only or generic. Also between a physical pointer and
    /// a `u64` or another physical pointer.
    ConvertPointer,
    /// [pointer to an array of `u32`] A pointer to the same bytes, as another type.
    View,
    /// [pointer]
    Load,
    /// [pointer, value]
    Store,
    /// [pointer to a runtime array] Its length.
    Length,
    /// [pointer, values]
    Atomic(Atomic),
    Barrier,
    SubgroupBarrier,

    /// A `u32` about this invocation, along an axis where it has one.
    Query(Query, u8),
    Image(ImageOp),
    /// [value]
    Derivative(Derivative),
    Subgroup(Subgroup),
    Cooperative(Cooperative),
    /// [operands] A SPIR-V instruction, by the index of its name in the module.
    Raw(u32),
    /// [arguments]
    Call(FunctionId),

    /// [condition] Runs up to its `Else` or `End` if the condition holds.
    If,
    Else,
    /// Runs up to its `End`, again and again.
    Loop,
    /// Runs up to its `End`, once.
    Block,
    /// [integer] Holds only cases, and runs the one that matches, if any, up to the next.
    Switch,
    /// [constants] With none, the default.
    Case,
    /// Closes the innermost `If`, `Loop`, `Block` or `Switch`.
    End,
    /// [an enclosing `Loop` or `Block`] Goes on after its `End`.
    Break,
    /// [an enclosing `Loop`] Goes on at its start.
    Continue,
    /// [value, if the function has one]
    Return,
    Discard,

    /// Never in a checked module.
    Lowered(Lowered),
    /// Never in a checked module.
    Imported(Imported),
}

impl Op {
    /// Whether an `End` will close it.
    pub fn opens_construct(self) -> bool {
        matches!(self, Self::If | Self::Loop | Self::Block | Self::Switch)
    }

    /// Whether the next instruction cannot be reached from this one.
    pub fn is_terminator(self) -> bool {
        matches!(
            self,
            Self::Break | Self::Continue | Self::Return | Self::Discard
        )
    }
}

named_enum! {
    pub enum Atomic {
        Load = "atomic_load",
        Store = "atomic_store",
        Add = "atomic_add",
        Sub = "atomic_sub",
        Min = "atomic_min",
        Max = "atomic_max",
        And = "atomic_and",
        Or = "atomic_or",
        Xor = "atomic_xor",
        Exchange = "atomic_exchange",
        /// [pointer, expected, new]
        CompareExchange = "atomic_compare_exchange",
    }
}

named_enum! {
    pub enum Query {
        GlobalId = "global_id",
        LocalId = "local_id",
        GroupId = "group_id",
        GroupSize = "group_size",
        GroupCount = "group_count",
        SubgroupSize = "subgroup_size",
        SubgroupLocalId = "subgroup_local_id",
        SubgroupId = "subgroup_id",
        SubgroupCount = "subgroup_count",
    }
}

impl Atomic {
    /// How many operands it takes, counting the pointer.
    pub fn operand_count(self) -> usize {
        match self {
            Self::Load => 1,
            Self::CompareExchange => 3,
            _ => 2,
        }
    }
}

impl Query {
    pub fn is_only_for_kernels(self) -> bool {
        !matches!(self, Self::SubgroupSize | Self::SubgroupLocalId)
    }

    /// Whether it is about the grid of workgroups, and so has three axes.
    pub fn has_axes(self) -> bool {
        use Query::*;
        matches!(self, GlobalId | LocalId | GroupId | GroupSize | GroupCount)
    }
}

named_enum! {
    /// Integer coordinates are `i32`; a level or a sample's number is an `i32` too.
    pub enum ImageOp {
        /// [image, sampler]
        Combine = "image_combine",
        /// [sampled image, coordinate, `f32` level if it is stated]
        Sample = "image_sample",
        /// [image or sampled image, coordinate, level or sample]
        Fetch = "image_fetch",
        /// [image, coordinate, sample if it is multisampled]
        Load = "image_load",
        /// [image, coordinate, texel, sample if it is multisampled]
        Store = "image_store",
        /// [image or sampled image, level if it has levels]
        Size = "image_size",
    }
}

named_enum! {
    pub enum Derivative {
        X = "dpdx",
        Y = "dpdy",
        Width = "fwidth",
        XFine = "dpdx_fine",
        YFine = "dpdy_fine",
        WidthFine = "fwidth_fine",
        XCoarse = "dpdx_coarse",
        YCoarse = "dpdy_coarse",
        WidthCoarse = "fwidth_coarse",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subgroup {
    Elect,
    /// [bool]
    All,
    /// [bool]
    Any,
    /// [bool]
    Ballot,
    /// [value]
    BroadcastFirst,
    /// [value, constant `u32`]
    Broadcast,
    /// [value, `u32`], like the next three.
    Shuffle,
    ShuffleXor,
    ShuffleUp,
    ShuffleDown,
    /// [value] With `add`, `mul`, `min`, `max`, `and`, `or` or `xor`.
    Combine(Math, Scan),
}

/// Which invocations' values a [`Subgroup::Combine`] takes in. In the order of SPIR-V's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scan {
    Whole,
    Inclusive,
    Exclusive,
}

/// The operations of tensor cores. Those with an [`Order`] start with [pointer to an array, `u32`
/// start, `u32` stride], which count the array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cooperative {
    /// A `tensor_layout` may stand for the stride, here and in a store.
    Load(Order),
    /// [matrix]
    Store(Order),
    /// [vector] A matrix in memory times this invocation's own vector.
    MatVec(Order),
    /// [a, b, accumulator]
    MulAdd,
    /// [matrices] The operation on each element. A `splat` takes an element, and the amount of a
    /// shift is one `u32`.
    Each(Math),
    /// [matrix] How many of its elements this invocation holds.
    Length,
}

named_enum! {
    /// How a matrix lies in memory. In the order of SPIR-V's numbers.
    pub enum Order {
        RowMajor = "row_major",
        ColumnMajor = "column_major",
    }
}

impl Cooperative {
    /// `None` if it does not access memory.
    pub fn order(self) -> Option<Order> {
        match self {
            Self::Load(order) | Self::Store(order) | Self::MatVec(order) => Some(order),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Load(_) => "coop_load",
            Self::Store(_) => "coop_store",
            Self::MatVec(_) => "coop_matvec",
            Self::MulAdd => "coop_mul_add",
            Self::Each(math) => math.name(),
            Self::Length => "len",
        }
    }

    pub fn is_only_for_kernels(self) -> bool {
        !matches!(self, Self::MatVec(_))
    }
}

/// Operations that SPIR-V has and KIR does not. Lowerings produce them for the emitter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lowered {
    /// [operands] A pure core instruction, by opcode.
    Core(u16),
    /// [operands] A pure instruction of the API's extended set, by number.
    Extended(u16),
    /// [pointer] The same address as a pointer to another type.
    PointerCast,
    /// [pointer, index] The pointer moved on by so many of its pointees.
    PointerAdd,
    /// [pointer] The same address as a generic pointer.
    ToGeneric,
    /// [`u64`, or `vec<2, u32>`] A pointer to that physical address.
    FromAddress,
    /// [pointer] A load from an address with this alignment.
    LoadAligned(u8),
    /// [pointer, value] A store to an address with this alignment.
    StoreAligned(u8),
    /// A barrier that orders shared memory only.
    SharedBarrier,
    /// Orders memory as a subgroup's barrier does, and waits for nobody.
    SubgroupFence,
    /// [pointer to an array's element, `u32` stride in such elements] The device's own load of a
    /// cooperative matrix.
    MatrixLoad(Order),
    /// [pointer, stride, matrix] Likewise.
    MatrixStore(Order),
    /// [pointer to an array, offset in bytes, stride in bytes, the lanes of a vector] The device's own
    /// product of a matrix and a vector, as an array.
    MatVec(Order),
}
