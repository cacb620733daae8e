//! Passes that simplify the IR. They know no target, and change no result that the language defines.
//!
//! A driver optimizes too, so they do only what it cannot: they find where pointers lead before
//! memory is laid out, and constants and narrow integers before anything is emulated. Each takes
//! time in proportion to the code. They also take imported code, once its control flow is nested.

mod dead;
mod forward;
mod hoist;
mod inline;
mod narrow;
mod number;
mod split;
#[cfg(test)]
mod testing;
mod unroll;
mod walk;

pub use inline::{Urge, inline};

use spvc_ir::build::Editor;
use spvc_ir::{FunctionId, InvalidModule, Program};

type Builder<'e> = spvc_ir::build::Builder<'e, Editor>;

/// Turns variables into values where it can, and drops what is computed twice or never used.
pub fn clean(editor: &mut Editor) {
    run(editor, &[split::run, forward::run, number::run, dead::run]);
}

/// Cleans, narrows integers and hoists from loops. Hoisting comes last, since it then moves least.
pub fn finish(editor: &mut Editor) {
    clean(editor);
    run(editor, &[narrow::run, number::run, dead::run, hoist::run]);
}

/// Writes out short loops that run a known number of times, from the inside outwards.
pub fn unroll(editor: &mut Editor) {
    for _ in 0..unroll::MAX_DEPTH {
        if editor.overflow.is_some() || !unroll::run(editor) {
            break;
        }
        clean(editor);
    }
}

/// A program with the same interface and results. `None` if it would grow past a limit.
pub fn program(program: &Program) -> Result<Option<Program>, Box<InvalidModule>> {
    let (module, source_map) = program.clone().into_parts();
    let roots: Vec<FunctionId> = module.entry_points.iter().map(|it| it.function).collect();
    let mut editor = Editor::new(module);
    inline(&mut editor, &roots, &|_, _| Urge::None);
    finish(&mut editor);
    let fits = editor.overflow.is_none();
    fits.then(|| Program::from_module(editor.module, source_map))
        .transpose()
}

fn run(editor: &mut Editor, passes: &[fn(&mut Editor)]) {
    for pass in passes {
        if editor.overflow.is_none() {
            pass(editor);
        }
    }
}
