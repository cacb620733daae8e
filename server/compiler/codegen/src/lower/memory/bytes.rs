//! A position in memory as a count of bytes, and the native pointers that reach it.

use super::form::{aligned_after, most_bytes_at_once, storage_scalar};
use crate::lower::queries::size_type;
use crate::unit::{Builder, Unit};
use smallvec::SmallVec;
use spvc_ir::{Lowered, Math, Op, Space, Traits, TypeId, Value};

/// An address: the base, plus each index times its stride, plus the offset. The terms are kept
/// apart, so that an index in words needs no multiplication and division.
#[derive(Clone)]
pub(super) struct Bytes {
    pub base: Base,
    pub offset: u32,
    indices: SmallVec<[(Value, u32); 2]>,
    base_alignment: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Base {
    /// A pointer to a scalar, a vector or an array of either. Accesses must be to those units.
    Units(Value),
    /// A pointer that may be cast.
    Pointer(Value),
    /// A physical address.
    Address(Value),
}

/// A scalar or vector in memory.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub pointer: Value,
    /// Given only for a pointer that was cast.
    pub alignment: Option<u8>,
}

impl Bytes {
    pub(super) fn at(base: Base, base_alignment: u32) -> Self {
        Self {
            base,
            offset: 0,
            indices: SmallVec::new(),
            base_alignment,
        }
    }

    pub(super) fn after(&self, bytes: u32) -> Self {
        Self {
            offset: self.offset.wrapping_add(bytes),
            ..self.clone()
        }
    }

    pub(super) fn indexed(&self, b: &Builder<'_, '_>, index: Value, stride: u32) -> Self {
        let known = b.known(index).map(|index| index * u64::from(stride));
        let near = known.filter(|bytes| bytes + u64::from(self.offset) < 1 << 31);
        let mut bytes = self.after(near.unwrap_or(0) as u32);
        if near.is_none() {
            bytes.indices.push((index, stride));
        }
        bytes
    }

    /// The alignment of the position less its constant offset.
    pub(super) fn dynamic_alignment(&self) -> u32 {
        let strides = self.indices.iter().map(|(_, stride)| *stride);
        strides.fold(self.base_alignment, aligned_after)
    }

    /// The scalar in which the lanes of `ty` are stored here.
    pub(super) fn scalar_for(&self, b: &mut Builder<'_, '_>, ty: TypeId) -> TypeId {
        let element = b.types.scalar(ty);
        match self.base {
            Base::Units(pointer) => b.types.scalar(unit_of(b, pointer).0),
            _ => storage_scalar(b, element).unwrap_or(TypeId::U32),
        }
    }

    /// The pieces that hold `count` of [`Self::scalar_for`] from here on.
    pub(super) fn pieces(
        &self,
        b: &mut Builder<'_, '_>,
        scalar: TypeId,
        count: u32,
    ) -> SmallVec<[Piece; 4]> {
        let size = b.types.size(scalar);
        let mut pieces = SmallVec::new();
        if let Base::Units(pointer) = self.base
            && let (unit, true) = unit_of(b, pointer)
            && let lanes = u32::from(b.types.lanes(unit))
            && count.is_multiple_of(lanes)
            && self.is_multiple_of(size * lanes)
        {
            let (first, _) = self.divided(b, size * lanes, TypeId::U32);
            for position in 0..count / lanes {
                let index = b.math_by(Math::Add, first, position.into());
                let (pointer, alignment) = (b.element(pointer, index), None);
                pieces.push(Piece { pointer, alignment });
            }
            return pieces;
        }
        let mut done = 0;
        while done < count {
            let here = self.after(done * size);
            let (lanes, alignment) = match self.base {
                Base::Units(pointer) => match unit_of(b, pointer) {
                    (unit, false) if u32::from(b.types.lanes(unit)) == count => {
                        (count as u16, None)
                    }
                    _ => (1, None),
                },
                _ => {
                    let alignment = aligned_after(here.dynamic_alignment(), here.offset);
                    let most = most_bytes_at_once(b) / size;
                    (
                        widest_piece(b, most.min(count - done)),
                        Some(alignment.min(16) as u8),
                    )
                }
            };
            let piece = b.types.vector(lanes, scalar);
            let pointer = here.pointer_to(b, piece, scalar);
            pieces.push(Piece { pointer, alignment });
            done += u32::from(lanes);
        }
        pieces
    }

