//! Builds a load, a store or an atomic on the array of whichever allocation an address is in.

use super::offsets::ByteOffset;
use super::origins::Allocations;
use super::{storage, units};
use crate::Builder;
use smallvec::SmallVec;
use spvc_import::{Result, index_into};
use spvc_ir::{Atomic, Math, Op, TypeId, Value};

/// An address that is about to be used.
pub(super) struct Access {
    /// Those that it may be in.
    pub allocations: Allocations,
    /// A packed address in the same allocation, unless that allocation is certain.
    pub packed: Option<Value>,
    pub offset: ByteOffset,
    pub alignment: u32,
}

impl Access {
    pub(super) fn load(&self, b: &mut Builder, ty: TypeId) -> Result<Value> {
        let natural = units::natural(b, ty, self.alignment);
        self.in_each_allocation(b, ty, |b, allocation| {
            let pointers = self.pointers(b, allocation, natural, ty)?;
            let parts: SmallVec<[_; 4]> = pointers.iter().map(|it| b.load(*it)).collect();
            let stored = b.concatenate(&parts);
            Ok(units::decode(b, stored, ty))
        })
    }

    pub(super) fn store(&self, b: &mut Builder, value: Value) -> Result<Value> {
        let ty = b.ty(value);
        let (natural, stored) = (
            units::natural(b, ty, self.alignment),
            units::encode(b, value),
        );
        self.in_each_allocation(b, TypeId::VOID, |b, allocation| {
            let pointers = self.pointers(b, allocation, natural, ty)?;
            let unit = b.pointee(pointers[0]);
            let (lane, lanes) = (b.types.scalar(unit), u32::from(b.types.lanes(unit)));
            let whole = b.types.vector(lanes as u16 * pointers.len() as u16, lane);
            let whole = b.bitcast(stored, whole);
            for (index, pointer) in (0..).zip(pointers) {
                let part = b.slice(whole, index * lanes..(index + 1) * lanes);
                b.store(pointer, part);
            }
            Ok(whole)
        })
    }

    /// `values` are the operands after the address.
    pub(super) fn atomic(
        &self,
        b: &mut Builder,
        op: Atomic,
        ty: TypeId,
        values: &[Value],
    ) -> Result<Value> {
        let held = values.first().map_or(ty, |it| b.ty(*it));
        self.in_each_allocation(b, ty, |b, allocation| {
            let mut array = storage::array_of(b, allocation, held);
            let mut unit = b.types.element(b.pointee(array)).map_or(held, |it| it.0);
            if unit == TypeId::U32 && b.types.bits(held) == 32 {
                (array, unit) = (storage::view_as_array(b, allocation, held), held);
            } else if unit != held && (matches!(op, Atomic::Min | Atomic::Max) || b.types.total_bits(unit) != 64) {
                refuse!("memory with 64-bit atomics is also used as another type, or the target lacks `Int64`");
            }
            let index = self.offset.in_units(b, b.types.size(unit));
            let index = index_into(b, b.pointee(array), index)?;
            let mut operands = vec![b.element(array, index)];
            operands.extend(values.iter().map(|it| b.bitcast(*it, unit)));
            Ok(match ty {
                TypeId::VOID => b.effect(Op::Atomic(op), &operands),
                _ => {
                    let old = b.push_exactly(Op::Atomic(op), unit, &operands);
                    b.bitcast(old, ty)
                }
            })
        })
    }

    /// A pointer to each unit of a `ty`.
    fn pointers(
        &self,
        b: &mut Builder,
        allocation: u32,
        natural: TypeId,
        ty: TypeId,
    ) -> Result<SmallVec<[Value; 4]>> {
        let array = storage::array_of(b, allocation, natural);
        let (unit, stride) = b.types.element(b.pointee(array)).expect("it is an array");
        let first = self.offset.in_units(b, stride);
        let count = b.types.size(ty) / b.types.size(unit);
        let pointer = |position: u32| {
            let index = b.math_by(Math::Add, first, position.into());
            let index = index_into(b, b.pointee(array), index)?;
            Ok(b.element(array, index))
        };
        (0..count).map(pointer).collect()
    }

    /// Calls `access` once for each allocation that the address may be in. It gives a value of the type
    /// `result`, unless that is void.
    pub(super) fn in_each_allocation(
        &self,
        b: &mut Builder,
        result: TypeId,
        mut access: impl FnMut(&mut Builder, u32) -> Result<Value>,
    ) -> Result<Value> {
        // To follow a null pointer is undefined, so that case needs no code.
        let tag = match (&self.allocations[..], self.packed) {
            ([], _) if result == TypeId::VOID => return Ok(b.word(0)),
            ([], _) => return Ok(b.zero(result)),
            (&[only], _) | (&[only, ..], None) => return access(b, only),
            (_, Some(packed)) => b.extract(packed, 1),
        };
        let variable = (result != TypeId::VOID).then(|| b.undefined_variable(result));
        b.effect(Op::Switch, &[tag]);
        for &allocation in &self.allocations {
            let tag = b.kernel.tag(allocation);
            let tag = b.word(tag);
            b.effect(Op::Case, &[tag]);
            let value = access(b, allocation)?;
            if let Some(variable) = variable {
                b.store(variable, value);
            }
        }
        let end = b.effect(Op::End, &[]);
        Ok(variable.map_or(end, |it| b.load(it)))
    }
}
