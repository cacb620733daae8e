//! Reads what is particular to modules for OpenCL: pointers, and the memory that they point to.
//!
//! A pointer becomes an untyped address. Every variable and pointer argument becomes an
//! [`Allocation`], arithmetic on pointers counts bytes by OpenCL C's layout, and each load or store
//! says what type it moves. An image or a sampler is the address of an allocation of its own kind,
//! so it too can be kept in a variable, passed and selected.

mod accesses;
mod addresses;
mod arguments;
mod handles;
mod initializers;
mod interface;
mod layout;
mod variables;

pub use interface::{
    Allocation, AllocationKind, Argument, ArgumentKind, Contents, KernelInterface, Layout, Memory,
    Parts, Pointer, Sampling, Storage,
};

pub(crate) use accesses::store;
pub(crate) use addresses::{expression, global};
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
    /// The constants whose initializers have yet to be read: each one's allocation and initializer.
    unread: Vec<(u32, Id)>,
    /// By variable that outlives a kernel: its offset in [`KernelInterface::program_variables`].
    program_offsets: HashMap<Id, u32>,
    /// How many constants and words the initializers have taken so far.
    initializer_work: usize,
    /// How many constant expressions are being built, one inside another.
    expression_depth: usize,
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

/// Whether a kernel's value is or holds a pointer, an image, a sampler or an event.
pub(crate) fn holds_address(reader: &Reader, value: Id) -> bool {
    let ty = reader.source.type_id(value).filter(|_| reader.is_kernel);
    let ty = ty.and_then(|it| reader.declared_types.get(&it)?.as_ref().ok());
    ty.is_some_and(|it| reader.types.traits(*it).contains(spvc_ir::Traits::ADDRESS))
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
            // No shader can print. 0 says that it went well.
            ("printf", _) => b.word(0),
            (name, it) if name.starts_with("vload") => accesses::vector_load(b, name, &it)?,
            (name, it) if name.starts_with("vstore") => {
                return accesses::vector_store(b, name, &it).map(|()| true);
            }
            _ => return Ok(false),
        },
        _ if let Some(result) = handles::operation(b, it)? => result,
        _ => match addresses::operation(b, it)? {
            Some(result) => result,
            None => return Ok(false),
        },
    };
    b.define(it.id, result);
    Ok(true)
}
