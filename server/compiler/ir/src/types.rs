//! Structurally interned types: two that are built alike have one [`TypeId`].

mod cooperative;
mod image;
mod layout;
mod spelling;

pub use cooperative::{CoopMatrix, MatrixScope, MatrixUse};
pub use image::{Access, Dimension, Format, Image, Usage};
pub use layout::Traits;
pub use spelling::{Spelling, Spellings};
pub(crate) use spelling::{unusual_offsets, write_shape};

use crate::{IndexMap, IndexSet};
use layout::TypeFacts;
use std::ops::Index;

/// Indexes [`Types`]. Its number depends on what else was interned, so nothing may depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeId(u32);

impl TypeId {
    pub const VOID: Self = Self(0);
    pub const BOOL: Self = Self(1);
    pub const U32: Self = Self(2);
    pub const I32: Self = Self(3);
    pub const F32: Self = Self(4);

    /// For side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// What an instruction with no result has.
    Void,
    Bool,
    Int {
        bits: u16,
        signed: bool,
    },
    Float {
        bits: u16,
    },
    Vector {
        lanes: u16,
        element: TypeId,
    },
    Matrix {
        columns: u16,
        column: TypeId,
    },
    CoopMatrix(CoopMatrix),
    Array {
        length: u32,
        element: TypeId,
        stride: u32,
        /// The specialization that gives the length, which is then only its default.
        length_from: Option<u32>,
    },
    RuntimeArray {
        element: TypeId,
        stride: u32,
    },
    Struct(StructId),
    Pointer {
        space: Space,
        pointee: TypeId,
        writable: bool,
    },
    /// Memory that the host binds. A `buffer<T>` holds a runtime array of T.
    Resource {
        kind: ResourceKind,
        contents: TypeId,
        writable: bool,
    },
    /// An array of resources or handles. With no length, the host chooses it.
    Descriptors {
        length: Option<u32>,
        element: TypeId,
    },
    Sampler,
    Image(Image),
    SampledImage(TypeId),
    /// Indexes the table's names.
    Opaque(u32),
    /// An OpenCL kernel's pointer, which says nothing of what it points to, or one of its images,
    /// samplers or events. It is plain data, and only imported code has it.
    Address,
}

/// A list of fields, for [`Types::fields`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StructId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub ty: TypeId,
    pub offset: u32,
}

named_enum! {
    pub enum ResourceKind {
        Buffer = "buffer",
        Block = "block",
        Uniform = "uniform",
    }
}

named_enum! {
    /// The address space of a pointer. Those whose names are in parentheses cannot be written in
    /// KIR, and only lowered code has pointers to them.
    pub enum Space {
        Local = "local",
        Shared = "shared",
        Global = "global",
        Constant = "constant",
        Generic = "generic",
        Physical = "physical",
        /// A constant that is indexed at run time.
        Table = "(table)",
        /// An entry point's by-value arguments.
        Values = "(values)",
        /// A module's variable, of which each invocation has its own.
        Private = "(private)",
        /// One of OpenGL's uniforms that are in no block.
        Uniform = "(uniform)",
        Input = "(input)",
        Output = "(output)",
    }
}

impl ResourceKind {
    /// The space of a pointer to its contents.
    pub fn space(self) -> Space {
        match self {
            Self::Uniform => Space::Constant,
            _ => Space::Global,
        }
    }
}

impl Space {
    /// Whether KIR can write a pointer to it.
    pub fn has_spelling(self) -> bool {
        !self.name().starts_with('(')
    }

    /// Whether the host, or a pointer cast, sees the bytes of memory in this space.
    pub fn is_laid_out(self) -> bool {
        use Space::{Constant, Generic, Global, Physical, Values};
        matches!(self, Global | Constant | Generic | Physical | Values)
    }
}

#[derive(Clone, Debug)]
pub struct Types {
    types: IndexMap<Type, TypeFacts>,
    structs: IndexSet<Box<[Field]>>,
    opaque_names: IndexSet<Box<str>>,
}

impl Types {
    pub fn intern(&mut self, ty: Type) -> TypeId {
        let (known, entry) = (self.types.len(), self.types.entry(ty));
        let index = entry.index();
        if index == known {
            entry.or_default();
            self.types[index] = TypeFacts::of(ty, self);
        }
        TypeId(index as u32)
    }

