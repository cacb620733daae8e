//! Reads the instructions of a shader that make or follow a pointer.

use super::marks::{mark_access, mark_non_uniform};
use super::pointers::{access_chain, member, not_a_pointer, offset_pointer, pointer_operand};
use super::variables::check_variable_type;
use crate::arithmetic::wrong_operands;
use crate::reader::{Builder, operand, value, value_of_type};
use crate::{Refusal, Result, with_sign};
use rspirv::spirv;
use spvc_ir::{Imported, Op, Space, Type, TypeId, Value};
use spvc_spirv::{Id, Instruction};

/// Reads the instruction and returns true, if it is one of those.
pub(crate) fn instruction(b: &mut Builder, it: &Instruction) -> Result<bool> {
    use spirv::Op::*;
    let result = match it.op {
        Variable => local_variable(b, it)?,
        AccessChain | InBoundsAccessChain => {
            let base = pointer_operand(b, it.word(0)?)?;
            mark_non_uniform(b, it, base);
            access_chain(b, base, it.from(1))?
        }
        PtrAccessChain | InBoundsPtrAccessChain => {
            let base = offset_pointer(b, it.word(0)?, it.word(1)?)?;
            access_chain(b, base, it.from(2))?
        }
        CopyObject if b.source.is_pointer(it.id) => {
            let pointer = operand(b, it.word(0)?)?;
            mark_non_uniform(b, it, pointer);
            pointer
        }
        Load => {
            let pointer = accessed(b, it.word(0)?, it.from(1))?;
            mark_non_uniform(b, it, pointer);
            load(b, pointer)?
        }
        Store => {
            let pointer = accessed(b, it.word(0)?, it.from(2))?;
            let value = value(b, it.word(1)?)?;
            return checked_store(b, pointer, value).map(|()| true);
        }
        CopyMemory => {
            let to = accessed(b, it.word(0)?, it.from(2))?;
            let from = accessed(b, it.word(1)?, it.from(2))?;
            let value = load(b, from)?;
            return checked_store(b, to, value).map(|()| true);
        }
        ImageTexelPointer => texel_pointer(b, it)?,
        ArrayLength => array_length(b, it)?,
        ConvertUToPtr | ConvertPtrToU => {
            let address = value(b, it.word(0)?)?;
            integer_result(b, it, address)?
        }
        // Every use of a ray query's variable starts with one of these.
        RayQueryInitializeKHR | RayQueryProceedKHR => {
            refuse!(
                "`Op{:?}` has no meaning in KIR, and cannot be retargeted",
                it.op
            )
        }
        _ => return Ok(false),
    };
    b.define(it.id, result);
    Ok(true)
}

pub(crate) fn store(b: &mut Builder, pointer: Id, value: Value) -> Result<()> {
    let pointer = pointer_operand(b, pointer)?;
    checked_store(b, pointer, value)
}

fn local_variable(b: &mut Builder, it: &Instruction) -> Result<Value> {
    let pointee = b.source.pointee(it.id)?;
    let ty = b.value_type(pointee)?;
    check_variable_type(b, ty)?;
    let site = b.site;
    if b.source.has_locations() {
        b.site = b.named_site(site, it.id);
    }
    let pointer = b.undefined_variable(ty);
    b.site = site;
    if let Some(initial) = it.operands.get(1) {
        let initial = value_of_type(b, *initial, ty)?;
        b.store(pointer, initial);
    }
    Ok(pointer)
}

/// The pointer of a load or a store that has these memory operands.
pub(super) fn accessed(b: &mut Builder, id: Id, memory_operands: &[u32]) -> Result<Value> {
    let pointer = pointer_operand(b, id)?;
    if let Some(mask) = memory_operands.first() {
        mark_access(b, id, pointer, *mask)?;
    }
    Ok(pointer)
}

fn load(b: &mut Builder, pointer: Value) -> Result<Value> {
    match b.types.target_of(b.ty(pointer)) {
        Some((_, pointee)) if b.types.is_data(pointee) => Ok(b.load(pointer)),
        Some(_) => Err(Refusal::malformed("a runtime array is loaded whole")),
        None => Ok(pointer),
    }
}

fn checked_store(b: &mut Builder, pointer: Value, value: Value) -> Result<()> {
    let pointee = b.types.target_of(b.ty(pointer)).map(|it| it.1);
    if pointee != Some(b.ty(value)) {
        return Err(wrong_operands(spirv::Op::Store));
    }
    b.store(pointer, value);
    Ok(())
}

fn texel_pointer(b: &mut Builder, it: &Instruction) -> Result<Value> {
    let image = pointer_operand(b, it.word(0)?)?;
    let (coordinate, sample) = (value(b, it.word(1)?)?, value(b, it.word(2)?)?);
    let texel = b.source.pointee(it.id)?;
    let texel = b.value_type(texel)?;
    if !matches!(b.types[b.ty(image)], Type::Image(_)) || !b.types.is_scalar_or_vector(texel) {
        return Err(not_a_pointer(it.id));
    }
    let ty = b.types.pointer(Space::Global, texel, true);
    let op = Op::Imported(Imported::TexelPointer);
    Ok(b.push_exactly(op, ty, &[image, coordinate, sample]))
}

fn array_length(b: &mut Builder, it: &Instruction) -> Result<Value> {
    let block = pointer_operand(b, it.word(0)?)?;
    let array = member(b, block, it.word(1)?)?;
    if !matches!(b.types[b.pointee(array)], Type::RuntimeArray { .. }) {
        return Err(wrong_operands(it.op));
    }
    let length = b.push_exactly(Op::Length, TypeId::U32, &[array]);
    integer_result(b, it, length)
}

/// Zero-extends or truncates an integer to an instruction's result type.
fn integer_result(b: &mut Builder, it: &Instruction, integer: Value) -> Result<Value> {
    let ty = b.value_type(it.ty)?;
    if ![ty, b.ty(integer)]
        .iter()
        .all(|it| matches!(b.types[*it], Type::Int { .. }))
    {
        return Err(wrong_operands(it.op));
    }
    let unsigned = with_sign(b, integer, false);
    Ok(b.cast(unsigned, ty))
}
