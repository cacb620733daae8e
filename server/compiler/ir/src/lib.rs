//! The kernel IR (KIR).
//!
//! [`parse`] turns text into a [`syntax::Module`], which a front end can also build as data.
//! [`check`] turns that into a [`Program`]: a typed [`Module`] in canonical form, with the names
//! and places of its source kept beside it.

#[macro_use]
mod named;

pub mod build;
mod check;
mod constants;
mod diagnostic;
mod fold;
mod function;
mod habits;
mod hash;
pub mod limits;
mod math;
mod module;
mod number;
mod op;
mod program;
pub mod rewrite;
pub mod syntax;
mod text;
mod types;

pub use check::{Overrides, check, check_function};
pub use constants::{Constant, ConstantId, Constants};
pub use diagnostic::{Diagnostic, DiagnosticKind, Location, Severity};
pub use fold::fold;
pub use function::{Function, FunctionId, Instruction, Site, Uses, Value, callees_first};
pub use math::{Math, MathSet};
pub use module::{
    Builtin, EntryPoint, GlobalVariable, Interpolation, Module, Origin, Passing, Specialization,
    Stage, Varying,
};
pub use op::{Atomic, Derivative, ImageOp, Lowered, Op, Query, Scan, Subgroup};
pub use program::Program;
pub use text::{is_name, parse};
pub use types::{
    Access, Dimension, Field, Format, Image, ResourceKind, Space, Spelling, Spellings, StructId,
    Traits, Type, TypeId, Types, Usage,
};

type IndexSet<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;
type IndexMap<K, V> = indexmap::IndexMap<K, V, foldhash::fast::RandomState>;
