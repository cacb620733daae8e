//! The lowerings, in order. Each takes one thing out of the IR, and skips the functions that do not
//! have it, so the emitter sees only what the target has.

mod addresses;
mod admit;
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
mod subgroups;
mod switches;

use crate::Error;
use crate::interface::interfaces;
use crate::unit::Unit;

pub(crate) fn lower(unit: &mut Unit<'_>) -> Result<(), Error> {
    let interfaces = interfaces(unit.source, unit.target);
    admit::admit(unit, &interfaces);
    unit.verdict()?;
    // First, so that every later lowering can follow a pointer back to its variable.
    specialize::lower(unit, &interfaces);

    let lowerings: [fn(&mut Unit<'_>); _] = [
        // These read which resources are written, before the accesses are taken apart.
        barriers::lower,
        image_access::lower,
        // These leave pointers, loads and stores for `memory`.
        buffer_arrays::lower,
        indexing::lower,
        addresses::lower,
        // Needs every type's layout as it was declared.
        memory::lower,
        // These, like `memory`, leave arithmetic at any width for `numbers`.
        empty::lower,
        matrices::lower,
        subgroups::lower,
        switches::lower,
        numbers::lower,
        // After every lowering that indexes a local.
        local_indices::lower,
        // Last, so that the others can leave any construct as they like.
        late_exits::lower_returns,
        exits::lower,
        late_exits::lower_breaks,
    ];
    for lowering in lowerings {
        unit.verdict()?;
        lowering(unit);
    }
    unit.verdict()
}
