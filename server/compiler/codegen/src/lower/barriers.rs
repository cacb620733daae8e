//! Decides whether barriers must order accesses to buffers and images, as well as to shared memory.
//! If they must, the written buffers and images become coherent. If not, the barriers become
//! cheaper ones.

#[cfg(test)]
mod tests;

use crate::unit::{Role, Unit};
use spvc_ir::{
    Atomic, Cooperative, Function, FunctionId, ImageOp, Instruction, Lowered, Op, Space, Uses,
    callees_first,
};

pub(super) fn lower(unit: &mut Unit<'_>) {
    let has_barrier = |function: &Function| function.uses().contains(Uses::BARRIER);
    let has_subgroup_barrier =
        (unit.functions.iter()).any(|it| it.uses().contains(Uses::SUBGROUP_BARRIER));
    if !has_subgroup_barrier && !unit.functions.iter().any(has_barrier) {
        return;
    }
    let written = written_globals(unit);
    if !orders_device_memory(unit, &written) {
        let waiting = unit.functions.iter_mut().filter(|it| has_barrier(it));
        waiting.for_each(|it| it.replace_op(Op::Barrier, Op::Lowered(Lowered::SharedBarrier)));
        if !has_subgroup_barrier {
            return;
        }
    }
    for (global, written) in unit.globals.iter_mut().zip(written) {
        if let Role::Descriptor { coherent, .. } = &mut global.role {
            *coherent = written;
        }
    }
}

/// By global: whether it is a buffer or image that the module may write.
fn written_globals(unit: &Unit<'_>) -> Vec<bool> {
    let mut written = vec![false; unit.globals.len()];
    for function in &unit.functions {
        for instruction in function.instructions() {
            let operands = function.operands(instruction);
            let targets = match instruction.op {
                Op::Atomic(Atomic::Load) => continue,
                Op::Store | Op::Atomic(_) | Op::Image(ImageOp::Store) => &operands[..1],
                Op::Cooperative(Cooperative::Store(_)) => &operands[..1],
                Op::Raw(_) => operands,
                _ => continue,
            };
            for global in targets.iter().filter_map(|it| function.root_global(*it)) {
                written[global] = matches!(
                    unit.globals[global].role,
                    Role::Descriptor { .. } | Role::Argument(_)
                );
            }
        }
    }
    written
}

/// Whether any barrier can come after an access to device memory that may be written.
fn orders_device_memory(unit: &Unit<'_>, written: &[bool]) -> bool {
    #[derive(Clone, Copy, Default)]
    struct Summary {
        accesses: bool,
        waits: bool,
    }
    let mut summaries = vec![Summary::default(); unit.functions.len()];
    let all = (0..unit.functions.len() as u32).map(FunctionId);
    for id in callees_first(&unit.functions, all, |_, _| {}) {
        let function = &unit.functions[id.index()];
        let mut own = Summary::default();
        // How many constructs are open inside the outermost loop, and whether that loop waits.
        let (mut depth, mut loop_waits) = (0_usize, false);
        for instruction in function.instructions() {
            let step = match instruction.op {
                Op::Call(callee) => summaries[callee.index()],
                op => Summary {
                    accesses: accesses(unit, function, instruction, written),
                    waits: op == Op::Barrier,
                },
            };
            match instruction.op {
                Op::End => depth = depth.saturating_sub(1),
                op if op == Op::Loop || (depth > 0 && op.opens_construct()) => depth += 1,
                _ => {}
            }
            loop_waits = depth > 0 && (loop_waits || step.waits);
            if (own.accesses && step.waits) || (step.accesses && loop_waits) {
                return true;
            }
            own.accesses |= step.accesses;
            own.waits |= step.waits;
        }
        summaries[id.index()] = own;
    }
    false
}

fn accesses(unit: &Unit<'_>, function: &Function, it: &Instruction, written: &[bool]) -> bool {
    match it.op {
        Op::Raw(_) | Op::ConvertPointer => true,
        Op::Load | Op::Store | Op::Atomic(_) | Op::Image(_) | Op::Cooperative(_) => {
            let reference = function.operands(it)[0];
            let target = unit
                .types
                .target_of(function.type_of(reference, &unit.constants));
            matches!(target, Some((Space::Physical | Space::Generic, _)))
                || function
                    .root_global(reference)
                    .is_some_and(|global| written[global])
        }
        _ => false,
    }
}
