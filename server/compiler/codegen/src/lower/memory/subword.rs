//! Loads and stores of narrow numbers in memory that has only words.

use super::bytes::{Bytes, Piece};
use super::ownership::Owner;
use crate::unit::Builder;
use spvc_ir::{Atomic, Math, Op, Space, TypeId, Value};
use std::ops::Range;

/// `ty` is a scalar or vector of `u8` or `u16`.
pub(super) fn load(b: &mut Builder<'_, '_>, bytes: &Bytes, ty: TypeId) -> Value {
    let mut parts = Vec::new();
    for chunk in chunks(b, bytes, ty) {
        let (piece, shift) = word_at(b, &chunk.at);
        let word = piece.load(b, true);
        let shifted = b.math(Math::ShrUnchecked, &[word, shift]);
        let bits = b.cast(shifted, chunk.integer);
        let element = b.types.scalar(ty);
        let lanes = b.types.vector(chunk.lanes.len() as u16, element);
        parts.push(b.bitcast(bits, lanes));
    }
    b.concatenate(&parts)
}

/// The lanes of `value` fill one or two bytes each. Other invocations may be storing to the rest of
/// the same words.
pub(super) fn store(b: &mut Builder<'_, '_>, bytes: &Bytes, value: Value, owner: Option<Owner>) {
    for chunk in chunks(b, bytes, b.ty(value)) {
        let (piece, shift) = word_at(b, &chunk.at);
        let lanes = b.slice(value, chunk.lanes);
        let bits = b.bitcast(lanes, chunk.integer);
        let bits = b.cast(bits, TypeId::U32);
        if chunk.integer == TypeId::U32 {
            piece.store(b, bits, true);
            continue;
        }
        let mask = b.word((1 << b.types.bits(chunk.integer)) - 1);
        let [bits, mask] = [bits, mask].map(|it| b.math(Math::ShlUnchecked, &[it, shift]));
        if let Some((Space::Local | Space::Private, _)) = b.types.target_of(b.ty(piece.pointer)) {
            let (old, others) = (piece.load(b, true), b.math(Math::Not, &[mask]));
            let kept = b.math(Math::And, &[old, others]);
            let new = b.math(Math::Or, &[kept, bits]);
            piece.store(b, new, true);
            continue;
        }
        let Some(owner) = owner else {
            clear_then_set(b, piece, bits, mask);
            continue;
        };
        let is_alone = owner.is_alone(b);
        b.when(is_alone, |b| {
            flip(b, piece, bits, mask);
            b.effect(Op::Else, &[]);
            clear_then_set(b, piece, bits, mask);
        });
    }
}

/// Stores with two atomics. This is right even if several invocations store the same value, because
/// neither step undoes the other.
fn clear_then_set(b: &mut Builder<'_, '_>, word: Piece, bits: Value, mask: Value) {
    let others = b.math(Math::Not, &[mask]);
    let kept = b.math(Math::Or, &[bits, others]);
    b.push_exactly(Op::Atomic(Atomic::And), TypeId::U32, &[word.pointer, kept]);
    b.push_exactly(Op::Atomic(Atomic::Or), TypeId::U32, &[word.pointer, bits]);
}

/// Stores with one atomic. This is right only if no other invocation stores to the same bytes.
fn flip(b: &mut Builder<'_, '_>, word: Piece, bits: Value, mask: Value) {
    let old = word.load(b, true);
    let old = b.math(Math::And, &[old, mask]);
    let changed = b.math(Math::Xor, &[old, bits]);
    b.push_exactly(
        Op::Atomic(Atomic::Xor),
        TypeId::U32,
        &[word.pointer, changed],
    );
}

/// Lanes that are known to lie in one word.
struct Chunk {
    at: Bytes,
    lanes: Range<u32>,
    /// Unsigned, and as wide as the lanes together.
    integer: TypeId,
}

fn chunks(b: &mut Builder<'_, '_>, bytes: &Bytes, ty: TypeId) -> Vec<Chunk> {
    let (size, lane_size) = (b.types.size(ty), b.types.size(b.types.scalar(ty)));
    let period = bytes.dynamic_alignment().min(4);
    let (mut chunks, mut done) = (Vec::new(), 0);
    while done < size {
        let at = bytes.after(done);
        let length = (period - at.offset % period).min(size - done);
        chunks.push(Chunk {
            at,
            lanes: done / lane_size..(done + length) / lane_size,
            integer: b.types.int(length as u16 * 8, false),
        });
        done += length;
    }
    chunks
}

/// The word that a position is in, and how many bits into it.
fn word_at(b: &mut Builder<'_, '_>, at: &Bytes) -> (Piece, Value) {
    let piece = Piece {
        pointer: at.pointer_to(b, TypeId::U32, TypeId::U32),
        alignment: (!matches!(at.base, super::bytes::Base::Units(_))).then_some(4),
    };
    let within = at.within_word(b);
    (piece, b.math_by(Math::ShlUnchecked, within, 3))
}
