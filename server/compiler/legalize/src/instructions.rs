//! The passes that take out `Imported::Instruction`, all but `InterpolateAt*` and a kernel's instructions
//! that take images or copy memory.
//!
//! What the code generator's lowerings must see becomes KIR's own operations or library code. So does
//! everything that goes from one family of targets, shaders or kernels, to the other. The rest passes
//! through under its SPIR-V name, as `Op::Raw`, and a second pass widens the types of those.

mod conversions;
mod division;
mod dot_products;
mod expansion;
mod images;
mod lanes;
mod matrices;
mod selection;
mod subgroups;
mod synchronization;
mod tables;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod widening;

use crate::rewrite::try_rebuild as rebuild;
use crate::{Builder, Pass};
use smallvec::SmallVec;
use spvc_import::{Refusal, Result};
use spvc_ir::{Op, TypeId, Value};

pub(crate) const PASSES: &[Pass] = &[
    ("instructions", selection::run),
    ("widen_raw", widening::run),
];

type Values = SmallVec<[Value; 4]>;

/// Builds an operation on operands from the module, after checking their types.
pub(crate) fn push_checked(
    b: &mut Builder,
    op: Op,
    ty: TypeId,
    operands: &[Value],
) -> Result<Value> {
    let types: SmallVec<[_; 4]> = operands.iter().map(|it| b.ty(*it)).collect();
    match spvc_ir::verify_operation(b, (op, ty), operands, &types) {
        Ok(()) => Ok(b.push(op, ty, operands)),
        Err(error) => Err(Refusal::of_diagnostic(b.site, error.kind, &error.message)),
    }
}

pub(crate) fn wrong_operands(name: impl std::fmt::Display) -> Refusal {
    Refusal::malformed(format_args!("an `{name}` has the wrong operands"))
}
