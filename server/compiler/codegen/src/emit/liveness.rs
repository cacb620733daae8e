//! Finds the live instructions: those that can be reached, and that have an effect or give a value
//! to one that has.

use crate::unit::Unit;
use spvc_ir::{Function, FunctionId, ImageOp, Instruction, Lowered, Op, TypeId, Value};

#[derive(Default)]
pub(super) struct Liveness {
    /// By instruction.
    pub instructions: Vec<bool>,
    /// The functions that live instructions call.
    pub callees: Vec<FunctionId>,
    /// Whether a call does more than give its result.
    has_effects: bool,
}

/// `others` is indexed by function, and must already hold the results for this one's callees.
pub(super) fn liveness(unit: &Unit<'_>, function: &Function, others: &[Liveness]) -> Liveness {
    let instructions = function.instructions();
    let reachable = reachable(unit, function);
    let local = |pointer: Value| {
        let root = function.root(pointer).as_instruction();
        root.filter(|root| instructions[*root].op == Op::Variable)
    };
    // A store in a loop can come after the load that reads it, so this is known beforehand.
    let mut is_read = vec![false; instructions.len()];
    for (instruction, _) in instructions.iter().zip(&reachable).filter(|it| *it.1) {
        if matches!(
            instruction.op,
            Op::Load | Op::Call(_) | Op::Raw(_) | Op::Lowered(_)
        ) {
            let variables = function
                .operands(instruction)
                .iter()
                .filter_map(|it| local(*it));
            variables.for_each(|variable| is_read[variable] = true);
        }
    }

    let mut live = Liveness {
        instructions: vec![false; instructions.len()],
        ..Liveness::default()
    };
    for (index, instruction) in instructions.iter().enumerate().rev() {
        if !reachable[index] {
            continue;
        }
        let operands = function.operands(instruction);
        let (is_needed, is_effect) = match instruction.op {
            Op::Store => local(operands[0]).map_or((true, true), |it| (is_read[it], false)),
            Op::Call(callee) => (
                others[callee.index()].has_effects,
                others[callee.index()].has_effects,
            ),
            _ if has_effect(instruction) => (true, true),
            _ => (instruction.ty == TypeId::VOID, false),
        };
        live.has_effects |= is_effect;
        live.instructions[index] |= is_needed;
        if live.instructions[index] {
            for operand in operands.iter().filter_map(|it| it.as_instruction()) {
                live.instructions[operand] = true;
            }
            if let Op::Call(callee) = instruction.op {
                live.callees.push(callee);
            }
        }
    }
    live
}

fn has_effect(instruction: &Instruction) -> bool {
    matches!(
        instruction.op,
        Op::Atomic(_)
            | Op::Barrier
            | Op::SubgroupBarrier
            | Op::Discard
            | Op::Raw(_)
            | Op::Image(ImageOp::Store)
            | Op::Lowered(
                Lowered::StoreAligned(_)
                    | Lowered::SharedBarrier
                    | Lowered::SubgroupFence
                    | Lowered::MatrixStore(_)
            )
    )
}

/// By instruction. An `If` on a constant counts as unreachable, with its `Else` and `End`, and
/// leaves the arm that it takes.
fn reachable(unit: &Unit<'_>, function: &Function) -> Vec<bool> {
    struct Open {
        index: usize,
        entered: bool,
        condition: Option<bool>,
        /// Whether control can skip all its arms, because it has had no `Else` or default so far.
        skippable: bool,
    }
    let instructions = function.instructions();
    let mut reachable = vec![false; instructions.len()];
    // By construct: whether control comes out at its end.
    let mut left = vec![false; instructions.len()];
    let (mut open, mut here) = (Vec::<Open>::new(), true);
    for (index, instruction) in instructions.iter().enumerate() {
        let operands = || function.operands(instruction);
        reachable[index] = here;
        match (instruction.op, open.last_mut()) {
            (op, _) if op.opens_construct() => {
                let constant = operands().first().and_then(|it| it.as_constant());
                let constant = constant.filter(|_| op == Op::If);
                let condition = constant.map(|it| !unit.constants.is_zero(it));
                open.push(Open {
                    index,
                    entered: here,
                    condition,
                    skippable: matches!(op, Op::If | Op::Switch) && condition != Some(true),
                });
                reachable[index] &= condition.is_none();
                here &= op != Op::Switch && condition != Some(false);
            }
            (Op::Else | Op::Case, Some(construct)) => {
                left[construct.index] |= here;
                construct.skippable &= !operands().is_empty();
                reachable[index] = reachable[construct.index];
                here = construct.entered && construct.condition != Some(true);
            }
            (Op::End, Some(construct)) => {
                reachable[index] = reachable[construct.index];
                here &= instructions[construct.index].op != Op::Loop;
                here |= left[construct.index] || (construct.entered && construct.skippable);
                open.pop();
            }
            (op, _) if op.is_terminator() => {
                if let (Op::Break, Some(target)) =
                    (op, operands().first().and_then(|it| it.as_instruction()))
                {
                    left[target] |= here;
                }
                here = false;
            }
            _ => {}
        }
    }
    reachable
}
