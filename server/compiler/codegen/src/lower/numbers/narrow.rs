//! Widens to 32 bits each operation on a native 8- or 16-bit integer whose result depends on the
//! high bits.
//!
//! NVIDIA keeps such an integer in a word, and forgets to wrap a negation before it extends or
//! compares the result. Its optimizer also recognizes saturating sums, overflow tests and bit
//! counts of narrow numbers, and its code generator then computes those in 32 bits. A bit-field
//! instruction stops both. Operations such as `add` and `mul`, whose low bits depend only on low
//! bits, stay narrow.

#[cfg(test)]
mod tests;

use super::{low_bits, rewrite_math};
use crate::Workaround;
use crate::unit::{Builder, Unit};
use smallvec::SmallVec;
use spvc_ir::Math::*;
use spvc_ir::{MathSet, Traits, TypeId, Value, formula};

#[rustfmt::skip]
const NEED_HIGH_BITS: MathSet = MathSet::of(&[
    Cast, Eq, Ne, Lt, Le, Gt, Ge, Min, Max, Abs, ShrUnchecked, DivUnchecked, RemUnchecked,
]);

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    let narrow = Traits::INT8 | Traits::INT16;
    if !unit.needs(Workaround::NarrowIntegersInWords)
        || !(unit.functions.iter()).any(|it| it.traits().intersects(narrow))
    {
        return;
    }
    rewrite_math(unit, NEED_HIGH_BITS, |b, math, ty, operands| {
        let (from, element) = (b.ty(operands[0]), b.types.scalar(ty));
        let only_cuts =
            math == Cast && b.types.is_int(ty) && b.types.bits(ty) <= b.types.bits(from);
        if !b.types.is_int(from) || b.types.bits(from) >= 32 || only_cuts {
            return None;
        }
        let words: SmallVec<[_; 2]> = operands.iter().map(|it| extend(b, *it)).collect();
        Some(match math {
            Cast => b.cast(words[0], element),
            Eq | Ne | Lt | Le | Gt | Ge => b.compare(math, words[0], words[1]),
            _ => formula!(b, Cast({ b.math(math, &words) }, element)),
        })
    });
}

/// The same number in 32 bits.
fn extend(b: &mut Builder<'_, '_>, value: Value) -> Value {
    let (bits, is_signed) = (b.bits(value), b.types.is_signed(b.ty(value)));
    let word = if is_signed { TypeId::I32 } else { TypeId::U32 };
    if bits == 32 || value.as_constant().is_some() {
        return b.cast(value, word);
    }
    let padded = b.cast(value, word);
    low_bits(b, padded, bits)
}
