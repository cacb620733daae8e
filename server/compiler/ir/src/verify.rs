//! The verifier: checks a typed module in time linear in its size, and never panics.
//!
//! Later code may assume all this of a module that passes [`verify`]:
//!
//! - Every operand has the type that its [`Op`](crate::Op) documents, and is a constant or is
//!   defined earlier in an arm or construct that is still open.
//! - Constructs are bracketed, `Break` and `Continue` name an enclosing one, and no path reaches the
//!   end of a function. Unreachable code may follow a terminator.
//! - A `Switch` has at most one default, and no value twice. A constant index is within its bounds.
//! - No function recurses or calls an entry point. What belongs to one stage is reached only from it.
//! - References (resources, handles, pointers that are not physical) are never stored, selected,
//!   returned or put in a composite, so each comes from a parameter or variable by a fixed path.
//! - Nothing is written through a read-only pointer, and only data is loaded.
//! - Every size, depth and count is within the [`limits`](crate::limits).

mod call_graph;
mod constants;
mod functions;
mod interface;
mod intrinsics;
mod math;
mod memory;
mod operations;
mod types;

use crate::build::Context;
use crate::{
    Constants, DiagnosticKind, Function, FunctionId, Module, Op, Site, SourceMap, Spelling, TypeId,
    Types, Value, rules,
};
use std::fmt;
use std::ops::RangeInclusive;

/// The first rule that a module breaks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyError {
    pub site: Site,
    pub kind: DiagnosticKind,
    pub message: String,
    /// The function and the index in it, if one instruction is at fault.
    pub instruction: Option<(FunctionId, usize)>,
}

type Verified<T = ()> = Result<T, Box<VerifyError>>;

/// Checks that a module is one that KIR can express. Where the checker would refuse the same code,
/// the message is the checker's.
pub fn verify(module: &Module) -> Verified {
    verify_named(module, &SourceMap::default())
}

/// Checks one type. Code that recurses on types from outside calls this first.
pub fn verify_type(module: &Module, ty: TypeId, site: Site) -> Verified {
    let source_map = SourceMap::default();
    let mut verifier = Verifier::new(module, &source_map);
    verifier.site = site;
    verifier.ty(ty)
}

/// Checks one operation that is not control flow, before it is built from operands that came from
/// outside. `types` are those of the operands.
pub fn verify_operation(
    module: &Module,
    (op, ty): (Op, TypeId),
    operands: &[Value],
    types: &[TypeId],
) -> Verified {
    let source_map = SourceMap::default();
    let verifier = Verifier::new(module, &source_map);
    match verifier.operation(op, ty, operands, types)? {
        true => Ok(()),
        false => Err(verifier.mismatch(op, ty, types)),
    }
}

/// Checks the functions that lowerings have made from `source`: their brackets, scopes, operand
/// types and calls. They may use every space and [`Lowered`](crate::Lowered) operation, write through
/// read-only pointers, exceed the limits and end without a terminator.
pub fn verify_lowered(lowered: &impl Context, source: &Module) -> Verified {
    let source_map = SourceMap::default();
    let mut verifier = Verifier {
        types: lowered.types(),
        constants: lowered.constants(),
        functions: lowered.functions(),
        global_count: lowered.global_types().count(),
        is_strict: false,
        ..Verifier::new(source, &source_map)
    };
    verifier.all_functions()?;
    verifier.call_order().map(drop)
}

pub(crate) fn verify_named(module: &Module, source_map: &SourceMap) -> Verified {
    let mut verifier = Verifier::new(module, source_map);
    verifier.specializations()?;
    verifier.globals()?;
    verifier.all_functions()?;
    verifier.entry_points()?;
    verifier.call_graph()
}

struct Verifier<'a> {
    /// Has the entry points, specializations and raw instructions, which no lowering changes.
    module: &'a Module,
    source_map: &'a SourceMap,
    types: &'a Types,
    constants: &'a Constants,
    functions: &'a [Function],
    global_count: usize,
    /// False for lowered code.
    is_strict: bool,
    valid_types: Marks,
    valid_constants: Marks,
    /// What is being checked.
    site: Site,
    instruction: Option<(FunctionId, usize)>,
}

/// A set of indices.
#[derive(Default)]
struct Marks(Vec<u64>);

impl Marks {
    #[inline]
    fn contains(&self, index: usize) -> bool {
        (self.0.get(index / 64)).is_some_and(|bits| bits >> (index % 64) & 1 == 1)
    }

    fn insert(&mut self, index: usize) {
        self.0.resize(self.0.len().max(index / 64 + 1), 0);
        self.0[index / 64] |= 1 << (index % 64);
    }
}

impl<'a> Verifier<'a> {
    fn new(module: &'a Module, source_map: &'a SourceMap) -> Self {
        Self {
            module,
            source_map,
            types: &module.types,
            constants: &module.constants,
            functions: &module.functions,
            global_count: module.globals.len(),
            is_strict: true,
            valid_types: Marks::default(),
            valid_constants: Marks::default(),
            site: Site::default(),
            instruction: None,
        }
    }

    #[cold]
    fn error(&self, message: impl Into<String>) -> Box<VerifyError> {
        Box::new(VerifyError {
            site: self.site,
            kind: DiagnosticKind::Invalid,
            message: message.into(),
            instruction: self.instruction,
        })
    }

    #[inline]
    fn require(&self, holds: bool, message: &str) -> Verified {
        match holds {
            true => Ok(()),
            false => Err(self.error(message)),
        }
    }

    /// Fails if there is more of `what` than `limit`.
    #[inline]
    fn limit<N: PartialOrd + fmt::Display>(&self, count: N, limit: N, what: &str) -> Verified {
        if count <= limit || !self.is_strict {
            return Ok(());
        }
        let mut error = self.error(format!("{what}: the limit is {limit}"));
        error.kind = DiagnosticKind::Limit;
        Err(error)
    }

    fn within(&self, number: impl Into<u32>, range: RangeInclusive<u32>, what: &str) -> Verified {
        match range.contains(&number.into()) {
            true => Ok(()),
            false => Err(self.error(rules::out_of_range(what, *range.start(), *range.end()))),
        }
    }

    /// A valid type, in backquotes.
    fn show(&self, ty: TypeId) -> String {
        let spellings = self.source_map.spellings();
        format!("`{}`", spellings.describe(self.types, ty, Spelling::NONE))
    }

    fn wrong_type(&self, name: impl fmt::Display, wanted: &str, found: TypeId) -> Box<VerifyError> {
        self.error(format!("`{name}` takes {wanted}, not {}", self.show(found)))
    }

    /// The name that was declared at a site, or else one made of `kind` and `index`.
    fn name(&self, site: Site, kind: &str, index: usize) -> String {
        match self.source_map.declared_at(site) {
            Some((name, _)) if !name.is_empty() => name.escape_debug().to_string(),
            _ => format!("{kind}{index}"),
        }
    }
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((function, index)) = self.instruction {
            write!(f, "function {}, instruction {index}: ", function.0)?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for VerifyError {}
