//! Removes the integers that are wider than any native one. Each becomes a list of unsigned limbs,
//! lowest first. A vector of them becomes an array of vectors, one for each limb, so that all lanes
//! are still worked on at once.

mod arithmetic;
mod bits;
#[cfg(test)]
mod tests;

use super::{Widths, is_wide};
use crate::unit::{Builder, Unit};
use smallvec::SmallVec;
use spvc_ir::rewrite::{Rewriter, Step, rewrite};
use spvc_ir::{ConstantId, Math, Op, Traits, TypeId, Types, Value, formula};

/// An operation that carries between more limbs than this becomes a call of a helper.
const MOST_INLINE_LIMBS: usize = 4;

type Limbs = SmallVec<[Value; 8]>;

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    rewrite(unit, &mut LimbSplitter(Widths::of(unit)));
}

struct LimbSplitter(Widths);

impl Rewriter<Unit<'_>> for LimbSplitter {
    fn replaced(&self) -> Traits {
        self.0.emulated & (Traits::INT64 | Traits::ODD_INT)
    }

    fn replace_type(&mut self, types: &mut Types, ty: TypeId) -> Option<TypeId> {
        types.is_int(ty).then(|| {
            let element = types.int(self.0.limb(), false);
            let limb = types.with_element(ty, element);
            of_limbs(types, types.bits(ty) / self.0.limb(), limb)
        })
    }

    fn replace_constant(&mut self, b: &mut Builder<'_, '_>, old: ConstantId, _: TypeId) -> Value {
        let (old, bits) = (Value::from(old), self.0.limb());
        let limbs = (0..b.bits(old) / bits).map(|index| {
            let lowered = formula!(b, Shr(old, { index * bits }));
            b.resize(lowered, bits)
        });
        let limbs: Limbs = limbs.collect();
        join(b, &limbs)
    }

    fn instruction(&mut self, b: &mut Builder<'_, '_>, step: &Step<'_>) -> Value {
        let gives_wide = is_wide(b, step.old().ty);
        match step.op {
            Op::Make | Op::Shuffle | Op::Math(Math::Select | Math::Splat) if gives_wide => {
                limb_by_limb(b, step)
            }
            Op::Extract(_) if is_wide(b, step.old_operand_type(b, 0)) => limb_by_limb(b, step),
            Op::Math(math) if gives_wide || is_wide(b, step.old_operand_type(b, 0)) => {
                self::math(b, math, step)
            }
            _ => step.copy(b),
        }
    }
}

fn math(b: &mut Builder<'_, '_>, math: Math, step: &Step<'_>) -> Value {
    use Math::*;
    let (x, y) = (step.operands[0], step.operands[step.operands.len() - 1]);
    let is_signed = b.types.is_signed(step.old_operand_type(b, 0));
    match math {
        And | Or | Xor | Not => limb_by_limb(b, step),
        Cast => cast(b, step, is_signed),
        Bitcast if b.types.is_float(step.ty) => words_to_double(b, x),
        Bitcast => double_to_words(b, x),
        Add | Sub => arithmetic::sum(b, math, x, y),
        Neg => {
            let zero = b.zero(step.ty);
            arithmetic::sum(b, Sub, zero, x)
        }
        Mul | MulHi => arithmetic::product(b, math, x, y),
        Eq => arithmetic::equal(b, x, y),
        Ne => formula!(b, Not({ arithmetic::equal(b, x, y) })),
        Lt => arithmetic::less(b, x, y, is_signed),
        Gt => arithmetic::less(b, y, x, is_signed),
        Ge => formula!(b, Not({ arithmetic::less(b, x, y, is_signed) })),
        Le => formula!(b, Not({ arithmetic::less(b, y, x, is_signed) })),
        ShlUnchecked | ShrUnchecked => bits::shift(b, math, x, y, is_signed),
        Clz | Ctz | Popcount => bits::count(b, math, x, step.ty),
        BitReverse | ByteSwap => bits::reverse(b, math, x),
        _ => unreachable!("{math:?} of several limbs was lowered earlier"),
    }
}

