//! Removes `f64` where the target lacks it. Each operation becomes a call of the library, which only moves
//! doubles and reads their bits. Then each double becomes the `u64` of those bits.

#[cfg(test)]
mod tests;

use super::{is_soft_double, link};
use crate::unit::{Builder, Unit};
use spvc_ir::Math::*;
use spvc_ir::rewrite::{Rewriter, Step, rewrite, rewrite_instructions};
use spvc_ir::{ConstantId, Function, Op, Traits, TypeId, Types, Value};
use spvc_library::Routine;

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    if !unit.emulated.contains(Traits::FLOAT64) {
        return;
    }
    let concerns = |function: &Function| function.traits().contains(Traits::FLOAT64);
    rewrite_instructions(unit, concerns, |b, step| match step.op {
        Op::Math(Select | Splat | Bitcast) => step.copy(b),
        Op::Math(math) if is_soft_double(b, b.ty(step.operands[0])) => {
            let routine = Routine::named(&format!("soft_{math}"));
            link(
                b,
                routine.expect("earlier passes leave only these"),
                step.operands,
            )
        }
        _ => step.copy(b),
    });
    rewrite(unit, &mut AsIntegers);
}

struct AsIntegers;

impl Rewriter<Unit<'_>> for AsIntegers {
    fn replaced(&self) -> Traits {
        Traits::FLOAT64
    }

    fn replace_type(&mut self, types: &mut Types, ty: TypeId) -> Option<TypeId> {
        let pattern = types.int(64, false);
        (types.is_scalar_or_vector(ty)).then(|| types.with_element(ty, pattern))
    }

    fn replace_constant(&mut self, b: &mut Builder<'_, '_>, old: ConstantId, ty: TypeId) -> Value {
        b.bitcast(old.into(), ty)
    }

    fn instruction(&mut self, b: &mut Builder<'_, '_>, step: &Step<'_>) -> Value {
        match step.op {
            Op::Math(Bitcast) => b.bitcast(step.operands[0], step.ty),
            _ => step.copy(b),
        }
    }
}
