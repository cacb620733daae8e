//! Reads SPIR-V as typed IR. It does not know the target, and lowers nothing: the result still has
//! the module's graph of blocks, its pointers and the instructions that KIR lacks. `spvc-legalize`
//! takes those out.
//!
//! A module should have passed the Khronos validator. One that has not is refused or read as it
//! stands, and never causes a panic.

#[macro_use]
mod refusal;

mod arithmetic;
mod bfloat;
mod block_order;
mod by_element;
mod composites;
mod constants;
mod decorations;
mod derived;
mod entry_points;
mod functions;
mod imported;
mod instructions;
pub mod kernel;
mod reader;
pub mod shader;
mod sites;
mod spirv_instruction;
mod types;

pub use arithmetic::{core_operation, with_sign};
pub use composites::{composite_operation, index_into, lanes_of};
pub use imported::{EntryPoint, ImportedModule, Mode, Size};
pub use refusal::{LocatedRefusal, Refusal, Result};
pub use sites::{Owners, is_usable_name};
pub use spirv_instruction::{FloatRules, Opcode, SpirvInstruction};
pub use types::within_size;

/// Reads all that the module's entry points reach.
pub fn read(source: &spvc_spirv::Module<'_>) -> Result<ImportedModule, LocatedRefusal> {
    let mut reader = reader::Reader::new(source);
    match entry_points::read_all(&mut reader) {
        Ok(()) => Ok(reader.imported),
        Err(refusal) => Err(reader.locate(refusal)),
    }
}
