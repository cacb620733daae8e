//! Reads what is particular to modules for OpenCL: pointers, and the memory that they point to.
//!
//! A pointer becomes an untyped address. Every variable and pointer argument becomes an
//! [`Allocation`], arithmetic on pointers counts bytes by OpenCL C's layout, and each load or store
//! says what type it moves.

mod accesses;
mod addresses;
mod arguments;
mod initializers;
mod interface;
mod layout;
mod variables;

pub use interface::{
    Allocation, AllocationKind, Argument, ArgumentKind, KernelInterface, Layout, Parts, Storage,
    Words,
};

pub(crate) use accesses::store;
pub(crate) use addresses::global;
pub(crate) use arguments::{entry_point, start_function};

use crate::Result;
use crate::reader::{Builder, Reader};
use foldhash::HashMap;
use rspirv::spirv::{Decoration, Op};
use spvc_spirv::{Id, Instruction};

#[derive(Default)]
pub(crate) struct State {
    /// By type: an index in [`KernelInterface::layouts`].
    layouts: HashMap<Id, u32>,
    /// By variable or parameter: an index in [`KernelInterface::allocations`].
    allocations: HashMap<Id, u32>,
    /// By kernel argument: the allocation that the host passes.
    arguments: HashMap<Id, u32>,
    /// How many constants and words the initializers have taken so far.
    initializer_work: usize,
}

/// Called for each declaration in order, after a type or a constant has been read.
pub(crate) fn declaration(reader: &mut Reader, it: &Instruction) {
    if it.op.is_type() {
        layout::declare(reader, it);
    } else if let Some(id) = reader.source.decoration(it.id, None, Decoration::SpecId) {
        let next = &mut reader.kernel.next_specialization_id;
        *next = id.saturating_add(1).max(*next);
    }
}

/// Reads an instruction if it makes, compares or follows a pointer, and says whether it did.
pub(crate) fn instruction<'a>(b: &mut Builder<'_, '_, 'a>, it: &Instruction<'a>) -> Result<bool> {
    let result = match it.op {
        Op::Variable => variables::local(b, it)?,
        Op::Load => accesses::load(b, it)?,
        Op::Store => return accesses::store_instruction(b, it).map(|()| true),
        Op::CopyMemory | Op::CopyMemorySized => return accesses::copy(b, it).map(|()| true),
        Op::ExtInst if b.source.set_of(it) == "OpenCL.std" => match b.source.extended(it)? {
            ("prefetch", _) => return Ok(true),
            (name, it) if name.starts_with("vload") => accesses::vector_load(b, name, &it)?,
            (name, it) if name.starts_with("vstore") => {
                return accesses::vector_store(b, name, &it).map(|()| true);
            }
            _ => return Ok(false),
        },
        _ => match addresses::operation(b, it)? {
            Some(result) => result,
            None => return Ok(false),
        },
    };
    b.define(it.id, result);
    Ok(true)
}
