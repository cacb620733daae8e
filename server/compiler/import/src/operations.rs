//! Chooses how each instruction is written.
//!
//! What the lowerings must see becomes KIR's own operations. So does everything that goes from one
//! family of targets to the other. The rest passes through under its SPIR-V name.

mod arithmetic;
mod composites;
mod conversions;
mod extended;
mod glsl;
mod images;
mod opencl;
mod passing;
mod precision;
mod special_values;
mod subgroups;
mod synchronization;

pub(crate) use arithmetic::single;
pub(crate) use conversions::Rounding;
pub(crate) use precision::keeps_float_rules;

use crate::importer::Importer;
use crate::instruction::Instruction;
use crate::refusal::Result;
use rspirv::spirv::Op;

impl<'a> Importer<'_, 'a> {
    pub(crate) fn instruction(&mut self, it: &Instruction<'a>) -> Result<()> {
        let touches_memory = match self.source.is_kernel {
            true => self.kernel_memory(it)?,
            false => self.shader_memory(it)?,
        };
        if touches_memory {
            return Ok(());
        }
        let text = match it.op {
            Op::FunctionCall => {
                let arguments = it.from(1).iter().map(|id| self.argument(*id));
                let arguments = arguments.collect::<Result<_>>()?;
                self.note_arguments(it)?;
                self.call(it.word(0)?, arguments)
            }
            Op::ControlBarrier | Op::MemoryBarrier => self.barrier(it)?,
            op if synchronization::is_atomic(op) => return self.atomic(it),
            // KIR takes a sampled image wherever it takes an image.
            Op::Image | Op::CopyObject if self.body.handles.contains_key(&it.word(0)?) => {
                let handle = self.value(it.word(0)?)?;
                self.body.handles.insert(it.id, handle);
                self.note_handle(it);
                return Ok(());
            }
            _ => self.compute(it)?,
        };
        self.define(it, text)
    }

    /// An instruction that needs no memory of KIR's.
    pub(crate) fn compute(&mut self, it: &Instruction<'a>) -> Result<String> {
        let ways = [
            Self::conversion,
            Self::arithmetic,
            Self::composite,
            Self::image,
            Self::subgroup,
        ];
        if it.op == Op::ExtInst {
            return self.extended(it);
        } else if keeps_float_rules(it.op) && !self.float_rules(it).is_empty() {
            return self.pass(it);
        }
        for way in ways {
            if let Some(text) = way(self, it)? {
                return Ok(text);
            }
        }
        self.pass(it)
    }
}
