//! A shader's execution modes. Each is kept, or is refused by name.

use crate::importer::Importer;
use crate::instruction::Instruction;
use crate::refusal::Result;
use crate::source::EntryPoint;
use rspirv::dr::Operand;
use rspirv::spirv::{BuiltIn, ExecutionMode, ExecutionModel, Op};
use spvc_codegen::Api;
use spvc_ir::Traits;

impl Importer<'_, '_> {
    /// The attributes, and the `workgroup(...)` of a kernel.
    pub(super) fn modes(&mut self, entry: &EntryPoint) -> Result<(String, String)> {
        let (mut attributes, mut sizes) = (String::new(), Vec::new());
        // Between shaders, each instruction keeps its own rules.
        let mut is_relaxed = self.is_same_family || !self.source.has_float_rules;
        self.shader.truncated.clear();
        for it in self.source.modes(entry) {
            let (mode, operands) = (it.known(1, ExecutionMode::from_u32)?, it.from(2));
            let is_for_floats =
                (ExecutionMode::DenormPreserve..=ExecutionMode::RoundingModeRTZ).contains(&mode);
            let is_emulated =
                is_for_floats && operands == [16] && self.emulated.contains(Traits::FLOAT16);
            let is_native = self.is_same_family && !is_emulated;
            is_relaxed &= is_native || mode != ExecutionMode::SignedZeroInfNanPreserve;
            if mode == ExecutionMode::RoundingModeRTZ {
                self.shader.truncated.extend(operands);
            }
            // KIR's indices have 32 bits, and its modes take no ids.
            let is_lost =
                mode == ExecutionMode::Shader64BitIndexingEXT || it.op == Op::ExecutionModeId;
            match mode {
                ExecutionMode::LocalSize => sizes = operands.iter().map(u32::to_string).collect(),
                ExecutionMode::LocalSizeId => sizes = self.sizes(operands)?,
                // Emulation, like OpenCL, rounds to nearest and keeps what it can.
                ExecutionMode::RoundingModeRTE
                | ExecutionMode::SignedZeroInfNanPreserve
                | ExecutionMode::DenormPreserve
                    if !is_native =>
                {
                    // It still holds where a 16-bit input or output is converted.
                    let needs = Operand::ExecutionMode(mode).required_capabilities();
                    if self.is_same_family && needs.iter().all(|it| self.target.has(*it)) {
                        attributes += &stated(mode, operands);
                    }
                }
                _ if !is_native || is_lost => {
                    refuse!("the execution mode {mode:?} cannot be retargeted")
                }
                ExecutionMode::OriginLowerLeft if self.target.api() == Api::Vulkan => {
                    refuse!("Vulkan has no execution mode OriginLowerLeft")
                }
                _ => attributes += &stated(mode, operands),
            }
        }
        let is_size =
            |it: &&Instruction| self.source.builtin(it.id) == Some(BuiltIn::WorkgroupSize);
        if let Some(constant) = self
            .source
            .declarations
            .iter()
            .filter(|it| it.op.is_constant())
            .find(is_size)
        {
            sizes = self.sizes(constant.operands)?;
        }
        attributes.push_str(if is_relaxed { "@relaxed\n" } else { "" });
        Ok(match entry.model {
            ExecutionModel::GLCompute => (attributes, format!(" workgroup({})", sizes.join(", "))),
            _ => (attributes, String::new()),
        })
    }
}

fn stated(mode: ExecutionMode, operands: &[u32]) -> String {
    let operands: String = operands.iter().map(|it| format!(" {it}")).collect();
    format!("@mode(\"{mode:?}{operands}\")\n")
}
