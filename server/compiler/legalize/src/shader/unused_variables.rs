//! Drops the variables that an entry point declares and does not access, where the target has no
//! use for them or could not declare them.

use crate::builtins::is_grid_builtin;
use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, StorageClass};
use spvc_codegen::{Api, Target};
use spvc_import::{ImportedModule, Result};

pub(super) fn run(imported: &mut ImportedModule, target: &Target) -> Result<()> {
    let shader = &mut imported.shader;
    for entry in &mut shader.entry_points {
        entry.declared.retain(|index| {
            let variable = &shader.variables[*index as usize];
            match (variable.class, variable.declaration.decorations.builtin()) {
                // The other APIs give push constants a binding or arguments, which must not move.
                (StorageClass::PushConstant, _) => target.api() != Api::Vulkan,
                (StorageClass::Input, Some(builtin)) => is_kept(builtin, target),
                _ => true,
            }
        });
    }
    Ok(())
}

fn is_kept(builtin: BuiltIn, target: &Target) -> bool {
    match (builtin, target.api()) {
        // Declaring one of these is enough to make the stage run for each sample.
        (BuiltIn::SampleId | BuiltIn::SamplePosition, _) => true,
        (BuiltIn::InstanceIndex, Api::OpenGl) | (_, Api::OpenCl) => false,
        _ if is_grid_builtin(builtin) => false,
        _ => {
            let needs = Operand::BuiltIn(builtin).required_capabilities();
            needs.is_empty() || needs.iter().any(|it| target.has(*it))
        }
    }
}
