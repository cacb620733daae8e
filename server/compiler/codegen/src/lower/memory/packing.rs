//! Decides which shared variables, locals and tables are stored as words, although the host does
//! not see their layout.

use crate::Workaround;
use crate::unit::Unit;
use spvc_ir::{Function, Traits, Type, TypeId, Uses};

/// A larger array of narrow numbers is packed. With each number widened to a word, it might not fit
/// the 16 KiB of shared memory that every device has.
const UNPACKED_SHARED_BYTES: u32 = 2048;

pub(super) fn packs_shared(unit: &Unit<'_>, ty: TypeId) -> bool {
    let traits = unit.types.traits(ty);
    let narrow = unit.emulated & (Traits::INT8 | Traits::INT16 | Traits::FLOAT16);
    let is_large = traits.intersects(narrow) && unit.types.size(ty) > UNPACKED_SHARED_BYTES;
    // In shared memory, NVIDIA's OpenGL driver misplaces bools, the 64-bit fields of a struct, and
    // vectors of three or four 64-bit lanes.
    let inner = inside_arrays(unit, ty);
    let has_wide_parts = unit.types.scalar_alignment(ty) == 8
        && match unit.types[inner] {
            Type::Struct(_) | Type::Matrix { .. } => true,
            _ => unit.types.lanes(inner) >= 3 && holds_native_64_bits(unit, inner),
        };
    let is_misplaced = unit.needs(Workaround::WordsForVariablesAndTables)
        && (traits.contains(Traits::BOOL) || has_wide_parts);
    // An atomic needs a pointer to its whole number.
    let has_atomics = |function: &Function| function.uses().contains(Uses::ATOMIC);
    let must_stay_whole = || {
        let is_native = !unit.emulated.contains(Traits::INT64);
        traits.contains(Traits::INT64) && is_native && unit.functions.iter().any(has_atomics)
    };
    (is_large || is_misplaced) && has_layout(unit, ty) && !must_stay_whole()
}

/// Whether to pack a local that is indexed at run time. NVIDIA cannot index the types that this
/// accepts.
pub(super) fn packs_indexed_local(unit: &Unit<'_>, ty: TypeId) -> bool {
    let is_fragile = holds_native_64_bits(unit, ty)
        || unit.types.traits(ty).contains(Traits::MATRIX)
        || matches!(unit.types[inside_arrays(unit, ty)], Type::Struct(_));
    ((unit.needs(Workaround::WordsForVariablesAndTables) && is_fragile)
        || nests_native_halves(unit, ty))
        && has_layout(unit, ty)
}

/// Whether to pack a constant table. On OpenCL, SPIR-V allows no bool in one. NVIDIA's OpenGL
/// driver crashes on nested tables, and reads zeros from tables of 64-bit numbers.
pub(super) fn packs_table(unit: &Unit<'_>, ty: TypeId) -> bool {
    let types = &unit.types;
    let is_small =
        |it| types.is_scalar_or_vector(it) && types.size(it) <= 16 && types.lanes(it) <= 4;
    let is_flat = types
        .element(ty)
        .is_some_and(|(element, _)| is_small(element));
    let is_fragile = match unit.is_kernel() {
        true => types.traits(ty).contains(Traits::BOOL),
        false => {
            unit.needs(Workaround::WordsForVariablesAndTables)
                && (!is_flat || holds_native_64_bits(unit, ty))
        }
    };
    (is_fragile || nests_native_halves(unit, ty)) && has_layout(unit, ty)
}

/// Whether the type holds native `f16`s in a vector or struct that is itself nested. NVIDIA's
/// compiler fails or crashes on indexing such a type.
fn nests_native_halves(unit: &Unit<'_>, ty: TypeId) -> bool {
    let (types, inner) = (&unit.types, inside_arrays(unit, ty));
    let is_native = !unit.emulated.contains(Traits::FLOAT16);
    let nests = !types.is_scalar_or_vector(ty) && types.part_count(inner).is_some();
    unit.needs(Workaround::WordsForNestedHalves)
        && is_native
        && nests
        && types.traits(ty).contains(Traits::FLOAT16)
}

fn has_layout(unit: &Unit<'_>, ty: TypeId) -> bool {
    !unit
        .types
        .traits(ty)
        .intersects(Traits::SPECIALIZED | Traits::COOPERATIVE)
        && !unit.types.is_empty(ty)
}

fn inside_arrays(unit: &Unit<'_>, mut ty: TypeId) -> TypeId {
    while let Type::Array { element, .. } = unit.types[ty] {
        ty = element;
    }
    ty
}

fn holds_native_64_bits(unit: &Unit<'_>, ty: TypeId) -> bool {
    let has_doubles = (unit.types.traits(ty) - unit.emulated).contains(Traits::FLOAT64);
    unit.types.scalar_alignment(ty) == 8 && (has_doubles || !unit.emulated.contains(Traits::INT64))
}