/// Applies an operation to each limb independently. An operand that is not wide is used for every
/// limb.
fn limb_by_limb(b: &mut Builder<'_, '_>, step: &Step<'_>) -> Value {
    let ty = b.types.part(step.ty, 0).ty;
    let limbs = (0..b.types.part_count(step.ty).unwrap_or(0)).map(|index| {
        let operands = step.operands.iter().enumerate().map(|(position, &it)| {
            match is_wide(b, step.old_operand_type(b, position)) {
                true => b.extract(it, index),
                false => it,
            }
        });
        let operands: Limbs = operands.collect();
        b.push(step.op, ty, &operands)
    });
    let limbs: Limbs = limbs.collect();
    join(b, &limbs)
}

fn cast(b: &mut Builder<'_, '_>, step: &Step<'_>, is_signed: bool) -> Value {
    let (value, limb_bits) = (step.operands[0], Widths::of(b).limb());
    if !is_wide(b, step.old().ty) {
        let lowest = b.extract(value, 0);
        return b.cast(lowest, b.types.scalar(step.ty));
    } else if b.ty(value) == step.ty {
        return value;
    }
    let mut limbs = match is_wide(b, step.old_operand_type(b, 0)) {
        true => split(b, value),
        false => Limbs::from_elem(b.resize(value, limb_bits), 1),
    };
    let fill = extension(b, &limbs, is_signed);
    limbs.resize((b.types.bits(step.old().ty) / limb_bits).into(), fill);
    join(b, &limbs)
}

fn words_to_double(b: &mut Builder<'_, '_>, words: Value) -> Value {
    let ((low, high), double) = (b.unpair(words), b.types.float(64));
    let lanes = (0..b.lanes(low).into()).map(|lane| {
        let words = [low, high].map(|limb| b.extract(limb, lane));
        let words = b.concatenate(&words);
        b.bitcast(words, double)
    });
    let lanes: Limbs = lanes.collect();
    b.concatenate(&lanes)
}

fn double_to_words(b: &mut Builder<'_, '_>, doubles: Value) -> Value {
    let pair = b.types.vector(2, TypeId::U32);
    let lanes = (0..b.lanes(doubles).into()).map(|lane| {
        let double = b.extract(doubles, lane);
        let words = b.bitcast(double, pair);
        b.unpair(words)
    });
    let (low, high): (Limbs, Limbs) = lanes.unzip();
    let limbs = [low, high].map(|lanes| b.concatenate(&lanes));
    join(b, &limbs)
}

/// The limb that extends this number: all sign bits, or zero.
fn extension(b: &mut Builder<'_, '_>, limbs: &[Value], is_signed: bool) -> Value {
    let top = limbs[limbs.len() - 1];
    if !is_signed {
        return b.zero(b.ty(top));
    }
    let signs = formula!(b, Shr({ b.signed(top) }, { b.bits(top) - 1 }));
    b.unsigned(signs)
}

fn count(b: &Builder<'_, '_>, wide: Value) -> usize {
    b.types.part_count(b.ty(wide)).unwrap_or(0) as usize
}

fn split(b: &mut Builder<'_, '_>, wide: Value) -> Limbs {
    let indices = 0..count(b, wide) as u32;
    indices.map(|index| b.extract(wide, index)).collect()
}

/// The type that holds the limbs. Two words make a vector, which a driver moves in one access; with
/// an array, SHA-512 takes twice as long.
fn of_limbs(types: &mut Types, count: u16, limb: TypeId) -> TypeId {
    match (count, limb) {
        (2, TypeId::U32) => types.vector(2, limb),
        _ => types.array(count.into(), limb),
    }
}

fn join(b: &mut Builder<'_, '_>, limbs: &[Value]) -> Value {
    let limb = b.ty(limbs[0]);
    let ty = of_limbs(&mut b.types, limbs.len() as u16, limb);
    b.push(Op::Make, ty, limbs)
}

/// How many limbs are not known to be zero.
fn count_in_use(b: &mut Builder<'_, '_>, wide: Value) -> usize {
    let limbs = split(b, wide);
    limbs.iter().filter(|it| b.known(**it) != Some(0)).count()
}

/// Builds `body` in place if that is short, and else as a helper.
fn inline_or_call<'a>(
    b: &mut Builder<'_, 'a>,
    is_short: bool,
    (name, result): (&'static str, TypeId),
    arguments: &[Value],
    body: impl FnOnce(&mut Builder<'_, 'a>, &[Value]) -> Value,
) -> Value {
    match is_short || count(b, arguments[0]) <= MOST_INLINE_LIMBS {
        true => body(b, arguments),
        false => b.call_helper(name, arguments, result, body),
    }
}
