//! A 64-bit atomic cannot go through words, so a buffer that is declared as words gets a second
//! variable at the same binding, of 64-bit integers.

use super::bytes::Base;
use super::form::atomic_long;
use super::lvalue::Lvalue;
use crate::unit::{Builder, Role};
use spvc_ir::{Field, Op, ResourceKind, Space, Type, TypeId};

/// The same place in the second variable, if a `ty` cannot be reached whole in the first.
pub(super) fn widened(b: &mut Builder<'_, '_>, lvalue: &Lvalue, ty: TypeId) -> Option<Lvalue> {
    let Lvalue::Bytes(bytes) = lvalue else {
        return None;
    };
    let Base::Units(words) = bytes.base else {
        return None;
    };
    let first = b.function.root_global(words)?;
    let global = b.globals[first];
    let is_buffer = matches!(
        (global.role, b.types[global.ty]),
        (Role::Descriptor { .. }, Type::Resource { .. })
    );
    let scalar = bytes.scalar_for(b, ty);
    if !is_buffer || b.types.bits(ty) != 64 || scalar != TypeId::U32 {
        return None;
    }
    let element = atomic_long(b);
    let array = b.types.intern(Type::RuntimeArray { element, stride: 8 });
    let contents = b.types.structure_at(&[Field {
        ty: array,
        offset: 0,
    }]);
    let (kind, writable) = (ResourceKind::Buffer, true);
    let resource = b.types.intern(Type::Resource {
        kind,
        contents,
        writable,
    });
    let second = b.aliases.get(&first).copied().unwrap_or_else(|| {
        let second = b.globals.len();
        b.globals.push(global);
        b.globals[second].ty = resource;
        b.aliases.extend([(first, second), (second, first)]);
        second
    });
    let variable = b.push_exactly(Op::Global(second as u32), resource, &[]);
    let pointer = b.types.pointer(Space::Global, contents, writable);
    let pointer = b.push_exactly(Op::Contents, pointer, &[variable]);
    let mut bytes = bytes.clone();
    bytes.base = Base::Units(b.field(pointer, 0));
    Some(Lvalue::Bytes(bytes))
}
