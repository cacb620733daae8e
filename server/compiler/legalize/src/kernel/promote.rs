//! Turns a private allocation into a KIR variable if it is only ever loaded and stored whole.
//!
//! Unoptimized code keeps every local and every argument in such an allocation, images and samplers
//! too. No KIR variable can hold one of those, so its loads are replaced by the value that was stored.

use super::allocation_at;
use crate::{Builder, try_rewrite};
use foldhash::HashMap;
use spvc_codegen::Target;
use spvc_import::kernel::AllocationKind;
use spvc_import::{ImportedModule, Result};
use spvc_ir::rewrite::Step;
use spvc_ir::{Function, Imported, Op, TypeId, Value};

/// How an allocation is used.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Unseen,
    /// Only by loads and stores of this type, which has this layout.
    Whole(TypeId, u32),
    Other,
}

pub(super) fn run(module: &mut ImportedModule, _: &Target) -> Result<()> {
    let uses = find_uses(module);
    if !uses.iter().any(|it| matches!(it, Use::Whole(..))) {
        return Ok(());
    }
    // By allocation: its variable, or the handle that it holds.
    let mut promoted = HashMap::default();
    let mut has_variables = false;
    try_rewrite(module, super::has_addresses, |b, step| {
        if step.index == 0 {
            has_variables = false;
        }
        if !has_variables && step.op != Op::Parameter {
            promoted = declare_variables(b, step.source, &uses);
            has_variables = true;
        }
        if let Op::Imported(Imported::Load(_) | Imported::Store(_)) = step.op
            && let Some(allocation) = allocation_at(step.source, step.old_operand(0))
            && let Use::Whole(ty, _) = uses[allocation]
        {
            return match (b.types.is_reference(ty), step.operands) {
                (true, _) => move_handle(&mut promoted, allocation, step),
                (false, &[_, stored]) => Ok(b.store(promoted[&allocation], stored)),
                (false, _) => Ok(b.load(promoted[&allocation])),
            };
        }
        Ok(match step.op {
            // Nothing is left that uses this address.
            Op::Imported(Imported::Allocation(index)) if uses[index as usize] != Use::Other => {
                b.word(0)
            }
            _ => b.push_exactly(step.op, step.ty, step.operands),
        })
    })
}

/// By allocation.
fn find_uses(module: &ImportedModule) -> Vec<Use> {
    let initial = |kind: &AllocationKind| match kind {
        AllocationKind::Private => Use::Unseen,
        _ => Use::Other,
    };
    let mut uses: Vec<_> = (module.kernel.allocations.iter())
        .map(|it| initial(&it.kind))
        .collect();
    for function in module
        .functions
        .iter()
        .filter(|it| super::has_addresses(it))
    {
        for it in function.instructions() {
            let operands = function.operands(it);
            for (position, operand) in operands.iter().enumerate() {
                let Some(allocation) = allocation_at(function, *operand) else {
                    continue;
                };
                let new = match (it.op, position) {
                    (Op::Imported(Imported::Load(access)), 0) => Use::Whole(it.ty, access.layout),
                    (Op::Imported(Imported::Store(access)), 0) => Use::Whole(
                        function.type_of(operands[1], &module.constants),
                        access.layout,
                    ),
                    _ => Use::Other,
                };
                let known = &mut uses[allocation];
                *known = if [Use::Unseen, new].contains(known) {
                    new
                } else {
                    Use::Other
                };
            }
        }
    }
    uses
}

/// Declares them at the start of the function, where all of it can see them.
fn declare_variables(b: &mut Builder, source: &Function, uses: &[Use]) -> HashMap<usize, Value> {
    let (mut variables, site) = (HashMap::default(), b.site);
    for it in source.instructions() {
        if let Op::Imported(Imported::Allocation(index)) = it.op
            && let Use::Whole(ty, _) = uses[index as usize]
            && !b.types.is_reference(ty)
        {
            b.site = b.kernel.allocations[index as usize].site;
            (variables.entry(index as usize)).or_insert_with(|| b.undefined_variable(ty));
        }
    }
    b.site = site;
    variables
}

fn move_handle(held: &mut HashMap<usize, Value>, allocation: usize, step: &Step) -> Result<Value> {
    match (held.get(&allocation), step.operands) {
        (Some(handle), [_]) => Ok(*handle),
        (None, &[_, handle]) => Ok(*held.entry(allocation).or_insert(handle)),
        _ => refuse!("a variable holds more than one image or sampler"),
    }
}
