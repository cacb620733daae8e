//! The passes that remove the number types and operations that the target lacks, and what they
//! share.
//!
//! Each pass may use operations and types that later ones remove. So an algorithm is written once,
//! for every width, vector length and set of features.

pub(super) mod bitcasts;
pub(super) mod compound;
pub(super) mod division;
pub(super) mod doubles;
pub(super) mod float_casts;
pub(super) mod float_functions;
pub(super) mod fusions;
pub(super) mod halves;
pub(super) mod instructions;
pub(super) mod limbs;
pub(super) mod long_comparisons;
pub(super) mod maths;
pub(super) mod nans;
pub(super) mod narrow;
pub(super) mod odd_widths;
mod opaque;
pub(super) mod products;
pub(super) mod reductions;
pub(super) mod selects;
mod soft_float;
pub(super) mod vectors;
pub(super) mod widening;
pub(super) mod word_division;

pub(super) use opaque::low_bits;

use crate::Workaround;
use crate::unit::{Builder, Unit};
use spvc_ir::rewrite::rewrite_instructions;
use spvc_ir::{Math, MathSet, Op, Traits, TypeId, Value};
use spvc_library::{Linkage, Routine};

/// Replaces each of these operations by what `replace` builds from the operation, its result's type
/// and its operands. If that gives `None`, the operation stays.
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

/// Calls a function of the library, which passes after this one lower as they do any other.
fn link(b: &mut Builder<'_, '_>, routine: Routine, arguments: &[Value]) -> Value {
    let result = routine.call(b, Linkage::Shared, arguments, TypeId::VOID);
    result.expect("the library is valid, and takes these floats")
}

/// Whether this type holds doubles, and the target lacks them.
fn is_soft_double(unit: &Unit<'_>, ty: TypeId) -> bool {
    (unit.types.traits(ty) & unit.emulated).contains(Traits::FLOAT64)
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

/// Whether this integer must be kept out of extended instructions and conversions to and from
/// floats. NVIDIA's OpenGL driver truncates a 64-bit integer there, to an `f64` or an `i32`.
fn is_too_wide_to_convert(unit: &Unit<'_>, ty: TypeId) -> bool {
    is_wide(unit, ty)
        || (unit.needs(Workaround::SimpleLongOperations)
            && unit.types.is_int(ty)
            && unit.types.bits(ty) > 32)
}
