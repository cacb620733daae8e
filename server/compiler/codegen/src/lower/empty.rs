//! Removes the types of no bytes, which SPIR-V cannot declare. Their values, and pointers to them,
//! become a placeholder constant. Fields, parameters and results of such types are dropped.

#[cfg(test)]
mod tests;

use crate::unit::{Builder, Unit};
use foldhash::HashMap;
use spvc_ir::rewrite::{Rewriter, Step, rewrite};
use spvc_ir::{Constant, ConstantId, Op, Traits, Type, TypeId, Types, Value};

pub(super) fn lower(unit: &mut Unit<'_>) {
    rewrite(unit, &mut Empty::default());
}

#[derive(Default)]
struct Empty {
    replacements: HashMap<TypeId, TypeId>,
    /// By struct and old field: the new field's index.
    positions: HashMap<(TypeId, u32), u32>,
}

impl Empty {
    /// Gives `VOID` for a type that is dropped.
    fn replacement(&mut self, types: &mut Types, ty: TypeId) -> TypeId {
        if !types.traits(ty).contains(Traits::EMPTY) {
            return ty;
        } else if types.is_empty(ty) {
            return TypeId::VOID;
        } else if let Some(known) = self.replacements.get(&ty) {
            return *known;
        }
        let new = match types[ty] {
            Type::Struct(id) => {
                let mut kept = Vec::new();
                for (index, field) in (0..).zip(types.fields(id).to_vec()) {
                    self.positions.insert((ty, index), kept.len() as u32);
                    kept.extend(
                        Some(self.replacement(types, field.ty)).filter(|it| *it != TypeId::VOID),
                    );
                }
                // An explicit offset can give a size to a struct whose fields have none.
                if kept.is_empty() {
                    TypeId::VOID
                } else {
                    types.structure(&kept)
                }
            }
            Type::Array { element, .. } => match self.replacement(types, element) {
                TypeId::VOID => TypeId::VOID,
                element => types.array_like(ty, element),
            },
            Type::Pointer {
                space,
                pointee,
                writable,
            } => match self.replacement(types, pointee) {
                TypeId::VOID => TypeId::VOID,
                pointee => types.pointer(space, pointee, writable),
            },
            _ => ty,
        };
        self.replacements.insert(ty, new);
        new
    }

    fn position(&self, whole: TypeId, index: u32) -> u32 {
        self.positions
            .get(&(whole, index))
            .copied()
            .unwrap_or(index)
    }
}

impl Rewriter<Unit<'_>> for Empty {
    fn replaced(&self) -> Traits {
        Traits::EMPTY
    }

    fn replace_type(&mut self, types: &mut Types, ty: TypeId) -> Option<TypeId> {
        Some(self.replacement(types, ty))
    }

    fn replace_constant(&mut self, b: &mut Builder<'_, '_>, old: ConstantId, ty: TypeId) -> Value {
        let Constant::Parts(parts) = b.constants[old].clone() else {
            return b.zero(ty);
        };
        let mut kept = Vec::new();
        for part in parts {
            let old_type = b.constants.ty(part);
            match self.replacement(&mut b.types, old_type) {
                TypeId::VOID => {}
                new if new == old_type => kept.push(part.into()),
                new => kept.push(self.replace_constant(b, part, new)),
            }
        }
        b.push(Op::Make, ty, &kept)
    }

    fn instruction(&mut self, b: &mut Builder<'_, '_>, step: &Step<'_>) -> Value {
        let is_gone = |b: &Builder<'_, '_>, it: &Value| b.ty(*it) == TypeId::VOID;
        let result_is_gone = step.ty == TypeId::VOID && step.old().ty != TypeId::VOID;
        match step.op {
            Op::Break | Op::Continue => step.copy(b),
            Op::Call(_) | Op::Return | Op::Make if !(step.op == Op::Make && result_is_gone) => {
                let kept: Vec<_> = step
                    .operands
                    .iter()
                    .copied()
                    .filter(|it| !is_gone(b, it))
                    .collect();
                b.push(step.op, step.ty, &kept)
            }
            _ if result_is_gone => b.zero(TypeId::VOID),
            // This is an element of an empty array, so no index is valid and any value will do.
            _ if step.operands.first().is_some_and(|it| is_gone(b, it)) => {
                let ty = if b.types.is_data(step.ty) {
                    step.ty
                } else {
                    TypeId::VOID
                };
                b.zero(ty)
            }
            Op::Extract(index) => {
                let index = self.position(step.old_operand_type(b, 0), index);
                b.push(Op::Extract(index), step.ty, step.operands)
            }
            Op::Field(index) => {
                let whole = b.types.target_of(step.old_operand_type(b, 0));
                let index = whole.map_or(index, |(_, whole)| self.position(whole, index));
                b.push(Op::Field(index), step.ty, step.operands)
            }
            _ => step.copy(b),
        }
    }
}
