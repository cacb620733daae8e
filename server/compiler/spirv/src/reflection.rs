//! What a host needs to know to bind a compiled module.
//!
//! The code generator fills in these types from a KIR program. For every other language they are
//! read from the module, by [`of_module`].

mod constants;
mod decorations;
mod entry_points;
mod finished;
mod functions;
mod interface;
mod kinds;
mod notes;
mod parameters;
mod type_names;
mod types;
mod varyings;

pub use finished::{MovedBinding, add_facts_of_module, of_retargeted};
pub use interface::*;
pub use kinds::{BindingKind, ParameterKind, Stage};
pub use notes::{SPLIT_PREFIX, StructNote, StructSize};

use crate::{Module, Result};

/// The reflection of a valid module.
pub fn of_module(words: &[u32]) -> Result<Reflection> {
    let module = Module::read_declarations(words)?;
    Ok(entry_points::reflect(&module, notes::of(&module)))
}

/// The reflection of `stripped`, which lost its [`StructNote`]s when it lost its names. `named` is
/// the same module from before that.
pub fn of_stripped(named: &[u32], stripped: &[u32]) -> Result<Reflection> {
    let notes = notes::of(&Module::read_declarations(named)?);
    let module = Module::read_declarations(stripped)?;
    Ok(entry_points::reflect(&module, notes))
}
