//! A typed module. It holds everything that decides the compiled bytes, and only the names that a
//! host sees.

use crate::{
    ConstantId, Constants, Function, FunctionId, Math, Site, Space, Type, TypeId, Types, Value,
};

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub types: Types,
    pub constants: Constants,
    /// Those that an entry point reaches: the entry points, then the rest in order of first call.
    pub functions: Vec<Function>,
    /// Entry point N is function N. The checker puts them in order of name.
    pub entry_points: Vec<EntryPoint>,
    pub globals: Vec<GlobalVariable>,
    /// In order of first use.
    pub specializations: Vec<Specialization>,
    /// The names of the SPIR-V instructions that the module asks for directly.
    pub raw_instructions: Vec<String>,
}

named_enum! {
    /// What kind of entry point a function is.
    pub enum Stage {
        Kernel = "kernel",
        Vertex = "vertex",
        Fragment = "fragment",
    }
}

#[derive(Clone, Debug)]
pub struct EntryPoint {
    pub name: String,
    pub stage: Stage,
    pub function: FunctionId,
    /// All 1 for a graphics stage.
    pub workgroup: [u32; 3],
    /// For each size that the host can change, the specialization that gives it.
    pub workgroup_from: [Option<u32>; 3],
    /// One for each of the function's parameters.
    pub passing: Vec<Passing>,
    /// By parameter: SPIR-V decorations that the module asks for directly.
    pub decorations: Vec<Vec<String>>,
    /// SPIR-V execution modes, likewise.
    pub modes: Vec<String>,
    /// SPIR-V capabilities, likewise.
    pub capabilities: Vec<String>,
    /// Whether floats may be fused, and compared as if none were a NaN.
    pub relaxed: bool,
}

/// How an entry point's parameter comes from the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Passing {
    /// A resource, a handle or an array of them.
    Descriptor {
        set: u32,
        binding: Option<u32>,
    },
    Value,
    Input(Varying),
    /// The parameter is a pointer to a local, whose last contents the stage gives out.
    Output(Varying),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Varying {
    Location(u32, Interpolation),
    Builtin(Builtin),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Interpolation {
    Perspective,
    NoPerspective,
    Flat,
}

named_enum! {
    pub enum Builtin {
        VertexIndex = "vertex_index",
        InstanceIndex = "instance_index",
        Position = "position",
        PointSize = "point_size",
        FragCoord = "frag_coord",
        FrontFacing = "front_facing",
        PointCoord = "point_coord",
        FragDepth = "frag_depth",
    }
}

/// A module-level variable. `Op::Global` gives a pointer to it, whose space is the nearest one that
/// KIR can write.
#[derive(Clone, Debug)]
pub struct GlobalVariable {
    pub space: Space,
    pub ty: TypeId,
    pub site: Site,
    /// What a private variable holds when an invocation starts, or a loose uniform until the host
    /// sets it, if that is defined.
    pub initial: Option<ConstantId>,
    /// SPIR-V decorations that the module asks for directly.
    pub decorations: Vec<String>,
}

impl GlobalVariable {
    /// The type of the `Op::Global` that points to it.
    pub fn pointer_type(&self, types: &mut Types) -> TypeId {
        types.intern(self.pointer_shape())
    }

    pub(crate) fn pointer_shape(&self) -> Type {
        let (space, writable) = match self.space {
            Space::Shared => (Space::Shared, true),
            Space::Private | Space::Output => (Space::Local, true),
            Space::Input => (Space::Local, false),
            _ => (Space::Constant, false),
        };
        Type::Pointer {
            space,
            pointee: self.ty,
            writable,
        }
    }
}

/// A specialization constant: a scalar whose value is fixed when the host loads the module.
#[derive(Clone, Debug)]
pub struct Specialization {
    pub origin: Origin,
    pub default: ConstantId,
}

impl Specialization {
    /// Whether SPIR-V has this operation, as KIR defines it, for specialization constants.
    pub fn is_derivable(types: &Types, math: Math, result: TypeId, operands: &[TypeId]) -> bool {
        use Math::*;
        let is_word = |ty: &TypeId| matches!(types[*ty], Type::Bool | Type::Int { bits: 32, .. });
        let is_known = match math {
            Add | Sub | Mul | Neg | And | Or | Xor | Not | Select => true,
            Eq | Ne | Lt | Le | Gt | Ge | DivUnchecked | ShlUnchecked | ShrUnchecked => true,
            RemUnchecked => result == TypeId::U32,
            Cast | Bitcast => operands != [TypeId::BOOL],
            _ => false,
        };
        is_known && is_word(&result) && operands.iter().all(is_word)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// The host may set it, by this id.
    Host(u32),
    /// Computed from constants and earlier specialization constants. The index of a non-constant
    /// operand is that of a specialization constant.
    Derived(Math, Box<[Value]>),
}
