//! Decorates each entry point's resources with their memory qualifiers and their copied decorations.

use super::stated::{copied, stated};
use foldhash::HashMap;
use rspirv::spirv::Decoration::{self, *};
use spvc_codegen::{Api, Target};
use spvc_import::shader::{BindingKind, Layouts, Resource, Slot};
use spvc_import::{ImportedModule, Refusal, Result};
use spvc_ir::Traits;

const QUALIFIERS: [Decoration; 6] = [
    Restrict,
    Aliased,
    Volatile,
    Coherent,
    NonWritable,
    NonReadable,
];

/// Whether each of [`QUALIFIERS`] holds.
type Qualifiers = [bool; QUALIFIERS.len()];

pub(super) fn run(imported: &mut ImportedModule, target: &Target) -> Result<()> {
    let by_resource = decorations(imported, target)?;
    let entry_points = imported.editor.module.entry_points.iter_mut();
    for (entry, interface) in entry_points.zip(&imported.shader.entry_points) {
        for (stated, resource) in entry.decorations.iter_mut().zip(&interface.resources) {
            stated.extend_from_slice(&by_resource[*resource as usize]);
        }
    }
    Ok(())
}

fn decorations(imported: &ImportedModule, target: &Target) -> Result<Vec<Vec<String>>> {
    let (resources, layouts) = (&imported.shader.resources, &imported.shader.layouts);
    // OpenGL and OpenCL have one variable for all the blocks of a binding.
    let mut merged = HashMap::<Slot, Qualifiers>::default();
    for resource in resources.iter().filter(|it| it.slot.kind.is_block()) {
        if target.api() != Api::Vulkan {
            let own = qualifiers(resource, layouts);
            let all = merged.entry(resource.slot).or_insert(own);
            *all = std::array::from_fn(|at| match is_demand(QUALIFIERS[at]) {
                true => all[at] || own[at],
                false => all[at] && own[at],
            });
        }
    }
    let decorate = |resource: &Resource| {
        let it = &resource.declaration;
        let holds = merged.get(&resource.slot).copied();
        let holds = holds.unwrap_or_else(|| qualifiers(resource, layouts));
        let mut kept: Vec<_> = (QUALIFIERS.into_iter().zip(holds))
            .filter_map(|(it, holds)| holds.then_some(it))
            .filter(|it| can_be_stated(*it, resource, imported, target))
            .collect();
        kept.extend(it.decorations.has(NonUniform).then_some(NonUniform));
        let mut all: Vec<_> = kept.iter().map(|it| stated(it, &[])).collect();
        all.extend(copied(&it.decorations, target, it.site)?);
        match target.api() {
            Api::OpenCl if kept.contains(&Volatile) => {
                let message = "volatile memory cannot be retargeted to OpenCL: use atomics";
                Err(Refusal::at(it.site, message))
            }
            Api::OpenCl => Ok(Vec::new()),
            _ => Ok(all),
        }
    };
    resources.iter().map(decorate).collect()
}

/// Whether a qualifier demands something of the driver, so that one member's extends to the whole
/// variable. The others are promises, which hold for a variable only if every member makes them.
fn is_demand(qualifier: Decoration) -> bool {
    matches!(qualifier, Volatile | Coherent)
}

fn qualifiers(resource: &Resource, layouts: &Layouts) -> Qualifiers {
    let it = &resource.declaration;
    QUALIFIERS.map(|qualifier| {
        it.decorations.has(qualifier)
            || match is_demand(qualifier) {
                true => layouts.any_member_has(it.layout, qualifier),
                false => layouts.all_members_have(it.layout, qualifier),
            }
    })
}

fn can_be_stated(
    qualifier: Decoration,
    resource: &Resource,
    imported: &ImportedModule,
    target: &Target,
) -> bool {
    let narrow = Traits::INT8 | Traits::INT16 | Traits::FLOAT16;
    match (qualifier, resource.slot.kind) {
        (_, BindingKind::UniformBlock) => false,
        // The block's type says so already.
        (NonWritable, BindingKind::StorageBlock) => false,
        // An emulated narrow store reads the word that it is in.
        (NonReadable, _) => !imported
            .editor
            .module
            .types
            .traits(resource.ty)
            .intersects(narrow),
        // OpenGL's buffers may always alias, and NVIDIA's driver refuses to be told so.
        (Aliased, _) => target.api() != Api::OpenGl,
        _ => true,
    }
}
