//! The passes for modules that were written for OpenCL, whose pointers are addresses.
//!
//! A shader cannot have addresses. So each allocation that is accessed through one becomes an array
//! of words, and an address becomes a count of bytes into such an array. An analysis finds which
//! allocations each address may point into. Where there are several, a tag tells which at run time.

mod accesses;
mod aggregates;
mod builtins;
mod copies;
mod entry_points;
mod indices;
mod offsets;
mod origins;
mod promote;
mod sizes;
mod storage;
mod unsupported;
mod usage;

#[cfg(test)]
mod tests;

use crate::{Builder, Pass};
use spvc_import::ImportedModule;
use spvc_ir::{Function, Imported, Instruction, Op, Traits, Value};

pub(crate) const PASSES: &[Pass] = &[
    ("kernel_builtins", builtins::run),
    // Before the refusals, since a promoted variable may hold a pointer or an image.
    ("promote", promote::run),
    ("unsupported", unsupported::run),
    // These two leave only loads and stores of scalars and vectors.
    ("aggregates", aggregates::run),
    ("copies", copies::run),
    // Gives the lengths of some of the arrays that the next pass declares.
    ("launch_sizes", sizes::run),
    ("indices", indices::run),
    ("kernel_entry_points", entry_points::run),
];

fn has_addresses(function: &Function) -> bool {
    function.traits().contains(Traits::ADDRESS)
}

/// The allocation whose very start an address is, if that is plain from its definition.
fn allocation_at(function: &Function, address: Value) -> Option<usize> {
    match function.definition(address)?.op {
        Op::Imported(Imported::Allocation(index)) => Some(index as usize),
        _ => None,
    }
}

fn global_pointer(b: &mut Builder, index: u32) -> Value {
    let ty = b.global_pointer_type(index);
    b.push_exactly(Op::Global(index), ty, &[])
}

/// Whether a function with addresses has such an instruction.
fn any_instruction(
    module: &ImportedModule,
    test: impl Fn(&Function, &Instruction) -> bool,
) -> bool {
    let mut functions = module.functions.iter().filter(|it| has_addresses(it));
    functions.any(|function| function.instructions().iter().any(|it| test(function, it)))
}
