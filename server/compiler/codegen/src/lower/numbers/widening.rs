//! Mesa 22 compares an `i32` that was widened to 64 bits with a constant wrongly, even if the two
//! meet only through a call or a variable. This pass hides either the cast or the comparison from it.

#[cfg(test)]
mod tests;

use super::long_comparisons::{compare, halves};
use super::rewrite_math;
use crate::Workaround;
use crate::unit::{Builder, Unit};
use spvc_ir::Math::{self, *};
use spvc_ir::{Function, MathSet, Op, Traits, TypeId, Types, Value, formula};

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    let functions = || unit.functions.iter();
    if !functions().any(|it| it.traits().contains(Traits::INT64)) {
        return;
    }
    if unit.needs(Workaround::ComplementAroundWidening) {
        rewrite_math(unit, MathSet::of(&[Cast]), widen_complement);
    } else if unit.needs(Workaround::OrderWidenedWordsByHalves)
        && functions().any(|it| widens_a_word(unit, it))
    {
        rewrite_math(unit, MathSet::of(&[Lt, Le, Gt, Ge]), order_by_halves);
    }
}

fn is_widening(types: &Types, from: TypeId, to: TypeId) -> bool {
    types.scalar(from) == TypeId::I32 && types.is_int(to) && types.bits(to) == 64
}

fn widens_a_word(unit: &Unit<'_>, function: &Function) -> bool {
    let mut casts = (function.instructions().iter()).filter(|it| it.op == Op::Math(Cast));
    casts.any(|it| {
        let from = function.type_of(function.operands(it)[0], &unit.constants);
        is_widening(&unit.types, from, it.ty)
    })
}

/// Mesa does not see through the two complements, and LLVM drops them.
fn widen_complement(b: &mut Builder<'_, '_>, _: Math, ty: TypeId, all: &[Value]) -> Option<Value> {
    let (x, element) = (all[0], b.types.scalar(ty));
    is_widening(&b.types, b.ty(x), ty).then(|| formula!(b, Not(Cast(Not(x), element))))
}

fn order_by_halves(b: &mut Builder<'_, '_>, math: Math, _: TypeId, all: &[Value]) -> Option<Value> {
    (b.types.is_signed(b.ty(all[0])) && b.bits(all[0]) == 64).then(|| {
        let [x, y] = [all[0], all[1]].map(|it| halves(b, it));
        compare(b, math, x, y)
    })
}
