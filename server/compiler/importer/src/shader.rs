//! What is particular to modules for Vulkan and OpenGL.
#![allow(unused_variables)]

use crate::Result;
use crate::reader::{Builder, Reader};
use spvc_ir::{FunctionId, TypeId, Value};
use spvc_spirv::{EntryPoint, Id, Instruction};

#[derive(Default)]
pub struct ShaderInterface {}

#[derive(Default)]
pub(crate) struct State {}

pub(crate) fn instruction<'a>(b: &mut Builder<'_, '_, 'a>, it: &Instruction<'a>) -> Result<bool> {
    Ok(false)
}

pub(crate) fn global(b: &mut Builder, id: Id) -> Result<Value> {
    refuse!("not written yet")
}

/// For a pointer that is used as data.
pub(crate) fn pointer_as_value(b: &mut Builder, id: Id, pointer: Value) -> Result<Value> {
    refuse!("not written yet")
}

pub(crate) fn pointer_operand(b: &mut Builder, id: Id) -> Result<Value> {
    refuse!("not written yet")
}

pub(crate) fn parameter(b: &mut Builder, it: &Instruction) -> Result<TypeId> {
    b.value_type(it.ty)
}

pub(crate) fn arguments(
    b: &mut Builder,
    call: &Instruction,
    callee: FunctionId,
) -> Result<Vec<Value>> {
    Ok(crate::reader::values(b, call.from(1))?.into_vec())
}

pub(crate) fn store(b: &mut Builder, pointer: Id, value: Value) -> Result<()> {
    refuse!("not written yet")
}

pub(crate) fn entry_point(reader: &mut Reader, entry: &EntryPoint) -> Result<()> {
    Ok(())
}
