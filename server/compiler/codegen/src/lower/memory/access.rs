//! Loads and stores of whole values, part by part so that no store touches padding.

use super::bytes::{Base, Bytes, Piece};
use super::lvalue::Lvalue;
use super::ownership::Owner;
use super::subword;
use crate::Workaround;
use crate::lower::numbers::low_bits;
use crate::unit::Builder;
use smallvec::SmallVec;
use spvc_ir::build::Context;
use spvc_ir::{Lowered, Math, Op, Space, Type, TypeId, Value};

pub(super) fn load(b: &mut Builder<'_, '_>, lvalue: &Lvalue, ty: TypeId) -> Value {
    match lvalue {
        Lvalue::Plain(pointer) => b.load(*pointer),
        _ if b.types.is_empty(ty) || b.is_exhausted() => b.zero(ty),
        Lvalue::Nowhere => b.zero(ty),
        Lvalue::Bytes(bytes) if b.types.is_scalar_or_vector(ty) => {
            let stored = load_stored(b, bytes, ty);
            decode(b, stored, ty)
        }
        _ => match long_array(b, ty).filter(|_| !is_small_argument(b, lvalue, ty)) {
            Some((length, element)) => {
                let copy = b.undefined_variable(ty);
                b.repeat(length, |b, index| {
                    let from = lvalue.element(b, ty, index);
                    let (value, to) = (load(b, &from, element), b.element(copy, index));
                    b.store(to, value);
                });
                b.load(copy)
            }
            None => {
                let indices = 0..b.types.part_count(ty).unwrap_or(0);
                let part = |index| {
                    let from = lvalue.part(b, ty, index);
                    load(b, &from, b.types.part(ty, index).ty)
                };
                let parts: Vec<_> = indices.map(part).collect();
                b.push(Op::Make, ty, &parts)
            }
        },
    }
}

pub(super) fn store(b: &mut Builder<'_, '_>, lvalue: &Lvalue, value: Value, owner: Option<Owner>) {
    let ty = b.ty(value);
    match lvalue {
        Lvalue::Plain(pointer) => drop(b.store(*pointer, value)),
        _ if b.types.is_empty(ty) || b.is_exhausted() => {}
        Lvalue::Nowhere => {}
        Lvalue::Bytes(bytes) if b.types.is_scalar_or_vector(ty) => {
            let scalar = bytes.scalar_for(b, ty);
            let stored = encode(b, value, scalar);
            match whole_scalars(b, bytes, ty, scalar) {
                Some(count) => store_scalars(b, bytes, stored, scalar, count),
                None => subword::store(b, bytes, stored, owner),
            }
        }
        _ => match long_array(b, ty) {
            Some((length, _)) => {
                let copy = b.variable(value);
                b.repeat(length, |b, index| {
                    let from = b.element(copy, index);
                    let (value, to) = (b.load(from), lvalue.element(b, ty, index));
                    store(b, &to, value, owner);
                });
            }
            None => {
                for index in 0..b.types.part_count(ty).unwrap_or(0) {
                    let (value, to) = (b.extract(value, index), lvalue.part(b, ty, index));
                    store(b, &to, value, owner);
                }
            }
        },
    }
}

impl Piece {
    /// A narrow integer that the target can store, but not compute with, passes through a word.
    pub(super) fn load(self, b: &mut Builder<'_, '_>, is_laid_out: bool) -> Value {
        let ty = b.pointee(self.pointer);
        let op = self
            .alignment
            .map_or(Op::Load, |it| Op::Lowered(Lowered::LoadAligned(it)));
        if b.is_native(ty) || !is_laid_out {
            return b.push_exactly(op, ty, &[self.pointer]);
        }
        let words = b.types.with_element(ty, TypeId::U32);
        let mut words = b.push_exactly(op, words, &[self.pointer]);
        // Otherwise NVIDIA narrows the operations that follow, and then has its faults with narrow
        // integers.
        if b.needs(Workaround::NarrowIntegersInWords) {
            words = low_bits(b, words, b.types.bits(ty));
        }
        b.cast(words, b.types.scalar(ty))
    }

    pub(super) fn store(self, b: &mut Builder<'_, '_>, mut value: Value, is_laid_out: bool) {
        if !b.is_native(b.ty(value)) && is_laid_out {
            value = b.cast(value, TypeId::U32);
        }
        let op = self
            .alignment
            .map_or(Op::Store, |it| Op::Lowered(Lowered::StoreAligned(it)));
        b.effect(op, &[self.pointer, value]);
    }
}

