//! Refuses an input or an output that `shapes` has made so long that it covers another.
//!
//! Three or four 64-bit numbers have become two whole vectors. A vertex input of OpenGL had only one
//! location for them, and any varying may have shared its second with a neighbour.

use super::uniform_locations::locations;
use rspirv::spirv::{Decoration, StorageClass};
use spvc_codegen::Target;
use spvc_import::{ImportedModule, Refusal, Result};
use std::collections::BTreeSet;

pub(super) fn run(imported: &mut ImportedModule, _: &Target) -> Result<()> {
    let (module, variables) = (&imported.editor.module, &imported.shader.variables);
    // Several entry points may each have their own variable at one location.
    if module.entry_points.len() > 1 {
        return Ok(());
    }
    for class in [StorageClass::Input, StorageClass::Output] {
        let of_class = (variables.iter().zip(&module.globals)).filter(|(it, _)| it.class == class);
        let located = of_class.filter_map(|(it, global)| {
            Some((
                it.declaration.decorations.get(Decoration::Location)?,
                it,
                global,
            ))
        });
        let starts: BTreeSet<_> = located.clone().map(|it| it.0).collect();
        for (start, variable, global) in located {
            let count = locations(&module.types, global.ty);
            let mut covered = starts.range(start..start.saturating_add(count));
            if count > locations(&module.types, variable.value_type)
                && covered.any(|&it| it != start)
            {
                let message =
                    "as words, these 64-bit numbers would cover the next location, which is in use";
                return Err(Refusal::at(variable.declaration.site, message));
            }
        }
    }
    Ok(())
}
