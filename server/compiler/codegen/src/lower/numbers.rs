//! Leaves only the numbers, and the operations on them, that the target has.

use crate::unit::Unit;

pub(super) fn lower(_unit: &mut Unit<'_>) {}
