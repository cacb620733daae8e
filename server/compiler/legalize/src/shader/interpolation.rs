//! Passes `InterpolateAtCentroid` and its kin through, in the width that their input has on the
//! target.

use crate::{Builder, try_rewrite};
use spvc_codegen::Target;
use spvc_import::{ImportedModule, Refusal, Result};
use spvc_ir::Imported::Instruction;
use spvc_ir::build::Context;
use spvc_ir::rewrite::Step;
use spvc_ir::{Op, TypeId, Uses, Value};

/// The passes before this one have taken out every other `Instruction`.
pub(super) fn run(imported: &mut ImportedModule, _: &Target) -> Result<()> {
    try_rewrite(
        imported,
        |function| function.uses().contains(Uses::SPIRV_INSTRUCTION),
        |b, step| match step.op {
            Op::Imported(Instruction(index)) => {
                let name = b.instructions[index as usize].opcode.to_string();
                interpolate(b, step, &name)
            }
            _ => Ok(step.copy(b)),
        },
    )
}

fn interpolate(b: &mut Builder, step: &Step, name: &str) -> Result<Value> {
    let types = b.types();
    let input = step
        .operands
        .first()
        .and_then(|it| types.target_of(b.ty(*it)));
    let is_float_vector = |ty| types.is_scalar_or_vector(ty) && types.is_float(ty);
    let Some((_, stored)) = input.filter(|it| is_float_vector(it.1) && is_float_vector(step.ty))
    else {
        let message = format!("the module is malformed: `{name}` is not given an input of floats");
        return Err(Refusal::at(b.site, message));
    };
    if types.bits(stored) == 16 {
        let message = format!(
            "`{name}` takes no input of 16 bits: give it 32, or compile both stages without the \
             feature StorageInputOutput16"
        );
        return Err(Refusal::at(b.site, message));
    }
    let mut operands = step.operands.to_vec();
    for operand in &mut operands[1..] {
        let ty = b.ty(*operand);
        if b.types().is_scalar_or_vector(ty) && b.types().bits(ty) != 32 {
            let is_offset = b.types().is_float(ty);
            *operand = b.cast(*operand, if is_offset { TypeId::F32 } else { TypeId::I32 });
        }
    }
    let op = b.add_raw(name);
    let value = b.push_exactly(op, stored, &operands);
    Ok(b.cast(value, b.types().scalar(step.ty)))
}
