//! The frame of a pass that rewrites instructions and may refuse one.

use crate::Builder;
use spvc_import::{ImportedModule, Result};
use spvc_ir::rewrite::{Step, rewrite_instructions};
use spvc_ir::{Function, Value};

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
