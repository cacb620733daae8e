//! Turns the operations of tensor cores into those that the target has.
//!
//! A matrix is cut into *cells*, which are the device's own tiles or single elements, and the cells are
//! dealt out to a *team* of subgroups or invocations. The team stands in a grid. Each member holds the
//! cells of an accumulator where its rows and its columns meet, the whole of those rows of an A, and the
//! whole of those columns of a B. So it can do its part of a product alone: nothing is shuffled or
//! exchanged, whatever the size of the team. A matrix becomes an array of the member's cells.
//!
//! This runs before the other lowerings, and on the module itself, because it adds variables and
//! specialization constants. Afterwards each operation that is left is one instruction of the device.

mod access;
mod direct;
mod elements;
mod groups;
mod hazards;
mod layout;
mod loops;
mod plan;
mod prologue;
mod rewriter;
mod scalars;
mod storage;
mod tiles;
mod tiling;
mod vectors;

use crate::{Error, Options, Refusal, Target};
use plan::Plan;
use spvc_ir::build::Editor;
use spvc_ir::limits::MAX_INSTRUCTIONS;
use spvc_ir::{DiagnosticKind, Function, Listing, Module, Program, Traits, Uses};
use spvc_optimize::Urge;
use std::borrow::Cow;

type Builder<'e> = spvc_ir::build::Builder<'e, Editor>;

pub(crate) fn lower<'p>(
    program: &'p Program,
    target: &Target,
    options: &Options,
) -> Result<Cow<'p, Module>, Error> {
    let module = program.module();
    let is_concerned = |it: &Function| {
        it.uses().contains(Uses::COOPERATIVE) || it.traits().contains(Traits::COOPERATIVE)
    };
    if !module.functions.iter().any(is_concerned) {
        return Ok(Cow::Borrowed(module));
    }
    let plan = Plan::new(module, target);
    plan.check_subgroups(module)
        .map_err(|it| Error::Refused(vec![it]))?;

    let mut editor = Editor::new(module.clone());
    // Then each array leads back to its variable, and each factor to its load.
    let roots: Vec<_> = module.entry_points.iter().map(|it| it.function).collect();
    spvc_optimize::inline(
        &mut editor,
        &roots,
        &|_, it| match it.uses().contains(Uses::COOPERATIVE) {
            true => Urge::Some,
            false => Urge::None,
        },
    );
    spvc_optimize::clean(&mut editor);
    if editor.overflow.is_none() {
        rewriter::run(&mut editor, &plan, target, options.workarounds(target));
    }
    // The second time, it forwards the variables that the first has split.
    (0..2).for_each(|_| spvc_optimize::clean(&mut editor));
    if let Some(site) = editor.overflow {
        return Err(Error::Refused(vec![Refusal {
            site,
            kind: DiagnosticKind::Limit,
            message: format!(
                "the module has too many instructions for this target: the limit is {MAX_INSTRUCTIONS}"
            ),
        }]));
    }
    if options.verify_passes
        && let Err(error) = spvc_ir::verify_lowered(&editor, &editor)
    {
        let listing = Listing::new(&editor, program.source_map()).marking(error.instruction);
        return Err(Error::Internal(format!(
            "after cooperative matrices: {error}\n{listing}"
        )));
    }
    // These have said what they had to. The emitter declares them again if the code needs them.
    for entry in &mut editor.entry_points {
        let said = [
            plan::VOUCHER,
            "SPV_KHR_cooperative_matrix",
            "GroupNonUniform",
        ];
        entry.capabilities.retain(|it| !said.contains(&it.as_str()));
    }
    Ok(Cow::Owned(editor.module))
}

/// Whether any of the module's matrices does without the target's instructions.
pub(crate) fn is_emulated(module: &Module, target: &Target) -> bool {
    Plan::new(module, target).is_emulated()
}
