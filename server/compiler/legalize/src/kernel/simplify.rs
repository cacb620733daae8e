//! Makes values of a kernel's variables, and inlines the functions that take or give addresses, so that
//! nearly every address is plainly an allocation and an offset.

use super::{aggregates, constants, copies, promote};
use spvc_codegen::Target;
use spvc_import::{ImportedModule, Result};
use spvc_ir::build::Editor;
use spvc_ir::{Function, FunctionId, Traits};
use spvc_optimize::{Urge, clean, inline};

/// Each round follows one more level of pointers to pointers. What is left stays in memory.
const MAX_ROUNDS: usize = 5;

pub(super) fn run(module: &mut ImportedModule, _: &Target) -> Result<()> {
    aggregates::run(module)?;
    // Before inlining, so that each copy of a function gets variables of its own.
    round(module)?;
    clean(&mut module.editor);
    let roots = kernels(module);
    let mut has_changed =
        module.check_size().is_ok() && inline(&mut module.editor, &roots, &passes_addresses);
    for _ in 0..MAX_ROUNDS {
        if has_changed {
            clean(&mut module.editor);
        }
        has_changed = round(module)?;
        if !has_changed {
            break;
        }
    }
    Ok(())
}

pub(super) fn finish(module: &mut ImportedModule, _: &Target) -> Result<()> {
    let roots = Vec::from_iter(module.editor.entry_points.iter().map(|it| it.function));
    inline(&mut module.editor, &roots, &|_, _| Urge::None);
    clean(&mut module.editor);
    spvc_optimize::unroll(&mut module.editor);
    spvc_optimize::finish(&mut module.editor);
    Ok(())
}

pub(super) fn kernels(module: &ImportedModule) -> Vec<FunctionId> {
    module.entry_points.iter().map(|it| it.function).collect()
}

/// Says whether it changed anything.
fn round(module: &mut ImportedModule) -> Result<bool> {
    let mut has_changed = false;
    for pass in [copies::split_by_types, constants::run, promote::run] {
        module.check_size()?;
        has_changed |= pass(module);
    }
    module.check_size().map(|()| has_changed)
}

fn passes_addresses(editor: &Editor, function: &Function) -> Urge {
    let mut types = function
        .parameters()
        .iter()
        .map(|it| it.ty)
        .chain([function.result]);
    match types.any(|it| editor.types.traits(it).contains(Traits::ADDRESS)) {
        true => Urge::Some,
        false => Urge::None,
    }
}
