//! Chooses the set and binding of each of an entry point's resources.

use super::push_constants;
use super::stated::{has_hlsl_decoration, stated};
use foldhash::HashMap;
use rspirv::spirv::Decoration;
use spvc_codegen::{Api, OPENGL_PUSH_BINDING, Target};
use spvc_import::shader::{BindingKind, Slot};
use spvc_import::{ImportedModule, Result};
use spvc_ir::{Passing, Stage};
use spvc_spirv::reflection::{self, MovedBinding, Origin};

/// On OpenGL, a graphics stage has this many bindings for each of its first sets.
const BINDINGS_OF_SET: u32 = 16;
/// So many sets have theirs below [`OPENGL_PUSH_BINDING`].
const SETS: u32 = 4;

pub(super) fn run(imported: &mut ImportedModule, target: &Target) -> Result<()> {
    let (module, shader) = (&mut imported.editor.module, &imported.shader);
    for (entry, interface) in module.entry_points.iter_mut().zip(&shader.entry_points) {
        let resources = (interface.resources.iter()).map(|it| &shader.resources[*it as usize]);
        let counted = resources
            .clone()
            .map(|it| (it.slot, it.count(&module.types)));
        let (may_move, is_stage) = (!shader.is_for_opengl, entry.stage != Stage::Kernel);
        let moved = (target.api() == Api::OpenGl)
            .then(|| opengl_bindings(&counted.collect::<Vec<_>>(), may_move, is_stage));
        let place = |slot: Slot| match &moved {
            Some(moved) => (0, moved[&slot]),
            None => (slot.set, slot.binding),
        };
        for (index, resource) in resources.clone().enumerate() {
            // An OpenCL kernel's arguments are bound by position.
            if target.api() == Api::OpenCl {
                let (set, binding) = (0, None);
                entry.passing[index] = Passing::Descriptor { set, binding };
                continue;
            }
            let (set, binding) = place(resource.slot);
            let binding = Some(binding);
            entry.passing[index] = Passing::Descriptor { set, binding };
            // KIR names an HLSL buffer's counter by where that is bound.
            if let Some(id) = resource
                .declaration
                .decorations
                .get(Decoration::CounterBuffer)
                && has_hlsl_decoration(target, Decoration::CounterBuffer)
                && let Some(counter) = resources.clone().find(|it| it.declaration.id == id)
            {
                let (set, binding) = place(counter.slot);
                entry.decorations[index].push(stated(Decoration::CounterBuffer, &[set, binding]));
            }
        }
    }
    Ok(())
}

/// Where each resource of a shader has gone, if the target is OpenGL.
pub(crate) fn moved_bindings(imported: &ImportedModule, target: &Target) -> Vec<MovedBinding> {
    let (shader, mut moved) = (&imported.shader, Vec::new());
    let entries = imported
        .editor
        .module
        .entry_points
        .iter()
        .zip(&shader.entry_points);
    for (entry, interface) in entries.filter(|_| target.api() == Api::OpenGl) {
        let stage = match entry.stage {
            Stage::Kernel => reflection::Stage::Compute,
            Stage::Vertex => reflection::Stage::Vertex,
            Stage::Fragment => reflection::Stage::Fragment,
        };
        for (resource, passing) in interface.resources.iter().zip(&entry.passing) {
            let slot @ Slot { set, binding, kind } = shader.resources[*resource as usize].slot;
            let origin = match slot == push_constants::SLOT {
                true => Origin::PushConstants,
                false => Origin::Descriptor { set, binding },
            };
            if let Passing::Descriptor {
                binding: Some(binding),
                ..
            } = *passing
            {
                let entry_point = (entry.name.clone(), stage);
                moved.push(MovedBinding {
                    entry_point,
                    origin,
                    kind,
                    binding,
                });
            }
        }
    }
    moved
}

/// OpenGL has no sets, and gives each element of an array a binding. Set 0 keeps its bindings, except
/// for those that an earlier array of the same kind covers. Those, and then the later sets, follow
/// the highest binding so far.
///
/// A graphics stage shares the bindings with stages that it knows nothing of. So wherever it can, it
/// gives a resource a binding that follows from that one's set and binding alone.
///
/// `resources` has the slot and the count of each, in order of slot. `may_move` is false if the module
/// already counts its bindings as OpenGL does.
fn opengl_bindings(
    resources: &[(Slot, u32)],
    may_move: bool,
    is_stage: bool,
) -> HashMap<Slot, u32> {
    let longest = |group: &[(Slot, u32)]| group.iter().map(|it| it.1).max().unwrap_or(1);
    let (mut bindings, mut moved, mut free) = (HashMap::default(), Vec::new(), 0_u32);
    let mut ends = HashMap::<BindingKind, u32>::default();
    for group in resources.chunk_by(|a, b| a.0 == b.0) {
        let (slot, count) = (group[0].0, longest(group));
        let own = match slot.set {
            0 => Some(slot.binding),
            1..SETS if is_stage && slot.binding < BINDINGS_OF_SET => {
                Some(slot.set * BINDINGS_OF_SET + slot.binding)
            }
            _ => None,
        };
        let end = ends.entry(slot.kind).or_default();
        match own.filter(|it| *it >= *end || (slot.set == 0 && !may_move)) {
            Some(own) => {
                *end = own.saturating_add(count).max(*end);
                free = free.max(*end);
                bindings.insert(slot, own);
            }
            None => moved.push((slot, count)),
        }
    }
    for group in moved.chunk_by(|a, b| (a.0.set, a.0.binding) == (b.0.set, b.0.binding)) {
        if is_stage && group[0].0 == push_constants::SLOT {
            free = free.max(OPENGL_PUSH_BINDING);
        }
        bindings.extend(group.iter().map(|it| (it.0, free)));
        free = free.saturating_add(longest(group));
    }
    bindings
}
