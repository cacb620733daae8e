//! Gives each entry point its execution modes and capabilities. A mode is kept, or is implied by the
//! emulation, or is refused by name.

use super::stated::stated;
use crate::is_same_family;
use crate::requirements::requirements;
use rspirv::dr::Operand;
use rspirv::spirv::ExecutionMode;
use spvc_codegen::{Api, Target, emulated};
use spvc_import::{ImportedModule, Mode, Result};
use spvc_ir::Traits;

pub(super) fn run(imported: &mut ImportedModule, target: &Target) -> Result<()> {
    let (capabilities, is_shader) = (
        requirements(imported, target),
        is_same_family(imported, target),
    );
    let entry_points = &mut imported.editor.module.entry_points;
    for (entry, read) in entry_points.iter_mut().zip(&imported.entry_points) {
        entry.capabilities = capabilities.clone();
        // In a shader each instruction keeps its own float rules. In a kernel none can.
        entry.relaxed = is_shader || !imported.has_float_rules;
        for it in &read.modes {
            let is_native = is_shader && !is_for_emulated_floats(it, target);
            entry.relaxed &= is_native || it.mode != ExecutionMode::SignedZeroInfNanPreserve;
            if is_kept(it, is_native, target).map_err(|it| it.within(read.site))? {
                entry.modes.push(stated(it.mode, &it.operands));
            }
        }
    }
    Ok(())
}

fn is_for_emulated_floats(it: &Mode, target: &Target) -> bool {
    (ExecutionMode::DenormPreserve..=ExecutionMode::RoundingModeRTZ).contains(&it.mode)
        && [(16, Traits::FLOAT16), (64, Traits::FLOAT64)]
            .iter()
            .any(|&(bits, traits)| it.operands == [bits] && emulated(target).contains(traits))
}

/// `is_native` says whether the driver itself does the work that the mode is about.
fn is_kept(it: &Mode, is_native: bool, target: &Target) -> Result<bool> {
    use ExecutionMode::*;
    match it.mode {
        // Emulation and OpenCL do these anyway. A shader still needs the mode where it converts a
        // 16-bit input or output.
        RoundingModeRTE | SignedZeroInfNanPreserve | DenormPreserve if !is_native => {
            let needs = Operand::ExecutionMode(it.mode).required_capabilities();
            Ok(target.api() != Api::OpenCl && needs.iter().all(|it| target.has(*it)))
        }
        // KIR's indices have 32 bits, and its modes take no ids.
        mode if !is_native || mode == Shader64BitIndexingEXT || it.takes_ids => {
            refuse!("the execution mode {mode:?} cannot be retargeted")
        }
        OriginLowerLeft if target.api() == Api::Vulkan => {
            refuse!("Vulkan has no execution mode OriginLowerLeft")
        }
        _ => Ok(true),
    }
}
