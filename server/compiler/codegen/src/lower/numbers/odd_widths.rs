//! Widens each integer that is neither native nor a whole number of limbs to the next width that
//! is. It keeps its sign and value, so each operation that can change the extra high bits is
//! followed by code that restores them.

#[cfg(test)]
mod tests;

use super::{Widths, is_wide, low_bits};
use crate::Workaround;
use crate::unit::{Builder, Unit};
use spvc_ir::build::{ones, power_of_two};
use spvc_ir::rewrite::{Rewriter, Step, rewrite};
use spvc_ir::{ConstantId, Math, Op, Traits, TypeId, Types, Value, formula};

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    rewrite(unit, &mut Widener(Widths::of(unit)));
}

struct Widener(Widths);

impl Rewriter<Unit<'_>> for Widener {
    fn replaced(&self) -> Traits {
        self.0.emulated & (Traits::INT8 | Traits::INT16 | Traits::ODD_INT)
    }

    fn replace_type(&mut self, types: &mut Types, ty: TypeId) -> Option<TypeId> {
        types.is_int(ty).then(|| {
            let element = types.int(self.0.container(types.bits(ty)), types.is_signed(ty));
            types.with_element(ty, element)
        })
    }

    fn replace_constant(&mut self, b: &mut Builder<'_, '_>, old: ConstantId, ty: TypeId) -> Value {
        b.cast(old.into(), b.types.scalar(ty))
    }

    fn instruction(&mut self, b: &mut Builder<'_, '_>, step: &Step<'_>) -> Value {
        use Math::*;
        let Op::Math(math) = step.op else {
            return step.copy(b);
        };
        let (x, from, to) = (step.operands[0], step.old_operand_type(b, 0), step.old().ty);
        if from == b.ty(x) && to == step.ty {
            return step.copy(b);
        }
        let (bits, element) = (b.types.bits(from), b.types.scalar(step.ty));
        let spare = b.bits(x) - bits;
        let disturbed = match math {
            Add | Sub | Mul | Neg | Abs | ShlUnchecked | CastUnchecked => step.copy(b),
            // Dividing the least value by -1 overflows.
            DivUnchecked if b.types.is_signed(to) => step.copy(b),
            Not if !b.types.is_signed(to) => return formula!(b, Xor(x, { ones(bits) })),
            Cast if holds(&b.types, to, from) => return b.cast(x, element),
            Cast => b.cast(x, element),
            Bitcast if b.types.is_float(to) => return b.map_lanes(x, word_to_half),
            Bitcast if b.types.is_float(from) => {
                let words = b.map_lanes(x, half_to_word);
                b.cast(words, element)
            }
            MulHi if spare >= bits => return formula!(b, Shr(Mul(x, { step.operands[1] }), bits)),
            MulHi => return formula!(b, MulHi(Shl(x, spare), { step.operands[1] })),
            Clz => return formula!(b, Sub(Clz({ pattern(b, x, bits) }), spare)),
            Ctz => return formula!(b, Ctz(Or(x, { power_of_two(bits) }))),
            Popcount => return formula!(b, Popcount({ pattern(b, x, bits) })),
            ByteSwap
                if bits % Widths::of(b).limb() == 16
                    && b.needs(Workaround::SwapBytesByMultiplying) =>
            {
                swap_with_half_word_on_top(b, x, bits)
            }
            BitReverse | ByteSwap => return formula!(b, Shr({ step.copy(b) }, spare)),
            _ => return step.copy(b),
        };
        normalize(b, disturbed, b.types.bits(to))
    }
}

/// Whether `to` can hold every value of `from`.
fn holds(types: &Types, to: TypeId, from: TypeId) -> bool {
    let digits = |ty| types.bits(ty) - u16::from(types.is_signed(ty));
    let keeps_sign = types.is_signed(to) || !types.is_signed(from);
    types.is_float(to) || keeps_sign && digits(to) >= digits(from)
}