/// The length and element of an array that is copied by a loop, to keep the module small.
fn long_array(b: &mut Builder<'_, '_>, ty: TypeId) -> Option<(Value, TypeId)> {
    match b.types[ty] {
        Type::Array {
            element,
            length_from: Some(index),
            ..
        } => Some((
            b.push_exactly(Op::Specialization(index), TypeId::U32, &[]),
            element,
        )),
        Type::Array {
            length, element, ..
        } if length > 16 || (length > 1 && b.types.size(ty) > 512) => {
            Some((b.word(length), element))
        }
        _ => None,
    }
}

/// Whether this is part of an OpenCL kernel's by-value argument, and small enough to copy without a loop.
/// Clover cannot index such a value at run time.
fn is_small_argument(b: &Builder<'_, '_>, lvalue: &Lvalue, ty: TypeId) -> bool {
    let Lvalue::Bytes(Bytes {
        base: Base::Units(pointer),
        ..
    }) = lvalue
    else {
        return false;
    };
    let is_plain = matches!(b.types.target_of(b.ty(*pointer)), Some((Space::Values, _)));
    b.needs(Workaround::UnrollArgumentCopies) && is_plain && b.types.size(ty) <= 1024
}

/// How many whole `scalar`s a `ty` occupies at this position. `None` if it shares one with its
/// neighbours.
fn whole_scalars(b: &Builder<'_, '_>, bytes: &Bytes, ty: TypeId, scalar: TypeId) -> Option<u32> {
    let (size, scalar_size) = (b.types.size(ty), b.types.size(scalar));
    let is_aligned = bytes.dynamic_alignment() >= 4 && bytes.offset.is_multiple_of(4);
    let is_narrow = b.types.size(b.types.scalar(ty)) < scalar_size;
    (!is_narrow || (is_aligned && size.is_multiple_of(4))).then_some(size / scalar_size)
}

/// The bytes of a scalar or vector, as a scalar or vector of any type.
fn load_stored(b: &mut Builder<'_, '_>, bytes: &Bytes, ty: TypeId) -> Value {
    let scalar = bytes.scalar_for(b, ty);
    let Some(count) = whole_scalars(b, bytes, ty, scalar) else {
        let stored = stored_type(b, ty, false);
        return subword::load(b, bytes, stored);
    };
    let pieces = bytes.pieces(b, scalar, count);
    let is_laid_out = is_laid_out(b, pieces[0]);
    let values: SmallVec<[_; 4]> = pieces.iter().map(|it| it.load(b, is_laid_out)).collect();
    b.concatenate(&values)
}

fn store_scalars(b: &mut Builder<'_, '_>, bytes: &Bytes, value: Value, scalar: TypeId, count: u32) {
    let scalars = b.types.vector(count as u16, scalar);
    let (value, mut done) = (b.bitcast(value, scalars), 0);
    for piece in bytes.pieces(b, scalar, count) {
        let lanes = u32::from(b.types.lanes(b.pointee(piece.pointer)));
        let (part, is_laid_out) = (b.slice(value, done..done + lanes), is_laid_out(b, piece));
        piece.store(b, part, is_laid_out);
        done += lanes;
    }
}

fn is_laid_out(b: &Builder<'_, '_>, piece: Piece) -> bool {
    let target = b.types.target_of(b.ty(piece.pointer));
    target.is_some_and(|(space, _)| space.is_laid_out())
}

/// Integers that fill the bytes of each lane of `ty`.
fn stored_type(b: &mut Builder<'_, '_>, ty: TypeId, signed: bool) -> TypeId {
    let bits = b.types.size(b.types.scalar(ty)) as u16 * 8;
    let integer = b.types.int(bits, signed);
    b.types.with_element(ty, integer)
}

fn fills_its_bytes(b: &Builder<'_, '_>, ty: TypeId) -> bool {
    u32::from(b.types.bits(ty)) == b.types.size(b.types.scalar(ty)) * 8
}

/// Extends each lane to the width that it has in memory, unless memory holds the lane's own type.
fn encode(b: &mut Builder<'_, '_>, value: Value, scalar: TypeId) -> Value {
    let ty = b.ty(value);
    if b.types.scalar(ty) == scalar || fills_its_bytes(b, ty) {
        return value;
    }
    let stored = stored_type(b, ty, b.types.is_signed(ty));
    b.cast(value, b.types.scalar(stored))
}

fn decode(b: &mut Builder<'_, '_>, stored: Value, ty: TypeId) -> Value {
    if b.ty(stored) == ty || fills_its_bytes(b, ty) {
        return b.bitcast(stored, ty);
    }
    let integers = stored_type(b, ty, false);
    let (stored, zero) = (b.bitcast(stored, integers), b.zero(integers));
    match b.types.is_bool(ty) {
        true => b.compare(Math::Ne, stored, zero),
        false => b.cast(stored, b.types.scalar(ty)),
    }
}
