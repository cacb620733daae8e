//! Replaces each matrix that the target lacks by an array of its columns.

#[cfg(test)]
mod tests;

use super::numbers::products::{matrix_product, parts};
use crate::Workaround;
use crate::unit::{Builder, Unit};
use spvc_ir::rewrite::{Rewriter, Step, rewrite};
use spvc_ir::{ConstantId, Math, Op, Traits, Type, TypeId, Types, Value};

pub(super) fn lower(unit: &mut Unit<'_>) {
    let mut emulated = unit.emulated;
    if unit.needs(Workaround::HalfMatricesAsArrays) {
        emulated |= Traits::FLOAT16;
    }
    rewrite(unit, &mut Matrices { emulated });
}

struct Matrices {
    emulated: Traits,
}

impl Rewriter<Unit<'_>> for Matrices {
    fn replaced(&self) -> Traits {
        Traits::MATRIX
    }

    fn replace_type(&mut self, types: &mut Types, ty: TypeId) -> Option<TypeId> {
        match types[ty] {
            Type::Matrix { columns, column } if types.traits(ty).intersects(self.emulated) => {
                Some(types.array(columns.into(), column))
            }
            _ => None,
        }
    }

    fn replace_constant(&mut self, b: &mut Builder<'_, '_>, old: ConstantId, ty: TypeId) -> Value {
        let columns = parts(b, old.into());
        b.push(Op::Make, ty, &columns)
    }

    fn instruction(&mut self, b: &mut Builder<'_, '_>, step: &Step<'_>) -> Value {
        let is_lowered = |it: Value| matches!(b.types[b.ty(it)], Type::Array { .. });
        let results: Vec<_> = match (step.op, step.operands) {
            (Op::Math(Math::Transpose), &[matrix]) if is_lowered(matrix) => {
                let columns = parts(b, matrix);
                let rows = 0..b.types.lanes(b.ty(columns[0])).into();
                let row = |row| {
                    let lanes: Vec<_> = columns.iter().map(|it| b.extract(*it, row)).collect();
                    b.concatenate(&lanes)
                };
                rows.map(row).collect()
            }
            (Op::Math(Math::MatMul), &[left, right]) if is_lowered(left) || is_lowered(right) => {
                return matrix_product(b, step.ty, left, right);
            }
            _ => return step.copy(b),
        };
        b.push(Op::Make, step.ty, &results)
    }
}