/// Extends the low bits by the type's sign.
fn normalize(b: &mut Builder<'_, '_>, value: Value, bits: u16) -> Value {
    let (ty, spare) = (b.ty(value), b.bits(value) - bits);
    let is_signed = b.types.is_signed(ty);
    let is_fragile = b.needs(Workaround::BitFieldForOneBit) && value.as_constant().is_none();
    if spare == 0 {
        value
    } else if bits == 1 && is_fragile && (is_signed || b.bits(value) == 64) {
        lowest_bit(b, value)
    } else if is_wide(b, ty) {
        // This folds away in all limbs but the top one.
        let (limb, element) = (Widths::of(b).limb(), b.types.scalar(ty));
        let (below, top) = (b.bits(value) - limb, b.types.int(limb, is_signed));
        let top = formula!(b, Cast(Shr(value, below), top));
        let top = normalize(b, top, limb - spare);
        formula!(
            b,
            Or(And(value, { ones(below) }), Shl(Cast(top, element), below))
        )
    } else if !is_signed {
        formula!(b, And(value, { ones(bits) }))
    } else if b.bits(value) < 32 && b.needs(Workaround::GuardSignExtension) {
        // In a narrower integer, NVIDIA loses these shifts after a negation.
        let (element, spare) = (b.types.scalar(ty), 32 - bits);
        formula!(
            b,
            Cast(
                Shr(Shl(Cast(value, { TypeId::I32 }), spare), spare),
                element
            )
        )
    } else if b.bits(value) == 64 && b.needs(Workaround::GuardSignExtension) {
        // NVIDIA sometimes loses the two shifts in 64 bits.
        let is_negative = formula!(b, Ne(And(value, { power_of_two(bits - 1) }), 0));
        let extended = formula!(b, Or(value, { -power_of_two(bits) }));
        formula!(b, Select(is_negative, extended, And(value, { ones(bits) })))
    } else {
        formula!(b, Shr(Shl(value, spare), spare))
    }
}

/// Extends the lowest bit with a bit-field instruction. After a carry, NVIDIA computes that bit
/// wrongly if it can see that no other bit is used.
fn lowest_bit(b: &mut Builder<'_, '_>, value: Value) -> Value {
    let (element, is_signed) = (b.element_type(value), b.types.is_signed(b.ty(value)));
    let word = b.cast(value, if is_signed { TypeId::I32 } else { TypeId::U32 });
    let extended = low_bits(b, word, 1);
    if !is_signed || b.bits(value) < 64 {
        return b.cast(extended, element);
    }
    // A plain sign extension would be compared wrongly, so the word is copied to both halves.
    let half = formula!(b, Cast({ b.unsigned(extended) }, element));
    formula!(b, Or(half, Shl(half, 32)))
}

/// Swaps the top 16 bits separately, so that `instructions` can see that only two bytes are
/// involved.
fn swap_with_half_word_on_top(b: &mut Builder<'_, '_>, value: Value, bits: u16) -> Value {
    let (element, below) = (b.element_type(value), bits - 16);
    let top = formula!(b, And(Cast(Shr(value, below), { TypeId::U32 }), 0xffff));
    let swapped = formula!(b, Cast(Shr(ByteSwap(top), 16), element));
    if below == 0 {
        return swapped;
    }
    let rest = b.resize(value, below);
    formula!(b, Or(Shl(Cast(ByteSwap(rest), element), 16), swapped))
}

/// The low bits, with zeros above them.
fn pattern(b: &mut Builder<'_, '_>, value: Value, bits: u16) -> Value {
    match b.types.is_signed(b.ty(value)) {
        true => formula!(b, And(value, { ones(bits) })),
        false => value,
    }
}

/// With `Float16` but no `Int16`, the only bitcast is between a word and two halves.
fn word_to_half(b: &mut Builder<'_, '_>, word: Value) -> Value {
    let half = b.types.float(16);
    let pair = b.types.vector(2, half);
    let halves = b.bitcast(word, pair);
    b.extract(halves, 0)
}

fn half_to_word(b: &mut Builder<'_, '_>, half: Value) -> Value {
    let halves = b.splat(half, 2);
    b.bitcast(halves, TypeId::U32)
}
