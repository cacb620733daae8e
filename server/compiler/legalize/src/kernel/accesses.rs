//! Builds a load, a store or an atomic on the array of whichever allocation an address is in.
//!
//! A value is moved as one or more unsigned integers, called units here. They are as wide as the
//! address's alignment allows, up to a word.

use super::offsets::ByteOffset;
use super::origins::Origin;
use super::storage::{runtime_array, view};
use crate::Builder;
use smallvec::SmallVec;
use spvc_import::lanes_of;
use spvc_ir::{Atomic, Math, Op, TypeId, Value};

/// An address that is about to be accessed.
pub(super) struct Access<'a> {
    pub origin: &'a Origin,
    /// A packed address in the same allocation, unless that allocation is certain.
    pub packed: Option<Value>,
    pub offset: ByteOffset,
}

impl Access<'_> {
    /// `alignment` is what the module promises.
    pub(super) fn load(&self, b: &mut Builder, ty: TypeId, alignment: u32) -> Value {
        let units = self.unit_vector(b, ty, alignment);
        let loaded = self.in_each_allocation(b, units, units, |b, pointers| {
            let lanes: SmallVec<[_; 4]> = pointers.iter().map(|it| b.load(*it)).collect();
            b.concatenate(&lanes)
        });
        let stored = stored_type(b, ty);
        let stored = b.bitcast(loaded, stored);
        if b.types.is_bool(ty) {
            let zero = b.zero(b.ty(stored));
            return b.compare(Math::Ne, stored, zero);
        }
        b.cast(stored, b.types.scalar(ty))
    }

    pub(super) fn store(&self, b: &mut Builder, value: Value, alignment: u32) -> Value {
        let ty = b.ty(value);
        let (units, stored) = (self.unit_vector(b, ty, alignment), stored_type(b, ty));
        let stored = b.cast(value, b.types.scalar(stored));
        let stored = b.bitcast(stored, units);
        let lanes = lanes_of(b, stored);
        self.in_each_allocation(b, units, TypeId::VOID, |b, pointers| {
            (pointers.iter().zip(&lanes)).for_each(|(pointer, lane)| _ = b.store(*pointer, *lane));
            stored
        })
    }

    /// `values` are the operands after the address.
    pub(super) fn atomic(
        &self,
        b: &mut Builder,
        op: Atomic,
        ty: TypeId,
        values: &[Value],
    ) -> Value {
        let held = values.first().map_or(ty, |it| b.ty(*it));
        self.in_each_allocation(b, held, ty, |b, pointers| {
            b.push_exactly(Op::Atomic(op), ty, &[pointers, values].concat())
        })
    }

    /// The unit, or the vector of units, that has the bytes of a `ty`.
    fn unit_vector(&self, b: &mut Builder, ty: TypeId, promised: u32) -> TypeId {
        let known = self.origin.alignment().max(self.offset.alignment());
        let bytes = b.types.size(ty);
        let size = 1 << (known.max(promised) | bytes | 4).trailing_zeros();
        let unit = b.types.int(size as u16 * 8, false);
        b.types.vector((bytes / size) as u16, unit)
    }

    /// Calls `access` with a pointer to each lane of `units`, once for each allocation that the
    /// address may be in. It gives a value of the type `result`, unless that is void.
    fn in_each_allocation(
        &self,
        b: &mut Builder,
        units: TypeId,
        result: TypeId,
        access: impl Fn(&mut Builder, &[Value]) -> Value,
    ) -> Value {
        let unit = b.types.scalar(units);
        let (array, first) = (
            runtime_array(b, unit),
            self.offset.in_units(b, b.types.size(unit)),
        );
        let lanes = 0..b.types.lanes(units).into();
        let indices: SmallVec<[_; 4]> = lanes.map(|it| b.math_by(Math::Add, first, it)).collect();
        let access_in = |b: &mut Builder, allocation| {
            let array = view(b, allocation, array);
            let pointers: SmallVec<[_; 4]> =
                indices.iter().map(|it| b.element(array, *it)).collect();
            access(b, &pointers)
        };
        // To follow a null pointer is undefined, so that case needs no code.
        let allocations: SmallVec<[_; 2]> = self.origin.allocations().collect();
        let tag = match (&allocations[..], self.packed) {
            ([], _) if result == TypeId::VOID => return first,
            ([], _) => return b.zero(result),
            (&[only], _) | (&[only, ..], None) => return access_in(b, only),
            (_, Some(packed)) => b.extract(packed, 1),
        };
        let variable = (result != TypeId::VOID).then(|| b.undefined_variable(result));
        b.effect(Op::Switch, &[tag]);
        for allocation in allocations {
            let tag = b.kernel.tag(allocation);
            let tag = b.word(tag);
            b.effect(Op::Case, &[tag]);
            let value = access_in(b, allocation);
            if let Some(variable) = variable {
                b.store(variable, value);
            }
        }
        let end = b.effect(Op::End, &[]);
        variable.map_or(end, |it| b.load(it))
    }
}

/// A type like `ty` whose lanes fill their bytes, as those of a bool or a 24-bit integer do not.
fn stored_type(b: &mut Builder, ty: TypeId) -> TypeId {
    let bits = b.types.size(b.types.scalar(ty)) as u16 * 8;
    if bits == b.types.bits(ty) {
        return ty;
    }
    let element = b.types.int(bits, false);
    b.types.with_element(ty, element)
}
