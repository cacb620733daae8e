//! The lowerings, in order. Each takes one thing out of the IR, and skips the functions that do not
//! have it, so the emitter sees only what the target has.

mod addresses;
mod barriers;
mod buffer_arrays;
mod empty;
mod exits;
mod image_access;
mod indexing;
mod late_exits;
mod local_indices;
mod matrices;
mod memory;
mod numbers;
mod parameters;
mod queries;
mod specialize;
mod subgroup_barriers;
mod subgroups;
mod switches;
#[cfg(test)]
mod tests;
mod unsupported;
mod verification;
mod views;

use crate::Error;
use crate::unit::Unit;
use spvc_ir::SourceMap;

/// A lowering and its name.
pub(crate) type Pass = (&'static str, fn(&mut Unit<'_>));

pub(crate) const PASSES: &[Pass] = &[
    ("unsupported", unsupported::refuse),
    // This comes first, so that every later pass can follow a pointer back to its variable.
    ("specialize", specialize::lower),
    // These two read which resources are written, before the accesses are taken apart.
    ("barriers", barriers::lower),
    ("image_access", image_access::lower),
    ("subgroup_barriers", subgroup_barriers::lower),
    // These two come early, so that the library may use all of KIR, such as tables.
    ("products", numbers::products::lower),
    ("maths", numbers::maths::lower),
    // These three leave pointers, loads and stores for `memory`.
    ("buffer_arrays", buffer_arrays::lower),
    ("indexing", indexing::lower),
    ("addresses", addresses::lower),
    // This comes after `barriers`, so that each new variable is as coherent as its buffer.
    ("views", views::lower),
    // This needs the layout of every type as it was declared.
    ("memory", memory::lower),
    // These four, like `memory`, may leave arithmetic of any width for the passes on numbers.
    ("empty", empty::lower),
    ("matrices", matrices::lower),
    ("subgroups", subgroups::lower),
    ("switches", switches::lower),
    // These two leave only operations that work lane by lane, which `vectors` can split.
    ("reductions", numbers::reductions::lower),
    ("bitcasts", numbers::bitcasts::lower),
    // This comes before any emulation, so that the pieces of a long vector share its helpers.
    ("vectors", numbers::vectors::lower),
    // These two come before floats are emulated, because they must round to an `f16` only once.
    ("float_functions", numbers::float_functions::lower),
    ("float_casts", numbers::float_casts::lower),
    ("doubles", numbers::doubles::lower),
    ("halves", numbers::halves::lower),
    ("nans", numbers::nans::lower),
    // The integers come after the floats, which are emulated with integers of any width.
    ("division", numbers::division::lower),
    ("compound", numbers::compound::lower),
    // This leaves only whole numbers of limbs.
    ("odd_widths", numbers::odd_widths::lower),
    ("limbs", numbers::limbs::lower),
    // Every type is native from here on.
    ("instructions", numbers::instructions::lower),
    // These five are workarounds and nothing else.
    ("narrow", numbers::narrow::lower),
    ("word_division", numbers::word_division::lower),
    ("long_comparisons", numbers::long_comparisons::lower),
    ("widening", numbers::widening::lower),
    ("fusions", numbers::fusions::lower),
    ("selects", numbers::selects::lower),
    // This comes after every pass that indexes a local.
    ("local_indices", local_indices::lower),
    // These come last, so that the other passes may leave any construct as they like.
    ("late_returns", late_exits::lower_returns),
    ("exits", exits::lower),
    ("late_breaks", late_exits::lower_breaks),
];

/// Runs passes until one refuses the module. With `verify`, the result of each is verified.
pub(crate) fn run(
    unit: &mut Unit<'_>,
    passes: &[Pass],
    source_map: &SourceMap,
    verify: bool,
) -> Result<(), Error> {
    for (name, pass) in passes {
        let sites_before = verify.then(|| verification::sites(unit));
        pass(unit);
        unit.fail_if_refused()?;
        if let Some(sites) = sites_before {
            verification::after_pass(unit, name, &sites, source_map)?;
        }
    }
    Ok(())
}
