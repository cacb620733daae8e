//! The one reader of SPIR-V.
//!
//! [`Instruction`] is a view of one instruction's words, and [`Module`] is an index of a whole
//! module. Neither copies the words. Malformed words give an [`Error`], never a panic, but nothing
//! here validates a module.

mod binary;
mod error;
mod instruction;
mod module;
pub mod reflection;

pub use binary::{HEADER_WORDS, from_bytes, is_binary, minor_version, pattern, text, to_bytes};
pub use error::{Error, Result};
pub use instruction::{Id, Instruction, instructions, scan, scan_declarations};
pub use module::{Block, Decorated, EntryPoint, Function, Location, Module, SourceFile};
