//! The passes that take out `Imported::Instruction`, all but `InterpolateAt*`.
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

use crate::{Builder, Pass};
use smallvec::SmallVec;
use spvc_import::{ImportedModule, Refusal, Result};
use spvc_ir::build::Context;
use spvc_ir::{Function, Instruction, Op, TypeId, Value};

pub(crate) const PASSES: &[Pass] = &[
    ("instructions", selection::run),
    ("widen_raw", widening::run),
];

type Values = SmallVec<[Value; 4]>;

/// Builds a function anew. `replace` gets each instruction with its new operands, and gives what
/// stands for it, or `None` to keep it.
fn rebuild(
    imported: &mut ImportedModule,
    index: usize,
    mut replace: impl FnMut(&mut Builder, &Instruction, &[Value]) -> Result<Option<Value>>,
) -> Result<()> {
    let old = &mut imported.functions[index];
    let source = std::mem::replace(old, Function::new(old.result, old.site));
    let mut b = Builder::new(imported, source.result, source.site);
    b.function.reserve(source.instructions().len() * 5 / 4);
    let (mut values, mut operands) = (Vec::with_capacity(source.instructions().len()), Vec::new());
    for it in source.instructions() {
        if b.is_exhausted() {
            break;
        }
        b.site = it.site;
        let translate = |old: &Value| old.as_instruction().map_or(*old, |index| values[index]);
        operands.clear();
        operands.extend(source.operands(it).iter().map(translate));
        let new = replace(&mut b, it, &operands).map_err(|refusal| refusal.within(it.site))?;
        values.push(new.unwrap_or_else(|| b.push(it.op, it.ty, &operands)));
    }
    imported.functions[index] = b.function;
    Ok(())
}

/// Builds an operation on operands from the module, after checking their types.
fn push_checked(b: &mut Builder, op: Op, ty: TypeId, operands: &[Value]) -> Result<Value> {
    let types: SmallVec<[_; 4]> = operands.iter().map(|it| b.ty(*it)).collect();
    match spvc_ir::verify_operation(b, (op, ty), operands, &types) {
        Ok(()) => Ok(b.push(op, ty, operands)),
        Err(error) => Err(Refusal::of_diagnostic(b.site, error.kind, &error.message)),
    }
}

fn wrong_operands(name: impl std::fmt::Display) -> Refusal {
    Refusal::malformed(format_args!("an `{name}` has the wrong operands"))
}
