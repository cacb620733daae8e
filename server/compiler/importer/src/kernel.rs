//! What is particular to modules for OpenCL.
#![allow(unused_variables)]

use crate::Result;
use crate::reader::{Builder, Reader};
use spvc_ir::Value;
use spvc_spirv::{EntryPoint, Function, Id, Instruction};

#[derive(Default)]
pub struct KernelInterface {}

#[derive(Default)]
pub(crate) struct State {}

/// Called for each declaration in order, after a type or a constant has been read.
pub(crate) fn declaration<'a>(reader: &mut Reader<'_, 'a>, it: &Instruction<'a>) {}

/// Called after a function's parameters have been defined.
pub(crate) fn start_function<'a>(
    b: &mut Builder<'_, '_, 'a>,
    function: &Function<'a>,
) -> Result<()> {
    Ok(())
}

pub(crate) fn instruction<'a>(b: &mut Builder<'_, '_, 'a>, it: &Instruction<'a>) -> Result<bool> {
    Ok(false)
}

pub(crate) fn global(b: &mut Builder, id: Id) -> Result<Value> {
    refuse!("not written yet")
}

pub(crate) fn pointer_operand(b: &mut Builder, id: Id) -> Result<Value> {
    crate::reader::value(b, id)
}

pub(crate) fn store(b: &mut Builder, pointer: Id, value: Value) -> Result<()> {
    refuse!("not written yet")
}

pub(crate) fn entry_point(reader: &mut Reader, entry: &EntryPoint) -> Result<()> {
    Ok(())
}
