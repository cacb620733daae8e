//! Chooses the set and binding of each of an entry point's resources.

use super::stated::{has_hlsl_decoration, stated};
use foldhash::HashMap;
use rspirv::spirv::Decoration;
use spvc_codegen::{Api, Target};
use spvc_import::shader::{BindingKind, Slot};
use spvc_import::{ImportedModule, Result};
use spvc_ir::Passing;

pub(super) fn run(imported: &mut ImportedModule, target: &Target) -> Result<()> {
    let (module, shader) = (&mut imported.editor.module, &imported.shader);
    for (entry, interface) in module.entry_points.iter_mut().zip(&shader.entry_points) {
        let resources = (interface.resources.iter()).map(|it| &shader.resources[*it as usize]);
        let counted = resources
            .clone()
            .map(|it| (it.slot, it.count(&module.types)));
        let moved = (target.api() == Api::OpenGl)
            .then(|| opengl_bindings(&counted.collect::<Vec<_>>(), !shader.is_for_opengl));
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

/// OpenGL has no sets, and gives each element of an array a binding. Set 0 keeps its bindings, except
/// for those that an earlier array of the same kind covers. Those, and then the later sets, follow
/// the highest binding so far.
///
/// `resources` has the slot and the count of each, in order of slot. `may_move` is false if the module
/// already counts its bindings as OpenGL does.
fn opengl_bindings(resources: &[(Slot, u32)], may_move: bool) -> HashMap<Slot, u32> {
    let longest = |group: &[(Slot, u32)]| group.iter().map(|it| it.1).max().unwrap_or(1);
    let (mut bindings, mut moved, mut free) = (HashMap::default(), Vec::new(), 0_u32);
    let mut ends = HashMap::<BindingKind, u32>::default();
    for group in resources.chunk_by(|a, b| a.0 == b.0) {
        let (slot, count) = (group[0].0, longest(group));
        let end = ends.entry(slot.kind).or_default();
        if slot.set > 0 || (may_move && slot.binding < *end) {
            moved.push((slot, count));
        } else {
            *end = slot.binding.saturating_add(count).max(*end);
            free = free.max(*end);
            bindings.insert(slot, slot.binding);
        }
    }
    for group in moved.chunk_by(|a, b| (a.0.set, a.0.binding) == (b.0.set, b.0.binding)) {
        bindings.extend(group.iter().map(|it| (it.0, free)));
        free = free.saturating_add(longest(group));
    }
    bindings
}
