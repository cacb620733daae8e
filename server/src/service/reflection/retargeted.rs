//! Reflection of a module that was retargeted. Its own declarations may be only words, so it is
//! described by what it was made from.

use std::collections::BTreeSet;

use spvc_proto::v1::{CompileRequest, Parameter, Reflection};

use super::{of_module, to_message};
use crate::{
    failure::Failure,
    pipeline::{Original, original},
};

/// `None` if the job's module was not retargeted.
pub(in crate::service) fn of_retargeted(
    job: &CompileRequest,
    finished: &[u32],
) -> Result<Option<Reflection>, Failure> {
    if !spvc_codegen::is_own(finished) {
        return Ok(None);
    }
    let own = of_module(finished);
    let mut reflection = match original(job, finished, |words| {
        slots(&of_module(words)) == slots(&own)
    })? {
        None => return Ok(None),
        Some(Original::Module(words)) => of_module(&words),
        Some(Original::Imported(reflection)) => to_message(reflection),
    };
    reflection.entry_points.sort_by(|a, b| a.name.cmp(&b.name));
    for (entry, own) in reflection.entry_points.iter_mut().zip(own.entry_points) {
        // A loose uniform that grew has moved.
        for parameter in entry
            .parameters
            .iter_mut()
            .filter(|it| it.location.is_some())
        {
            let moved = own.parameters.iter().find(|it| it.name == parameter.name);
            parameter.location = moved.map_or(parameter.location, |it| it.location);
        }
        (entry.workgroup_size, entry.workgroup_size_ids) =
            (own.workgroup_size, own.workgroup_size_ids);
    }
    let settable: BTreeSet<_> = own
        .specialization_constants
        .iter()
        .map(|it| it.id)
        .collect();
    reflection
        .specialization_constants
        .retain(|it| settable.contains(&it.id));
    (reflection.capabilities, reflection.extensions) = (own.capabilities, own.extensions);
    Ok(Some(reflection))
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Slot {
    /// A set and a binding.
    Descriptor(u32, u32),
    /// A position and, for a plain value, its size.
    Argument(u32, Option<u32>),
}

fn slots(reflection: &Reflection) -> BTreeSet<Slot> {
    let parameters = reflection.entry_points.iter().flat_map(|it| &it.parameters);
    let slot = |it: &Parameter| match &it.descriptor {
        Some(at) => Some(Slot::Descriptor(at.set, at.binding)),
        None => Some(Slot::Argument(
            it.argument?,
            (it.kind == "value").then_some(it.size),
        )),
    };
    parameters.filter_map(slot).collect()
}
