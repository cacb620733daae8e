//! Leaves only the numbers, and the operations on them, that the target has.
//!
//! Each lowering writes its result in operations and types that the later ones remove, so that an
//! algorithm is written once for every width, length and feature set.

mod bitcasts;
mod compound;
mod division;
mod doubles;
mod float_casts;
mod float_functions;
mod halves;
mod instructions;
mod limbs;
mod long_comparisons;
mod nans;
mod narrow;
mod odd_widths;
mod opaque;
mod reductions;
mod selects;
mod soft_float;
mod vectors;
mod widening;
mod word_division;

pub(super) use opaque::low_bits;

use crate::unit::{Builder, Unit};
use spvc_ir::rewrite::rewrite_instructions;
use spvc_ir::{Math, MathSet, Op, Traits, TypeId, Value};

pub(super) fn lower(unit: &mut Unit<'_>) {
    // These two leave only operations that work lane by lane, which can be split.
    reductions::lower(unit);
    bitcasts::lower(unit);
    // Before any emulation, so that the pieces of a long vector share its helpers.
    vectors::lower(unit);

    // While an `f16` is still one, since these must round to it once.
    float_functions::lower(unit);
    float_casts::lower(unit);
    halves::lower(unit);
    nans::lower(unit);

    // After the floats, which are emulated with integers of any width.
    division::lower(unit);
    compound::lower(unit);
    // This leaves whole numbers of limbs.
    odd_widths::lower(unit);
    limbs::lower(unit);

    // Every type is native now.
    instructions::lower(unit);
    // These four only keep drivers from going wrong.
    narrow::lower(unit);
    word_division::lower(unit);
    long_comparisons::lower(unit);
    widening::lower(unit);
    selects::lower(unit);
}

/// Replaces each of these operations by what `replace` builds from it, its result's type and its
/// operands. With `None`, it stays.
fn rewrite_math(
    unit: &mut Unit<'_>,
    operations: MathSet,
    mut replace: impl FnMut(&mut Builder<'_, '_>, Math, TypeId, &[Value]) -> Option<Value>,
) {
    rewrite_instructions(
        unit,
        |function| function.math().intersects(operations),
        |b, step| match step.op {
            Op::Math(math) if operations.contains(math) => {
                replace(b, math, step.ty, step.operands).unwrap_or_else(|| step.copy(b))
            }
            _ => step.copy(b),
        },
    );
}

/// The integers that a target computes with.
#[derive(Clone, Copy)]
struct Widths {
    emulated: Traits,
}

impl Widths {
    fn of(unit: &Unit<'_>) -> Self {
        Self {
            emulated: unit.emulated,
        }
    }

    /// The widest native integer.
    fn limb(self) -> u16 {
        match self.emulated.contains(Traits::INT64) {
            true => 32,
            false => 64,
        }
    }

    /// The width that holds an integer: the next native one, or a whole number of limbs.
    fn container(self, bits: u16) -> u16 {
        match bits {
            ..=8 if !self.emulated.contains(Traits::INT8) => 8,
            ..=16 if !self.emulated.contains(Traits::INT16) => 16,
            ..=32 => 32,
            _ => bits.next_multiple_of(self.limb()),
        }
    }
}

/// Whether each lane of this type is an integer of several limbs.
fn is_wide(unit: &Unit<'_>, ty: TypeId) -> bool {
    unit.types.is_int(ty) && unit.types.bits(ty) > Widths::of(unit).limb()
}

/// Whether the extended set and the conversions to and from floats cannot take this integer.
/// NVIDIA's OpenGL passes one of 64 bits through an `f64` or an `i32` there.
fn is_too_wide_to_convert(unit: &Unit<'_>, ty: TypeId) -> bool {
    is_wide(unit, ty) || (unit.is_opengl() && unit.types.is_int(ty) && unit.types.bits(ty) > 32)
}
