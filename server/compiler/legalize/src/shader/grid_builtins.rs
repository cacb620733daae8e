//! Replaces the built-in variables that describe the grid of invocations, such as
//! `GlobalInvocationId`, with KIR's queries. Every API has those.

use super::references::{extract_dynamic, has_op};
use crate::builtins::{grid_builtin, is_grid_builtin};
use crate::try_rewrite;
use spvc_codegen::Target;
use spvc_import::{ImportedModule, Refusal, Result};
use spvc_ir::Op;

pub(super) fn run(imported: &mut ImportedModule, _: &Target) -> Result<()> {
    let variables = imported.shader.variables.iter();
    let builtins = variables.map(|it| it.declaration.decorations.builtin());
    let builtins: Vec<_> = builtins
        .map(|it| it.filter(|it| is_grid_builtin(*it)))
        .collect();
    let builtin_of = |op| match op {
        Op::Global(index) => builtins[index as usize],
        _ => None,
    };
    // By instruction: whether it was a pointer, and is now the value that it pointed to.
    let mut is_replaced = Vec::new();
    try_rewrite(
        imported,
        |function| has_op(function, |op| builtin_of(op).is_some()),
        |b, step| {
            is_replaced.truncate(step.index);
            let mut operands = step.source.operands(step.old()).iter();
            let follows = operands.any(|it| it.as_instruction().is_some_and(|it| is_replaced[it]));
            let builtin = builtin_of(step.op);
            is_replaced.push(builtin.is_some() || (follows && step.op == Op::Element));
            let pointee = b.types.target_of(step.ty).map(|it| it.1);
            Ok(match (step.op, builtin.zip(pointee)) {
                (_, Some((builtin, ty))) => grid_builtin(b, builtin, ty).ok_or_else(|| {
                    Refusal::malformed(format_args!("{builtin:?} has the wrong type"))
                        .within(b.site)
                })?,
                _ if !follows => step.copy(b),
                (Op::Load, _) => step.operands[0],
                (Op::Element, _) => extract_dynamic(b, step.operands[0], step.operands[1]),
                _ => return Err(Refusal::at(b.site, "a built-in input is used as memory")),
            })
        },
    )?;
    for entry in &mut imported.shader.entry_points {
        for variables in [&mut entry.accessed, &mut entry.declared] {
            variables.retain(|it| builtins[*it as usize].is_none());
        }
    }
    Ok(())
}
