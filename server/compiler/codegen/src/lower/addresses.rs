//! Replaces each physical pointer by a `u64`, which is converted back to a pointer at each access.

#[cfg(test)]
mod tests;

use crate::unit::{Builder, Unit};
use foldhash::HashMap;
use spvc_ir::rewrite::{Rewriter, Step, rewrite};
use spvc_ir::{Field, Lowered, Math, Op, Space, Traits, Type, TypeId, Types, Value};

pub(super) fn lower(unit: &mut Unit<'_>) {
    rewrite(unit, &mut Addresses::default());
}

#[derive(Default)]
struct Addresses {
    replacements: HashMap<TypeId, TypeId>,
}

impl Addresses {
    /// A `u64` is as large as the pointer that it replaces, so no layout changes.
    fn replacement(&mut self, types: &mut Types, ty: TypeId) -> TypeId {
        if !types.traits(ty).contains(Traits::PHYSICAL_POINTER) {
            return ty;
        } else if let Some(known) = self.replacements.get(&ty) {
            return *known;
        }
        let mut shape = types[ty];
        let new = match &mut shape {
            Type::Pointer {
                space: Space::Physical,
                ..
            } => types.int(64, false),
            Type::Struct(id) => {
                let mut fields = types.fields(*id).to_vec();
                for Field { ty, .. } in &mut fields {
                    *ty = self.replacement(types, *ty);
                }
                types.structure_at(&fields)
            }
            Type::Array { element: part, .. }
            | Type::RuntimeArray { element: part, .. }
            | Type::Pointer { pointee: part, .. }
            | Type::Resource { contents: part, .. }
            | Type::Descriptors { element: part, .. } => {
                *part = self.replacement(types, *part);
                types.intern(shape)
            }
            _ => ty,
        };
        self.replacements.insert(ty, new);
        new
    }
}

impl Rewriter<Unit<'_>> for Addresses {
    fn replaced(&self) -> Traits {
        Traits::PHYSICAL_POINTER
    }

    fn replace_type(&mut self, types: &mut Types, ty: TypeId) -> Option<TypeId> {
        Some(self.replacement(types, ty))
    }

    fn instruction(&mut self, b: &mut Builder<'_, '_>, step: &Step<'_>) -> Value {
        let Some(&address) = step.operands.first() else {
            return step.copy(b);
        };
        let pointee = match b.types.target_of(step.old_operand_type(b, 0)) {
            _ if step.op == Op::ConvertPointer && b.types.is_data(step.ty) => return address,
            Some((Space::Physical, pointee)) => pointee,
            _ => return step.copy(b),
        };
        match step.op {
            Op::Field(index) => {
                let offset = b.types.part(pointee, index).offset;
                b.math_by(Math::Add, address, offset.into())
            }
            Op::Element => {
                let stride = b.types.element(pointee).map_or(0, |(_, stride)| stride);
                let index = b.cast(step.operands[1], step.ty);
                let offset = b.math_by(Math::Mul, index, stride.into());
                b.math(Math::Add, &[address, offset])
            }
            Op::View => address,
            Op::Load | Op::Store | Op::Atomic(_) | Op::Cooperative(_) => {
                let pointee = self.replacement(&mut b.types, pointee);
                let pointer = b.types.pointer(Space::Physical, pointee, true);
                let mut operands = step.operands.to_vec();
                operands[0] =
                    b.push_exactly(Op::Lowered(Lowered::FromAddress), pointer, &[address]);
                b.push_exactly(step.op, step.ty, &operands)
            }
            _ => step.copy(b),
        }
    }
}
