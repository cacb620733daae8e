//! Prints the typed IR as KIR text, at any point of the pipeline.
//!
//! The text of a valid module parses, checks and compiles to an equivalent one. Other code gets the
//! same syntax, with `name<Type>(operands)` for the operations that KIR lacks.

mod constants;
mod declarations;
mod expressions;
mod names;
mod statements;
mod types;

use crate::build::Context;
use crate::{
    ConstantId, Constants, Function, FunctionId, Module, Op, Program, Site, SourceMap, Spelling,
    TypeId, Types,
};
use foldhash::HashMap;
use names::Namespace;
use std::fmt;

/// A module to be printed, with `Display`.
#[derive(Clone, Copy)]
pub struct Listing<'a> {
    module: &'a Module,
    source_map: &'a SourceMap,
    types: &'a Types,
    constants: &'a Constants,
    functions: &'a [Function],
    lowered_globals: Option<&'a [LoweredGlobal]>,
    op_name: &'a dyn Fn(Op) -> Option<String>,
    marked: Option<(FunctionId, usize)>,
}

/// What a listing says of a global of lowered code.
pub struct LoweredGlobal {
    /// The type of its `Op::Global`.
    pub ty: TypeId,
    pub site: Site,
    /// Printed before it, such as `@binding(0)`.
    pub attributes: String,
}

impl<'a> Listing<'a> {
    pub fn new(module: &'a Module, source_map: &'a SourceMap) -> Self {
        Self {
            module,
            source_map,
            types: &module.types,
            constants: &module.constants,
            functions: &module.functions,
            lowered_globals: None,
            op_name: &|_| None,
            marked: None,
        }
    }

    /// Prints the functions and globals that lowerings have made from the module, and not its own.
    pub fn lowered(self, lowered: &'a impl Context, globals: &'a [LoweredGlobal]) -> Self {
        Self {
            types: lowered.types(),
            constants: lowered.constants(),
            functions: lowered.functions(),
            lowered_globals: Some(globals),
            ..self
        }
    }

    /// Asks `op_name` what to call the operations that KIR lacks.
    pub fn naming(self, op_name: &'a dyn Fn(Op) -> Option<String>) -> Self {
        Self { op_name, ..self }
    }

    /// Puts a comment before one instruction, such as the one that the verifier has refused.
    pub fn marking(self, marked: Option<(FunctionId, usize)>) -> Self {
        Self { marked, ..self }
    }
}

impl fmt::Display for Listing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut printer = Printer {
            code: *self,
            type_names: Namespace::default(),
            value_names: Namespace::default(),
            structs: HashMap::default(),

            named_constants: HashMap::default(),
            functions: Vec::new(),
            globals: Vec::new(),
            specializations: Vec::new(),
            type_lines: String::new(),
            constant_lines: String::new(),
        };
        f.write_str(&printer.module())
    }
}

impl Program {
    /// KIR text that compiles to an equivalent module.
    pub fn to_kir(&self) -> String {
        Listing::new(self.module(), self.source_map()).to_string()
    }
}

struct Printer<'a> {
    code: Listing<'a>,
    type_names: Namespace,
    /// Those of constants and variables, and of the current function's values and labels.
    value_names: Namespace,
    structs: HashMap<(TypeId, Spelling), types::StructAlias>,
    named_constants: HashMap<ConstantId, String>,
    /// The name of each function.
    functions: Vec<String>,
    /// The name of each global, and its type's field names.
    globals: Vec<(String, Spelling)>,
    /// The name of each specialization constant, and whether the text uses it.
    specializations: Vec<(String, bool)>,
    /// Aliases and constants are declared here when the text first needs them.
    type_lines: String,
    constant_lines: String,
}

/// Items with commas between them.
fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

/// A string literal. KIR has no escapes, so what it cannot hold becomes `_`.
fn quoted(text: &str) -> String {
    let is_unwritable = |it: char| it == '"' || it.is_ascii_control();
    format!("\"{}\"", text.replace(is_unwritable, "_"))
}

/// Items between brackets: on one line if that is short, and else on one line each.
fn enclosed(open: &str, items: &[String], close: &str) -> String {
    const WIDTH: usize = 80;
    if items.iter().map(|it| it.len() + 2).sum::<usize>() <= WIDTH {
        return format!("{open}{}{close}", items.join(", "));
    }
    let lines: String = items.iter().map(|it| format!("    {it},\n")).collect();
    format!("{}\n{lines}{}", open.trim_end(), close.trim_start())
}
