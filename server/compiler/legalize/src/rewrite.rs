//! The frames of the passes that rewrite instructions.

use crate::Builder;
use spvc_import::{ImportedModule, Result};
use spvc_ir::build::Context;
use spvc_ir::rewrite::{Step, rewrite_instructions};
use spvc_ir::{Function, Instruction, Value};

/// Rewrites the functions for which `concerns` holds, up to the first refusal. A refusal that has no
/// site gets that of its instruction, and leaves the functions incomplete.
pub(crate) fn try_rewrite(
    imported: &mut ImportedModule,
    concerns: impl Fn(&Function) -> bool,
    mut instruction: impl FnMut(&mut Builder, &Step) -> Result<Value>,
) -> Result<()> {
    let mut outcome = Ok(());
    rewrite_instructions(imported, concerns, |b, step| {
        if outcome.is_ok() {
            match instruction(b, step) {
                Ok(value) => return value,
                Err(refusal) => outcome = Err(refusal.within(b.site)),
            }
        }
        b.word(0)
    });
    outcome
}

/// Builds one function anew. `replace` gets each instruction with its old and its new operands.
pub(crate) fn rebuild(
    imported: &mut ImportedModule,
    index: usize,
    mut replace: impl FnMut(&mut Builder, &Instruction, [&[Value]; 2]) -> Value,
) {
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
        values.push(replace(&mut b, it, [source.operands(it), &operands]));
    }
    imported.functions[index] = b.function;
}

/// As [`rebuild`], up to the first refusal. `replace` gets the new operands, and gives `None` to keep the
/// instruction.
pub(crate) fn try_rebuild(
    imported: &mut ImportedModule,
    index: usize,
    mut replace: impl FnMut(&mut Builder, &Instruction, &[Value]) -> Result<Option<Value>>,
) -> Result<()> {
    let mut outcome = Ok(());
    rebuild(imported, index, |b, it, [_, operands]| {
        if outcome.is_ok() {
            match replace(b, it, operands) {
                Ok(new) => return new.unwrap_or_else(|| b.push(it.op, it.ty, operands)),
                Err(refusal) => outcome = Err(refusal.within(it.site)),
            }
        }
        b.word(0)
    });
    outcome
}
