//! Works around two drivers' faults with run-time indices into local variables.
//!
//! Mesa 22's CPU drivers reuse an index's register as soon as an address has been formed from it,
//! but read the register only at the load or store. So `a[j] = a[j - 1]`, in a loop that counts `j`
//! down, stores to `a[j - 1]`. Taking the absolute value of the index gives it a register of its
//! own, and Mesa does not optimize that away.
//!
//! NVIDIA can load the wrong value through a pointer to a lane, so the whole vector is accessed.

#[cfg(test)]
mod tests;

use crate::Workaround;
use crate::unit::{Builder, Unit};
use rspirv::spirv::{self, GlslStd450Op as Glsl};
use spvc_ir::rewrite::{Step, rewrite_instructions};
use spvc_ir::{Function, Instruction, Lowered, Op, Space, TypeId, Types, Value};

pub(super) fn lower(unit: &mut Unit<'_>) {
    let is_concerned = |function: &Function| {
        dynamic_elements(function).any(|it| is_in_registers(&unit.types, it.ty))
    };
    let is_needed =
        unit.needs(Workaround::AbsOfLocalIndex) || unit.needs(Workaround::AccessWholeLocalVector);
    if !is_needed || !unit.functions.iter().any(is_concerned) {
        return;
    }
    rewrite_instructions(
        unit,
        |function| dynamic_elements(function).next().is_some(),
        |b, step| replace(b, step).unwrap_or_else(|| step.copy(b)),
    );
}

fn replace(b: &mut Builder<'_, '_>, step: &Step<'_>) -> Option<Value> {
    match (step.op, step.operands) {
        (Op::Element, &[array, index])
            if b.needs(Workaround::AbsOfLocalIndex)
                && is_dynamic(b, array, index)
                && !is_vector(b, array) =>
        {
            let absolute = Op::Lowered(Lowered::Extended(Glsl::SAbs as u16));
            let index = b.push_exactly(absolute, b.ty(index), &[index]);
            Some(b.push_exactly(step.op, step.ty, &[array, index]))
        }
        (Op::Load, &[lane]) => {
            let (vector, index) = dynamic_lane(b, lane)?;
            let whole = b.load(vector);
            Some(b.push_exactly(Op::ExtractDynamic, step.ty, &[whole, index]))
        }
        (Op::Store, &[lane, value]) => {
            let (vector, index) = dynamic_lane(b, lane)?;
            let whole = b.load(vector);
            let insert = spirv::Op::VectorInsertDynamic;
            let changed = b.core(insert, b.ty(whole), &[whole, value, index]);
            Some(b.store(vector, changed))
        }
        _ => None,
    }
}

/// The pointer to the vector, and the index.
fn dynamic_lane(b: &Builder<'_, '_>, pointer: Value) -> Option<(Value, Value)> {
    let (Op::Element, &[vector, index]) = b.definition(pointer)? else {
        return None;
    };
    let is_lane = is_dynamic(b, vector, index) && is_vector(b, vector);
    (is_lane && b.needs(Workaround::AccessWholeLocalVector)).then_some((vector, index))
}

fn is_dynamic(b: &Builder<'_, '_>, whole: Value, index: Value) -> bool {
    index.as_constant().is_none() && is_in_registers(&b.types, b.ty(whole))
}

fn is_vector(b: &Builder<'_, '_>, pointer: Value) -> bool {
    b.types.lanes(b.pointee(pointer)) > 1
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
