//! What follows from a type's structure: its bytes in a buffer, and what it holds.

use super::{Space, Type, TypeId, Types};

bitflags::bitflags! {
    /// The kinds of type that a type is, holds or points to, at any depth. One test of these flags
    /// tells whether a pass or a rule concerns it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Traits: u32 {
        const INT8 = 1;
        const INT16 = 1 << 1;
        const INT64 = 1 << 2;
        /// An integer that is not 8, 16, 32 or 64 bits wide.
        const ODD_INT = 1 << 3;
        const FLOAT16 = 1 << 4;
        const FLOAT64 = 1 << 5;
        /// A vector of 8 or 16 lanes.
        const VECTOR16 = 1 << 6;
        /// A vector of more than 4 lanes, but not of 8 or 16.
        const ODD_VECTOR = 1 << 7;
        const MATRIX = 1 << 8;
        /// A struct or array of no bytes.
        const EMPTY = 1 << 9;
        const PHYSICAL_POINTER = 1 << 10;
        /// A runtime array. A pointer or resource does not inherit this from its contents.
        const UNSIZED = 1 << 11;
        /// A resource, a handle, or a pointer that is not physical. Such a value cannot be stored.
        const REFERENCE = 1 << 12;
        const BOOL = 1 << 15;
        /// An array or a cooperative matrix whose size the host can change. It counts at its default.
        const SPECIALIZED = 1 << 13;
        /// A [`Type::Address`].
        const ADDRESS = 1 << 14;
        /// A cooperative matrix.
        const COOPERATIVE = 1 << 16;
    }
}

impl Types {
    /// Bytes in a buffer. A runtime array has none, and a struct's size stops at one.
    #[inline]
    pub fn size(&self, ty: TypeId) -> u32 {
        self.facts(ty).size
    }

    #[inline]
    pub fn alignment(&self, ty: TypeId) -> u32 {
        self.facts(ty).alignment.into()
    }

    /// The largest alignment of any scalar in a type: the least that a stated offset must have.
    pub fn scalar_alignment(&self, ty: TypeId) -> u32 {
        self.facts(ty).scalar_alignment.into()
    }

    /// The default distance between elements of this type.
    #[inline]
    pub fn stride(&self, ty: TypeId) -> u32 {
        aligned(self.size(ty), self.alignment(ty))
    }

    #[inline]
    pub fn traits(&self, ty: TypeId) -> Traits {
        self.facts(ty).traits
    }

    /// Whether a value of this type can be stored, selected and returned.
    #[inline]
    pub fn is_data(&self, ty: TypeId) -> bool {
        let other = Traits::REFERENCE | Traits::UNSIZED;
        ty != TypeId::VOID && !self.traits(ty).intersects(other)
    }

    #[inline]
    pub fn is_reference(&self, ty: TypeId) -> bool {
        self.traits(ty).contains(Traits::REFERENCE)
    }

    /// Whether this is data of no bytes.
    #[inline]
    pub fn is_empty(&self, ty: TypeId) -> bool {
        self.size(ty) == 0 && self.is_data(ty)
    }

    pub fn depth(&self, ty: TypeId) -> usize {
        self.facts(ty).depth.into()
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TypeFacts {
    size: u32,
    alignment: u8,
    scalar_alignment: u8,
    traits: Traits,
    depth: u16,
    pub lane: Lane,
}

/// What one lane of a scalar, vector or matrix is. Passes ask this of nearly every instruction, so it
/// is stored with the type.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Lane {
    /// 0 for what is no number.
    pub bits: u16,
    pub is_int: bool,
    pub is_signed: bool,
    pub is_float: bool,
}

impl Lane {
    fn of(ty: Type, types: &Types) -> Self {
        let none = Self::default();
        match ty {
            Type::Bool => Self { bits: 1, ..none },
            Type::Int { bits, signed } => Self {
                bits,
                is_int: true,
                is_signed: signed,
                ..none
            },
            Type::Float { bits } => Self {
                bits,
                is_float: true,
                ..none
            },
            Type::Vector { element: inner, .. } | Type::Matrix { column: inner, .. } => {
                types.facts(inner).lane
            }
            _ => none,
        }
    }
}

impl TypeFacts {
    pub(super) fn of(ty: Type, types: &Types) -> Self {
        Self {
            lane: Lane::of(ty, types),
            ..Self::layout(ty, types)
        }
    }