    #[inline]
    pub fn int(&mut self, bits: u16, signed: bool) -> TypeId {
        match (bits, signed) {
            (32, false) => TypeId::U32,
            (32, true) => TypeId::I32,
            _ => self.intern(Type::Int { bits, signed }),
        }
    }

    #[inline]
    pub fn float(&mut self, bits: u16) -> TypeId {
        match bits {
            32 => TypeId::F32,
            _ => self.intern(Type::Float { bits }),
        }
    }

    /// A vector, or for one lane the element itself.
    #[inline]
    pub fn vector(&mut self, lanes: u16, element: TypeId) -> TypeId {
        match lanes {
            1 => element,
            _ => self.intern(Type::Vector { lanes, element }),
        }
    }

    /// A scalar, vector or cooperative matrix with as many elements as `shape`.
    pub fn with_element(&mut self, shape: TypeId, element: TypeId) -> TypeId {
        match self[shape] {
            Type::Vector { lanes, .. } => self.vector(lanes, element),
            Type::CoopMatrix(matrix) => {
                self.intern(Type::CoopMatrix(CoopMatrix { element, ..matrix }))
            }
            _ => element,
        }
    }

    /// An array with the default stride.
    pub fn array(&mut self, length: u32, element: TypeId) -> TypeId {
        let stride = self.stride(element);
        self.intern(Type::Array {
            length,
            element,
            stride,
            length_from: None,
        })
    }

    /// An array as long as `array`, of another element and with the default stride.
    pub fn array_like(&mut self, array: TypeId, new: TypeId) -> TypeId {
        let mut ty = self[array];
        if let Type::Array {
            element, stride, ..
        } = &mut ty
        {
            (*element, *stride) = (new, self.stride(new));
        }
        self.intern(ty)
    }

    /// A struct with the default offsets.
    pub fn structure(&mut self, fields: &[TypeId]) -> TypeId {
        let mut end = 0_u32;
        let place = |&ty: &TypeId| {
            let offset = layout::aligned(end, self.alignment(ty));
            end = offset.saturating_add(self.size(ty));
            Field { ty, offset }
        };
        let fields: Vec<_> = fields.iter().map(place).collect();
        self.structure_at(&fields)
    }

    pub fn structure_at(&mut self, fields: &[Field]) -> TypeId {
        let index = (self.structs.get_index_of(fields))
            .unwrap_or_else(|| self.structs.insert_full(fields.into()).0);
        self.intern(Type::Struct(StructId(index as u32)))
    }

    pub fn pointer(&mut self, space: Space, pointee: TypeId, writable: bool) -> TypeId {
        self.intern(Type::Pointer {
            space,
            pointee,
            writable,
        })
    }

    pub fn opaque(&mut self, name: &str) -> TypeId {
        let index = self.opaque_names.insert_full(name.into()).0;
        self.intern(Type::Opaque(index as u32))
    }

    pub fn fields(&self, id: StructId) -> &[Field] {
        &self.structs[id.0 as usize]
    }

    pub fn opaque_name(&self, index: u32) -> &str {
        &self.opaque_names[index as usize]
    }

    /// 1 for anything but a vector.
    #[inline]
    pub fn lanes(&self, ty: TypeId) -> u16 {
        match self[ty] {
            Type::Vector { lanes, .. } => lanes,
            _ => 1,
        }
    }

    /// The element of a vector or matrix; any other type itself.
    #[inline]
    pub fn scalar(&self, ty: TypeId) -> TypeId {
        let lane = |ty| match self[ty] {
            Type::Vector { element, .. } => element,
            _ => ty,
        };
        match self[ty] {
            Type::Matrix { column, .. } => lane(column),
            _ => lane(ty),
        }
    }

    /// The width of a scalar, or of one lane: 1 for bool, and 0 for what is no number.
    #[inline]
    pub fn bits(&self, ty: TypeId) -> u16 {
        self.facts(ty).lane.bits
    }

    #[inline]
    pub fn is_int(&self, ty: TypeId) -> bool {
        self.facts(ty).lane.is_int
    }

    #[inline]
    pub fn is_signed(&self, ty: TypeId) -> bool {
        self.facts(ty).lane.is_signed
    }

