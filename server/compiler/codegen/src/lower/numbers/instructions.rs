//! Removes the operations on native integers that are not one instruction of the target's API.

#[cfg(test)]
mod tests;

use super::opaque::hide;
use super::rewrite_math;
use crate::unit::{Builder, Unit};
use crate::{Capability, Workaround};
use rspirv::spirv::{self, GlslStd450Op as Glsl, OpenclStd100Op as OpenCl};
use spvc_ir::Math::{self, *};
use spvc_ir::build::used_bits;
use spvc_ir::{Lowered, MathSet, Op, TypeId, Value, formula};

const U32: TypeId = TypeId::U32;

const UNDER_SHADER: MathSet = MathSet::of(&[Clz, Ctz, Popcount, BitReverse, ByteSwap, MulHi]);

#[rustfmt::skip]
const UNDER_KERNEL: MathSet = MathSet::of(&[
    Clz, Ctz, Popcount, BitReverse, ByteSwap, Abs, ShlUnchecked, ShrUnchecked, Rotl,
]);

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    match unit.is_kernel() {
        true => rewrite_math(unit, UNDER_KERNEL, for_kernel),
        false => rewrite_math(unit, UNDER_SHADER, for_shader),
    }
    if unit.needs(Workaround::PackDoubles) && unit.target.has(Capability::Int64) {
        rewrite_math(unit, MathSet::of(&[Bitcast]), double_through_words);
    }
}

fn for_kernel(b: &mut Builder<'_, '_>, math: Math, ty: TypeId, all: &[Value]) -> Option<Value> {
    let x = all[0];
    let count = |b: &mut Builder<'_, '_>, instruction: OpenCl, value| {
        let value = b.unsigned(value);
        formula!(b, Cast({ extended(b, instruction as u16, value) }, U32))
    };
    Some(match math {
        Clz => count(b, OpenCl::clz, x),
        Popcount => count(b, OpenCl::popcount, x),
        // OpenCL 1.2 has no `ctz`.
        Ctz => {
            let below_lowest = formula!(b, And(Not(x), Sub(x, 1)));
            count(b, OpenCl::popcount, below_lowest)
        }
        BitReverse => reverse_groups(b, x, 1),
        ByteSwap => reverse_groups(b, x, 8),
        Abs => abs_in_fours(b, x),
        // OpenCL drivers go through LLVM, where a shift's amount has the same width as the shifted
        // value.
        _ => {
            let amount = b.resize(all[1], b.bits(x));
            b.push_exactly(Op::Math(math), ty, &[x, amount])
        }
    })
}

/// Computes `abs` on at most 4 lanes at a time. Some drivers get it wrong for 8 and 16.
fn abs_in_fours(b: &mut Builder<'_, '_>, x: Value) -> Value {
    if b.lanes(x) <= 4 || !b.needs(Workaround::AbsInFours) {
        return b.math(Abs, &[x]);
    }
    let half = u32::from(b.lanes(x)) / 2;
    let halves = [0, half].map(|start| {
        let piece = b.slice(x, start..start + half);
        abs_in_fours(b, piece)
    });
    b.concatenate(&halves)
}

fn for_shader(b: &mut Builder<'_, '_>, math: Math, ty: TypeId, all: &[Value]) -> Option<Value> {
    let x = all[0];
    let (bits, element, is_signed) = (b.bits(x), b.types.scalar(ty), b.types.is_signed(b.ty(x)));
    Some(match math {
        Clz | Ctz | Popcount => {
            let pattern = b.unsigned(x);
            count_bits(b, math, pattern)
        }
        BitReverse => {
            let pattern = b.unsigned(x);
            formula!(b, Cast({ reverse(b, pattern, reverse_bits) }, element))
        }
        ByteSwap if !b.needs(Workaround::SwapBytesByMultiplying) => reverse_groups(b, x, 8),
        // NVIDIA recognizes shifts that swap two bytes, in an integer of any width, and then swaps
        // the wrong two.
        ByteSwap if bits >= 16 && used_bits(b, x) <= 16 => {
            let twice = formula!(b, Mul(Cast({ b.unsigned(x) }, U32), 0x1_0001));
            let swapped = formula!(b, Cast(And(Shr(twice, 8), 0xffff), element));
            formula!(b, Shl(swapped, { bits - 16 }))
        }
        ByteSwap if bits == 8 => x,
        ByteSwap => {
            let pattern = b.unsigned(x);
            formula!(b, Cast({ reverse(b, pattern, swap_bytes) }, element))
        }
        MulHi if bits == 64 && b.needs(Workaround::HighProductByHalves) => {
            high_product(b, x, all[1])
        }
        MulHi if bits < 32 => {
            let word = b.types.int(32, is_signed);
            let product = formula!(b, Mul(Cast(x, word), Cast({ all[1] }, word)));
            formula!(b, Cast(Shr(product, bits), element))
        }
        MulHi => {
            let op = match is_signed {
                true => spirv::Op::SMulExtended,
                false => spirv::Op::UMulExtended,
            };
            let halves = b.types.structure(&[ty, ty]);
            let product = b.core(op, halves, all);
            b.extract(product, 1)
        }
        _ => return None,
    })
}

