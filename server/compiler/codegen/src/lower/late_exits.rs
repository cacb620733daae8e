//! Delays an exit from a loop if a value that the same iteration has read is used afterwards.
//!
//! Mesa's CPU drivers and SwiftShader keep running the loop for the invocations that stay in it,
//! and zero such a value for those that have left. Only values that reach the top of the loop are
//! safe. So the exit sets a flag and continues, and the top of the loop tests the flag.

#[cfg(test)]
mod tests;

use crate::Workaround;
use crate::unit::{Builder, Unit};
use foldhash::{HashMap, HashSet};
use spvc_ir::rewrite::{Rewriter, Step, rewrite};
use spvc_ir::{Function, Lowered, Op, Space, TypeId, Uses, Value};
use std::mem::discriminant;

/// Turns each such return into a break of the outermost loop, followed by the return.
pub(super) fn lower_returns(unit: &mut Unit<'_>) {
    lower(unit, Op::Return);
}

/// Delays such breaks. `exits` must have run, so that no break leaves more than one loop.
pub(super) fn lower_breaks(unit: &mut Unit<'_>) {
    lower(unit, Op::Break);
}

fn lower(unit: &mut Unit<'_>, exit: Op) {
    if !unit.needs(Workaround::DelayLoopExits)
        || !unit.functions.iter().any(|it| may_leave_loop(it, exit))
    {
        return;
    }
    let is_private = |ty| {
        matches!(
            unit.types.target_of(ty),
            Some((Space::Private | Space::Output, _))
        )
    };
    let mut lowering = LateExits {
        exit,
        private: unit.globals.iter().map(|it| is_private(it.ty)).collect(),
        late: HashMap::default(),
        loops: HashSet::default(),
        delayed_exits: HashMap::default(),
        open: Vec::new(),
    };
    rewrite(unit, &mut lowering);
}

fn may_leave_loop(function: &Function, exit: Op) -> bool {
    // The function's last instruction is outside every loop, so it is skipped.
    let mut inner = function.instructions().iter().rev().skip(1);
    let is_exit = |op| discriminant(&op) == discriminant(&exit);
    function.uses().contains(Uses::LOOP) && inner.any(|it| is_exit(it.op))
}

struct LateExits {
    exit: Op,
    /// By global: whether a driver keeps it in registers, like a local.
    private: Vec<bool>,
    /// By the index of each exit to replace: that of its loop.
    late: HashMap<usize, usize>,
    loops: HashSet<usize>,
    /// By the index of a loop.
    delayed_exits: HashMap<usize, DelayedExit>,
    /// The indices of the constructs that are open.
    open: Vec<usize>,
}

#[derive(Clone, Copy)]
struct DelayedExit {
    repetition: Value,
    flag: Value,
    /// Holds what is to be returned.
    result: Option<Value>,
}

/// What the instructions from a loop's start to the current one have done.
struct Iteration {
    start: usize,
    has_read: bool,
    /// Whether a variable from outside the loop has been stored to after a read.
    has_stored: bool,
}