    #[inline]
    pub fn is_float(&self, ty: TypeId) -> bool {
        self.facts(ty).lane.is_float
    }

    pub fn is_bool(&self, ty: TypeId) -> bool {
        self.scalar(ty) == TypeId::BOOL
    }

    #[inline]
    pub fn is_scalar_or_vector(&self, ty: TypeId) -> bool {
        matches!(
            self[ty],
            Type::Bool | Type::Int { .. } | Type::Float { .. } | Type::Vector { .. }
        )
    }

    /// How many lanes, columns, elements or fields a type has. `None` if it is no composite, or if
    /// the host decides.
    #[inline]
    pub fn part_count(&self, ty: TypeId) -> Option<u32> {
        match self[ty] {
            Type::Vector { lanes: count, .. } | Type::Matrix { columns: count, .. } => {
                Some(count.into())
            }
            Type::Array {
                length,
                length_from: None,
                ..
            } => Some(length),
            Type::Struct(id) => Some(self.fields(id).len() as u32),
            _ => None,
        }
    }

    /// The type and offset of one part of a composite.
    pub fn part(&self, ty: TypeId, index: u32) -> Field {
        if let Type::Struct(id) = self[ty] {
            return self.fields(id)[index as usize];
        }
        let (ty, stride) = self.element(ty).expect("only a composite has parts");
        let offset = index.wrapping_mul(stride);
        Field { ty, offset }
    }

    /// The element and stride of whatever can be indexed in memory. An index into a cooperative
    /// matrix counts the elements that this invocation holds.
    #[inline]
    pub fn element(&self, ty: TypeId) -> Option<(TypeId, u32)> {
        match self[ty] {
            Type::Vector { element, .. } | Type::CoopMatrix(CoopMatrix { element, .. }) => {
                Some((element, self.size(element)))
            }
            Type::Matrix { column, .. } => Some((column, self.stride(column))),
            Type::Array {
                element, stride, ..
            }
            | Type::RuntimeArray { element, stride } => Some((element, stride)),
            _ => None,
        }
    }

    /// The space and pointee of a pointer.
    #[inline]
    pub fn target_of(&self, pointer: TypeId) -> Option<(Space, TypeId)> {
        match self[pointer] {
            Type::Pointer { space, pointee, .. } => Some((space, pointee)),
            _ => None,
        }
    }

    /// The runtime array that a type is or ends in, and its offset.
    pub fn runtime_array(&self, ty: TypeId) -> Option<Field> {
        let last = match self[ty] {
            Type::Struct(id) => *self.fields(id).last()?,
            _ => Field { ty, offset: 0 },
        };
        matches!(self[last.ty], Type::RuntimeArray { .. }).then_some(last)
    }

    /// The attributes of an image or sampled image, and whether it has a sampler.
    pub fn image_of(&self, handle: TypeId) -> Option<(Image, bool)> {
        match self[handle] {
            Type::Image(image) => Some((image, false)),
            Type::SampledImage(image) => Some((self.image_of(image)?.0, true)),
            _ => None,
        }
    }

    /// The width of a scalar, or of all the lanes of a vector.
    pub fn total_bits(&self, ty: TypeId) -> u32 {
        u32::from(self.lanes(ty)) * u32::from(self.bits(ty))
    }

    pub(crate) fn has(&self, ty: TypeId) -> bool {
        ty.index() < self.types.len()
    }

    #[inline]
    fn facts(&self, ty: TypeId) -> &TypeFacts {
        &self.types[ty.index()]
    }
}

impl Default for Types {
    fn default() -> Self {
        let mut types = Self {
            types: IndexMap::with_capacity_and_hasher(56, Default::default()),
            structs: IndexSet::default(),
            opaque_names: IndexSet::default(),
        };
        // In the order of the constants of `TypeId`.
        types.intern(Type::Void);
        types.intern(Type::Bool);
        for signed in [false, true] {
            types.intern(Type::Int { bits: 32, signed });
        }
        types.intern(Type::Float { bits: 32 });
        types
    }
}

impl Index<TypeId> for Types {
    type Output = Type;

    #[inline]
    fn index(&self, ty: TypeId) -> &Type {
        let entry = self.types.get_index(ty.index());
        entry.expect("a type from another table").0
    }
}
