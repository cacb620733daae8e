//! Reflection of a module that was imported and compiled for another target.
//!
//! Emulation can turn a buffer's type into plain words, so the result's own declarations would
//! mislead a host. It is described by the module that it was made from.

use super::{Parameter, ParameterKind, Reflection, of_module};
use crate::Result;
use foldhash::{HashMap, HashSet};

/// The reflection of `finished`, which was made from `original`.
///
/// If the two bind differently, as when the API changes, a host binds the result as it does any KIR.
/// Only then is `imported` called, for the reflection of the imported program.
pub fn of_retargeted(
    original: &[u32],
    finished: &[u32],
    imported: impl FnOnce() -> Option<Reflection>,
) -> Result<Reflection> {
    let (own, mut reflection) = (of_module(finished)?, of_module(original)?);
    if slots(&reflection) != slots(&own) {
        match imported() {
            Some(imported) => reflection = imported,
            None => return Ok(own),
        }
    }
    reflection.entry_points.sort_by(|a, b| a.name.cmp(&b.name));
    for (entry, own) in reflection.entry_points.iter_mut().zip(own.entry_points) {
        // A uniform outside a block takes more locations when emulation makes it larger.
        let named = own.parameters.iter().rev();
        let locations: HashMap<_, _> = named.map(|it| (&it.name, it.location)).collect();
        for parameter in &mut entry.parameters {
            if let (Some(_), Some(moved)) = (parameter.location, locations.get(&parameter.name)) {
                parameter.location = *moved;
            }
        }
        entry.workgroup_size = own.workgroup_size;
        entry.workgroup_size_ids = own.workgroup_size_ids;
    }
    let constants = own.specialization_constants.iter();
    let settable: HashSet<_> = constants.map(|it| it.id).collect();
    (reflection.specialization_constants).retain(|it| settable.contains(&it.id));
    (reflection.capabilities, reflection.extensions) = (own.capabilities, own.extensions);
    Ok(reflection)
}

/// Where a host binds a parameter.
#[derive(PartialEq, Eq, Hash)]
enum Slot {
    /// A set and a binding.
    Descriptor(u32, u32),
    /// A position and, for a plain value, its size.
    Argument(u32, Option<u32>),
}

fn slots(reflection: &Reflection) -> HashSet<Slot> {
    let parameters = reflection.entry_points.iter().flat_map(|it| &it.parameters);
    let slot = |it: &Parameter| match &it.descriptor {
        Some(at) => Some(Slot::Descriptor(at.set, at.binding)),
        None => Some(Slot::Argument(
            it.argument?,
            (it.kind == ParameterKind::Value).then_some(it.size),
        )),
    };
    parameters.filter_map(slot).collect()
}