/// GLSL 4.5 sees the bits of an `f64` only as two words.
fn double_through_words(
    b: &mut Builder<'_, '_>,
    _: Math,
    ty: TypeId,
    all: &[Value],
) -> Option<Value> {
    let (element, pair) = (b.types.scalar(ty), b.types.vector(2, U32));
    let (pattern, packs) = (b.types.int(64, false), b.types.is_float(ty));
    (b.bits(all[0]) == 64 && b.types.bits(ty) == 64).then(|| {
        b.map_lanes(all[0], |b, lane| {
            if packs {
                let words = [
                    formula!(b, Cast(lane, U32)),
                    formula!(b, Cast(Shr(lane, 32), U32)),
                ];
                let words = b.concatenate(&words);
                return b.bitcast(words, element);
            }
            let words = b.bitcast(lane, pair);
            let (low, high) = b.unpair(words);
            formula!(
                b,
                Cast(
                    Or(Cast(low, pattern), Shl(Cast(high, pattern), 32)),
                    element
                )
            )
        })
    })
}

/// `mul_hi` of 64 bits, from the products of their halves.
fn high_product(b: &mut Builder<'_, '_>, x: Value, y: Value) -> Value {
    let [(x_low, x_high), (y_low, y_high)] =
        [x, y].map(|it| (formula!(b, And(it, { u32::MAX })), formula!(b, Shr(it, 32))));
    let lowest = formula!(b, Mul(x_low, y_low));
    let carry = formula!(b, And(Shr(lowest, 32), { u32::MAX }));
    let first = formula!(b, Add(Mul(x_high, y_low), carry));
    let second = formula!(b, Add(Mul(x_low, y_high), And(first, { u32::MAX })));
    formula!(
        b,
        Add(Mul(x_high, y_high), Add(Shr(first, 32), Shr(second, 32)))
    )
}

/// Vulkan counts the bits of 32-bit integers only.
fn count_bits(b: &mut Builder<'_, '_>, math: Math, pattern: Value) -> Value {
    let (bits, low) = (b.bits(pattern), b.cast(pattern, U32));
    if bits == 64 {
        let high = formula!(b, Cast(Shr(pattern, 32), U32));
        let (near, far) = if math == Clz {
            (high, low)
        } else {
            (low, high)
        };
        let [first, second] = [near, far].map(|word| count_bits(b, math, word));
        return match math {
            Popcount => formula!(b, Add(first, second)),
            _ => formula!(b, Add(first, Select(Eq(near, 0), second, 0))),
        };
    }
    // Both searches give -1 for zero.
    match math {
        Clz => formula!(
            b,
            Sub({ bits - 1 }, { extended(b, Glsl::FindUMsb as u16, low) })
        ),
        Ctz => formula!(b, Min({ extended(b, Glsl::FindILsb as u16, low) }, bits)),
        _ => b.core(spirv::Op::BitCount, b.ty(low), &[low]),
    }
}

/// Reverses an integer of any native width, given the way to reverse a word.
fn reverse(
    b: &mut Builder<'_, '_>,
    pattern: Value,
    reverse_word: fn(&mut Builder<'_, '_>, Value) -> Value,
) -> Value {
    let (bits, low) = (b.bits(pattern), b.cast(pattern, U32));
    let reversed = reverse_word(b, low);
    if bits < 64 {
        return formula!(b, Shr(reversed, { 32 - bits }));
    }
    let (high, double) = (
        formula!(b, Cast(Shr(pattern, 32), U32)),
        b.element_type(pattern),
    );
    let high = reverse_word(b, high);
    formula!(b, Or(Shl(Cast(reversed, double), 32), Cast(high, double)))
}

fn reverse_bits(b: &mut Builder<'_, '_>, word: Value) -> Value {
    b.core(spirv::Op::BitReverse, b.ty(word), &[word])
}

/// Where only part of the result is used, NVIDIA would be left with a swap of two bytes.
fn swap_bytes(b: &mut Builder<'_, '_>, word: Value) -> Value {
    let swapped = reverse_groups(b, word, 8);
    hide(b, swapped)
}

/// Reverses the order of groups of so many bits, by swapping ever larger neighbours.
fn reverse_groups(b: &mut Builder<'_, '_>, value: Value, group: u16) -> Value {
    let mut pattern = b.unsigned(value);
    let (ty, bits) = (b.ty(pattern), b.bits(value));
    // The amounts already have the type that the target wants, so these shifts need no further
    // lowering.
    let amounts = if b.is_kernel() {
        ty
    } else {
        b.types.with_element(ty, U32)
    };
    for size in (group.ilog2()..bits.ilog2()).map(|power| 1 << power) {
        let (mask, amount) = (u64::MAX / ((1 << size) + 1), b.constant(amounts, size));
        let up = formula!(b, ShlUnchecked(And(pattern, mask), amount));
        pattern = formula!(b, Or(up, And(ShrUnchecked(pattern, amount), mask)));
    }
    b.cast(pattern, b.element_type(value))
}

fn extended(b: &mut Builder<'_, '_>, instruction: u16, operand: Value) -> Value {
    let op = Op::Lowered(Lowered::Extended(instruction));
    b.push_exactly(op, b.ty(operand), &[operand])
}