impl LateExits {
    fn find(&self, function: &Function) -> HashMap<usize, usize> {
        let (mut late, mut iterations) = (HashMap::default(), Vec::<Iteration>::new());
        // For each construct that is open, whether it is a loop.
        let mut open = Vec::new();
        // Gives the index of the variable that a pointer points into, or `None` for a buffer or
        // shared memory.
        let declared = |pointer: Value| {
            let root = function.root(pointer);
            match function.definition(root)?.op {
                Op::Variable | Op::Parameter => root.as_instruction(),
                Op::Global(index) if self.private[index as usize] => Some(0),
                _ => None,
            }
        };
        for (index, instruction) in function.instructions().iter().enumerate() {
            let op = instruction.op;
            match op {
                Op::Loop => {
                    open.push(true);
                    iterations.push(Iteration {
                        start: index,
                        has_read: false,
                        has_stored: false,
                    });
                }
                _ if op.opens_construct() => open.push(false),
                Op::End if open.pop() == Some(true) => _ = iterations.pop(),
                _ => {}
            }
            let (Some(outermost), Some(innermost)) = (iterations.first(), iterations.last()) else {
                continue;
            };
            let operands = function.operands(instruction);
            let (reads, stores_to) = match op {
                Op::Break if op == self.exit => {
                    let is_late = innermost.has_stored
                        && operands[0] == Value::of_instruction(innermost.start);
                    late.extend(is_late.then_some((index, innermost.start)));
                    continue;
                }
                Op::Return if op == self.exit => {
                    let gives_value = operands.iter().any(|it| it.as_constant().is_none());
                    let has_pointers =
                        !function.parameters().is_empty() || self.private.contains(&true);
                    let is_late = (gives_value && outermost.has_read)
                        || (has_pointers && outermost.has_stored);
                    late.extend(is_late.then_some((index, outermost.start)));
                    continue;
                }
                // A driver may keep an array or a struct in memory, so a load of a part counts as a
                // read.
                Op::Load => (
                    declared(operands[0]).is_none() || function.root(operands[0]) != operands[0],
                    None,
                ),
                Op::Store => (false, declared(operands[0])),
                Op::Call(_) => (
                    true,
                    operands
                        .iter()
                        .filter(|it| {
                            function
                                .definition(**it)
                                .is_some_and(|it| it.op == Op::Variable)
                        })
                        .filter_map(|it| it.as_instruction())
                        .min(),
                ),
                Op::Atomic(_)
                | Op::Image(_)
                | Op::Subgroup(_)
                | Op::Raw(_)
                | Op::Lowered(Lowered::LoadAligned(_)) => (true, None),
                _ => continue,
            };
            for iteration in &mut iterations {
                iteration.has_read |= reads;
                iteration.has_stored |=
                    iteration.has_read && stores_to.is_some_and(|it| it < iteration.start);
            }
        }
        late
    }

    fn enter_loop(&mut self, b: &mut Builder<'_, '_>, step: &Step<'_>) -> Value {
        let unset = b.zero(TypeId::BOOL);
        let flag = b.variable(unset);
        let returns_value = self.exit == Op::Return && step.source.result != TypeId::VOID;
        // Without an initial value, a driver would see that only one value can reach the end, and
        // would optimize the variable away.
        let result = returns_value.then(|| {
            let zero = b.zero(step.source.result);
            b.variable(zero)
        });
        let repetition = step.copy(b);
        if self.exit == Op::Break {
            let is_set = b.load(flag);
            b.when(is_set, |b| _ = b.effect(Op::Break, &[repetition]));
        }
        self.delayed_exits.insert(
            step.index,
            DelayedExit {
                repetition,
                flag,
                result,
            },
        );
        repetition
    }
}

impl Rewriter<Unit<'_>> for LateExits {
    fn concerns(&self, function: &Function) -> bool {
        may_leave_loop(function, self.exit) && !self.find(function).is_empty()
    }

    fn start(&mut self, source: &Function) {
        self.late = self.find(source);
        self.loops = self.late.values().copied().collect();
        self.delayed_exits.clear();
    }

    fn instruction(&mut self, b: &mut Builder<'_, '_>, step: &Step<'_>) -> Value {
        self.open
            .extend(step.op.opens_construct().then_some(step.index));
        if self.loops.contains(&step.index) {
            return self.enter_loop(b, step);
        }
        if let Some(start) = self.late.get(&step.index) {
            let (exit, set) = (self.delayed_exits[start], b.constant(TypeId::BOOL, 1));
            b.store(exit.flag, set);
            if let Some(result) = exit.result {
                b.store(result, step.operands[0]);
            }
            let op = if step.op == Op::Return {
                Op::Break
            } else {
                Op::Continue
            };
            return b.effect(op, &[exit.repetition]);
        }
        let value = step.copy(b);
        if step.op == Op::End
            && let Some(exit) = self
                .open
                .pop()
                .and_then(|start| self.delayed_exits.get(&start))
            && self.exit == Op::Return
        {
            let is_set = b.load(exit.flag);
            b.when(is_set, |b| {
                let result = exit.result.map(|it| b.load(it));
                b.effect(Op::Return, result.as_slice());
            });
        }
        value
    }
}