    fn layout(ty: Type, types: &Types) -> Self {
        let around = |inner| {
            let mut facts = *types.facts(inner);
            facts.depth = facts.depth.saturating_add(1);
            facts
        };
        match ty {
            Type::Void => Self::scalar(0, Traits::empty()),
            Type::Bool => Self::scalar(1, Traits::BOOL),
            Type::Int { bits, .. } => Self::int(bits),
            Type::Float { bits: 16 } => Self::scalar(2, Traits::FLOAT16),
            Type::Float { bits: 64 } => Self::scalar(8, Traits::FLOAT64),
            Type::Float { .. } => Self::scalar(4, Traits::empty()),
            Type::Vector { lanes, element } => around(element).vector(lanes),
            Type::Matrix { columns, column } => around(column).sized(
                types.stride(column).saturating_mul(columns.into()),
                Traits::MATRIX,
            ),
            Type::CoopMatrix(matrix) => {
                let count = u32::from(matrix.size[0]) * u32::from(matrix.size[1]);
                let specialized = only_if(matrix.is_specialized(), Traits::SPECIALIZED);
                let size = count.saturating_mul(types.size(matrix.element));
                around(matrix.element).sized(size, Traits::COOPERATIVE | specialized)
            }
            Type::Array {
                length,
                element,
                stride,
                length_from,
            } => {
                let size = length.saturating_mul(stride);
                let specialized = only_if(length_from.is_some(), Traits::SPECIALIZED);
                around(element).sized(size, only_if(size == 0, Traits::EMPTY) | specialized)
            }
            Type::RuntimeArray { element, .. } => around(element).sized(0, Traits::UNSIZED),
            Type::Struct(id) => {
                let mut facts = Self::scalar(0, Traits::empty());
                for field in types.fields(id) {
                    facts.include(field.offset, around(field.ty));
                }
                if facts.traits.contains(Traits::UNSIZED) {
                    return facts;
                }
                let size = aligned(facts.size, facts.alignment.into());
                facts.sized(size, only_if(size == 0, Traits::EMPTY))
            }
            Type::Pointer {
                space: Space::Physical,
                pointee,
                ..
            } => around(pointee).referred_to(8, Traits::PHYSICAL_POINTER),
            Type::Pointer { pointee: inner, .. }
            | Type::Resource {
                contents: inner, ..
            }
            | Type::Descriptors { element: inner, .. }
            | Type::SampledImage(inner) => around(inner).referred_to(0, Traits::REFERENCE),
            Type::Address => Self::scalar(8, Traits::ADDRESS),
            Type::Sampler | Type::Image(_) | Type::Opaque(_) => Self::scalar(0, Traits::REFERENCE),
        }
    }

    fn scalar(size: u32, traits: Traits) -> Self {
        let alignment = size.clamp(1, 8) as u8;
        Self {
            size,
            alignment,
            scalar_alignment: alignment,
            traits,
            depth: 0,
            lane: Lane::default(),
        }
    }

    fn int(bits: u16) -> Self {
        let bytes = u32::from(bits).div_ceil(8);
        let size = match bytes {
            ..=8 => bytes.next_power_of_two(),
            _ => bytes.next_multiple_of(8),
        };
        let traits = match bits {
            8 => Traits::INT8,
            16 => Traits::INT16,
            32 => Traits::empty(),
            64 => Traits::INT64,
            _ => Traits::ODD_INT,
        };
        Self::scalar(size, traits)
    }

    fn vector(mut self, lanes: u16) -> Self {
        if lanes <= 4 && self.size <= 8 {
            self.alignment = self
                .alignment
                .saturating_mul(lanes.next_power_of_two() as u8);
        }
        let traits = match lanes {
            ..=4 => Traits::empty(),
            8 | 16 => Traits::VECTOR16,
            _ => Traits::ODD_VECTOR,
        };
        self.sized(self.size.saturating_mul(lanes.into()), traits)
    }

    fn sized(mut self, size: u32, traits: Traits) -> Self {
        self.size = size;
        self.traits |= traits;
        self
    }

    fn referred_to(self, size: u32, traits: Traits) -> Self {
        Self {
            depth: self.depth,
            ..Self::scalar(size, (self.traits - Traits::UNSIZED) | traits)
        }
    }

    fn include(&mut self, offset: u32, field: Self) {
        self.size = offset.saturating_add(field.size);
        self.alignment = self.alignment.max(field.alignment);
        self.scalar_alignment = self.scalar_alignment.max(field.scalar_alignment);
        self.traits |= field.traits;
        self.depth = self.depth.max(field.depth);
    }
}

/// Rounds up. Sizes saturate here, so that the verifier can refuse a type that is too large.
pub(super) fn aligned(bytes: u32, alignment: u32) -> u32 {
    bytes
        .checked_next_multiple_of(alignment)
        .unwrap_or(u32::MAX)
}

fn only_if(condition: bool, traits: Traits) -> Traits {
    if condition { traits } else { Traits::empty() }
}
