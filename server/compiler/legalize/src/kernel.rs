//! The passes for modules that were written for OpenCL, whose pointers are addresses.
//!
//! A shader cannot have addresses. Inlining and promotion first take out all that they can. Each
//! allocation that is still accessed through one then becomes an array, and an address becomes a count
//! of bytes into such an array. An analysis finds which allocations each address may point into. Where
//! there are several, a tag tells which at run time.

mod accesses;
mod aggregates;
mod builtins;
mod collectives;
mod comparisons;
mod constants;
mod copies;
mod entry_points;
mod images;
mod indices;
mod integers;
mod lockstep;
mod offsets;
mod origins;
mod places;
mod promote;
mod sampling;
mod simplify;
mod sizes;
mod storage;
mod subgroups;
mod units;
mod usage;

#[cfg(test)]
mod tests;

pub use entry_points::PROGRAM_VARIABLES;
pub(crate) use images::is_image_operation;
pub(crate) use storage::program_variables;

use crate::{Builder, Pass};
use spvc_import::ImportedModule;
use spvc_ir::{Function, Instruction, Op, Traits, Value};

/// These come before instructions are selected, which needs some operands to be constants.
pub(crate) const EARLY_PASSES: &[Pass] = &[
    // First, so that these specialization constants get the lowest ids.
    ("launch_sizes", sizes::run),
    ("simplify", simplify::run),
    ("kernel_builtins", builtins::run),
];

pub(crate) const PASSES: &[Pass] = &[
    // These two may leave addresses in variables, and accesses through them.
    ("subgroups", subgroups::run),
    ("collectives", collectives::run),
    // These two leave only loads and stores of numbers.
    ("copies", copies::run),
    ("stored_addresses", integers::run),
    ("indices", indices::run),
    ("kernel_entry_points", entry_points::run),
    // Last, since only now are indices and images plain values.
    ("optimize", simplify::finish),
];

fn has_addresses(function: &Function) -> bool {
    function.traits().contains(Traits::ADDRESS)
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
