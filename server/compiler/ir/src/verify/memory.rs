//! Checks the instructions that make, follow and access pointers.

use super::{Verified, Verifier};
use crate::rules::{self, message};
use crate::{Atomic, Lowered, Op, ResourceKind, Space, Traits, Type, TypeId, Value};

impl Verifier<'_> {
    /// `types` are those of the operands. Any operation that is not about memory does not fit.
    pub(super) fn memory(
        &self,
        op: Op,
        ty: TypeId,
        operands: &[Value],
        types: &[TypeId],
    ) -> Verified<bool> {
        let pointee = |it: TypeId| self.types.target_of(it).map(|it| it.1);
        let first = types.first().and_then(|it| pointee(*it));
        Ok(match (op, types, first) {
            (Op::Load, &[_], Some(stored)) => {
                self.require_value(stored, "loaded")?;
                self.is_stored_as(ty, stored, types[0])
            }
            (Op::Store, &[pointer, value], Some(stored)) => {
                self.require_writable(pointer)?;
                self.require_value(stored, "stored")?;
                ty == TypeId::VOID && self.is_stored_as(value, stored, pointer)
            }
            (Op::Field(index), &[pointer], Some(whole)) => {
                matches!(self.types[whole], Type::Struct(_))
                    && self.points_into(ty, pointer, self.part_type(whole, index)?)
            }
            (Op::Element, &[pointer, TypeId::U32], Some(whole)) => {
                self.points_into(ty, pointer, self.element_type(whole, operands[1])?)
            }
            (Op::Variable, [], _) => {
                let Some(held) = pointee(ty) else {
                    return Ok(false);
                };
                self.require_value(held, "stored")?;
                self.is_pointer(ty, Space::Local, held, true)
            }
            (Op::Global(index), [], _) => match self.module.globals.get(index as usize) {
                Some(global) if self.is_strict => self.types[ty] == global.pointer_shape(),
                _ => (index as usize) < self.global_count,
            },
            (Op::AddressOf, &[constant], None) => {
                let points_to = |space| self.is_pointer(ty, space, constant, false);
                operands[0].as_constant().is_some()
                    && (points_to(Space::Constant) || (!self.is_strict && points_to(Space::Table)))
            }
            (Op::Descriptor, &[array, TypeId::U32], _) => match self.types[array] {
                Type::Descriptors { length, element } => {
                    self.constant_index(operands[1], length)?;
                    ty == element || self.is_retyped_resource(ty, element)
                }
                _ => false,
            },
            (Op::Contents, &[resource], _) => match self.types[resource] {
                Type::Resource {
                    kind,
                    contents,
                    writable,
                } => self.is_pointer(ty, ResourceKind::space(kind), contents, writable),
                _ => false,
            },
            (Op::ConvertPointer, &[from], _) => self.converts(from, ty),
            (Op::View, &[pointer], Some(words)) => self.view(ty, pointer, words)?,
            (Op::Length, &[pointer], Some(array)) => {
                self.require(self.types.is_reference(pointer), message::PHYSICAL_LENGTH)?;
                ty == TypeId::U32 && matches!(self.types[array], Type::RuntimeArray { .. })
            }
            (Op::Atomic(atomic), _, Some(stored)) => self.atomic(atomic, ty, stored, types)?,
            (Op::Atomic(_), &[address, ..], None) => self.types[address] == Type::Address,
            _ => false,
        })
    }

    pub(super) fn lowered(&self, lowered: Lowered, ty: TypeId, types: &[TypeId]) -> Verified<bool> {
        let space = |it| self.types.target_of(it).map(|it| it.0);
        Ok(match (lowered, types) {
            (Lowered::Core(_) | Lowered::Extended(_), _) => {
                ty != TypeId::VOID && !types.contains(&TypeId::VOID)
            }
            (Lowered::PointerCast, &[from]) => space(from).is_some() && space(from) == space(ty),
            (Lowered::PointerAdd, &[from, index]) => {
                space(from).is_some() && self.is_same(from, ty) && self.types.is_int(index)
            }
            (Lowered::ToGeneric, &[from]) => {
                space(from).is_some() && space(ty) == Some(Space::Generic)
            }
            (Lowered::FromAddress, &[address]) => {
                self.types.total_bits(address) == 64 && space(ty) == Some(Space::Physical)
            }
            (Lowered::LoadAligned(_), _) => self.memory(Op::Load, ty, &[], types)?,
            (Lowered::StoreAligned(_), _) => self.memory(Op::Store, ty, &[], types)?,
            (Lowered::SharedBarrier | Lowered::SubgroupFence, []) => ty == TypeId::VOID,
            (Lowered::MatrixLoad(_), &[from, TypeId::U32]) => {
                space(from).is_some() && self.types.coop_matrix(ty).is_some()
            }
            (Lowered::MatrixStore(_), &[to, TypeId::U32, matrix]) => {
                space(to).is_some() && self.types.coop_matrix(matrix).is_some()
            }
            (Lowered::MatVec(_), &[array, TypeId::U32, TypeId::U32, ..]) => space(array).is_some(),
            _ => false,
        })
    }

    fn atomic(
        &self,
        atomic: Atomic,
        ty: TypeId,
        stored: TypeId,
        types: &[TypeId],
    ) -> Verified<bool> {
        let (pointer, values) = (types[0], &types[1..]);
        if self.is_strict && !rules::takes_atomics(self.types, pointer) {
            return Err(self.wrong_type(atomic, message::ATOMIC_POINTER, pointer));
        }
        if atomic != Atomic::Load {
            self.require_writable(pointer)?;
        }
        // Lowered memory may hold a signed integer as an unsigned one.
        let fits = |it: &TypeId| match self.is_strict {
            true => *it == stored,
            false => self.types.is_int(*it) && self.types.bits(*it) == self.types.bits(stored),
        };
        let result_fits = match atomic {
            Atomic::Store => ty == TypeId::VOID,
            _ => fits(&ty),
        };
        Ok(types.len() == atomic.operand_count() && values.iter().all(fits) && result_fits)
    }

    fn view(&self, ty: TypeId, pointer: TypeId, words: TypeId) -> Verified<bool> {
        let types = self.types;
        let holds_words = types.lanes(words) == 1 && types.element(words) == Some((TypeId::U32, 4));
        // Lowered code views any array in which a matrix can be.
        let holds_numbers =
            (types.element(words)).is_some_and(|it| types.is_scalar_or_vector(it.0));
        let may_be_viewed = match self.is_strict {
            true => holds_words && types.is_reference(pointer),
            false => holds_numbers,
        };
        self.require(may_be_viewed, message::VIEW_OPERAND)?;
        let viewed = types.target_of(ty).map(|it| it.1);
        let open = Traits::SPECIALIZED | Traits::COOPERATIVE;
        let is_open = viewed.is_some_and(|it| types.traits(it).intersects(open));
        self.require(!is_open, message::VIEW_RESULT)?;
        Ok(self.points_into(ty, pointer, viewed))
    }

    fn converts(&self, from: TypeId, to: TypeId) -> bool {
        let is_address = |ty| {
            let (bits, signed) = (64, false);
            self.types[ty] == Type::Int { bits, signed }
                || matches!(self.types.target_of(ty), Some((Space::Physical, _)))
        };
        let is_made_generic = match [from, to].map(|it| self.types.target_of(it)) {
            [Some((_, before)), Some((Space::Generic, after))] => before == after,
            _ => false,
        };
        (from != to
            && (rules::converts(self.types, from, to) || (is_address(from) && is_address(to))))
            || (!self.is_strict && is_made_generic)
    }

    /// Whether `ty` is a pointer like `outer`, to `part`.
    fn points_into(&self, ty: TypeId, outer: TypeId, part: Option<TypeId>) -> bool {
        match (self.types[outer], part) {
            (
                Type::Pointer {
                    space, writable, ..
                },
                Some(part),
            ) => self.is_pointer(ty, space, part, writable),
            _ => false,
        }
    }

    fn is_pointer(&self, ty: TypeId, space: Space, pointee: TypeId, writable: bool) -> bool {
        self.types.target_of(ty) == Some((space, pointee))
            && (!self.is_strict || self.is_writable(ty) == writable)
    }

    /// Whether memory that holds `stored` is loaded and stored as `value`. In lowered code, a narrow
    /// integer that the target can only store passes through a word.
    fn is_stored_as(&self, value: TypeId, stored: TypeId, pointer: TypeId) -> bool {
        let types = self.types;
        let is_widened = || {
            let space = types.target_of(pointer).map(|it| it.0);
            space.is_some_and(Space::is_laid_out)
                && types.is_int(stored)
                && types.bits(stored) < 32
                && self.is_vector_of(value, types.lanes(stored), TypeId::U32)
        };
        value == stored || (!self.is_strict && is_widened())
    }

    /// Lowerings drop the conversions that make a resource read-only.
    fn is_retyped_resource(&self, a: TypeId, b: TypeId) -> bool {
        !self.is_strict && rules::converts(self.types, b, a)
    }

    fn is_writable(&self, pointer: TypeId) -> bool {
        matches!(self.types[pointer], Type::Pointer { writable: true, .. })
    }

    fn require_writable(&self, pointer: TypeId) -> Verified {
        self.require(
            self.is_writable(pointer) || !self.is_strict,
            message::READ_ONLY,
        )
    }
}
