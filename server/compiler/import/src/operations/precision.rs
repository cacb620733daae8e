//! Float instructions that say for themselves what a driver may do with them, as GLSL's `precise`
//! does. Between shaders each stays the one instruction that it is, with its decorations, so that
//! it gives what it gives in a shader that was not retargeted.

use crate::importer::Importer;
use crate::instruction::Instruction;
use rspirv::spirv::{Decoration, Op};
use std::fmt::Write;

/// Whether an instruction's float rules survive.
pub(crate) fn keeps_float_rules(op: Op) -> bool {
    use Op::*;
    (FOrdEqual..=FUnordGreaterThanEqual).contains(&op)
        || (VectorTimesScalar..=Dot).contains(&op)
        || (DPdx..=FwidthCoarse).contains(&op)
        || matches!(
            op,
            FNegate | FAdd | FSub | FMul | FDiv | FRem | FMod | IsNan | IsInf | ExtInst
        )
}

impl Importer<'_, '_> {
    /// What follows the instruction's name in a `spirv` call; empty if it has no rules of its own.
    pub(super) fn float_rules(&self, it: &Instruction) -> String {
        let mut text = String::new();
        if !self.source.has_float_rules || self.source.is_kernel || !self.is_same_family {
            return text;
        }
        for (decoration, operands) in self.source.decorations(it.id, None) {
            if matches!(
                decoration,
                Decoration::NoContraction | Decoration::FPFastMathMode
            ) {
                let _ = write!(text, ", {decoration:?}");
                text.extend(operands.iter().map(|it| format!(" {it}")));
            }
        }
        text
    }
}
