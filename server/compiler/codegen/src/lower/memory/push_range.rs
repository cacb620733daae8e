//! Finds the range of a push-constant block that its members occupy. A host gives each stage only a
//! range of the push constants, and the stage must not declare any byte outside it.

use super::form::has_no_bytes;
use crate::unit::Unit;
use spvc_ir::{Type, TypeId};
use std::ops::Range;

/// The whole words from the first byte that a member holds to the last, in bytes.
pub(super) fn occupied_words(unit: &Unit<'_>, ty: TypeId) -> Range<u32> {
    let bytes = occupied(unit, ty).unwrap_or(0..4);
    bytes.start / 4 * 4..bytes.end.next_multiple_of(4)
}

fn occupied(unit: &Unit<'_>, ty: TypeId) -> Option<Range<u32>> {
    let types = &unit.types;
    let part = |index| {
        let field = types.part(ty, index);
        let inside = occupied(unit, field.ty)?;
        Some(field.offset + inside.start..field.offset + inside.end)
    };
    match (types[ty], types.part_count(ty)) {
        _ if has_no_bytes(unit, ty) => None,
        (Type::Struct(_), Some(count)) => (0..count)
            .filter_map(part)
            .reduce(|first, next| first.start..next.end),
        (_, Some(count)) => {
            let first = part(0)?;
            Some(first.start..first.end + types.part(ty, count - 1).offset)
        }
        _ => Some(0..types.size(ty)),
    }
}
