//! Replaces each index that folding has made a constant, if it is out of range.
//!
//! SPIR-V allows such an index in code that is never reached, and KIR does not.

use crate::try_rewrite;
use spvc_codegen::Target;
use spvc_import::{ImportedModule, Result, index_into};
use spvc_ir::{Function, Instruction, Module, Op, Type, TypeId};

pub(super) fn run(imported: &mut ImportedModule, _: &Target) -> Result<()> {
    let is_concerned = |function: &Function| {
        let mut instructions = function.instructions().iter();
        instructions.any(|it| is_out_of_range(imported, function, it))
    };
    if !imported.functions.iter().any(is_concerned) {
        return Ok(());
    }
    try_rewrite(
        imported,
        |_| true,
        |b, step| match (step.op, step.operands) {
            (Op::Element | Op::Descriptor | Op::ExtractDynamic, &[whole, index]) => {
                let index = index_into(b, indexed_type(b, b.ty(whole)), index)?;
                Ok(b.push_exactly(step.op, step.ty, &[whole, index]))
            }
            _ => Ok(b.push_exactly(step.op, step.ty, step.operands)),
        },
    )
}

fn is_out_of_range(module: &Module, function: &Function, it: &Instruction) -> bool {
    let (Op::Element | Op::Descriptor | Op::ExtractDynamic, &[whole, index]) =
        (it.op, function.operands(it))
    else {
        return false;
    };
    let Some(index) = index.as_constant().and_then(|it| module.constants.bits(it)) else {
        return false;
    };
    let whole = indexed_type(module, function.type_of(whole, &module.constants));
    let length = match module.types[whole] {
        Type::Descriptors { length, .. } => length,
        _ => module.types.part_count(whole),
    };
    index >= length.unwrap_or(u32::MAX).into()
}

fn indexed_type(module: &Module, operand: TypeId) -> TypeId {
    module.types.target_of(operand).map_or(operand, |it| it.1)
}
