//! Runs the Khronos optimizer, and works round its faults. docs/optimization.md lists them.
//!
//! The passes are those of `spirv-opt`. Guards run between them. A guard edits the module so that a
//! later pass does not meet its fault, and the edits are undone at the end.

mod barriers;
mod calls;
mod flow;
mod folding;
mod inserts;
mod passes;
mod phis;
mod size;
mod unrolling;

use rspirv::spirv::Capability;
use spvc_spirv::{Binary, declares};

use self::{passes::Step, size::Size};
use crate::{Environment, Error};

/// What the optimizer aims for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// The passes of `spirv-opt -O`.
    Performance,
    /// The passes of `spirv-opt -Os`.
    Size,
}

/// What to do to a module, in the order of these fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Recipe {
    /// Turns what an HLSL front end writes, such as handles in variables, into valid SPIR-V.
    pub legalize: bool,
    pub strip_names: bool,
    pub goal: Option<Goal>,
    /// Lets the other steps remove unused resources and specialization constants.
    pub remove_unused_bindings: bool,
}

/// Runs the optimizer's passes. The module must have passed [`validate`](crate::validate), unless it
/// is to be legalized. The result is not validated.
pub fn transform(
    words: &[u32],
    environment: Environment,
    recipe: Recipe,
) -> Result<Vec<u32>, Error> {
    let size = Size::inlined(words);
    // The guards find loops by their merge instructions, which OpenCL's modules need not have.
    if declares(words, Capability::Kernel) || !(size.can_be_optimized() || recipe.legalize) {
        return tidy(words, environment, recipe);
    }
    let mut words = words.to_vec();
    let mut waiting = Vec::new();
    for step in passes::steps(&words, size, recipe) {
        match step {
            Step::Pass(flag) => waiting.push(flag),
            // Stopping the optimizer for a guard costs time, so it is done only if the guard may apply.
            Step::Guard(guard) if (guard.may_apply)(&words) => {
                if !waiting.is_empty() {
                    words = calls::run(&words, environment, recipe, &waiting)?;
                    waiting.clear();
                }
                words = (guard.apply)(&Binary::new(&words)).finish();
            }
            Step::Guard(_) => {}
        }
    }
    words = calls::run(&words, environment, recipe, &waiting)?;
    Ok(barriers::remove_all(unrolling::restore_hints(&words)))
}

/// Like [`transform`], but only removes code that is dead or repeats other code of its block. What
/// stays has the same operations and branches as before.
pub fn tidy(words: &[u32], environment: Environment, recipe: Recipe) -> Result<Vec<u32>, Error> {
    calls::run(words, environment, recipe, &passes::for_tidying(recipe))
}
