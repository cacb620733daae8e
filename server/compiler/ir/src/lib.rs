//! The kernel IR (KIR).
//!
//! [`parse`] turns text into a [`syntax::Module`], which a front end can also build as data.
//! [`check`] turns that into a [`Program`]: a typed [`Module`] in canonical form, with the names
//! and places of its source kept beside it in a [`SourceMap`].
//!
//! A module can also be made with [`build`] and changed with [`rewrite`]. [`Program::from_module`]
//! then puts it through [`verify`], and a [`Listing`] prints it at any point.

#[macro_use]
mod named;

pub mod build;
mod check;
mod constants;
mod diagnostic;
mod fold;
mod function;
mod hash;
mod hints;
mod imported;
pub mod limits;
mod math;
mod module;
mod number;
mod op;
mod op_name;
mod print;
mod program;
mod prune;
pub mod rewrite;
mod rules;
mod source_map;
pub mod syntax;
mod text;
mod types;
mod verify;

pub use check::{Instance, Overrides, check, check_function, check_within};
pub use constants::{Constant, ConstantId, Constants};
pub use diagnostic::{Diagnostic, DiagnosticKind, Location, Severity};
pub use fold::fold;
pub use function::{Function, FunctionId, Instruction, Site, Uses, Value, callees_first};
pub use imported::{Imported, MemoryAccess};
pub use math::{Math, MathSet};
pub use module::{
    Builtin, EntryPoint, GlobalVariable, Interpolation, Module, Origin, Passing, Specialization,
    Stage, Varying,
};
pub use op::{Atomic, Cooperative, Derivative, ImageOp, Lowered, Op, Order, Query, Scan, Subgroup};
pub use print::{Listing, LoweredGlobal};
pub use program::{InvalidModule, Program};
pub use source_map::{FileId, SourceFile, SourceMap};
pub use text::{is_name, parse};
pub use types::{
    Access, CoopMatrix, Dimension, Field, Format, Image, MatrixScope, MatrixUse, ResourceKind,
    Space, Spelling, Spellings, StructId, Traits, Type, TypeId, Types, Usage,
};
pub use verify::{VerifyError, verify, verify_lowered, verify_operation, verify_type};

type IndexSet<T> = indexmap::IndexSet<T, foldhash::fast::RandomState>;
type IndexMap<K, V> = indexmap::IndexMap<K, V, foldhash::fast::RandomState>;
