//! The proof that generated code is right: KIR is compiled, validated, run on real drivers, and its
//! bytes compared with stated results or with the interpreter's. `docs/testing.md` is the manual.

pub mod benchmark;
pub mod cases;
pub mod matrix;
mod module;
pub mod programs;
mod setup;
pub mod sweep;
mod values;

pub use module::{Module, Refused, Source};
pub use setup::{Features, Setup, every_target};
