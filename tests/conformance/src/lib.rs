//! Checks generated code. It compiles KIR, validates the module, runs it on real drivers, and compares
//! the results with stated values or with the interpreter's. See `docs/testing.md`.

pub mod accuracy;
pub mod benchmark;
pub mod cases;
pub mod matrix;
mod module;
pub mod programs;
mod setup;
pub mod sweep;
pub mod tensors;
mod values;

pub use module::{Module, Refused, Source};
pub use setup::{Features, Setup, every_target};
