//! Reads typed pointers: access chains, physical pointers, and pointers that functions take.
//!
//! A pointer to an image or a sampler is read as the handle itself. A physical pointer is a `u64`
//! until it is followed.

use super::marks;
use crate::reader::{Builder, operand, value};
use crate::{Refusal, Result, index_into, with_sign};
use rspirv::spirv::{self, Decoration, StorageClass};
use spvc_ir::{Imported, Math, Op, Space, Type, TypeId, Value};
use spvc_spirv::{Id, Instruction};

/// An id as a pointer, a handle or an array of resources.
pub(crate) fn pointer_operand(b: &mut Builder, id: Id) -> Result<Value> {
    let found = operand(b, id)?;
    match b.types.is_reference(b.ty(found)) {
        true => Ok(found),
        false => dereference(b, id, found),
    }
}

/// The address of what `pointer` points to. `id` is the pointer's.
pub(crate) fn pointer_as_value(b: &mut Builder, id: Id, pointer: Value) -> Result<Value> {
    let ty = b.source.definition(id)?.ty;
    let ty = b.value_type(ty)?;
    if !is_physical(b, id) {
        return Err(not_a_pointer(id));
    }
    Ok(b.push_exactly(Op::Imported(Imported::PhysicalAddress), ty, &[pointer]))
}

/// The type of a function's parameter.
pub(crate) fn parameter(b: &mut Builder, it: &Instruction) -> Result<TypeId> {
    let declared = b.source.definition(it.ty)?;
    if declared.op != spirv::Op::TypePointer || is_physical(b, it.id) {
        return b.value_type(it.ty);
    }
    let class = declared.known(0, StorageClass::from_u32)?;
    let pointee = b.value_type(declared.word(1)?)?;
    let space = match class {
        StorageClass::UniformConstant if b.types.is_reference(pointee) => return Ok(pointee),
        StorageClass::Function | StorageClass::Private | StorageClass::Output => Space::Local,
        StorageClass::Workgroup => Space::Shared,
        other => refuse!("a pointer into {other:?} memory is passed to a function"),
    };
    super::variables::check_variable_type(b, pointee)?;
    Ok(b.types.pointer(space, pointee, true))
}

/// The arguments of an `OpFunctionCall`.
pub(crate) fn arguments(b: &mut Builder, call: &Instruction) -> Result<Vec<Value>> {
    let argument = |&id| match is_physical(b, id) {
        true => value(b, id),
        false => operand(b, id),
    };
    let arguments = call
        .from(1)
        .iter()
        .map(argument)
        .collect::<Result<Vec<_>>>()?;
    marks::mark_arguments(b, call, &arguments)?;
    Ok(arguments)
}

/// The pointer that `indices` lead to from `base`.
pub(super) fn access_chain(b: &mut Builder, base: Value, indices: &[Id]) -> Result<Value> {
    indices.iter().try_fold(base, |whole, &index| {
        let pointee = b.types.target_of(b.ty(whole)).map(|it| it.1);
        match (b.types[b.ty(whole)], pointee) {
            (Type::Descriptors { element, .. }, _) => {
                let index = value(b, index)?;
                let index = index_into(b, b.ty(whole), index)?;
                let one = b.push_exactly(Op::Descriptor, element, &[whole, index]);
                Ok(enter_block(b, one))
            }
            (_, Some(pointee)) if b.types.element(pointee).is_some() => {
                let index = value(b, index)?;
                let index = index_into(b, pointee, index)?;
                Ok(b.element(whole, index))
            }
            _ => {
                let index = b.source.number(index).and_then(|it| it.try_into().ok());
                member(b, whole, index.unwrap_or(u32::MAX))
            }
        }
    })
}

/// A pointer to one member of a struct.
pub(super) fn member(b: &mut Builder, pointer: Value, index: u32) -> Result<Value> {
    let pointee = b.types.target_of(b.ty(pointer)).map(|it| b.types[it.1]);
    match pointee {
        Some(Type::Struct(id)) if (index as usize) < b.types.fields(id).len() => {
            Ok(b.field(pointer, index))
        }
        _ => Err(Refusal::malformed(
            "an index names no part of its composite",
        )),
    }
}

/// For a block, a pointer to its contents. Any other reference is returned as it is.
pub(super) fn enter_block(b: &mut Builder, reference: Value) -> Value {
    match b.types[b.ty(reference)] {
        Type::Resource { .. } => b.contents(reference),
        _ => reference,
    }
}

/// The pointer that is `index` elements after a physical one.
pub(super) fn offset_pointer(b: &mut Builder, pointer: Id, index: Id) -> Result<Value> {
    let (address, index) = (value(b, pointer)?, value(b, index)?);
    let ty = b.source.definition(pointer)?.ty;
    let Some(stride) = b.source.decoration(ty, None, Decoration::ArrayStride) else {
        return Err(Refusal::malformed(
            "a pointer that is indexed has no stride",
        ));
    };
    if !matches!(b.types[b.ty(index)], Type::Int { .. }) {
        return Err(Refusal::malformed("an index is not an integer"));
    }
    check_address(b, pointer, address)?;
    let index = with_sign(b, index, true);
    let index = b.cast(index, b.ty(address));
    let offset = b.math_by(Math::Mul, index, stride.into());
    let address = b.math(Math::Add, &[address, offset]);
    dereference(b, pointer, address)
}

/// A reference to the memory at `address`, with the pointee type of `pointer`.
fn dereference(b: &mut Builder, pointer: Id, address: Value) -> Result<Value> {
    check_address(b, pointer, address)?;
    let (source, pointee) = (b.source, b.source.pointee(pointer)?);
    let ty = b.value_type(pointee)?;
    let layout = b.shader.layouts.read(source, pointee)?;
    let has = |decoration| b.shader.layouts.any_member_has(layout, decoration);
    if has(Decoration::Coherent) || has(Decoration::Volatile) {
        refuse!("a physical pointer to coherent or volatile memory cannot be retargeted");
    } else if ty == TypeId::VOID || b.types.is_reference(ty) {
        return Err(Refusal::malformed("a physical pointer points to no data"));
    }
    let ty = b.types.pointer(Space::Global, ty, true);
    let op = Op::Imported(Imported::Dereference(layout.0));
    Ok(b.push_exactly(op, ty, &[address]))
}

fn check_address(b: &mut Builder, pointer: Id, address: Value) -> Result<()> {
    match is_physical(b, pointer) && b.ty(address) == b.types.int(64, false) {
        true => Ok(()),
        false => Err(not_a_pointer(pointer)),
    }
}

/// The storage class that an id points into, if it is a pointer.
pub(super) fn class_of(b: &Builder, id: Id) -> Option<StorageClass> {
    let ty = b.source.get(b.source.get(id)?.ty)?;
    let class = ty
        .operands
        .first()
        .filter(|_| ty.op == spirv::Op::TypePointer);
    StorageClass::from_u32(*class?)
}

fn is_physical(b: &Builder, id: Id) -> bool {
    class_of(b, id) == Some(StorageClass::PhysicalStorageBuffer)
}

pub(super) fn not_a_pointer(id: Id) -> Refusal {
    Refusal::malformed(format_args!("%{id} is not a pointer of the right kind"))
}
