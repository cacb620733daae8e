//! The one reader of SPIR-V, with small edits and reflection.
//!
//! Reading has three levels, none of which copies the words. Use the lowest that is enough:
//!
//! | Level | Gives | Malformed words |
//! |---|---|---|
//! | [`scan`] | Each [`Instruction`] in order | are skipped |
//! | [`Binary`] | Also the definition of any id | are skipped |
//! | [`Module`] | Also names, decorations, source lines, functions and blocks | are an [`Error`] |
//!
//! None of them panics on any input, and none validates a module.
//!
//! A [`Patch`] changes a few instructions and leaves every other word as it is; [`edit`] has the
//! edits that are made with it. An [`editor::Editor`] is for larger rewrites of a front end's output.

mod binary;
mod control_flow;
pub mod edit;
pub mod editor;
mod error;
mod instruction;
mod module;
mod number;
mod patch;
pub mod reflection;
mod scan;
pub mod translated;
mod words;

pub use binary::Binary;
pub use control_flow::Targets;
pub use error::{Error, Result};
pub use instruction::{Id, Instruction};
pub use module::{Block, Decorated, EntryPoint, Function, Location, Module, SourceFile};
pub use number::{Number, NumberKind};
pub use patch::Patch;
pub use scan::{
    declares, entry_point_names, has_valid_lengths, instructions, raw_instructions, scan,
    scan_declarations, scan_for,
};
pub use words::{
    HEADER_WORDS, from_bytes, is_binary, minor_version, pattern, text, text_words, to_bytes,
};