    /// A pointer to a `piece` of `scalar`s, at this position rounded down to a whole scalar.
    pub(super) fn pointer_to(
        &self,
        b: &mut Builder<'_, '_>,
        piece: TypeId,
        scalar: TypeId,
    ) -> Value {
        let size = b.types.size(scalar);
        match self.base {
            Base::Units(mut pointer) => {
                let (unit, is_array) = unit_of(b, pointer);
                let (index, _) = self.divided(b, size, TypeId::U32);
                let mut lane = index;
                if is_array {
                    let (index, within) = self.divided(b, b.types.size(unit), TypeId::U32);
                    pointer = b.element(pointer, index);
                    lane = b.math_by(Math::ShrUnchecked, within, size.ilog2().into());
                }
                if unit == piece {
                    pointer
                } else {
                    b.element(pointer, lane)
                }
            }
            Base::Pointer(pointer) => {
                let step = if self.is_multiple_of(b.types.size(piece)) {
                    piece
                } else {
                    scalar
                };
                let index_type = size_type(b);
                let (index, _) = self.divided(b, b.types.size(step), index_type);
                let mut pointer = cast(b, pointer, step);
                if b.known(index) != Some(0) {
                    let ty = b.ty(pointer);
                    pointer =
                        b.push_exactly(Op::Lowered(Lowered::PointerAdd), ty, &[pointer, index]);
                }
                cast(b, pointer, piece)
            }
            Base::Address(_) => {
                let mut address = self.address(b);
                if aligned_after(self.dynamic_alignment(), self.offset) < size {
                    address = b.math_by(Math::And, address, !u64::from(size - 1));
                }
                if b.emulated.contains(Traits::INT64) {
                    let halves = b.types.vector(2, TypeId::U32);
                    address = b.bitcast(address, halves);
                }
                let pointer = b.types.pointer(Space::Physical, piece, true);
                b.push_exactly(Op::Lowered(Lowered::FromAddress), pointer, &[address])
            }
        }
    }

    /// How many bytes into its word this position is.
    pub(super) fn within_word(&self, b: &mut Builder<'_, '_>) -> Value {
        if let Base::Address(_) = self.base {
            let address = self.address(b);
            let low = b.cast(address, TypeId::U32);
            return b.math_by(Math::And, low, 3);
        }
        self.divided(b, 4, TypeId::U32).1
    }

    /// How many bytes this position is from the base.
    pub(super) fn distance(&self, b: &mut Builder<'_, '_>) -> Value {
        self.divided(b, 1, TypeId::U32).0
    }

    fn address(&self, b: &mut Builder<'_, '_>) -> Value {
        let (Base::Address(base) | Base::Pointer(base) | Base::Units(base)) = self.base;
        let (bytes, _) = self.divided(b, 1, b.ty(base));
        b.math(Math::Add, &[base, bytes])
    }

    fn is_multiple_of(&self, size: u32) -> bool {
        self.offset.is_multiple_of(size) && self.indices.iter().all(|it| it.1.is_multiple_of(size))
    }

    /// The distance from the base in steps of `size` bytes, as a `ty`, and the bytes left over.
    fn divided(&self, b: &mut Builder<'_, '_>, size: u32, ty: TypeId) -> (Value, Value) {
        let mut steps = b.constant(ty, (self.offset / size).into());
        let mut rest = b.constant(ty, (self.offset % size).into());
        let mut is_exact = true;
        for &(index, stride) in &self.indices {
            let (sum, factor) = match stride.is_multiple_of(size) {
                true => (&mut steps, stride / size),
                false => (&mut rest, stride),
            };
            is_exact &= stride.is_multiple_of(size);
            let index = b.cast(index, ty);
            let term = b.math_by(Math::Mul, index, factor.into());
            *sum = b.math(Math::Add, &[term, *sum]);
        }
        if !is_exact {
            // An access to part of a unit happens only when the unit's size is a power of two.
            let carried = b.math_by(Math::ShrUnchecked, rest, size.ilog2().into());
            steps = b.math(Math::Add, &[carried, steps]);
            rest = b.math_by(Math::And, rest, (size - 1).into());
        }
        (steps, rest)
    }
}

/// How many of `count` lanes to access at once through a cast pointer. It is never 3, because
/// OpenCL would touch 4.
pub(super) fn widest_piece(unit: &Unit<'_>, count: u32) -> u16 {
    let widest = if unit.emulated.contains(Traits::VECTOR16) {
        4
    } else {
        16
    };
    1 << count.min(widest).ilog2()
}

/// The scalar or vector that a pointer points to, and whether it points to an array of them.
pub(super) fn unit_of(b: &Builder<'_, '_>, pointer: Value) -> (TypeId, bool) {
    let pointee = b.pointee(pointer);
    match b.types.element(pointee) {
        Some((unit, _)) if b.types.lanes(pointee) == 1 => (unit, true),
        _ => (pointee, false),
    }
}

fn cast(b: &mut Builder<'_, '_>, pointer: Value, pointee: TypeId) -> Value {
    if b.pointee(pointer) == pointee {
        return pointer;
    }
    let ty = b.pointer_like(pointer, pointee);
    b.push_exactly(Op::Lowered(Lowered::PointerCast), ty, &[pointer])
}
