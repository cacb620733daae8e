//! Finds the loads whose value may be live across a barrier, so that they can be made volatile on
//! OpenCL.
//!
//! PoCL 7 repeats such a load after the barrier, when the memory may have changed. It does not move
//! a volatile load.

use crate::Workaround;
use crate::unit::Unit;
use spvc_ir::{Function, FunctionId, Lowered, Op, Uses, Value};

/// By function and instruction: whether the result may outlive a barrier. Empty if none can.
pub(super) fn live_across_barriers(
    unit: &Unit<'_>,
    functions: &[Function],
    callees_first: &[FunctionId],
) -> Vec<Vec<bool>> {
    let has_barrier = |function: &Function| function.uses().contains(Uses::BARRIER);
    if !unit.needs(Workaround::VolatileAcrossBarriers)
        || !unit.source.functions.iter().any(has_barrier)
    {
        return Vec::new();
    }
    let mut waits = vec![false; functions.len()];
    for id in callees_first {
        let mut instructions = functions[id.index()].instructions().iter();
        waits[id.index()] = instructions.any(|it| is_wait(it.op, &waits));
    }
    let mut all = vec![Vec::new(); functions.len()];
    // For each function, whether any caller keeps its results across a barrier.
    let mut is_kept = vec![false; functions.len()];
    for id in callees_first.iter().rev() {
        let function = &functions[id.index()];
        let (instructions, barrier_phases) =
            (function.instructions(), barrier_phases(function, &waits));
        let mut outlives = vec![false; instructions.len()];
        for (index, instruction) in instructions.iter().enumerate().rev() {
            let operands = function.operands(instruction);
            let holds_one = |pointer: &Value| match root(function, *pointer).as_instruction() {
                // PoCL cannot recompute what a loop accumulates, as in a matrix product, so that is
                // safe.
                Some(root) if instructions[root].op == Op::Variable => {
                    let is_gathered = root < barrier_phases[index].quiet_loop
                        && *pointer == Value::of_instruction(root);
                    outlives[root] && !is_gathered
                }
                Some(root) => instructions[root].op == Op::Parameter && is_kept[id.index()],
                None => false,
            };
            let passes_on = match instruction.op {
                Op::Return => is_kept[id.index()],
                Op::Store | Op::Lowered(Lowered::StoreAligned(_)) => holds_one(&operands[0]),
                Op::Call(_) => outlives[index] || operands.iter().any(holds_one),
                _ => outlives[index],
            };
            if let Op::Call(callee) = instruction.op {
                is_kept[callee.index()] |= passes_on;
            }
            for operand in operands.iter().filter_map(|it| it.as_instruction()) {
                outlives[operand] |=
                    passes_on || barrier_phases[operand].phase != barrier_phases[index].phase;
            }
        }
        all[id.index()] = outlives;
    }
    all
}

#[derive(Clone, Copy)]
struct BarrierPhase {
    /// No barrier runs between two instructions of one phase.
    phase: usize,
    /// Where the innermost loop around the instruction starts, if it has no barrier; else 0.
    quiet_loop: usize,
}

/// By instruction.
fn barrier_phases(function: &Function, waits: &[bool]) -> Vec<BarrierPhase> {
    let instructions = function.instructions();
    // By the instruction that opens a construct.
    let (mut has_wait, mut open) = (vec![false; instructions.len()], Vec::new());
    for (index, instruction) in instructions.iter().enumerate() {
        let is_or_has_wait = match instruction.op {
            Op::End => open.pop().is_some_and(|opener| has_wait[opener]),
            op => is_wait(op, waits),
        };
        if let Some(&opener) = open.last() {
            has_wait[opener] |= is_or_has_wait;
        }
        open.extend(instruction.op.opens_construct().then_some(index));
    }
    let (mut now, mut outer) = (
        BarrierPhase {
            phase: 0,
            quiet_loop: 0,
        },
        Vec::new(),
    );
    let phase_of = |(index, instruction): (usize, &spvc_ir::Instruction)| {
        outer.extend(instruction.op.opens_construct().then_some(now.quiet_loop));
        match instruction.op {
            Op::Loop if has_wait[index] => now.phase += 1,
            Op::Loop => now.quiet_loop = index,
            Op::End => now.quiet_loop = outer.pop().unwrap_or(0),
            op => now.phase += usize::from(is_wait(op, waits)),
        }
        now
    };
    instructions.iter().enumerate().map(phase_of).collect()
}

/// As [`Function::root`], through casts too.
fn root(function: &Function, pointer: Value) -> Value {
    use Lowered::{PointerAdd, PointerCast, ToGeneric};
    let mut root = function.root(pointer);
    while let Some(step) = function.definition(root)
        && matches!(step.op, Op::Lowered(PointerAdd | PointerCast | ToGeneric))
    {
        root = function.root(function.operands(step)[0]);
    }
    root
}

fn is_wait(op: Op, waits: &[bool]) -> bool {
    match op {
        Op::Call(callee) => waits[callee.index()],
        _ => matches!(op, Op::Barrier | Op::Lowered(Lowered::SharedBarrier)),
    }
}
