//! Reflection of a module that the code generator made.
//!
//! Emulation can turn a buffer's type into plain words, and KIR's modules have no names, so such a
//! module's own declarations would mislead a host. It is described by what it was made from, and adds
//! only the facts that the source cannot tell.

use super::{
    BindingKind, EntryPoint, Origin, Parameter, ParameterKind, Reflection, Stage, Varying,
    of_module,
};
use crate::Result;
use foldhash::{HashMap, HashSet};

/// A resource of a shader that has been retargeted to OpenGL.
#[derive(Clone, Debug)]
pub struct MovedBinding {
    /// The name and the stage of its entry point.
    pub entry_point: (String, Stage),
    pub origin: Origin,
    pub kind: BindingKind,
    pub binding: u32,
}

/// The reflection of a module that was made from `original`. `own` is what it says of itself.
///
/// If the two bind differently, as when the API changes, a host binds the result as it does any KIR.
/// Only then is `imported` called, for the reflection of the imported program.
pub fn of_retargeted(
    original: &[u32],
    own: Reflection,
    moved: &[MovedBinding],
    imported: impl FnOnce() -> Reflection,
) -> Result<Reflection> {
    let mut reflection = of_module(original)?;
    let is_moved = |it: &MovedBinding| {
        it.origin
            != Origin::Descriptor {
                set: 0,
                binding: it.binding,
            }
    };
    let is_rebound = slots(&reflection) != slots(&own) || moved.iter().any(is_moved);
    if is_rebound {
        let source = std::mem::replace(&mut reflection, imported());
        reflection.entry_points.sort_by(|a, b| a.name.cmp(&b.name));
        add_facts_of_source(&mut reflection, source, moved);
    }
    for (entry, own) in reflection.entry_points.iter_mut().zip(&own.entry_points) {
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
    add_facts(&mut reflection, own, is_rebound);
    Ok(reflection)
}

/// Adds to the reflection of a KIR program what only `own`, that of its module, can tell.
pub fn add_facts_of_module(reflection: &mut Reflection, own: Reflection) {
    add_facts(reflection, own, true);
}

/// A shader's own reflection has all the facts of its parameters, and that `of_program` lacks some.
fn add_facts(reflection: &mut Reflection, own: Reflection, of_program: bool) {
    let mut entry_points = by_name(own.entry_points);
    for entry in &mut reflection.entry_points {
        let Some(own) = entry_points.remove(&(entry.name.clone(), entry.stage)) else {
            continue;
        };
        if of_program {
            add_to_parameters(entry, &own);
        }
        add_to_varyings(&mut entry.inputs, own.inputs);
        add_to_varyings(&mut entry.outputs, own.outputs);
        (entry.push_range, entry.shared_bytes) = (own.push_range, own.shared_bytes);
        entry.is_shared_specialized = own.is_shared_specialized;
        entry.execution_modes = own.execution_modes;
    }
    (reflection.capabilities, reflection.extensions) = (own.capabilities, own.extensions);
    (reflection.spirv_minor, reflection.needs) = (own.spirv_minor, own.needs);
}

fn add_to_parameters(entry: &mut EntryPoint, own: &EntryPoint) {
    // Several variables may stand for one parameter. One that is used counts before one that is not.
    let mut declared = HashMap::default();
    for parameter in &own.parameters {
        let known = declared.entry(place(parameter)).or_insert(parameter);
        if known.unused {
            *known = parameter;
        }
    }
    for parameter in entry
        .parameters
        .iter_mut()
        .filter(|it| it.descriptor.is_some())
    {
        let Some(own) = declared.get(&place(parameter)) else {
            parameter.unused = true;
            continue;
        };
        parameter.unused |= own.unused;
        if parameter.image.is_none() && own.image.is_some() {
            (parameter.image, parameter.bound_as) = (own.image.clone(), Some(own.kind));
        }
        parameter.input_attachment_index = own.input_attachment_index;
    }
}

fn add_to_varyings(varyings: &mut Vec<Varying>, own: Vec<Varying>) {
    let place = |it: &Varying| (it.location, it.component, it.builtin.clone(), it.index);
    let leaves = own.iter().flat_map(Varying::leaves);
    let loaded: HashMap<_, _> = leaves.map(|it| (place(it), it)).collect();
    // KIR's own variables with `@decorate` are no parameters.
    if varyings.is_empty() {
        return varyings.extend(own.iter().filter(|it| it.location.is_some()).cloned());
    }
    let mut pending: Vec<_> = varyings.iter_mut().collect();
    while let Some(varying) = pending.pop() {
        if let Some(own) = loaded
            .get(&place(varying))
            .filter(|_| varying.members.is_empty())
        {
            varying.loaded.clone_from(&own.loaded);
            varying.locations = own.locations;
            if varying.decorations.is_empty() {
                varying.decorations.clone_from(&own.decorations);
            }
        }
        pending.extend(&mut varying.members);
    }
}

/// Adds to the reflection of an imported program what its shader said and KIR cannot.
fn add_facts_of_source(reflection: &mut Reflection, source: Reflection, moved: &[MovedBinding]) {
    reflection.source_language = source.source_language;
    let origins = moved
        .iter()
        .map(|it| ((&it.entry_point, it.kind, it.binding), it.origin));
    let origins: HashMap<_, _> = origins.collect();
    // The structs of the source follow those of the program.
    let first = reflection.structs.len() as u32;
    let (mut entry_points, mut has_source_types) = (by_name(source.entry_points), false);
    for entry in &mut reflection.entry_points {
        let name = (entry.name.clone(), entry.stage);
        let Some(source) = entry_points.remove(&name) else {
            continue;
        };
        let declared = source.parameters.iter().rev();
        let declared: HashMap<_, _> = declared.map(|it| ((place(it), &it.name), it)).collect();
        for parameter in &mut entry.parameters {
            let at = parameter.kind.binding_kind().zip(parameter.descriptor);
            parameter.origin =
                at.and_then(|(kind, at)| origins.get(&(&name, kind, at.binding)).copied());
            if let Some(Origin::Descriptor { set, binding }) = parameter.origin
                && let Some(own) =
                    declared.get(&(Some((set, binding, at.map(|it| it.0))), &parameter.name))
            {
                has_source_types |= own.struct_index.is_some();
                *parameter = Parameter {
                    descriptor: parameter.descriptor,
                    origin: parameter.origin,
                    struct_index: own.struct_index.map(|it| first + it),
                    counter: None,
                    ..(*own).clone()
                };
            }
        }
        (entry.inputs, entry.outputs) = (source.inputs, source.outputs);
        entry.largest_shared = source.largest_shared;
    }
    if has_source_types {
        reflection.structs.extend(source.structs);
        let fields = reflection.structs[first as usize..]
            .iter_mut()
            .flat_map(|it| &mut it.fields);
        fields
            .flat_map(|it| &mut it.struct_index)
            .for_each(|it| *it += first);
    }
}

fn by_name(entry_points: Vec<EntryPoint>) -> HashMap<(String, Stage), EntryPoint> {
    let named = |it: EntryPoint| ((it.name.clone(), it.stage), it);
    entry_points.into_iter().map(named).collect()
}

/// A resource's set, binding and kind.
fn place(parameter: &Parameter) -> Option<(u32, u32, Option<BindingKind>)> {
    let at = parameter.descriptor?;
    Some((at.set, at.binding, parameter.kind.binding_kind()))
}

/// Where a host binds a parameter.
#[derive(PartialEq, Eq, Hash)]
enum Slot {
    /// A set and a binding.
    Descriptor(u32, u32),
    /// A position and, for a by-value argument, its size.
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
