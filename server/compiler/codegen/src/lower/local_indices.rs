//! Gives each run-time index into an invocation's own memory an instruction to itself.
//!
//! Mesa 22's CPU drivers let a variable's next value take its register as soon as an address has been
//! formed from it, and read the register only at the load or store. So `a[j] = a[j - 1]` in a loop
//! that counts `j` down stores to `a[j - 1]`. The absolute value of an index is no variable's value,
//! and is the one operation that Mesa merges with none that is likely to have made the index.

use crate::rewrite::rewrite_instructions;
use crate::unit::Unit;
use rspirv::spirv::GlslStd450Op as Glsl;
use spvc_ir::{Function, Instruction, Lowered, Op, Space, TypeId, Types};

pub(super) fn lower(unit: &mut Unit<'_>) {
    let is_concerned = |function: &Function| {
        dynamic_elements(function).any(|it| is_in_registers(&unit.types, it.ty))
    };
    if unit.is_kernel() || !unit.functions.iter().any(is_concerned) {
        return;
    }
    rewrite_instructions(
        unit,
        |function| dynamic_elements(function).next().is_some(),
        |b, step| match (step.op, step.operands) {
            (Op::Element, &[array, index])
                if index.as_constant().is_none() && is_in_registers(&b.types, step.ty) =>
            {
                let absolute = Op::Lowered(Lowered::Extended(Glsl::SAbs as u16));
                let index = b.push_exactly(absolute, b.ty(index), &[index]);
                b.push_exactly(step.op, step.ty, &[array, index])
            }
            _ => step.copy(b),
        },
    );
}

fn dynamic_elements(function: &Function) -> impl Iterator<Item = &Instruction> {
    let instructions = function.instructions().iter();
    instructions
        .filter(|it| it.op == Op::Element && function.operands(it)[1].as_constant().is_none())
}

fn is_in_registers(types: &Types, pointer: TypeId) -> bool {
    use Space::{Local, Private, Table};
    matches!(types.target_of(pointer), Some((Local | Private | Table, _)))
}
