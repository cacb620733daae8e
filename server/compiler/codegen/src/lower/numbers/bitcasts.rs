//! Removes each bitcast that changes the count of lanes, unless both of its types are native.

#[cfg(test)]
mod tests;

use super::vectors::VectorSplitter;
use super::{Widths, rewrite_math};
use crate::Workaround;
use crate::unit::{Builder, Unit};
use spvc_ir::{Math, MathSet, TypeId, Value, formula};
use std::ops::Range;

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    let removed = MathSet::of(&[Math::Bitcast]);
    rewrite_math(unit, removed, |b, _, to, operands| {
        let (value, from) = (operands[0], b.ty(operands[0]));
        if b.types.lanes(from) == b.types.lanes(to) {
            return None;
        }
        let native =
            (!b.needs(Workaround::RegroupByShifting)).then(|| in_native_pieces(b, value, to));
        Some(
            native
                .flatten()
                .unwrap_or_else(|| by_shifting(b, value, to)),
        )
    });
}

/// Bitcasts in native pieces. This needs both element types, and a vector of enough narrow elements
/// to fill a wide one.
fn in_native_pieces(b: &mut Builder<'_, '_>, value: Value, to: TypeId) -> Option<Value> {
    let element = b.types.scalar(to);
    let (before, after) = (u32::from(b.bits(value)), u32::from(b.types.bits(to)));
    let widest = u32::from(VectorSplitter::of(b).widest()) * before.min(after);
    if !b.is_native(b.element_type(value)) || !b.is_native(element) || widest < before.max(after) {
        return None;
    }
    let total = u32::from(b.lanes(value)) * before;
    let (mut pieces, mut start) = (Vec::new(), 0);
    while start < total {
        let size = widest.min(1 << (total - start).ilog2());
        let piece = b.slice(value, start / before..(start + size) / before);
        let ty = b.types.vector((size / after) as u16, element);
        pieces.push(b.bitcast(piece, ty));
        start += size;
    }
    Some(b.concatenate(&pieces))
}

/// Shifts by whole limbs fold away later, so regrouping words costs nothing.
fn by_shifting(b: &mut Builder<'_, '_>, value: Value, to: TypeId) -> Value {
    let source = b.unsigned(value);
    let bits = u32::from(b.types.bits(to));
    let lanes = 0..u32::from(b.types.lanes(to));
    let lanes = lanes.map(|lane| bit_field(b, source, lane * bits..(lane + 1) * bits));
    let lanes: Vec<_> = lanes.collect();
    let regrouped = b.concatenate(&lanes);
    b.bitcast(regrouped, to)
}

/// Some neighbouring bits of a vector, as one unsigned integer.
fn bit_field(b: &mut Builder<'_, '_>, source: Value, field: Range<u32>) -> Value {
    let ty = b.types.int(field.len() as u16, false);
    let (lane_bits, limb_bits) = (u32::from(b.bits(source)), Widths::of(b).limb());
    let limb = b.types.int(limb_bits, false);
    let limb_bits = u32::from(limb_bits);
    let fills_limbs = !b.needs(Workaround::RegroupByShifting)
        && b.is_native(b.element_type(source))
        && matches!(limb_bits / lane_bits, 2 | 4);
    let (mut result, mut at) = (b.zero(ty), field.start);
    while at < field.end {
        let (lane, offset) = (at / lane_bits, at % lane_bits);
        let (part, size) = if fills_limbs && offset == 0 && at + limb_bits <= field.end {
            let lanes = b.slice(source, lane..lane + limb_bits / lane_bits);
            (b.bitcast(lanes, limb), limb_bits)
        } else {
            let lane = b.extract(source, lane);
            (formula!(b, Shr(lane, offset)), lane_bits - offset)
        };
        result = formula!(b, Or(result, Shl(Cast(part, ty), { at - field.start })));
        at += size;
    }
    result
}
