//! Rewrites each `break` and `continue` that crosses more constructs than a shader allows. A shader
//! can only break or continue its innermost loop, or leave its innermost block or switch. OpenCL
//! allows more, but `late_exits` needs this form there too.
//!
//! A longer exit stores its number in a variable and leaves the innermost construct. A test after
//! each construct then either completes the exit or leaves the next construct.

#[cfg(test)]
mod tests;

use crate::Workaround;
use crate::unit::{Builder, Unit};
use spvc_ir::rewrite::{Rewriter, Step, rewrite};
use spvc_ir::{Function, Math, Op, Uses, Value};

pub(super) fn lower(unit: &mut Unit<'_>) {
    let is_strict = unit.needs(Workaround::NoLoopBreakFromSwitch);
    rewrite(
        unit,
        &mut Exits {
            is_strict,
            ..Exits::default()
        },
    );
}

#[derive(Default)]
struct Exits {
    /// Whether a loop cannot be left from inside a switch or block either, as in GLSL.
    is_strict: bool,
    open: Vec<Construct>,
    /// Holds the number of the exit that is under way, or 0.
    pending: Option<Value>,
}

struct Construct {
    op: Op,
    opener: Value,
    /// The exits that have left it and must still go further.
    passing: Vec<Exit>,
}

/// A `Break` or `Continue`, and its construct.
type Exit = (Op, Value);

impl Exits {
    fn enter(&mut self, op: Op, opener: Value) {
        let passing = Vec::new();
        self.open.push(Construct {
            op,
            opener,
            passing,
        });
    }

    fn is_direct(&self, (op, target): Exit) -> bool {
        let mut outward = self.open.iter().rev().filter(|it| it.op != Op::If);
        let innermost = outward.clone().next();
        let innermost_loop = outward
            .find(|it| it.op == Op::Loop)
            .filter(|_| op == Op::Continue || !self.is_strict);
        [innermost, innermost_loop]
            .iter()
            .flatten()
            .any(|it| it.opener == target)
    }

    /// Breaks out of the innermost loop, block or switch, and records that these exits continue
    /// after it.
    fn pass_on(&mut self, b: &mut Builder<'_, '_>, exits: &[Exit]) -> Value {
        let innermost = self.open.iter_mut().rfind(|it| it.op != Op::If);
        let innermost = innermost.expect("an exit is inside its construct");
        for exit in exits {
            if !innermost.passing.contains(exit) {
                innermost.passing.push(*exit);
            }
        }
        b.effect(Op::Break, &[innermost.opener])
    }

    fn resume(&mut self, b: &mut Builder<'_, '_>, pending: Value, exits: Vec<Exit>) {
        let (under_way, none) = (b.load(pending), b.word(0));
        let (direct, longer): (Vec<_>, _) = exits.into_iter().partition(|it| self.is_direct(*it));
        for exit in direct {
            let number = number(b, exit);
            let is_this = b.compare(Math::Eq, under_way, number);
            b.when(is_this, |b| {
                b.store(pending, none);
                b.effect(exit.0, &[exit.1]);
            });
        }
        if !longer.is_empty() {
            let is_any = b.compare(Math::Ne, under_way, none);
            b.when(is_any, |b| _ = self.pass_on(b, &longer));
        }
    }
}

impl Rewriter<Unit<'_>> for Exits {
    fn concerns(&self, function: &Function) -> bool {
        let mut walk = Self {
            is_strict: self.is_strict,
            ..Self::default()
        };
        let is_long = |(index, instruction): (usize, &spvc_ir::Instruction)| {
            match instruction.op {
                Op::Break | Op::Continue => {
                    return !walk.is_direct((instruction.op, function.operands(instruction)[0]));
                }
                Op::End => drop(walk.open.pop()),
                op if op.opens_construct() => walk.enter(op, Value::of_instruction(index)),
                _ => {}
            }
            false
        };
        function.uses().contains(Uses::BREAK_OR_CONTINUE)
            && function.instructions().iter().enumerate().any(is_long)
    }

    fn start(&mut self, _: &Function) {
        self.pending = None;
    }

    fn instruction(&mut self, b: &mut Builder<'_, '_>, step: &Step<'_>) -> Value {
        if step.op == Op::Parameter {
            return step.copy(b);
        }
        let none = b.word(0);
        let pending = *self.pending.get_or_insert_with(|| b.variable(none));
        if let (Op::Break | Op::Continue, &[target]) = (step.op, step.operands)
            && !self.is_direct((step.op, target))
        {
            let number = number(b, (step.op, target));
            b.store(pending, number);
            return self.pass_on(b, &[(step.op, target)]);
        }
        let value = b.push_exactly(step.op, step.ty, step.operands);
        if step.op.opens_construct() {
            self.enter(step.op, value);
        } else if step.op == Op::End
            && let Some(closed) = self.open.pop()
            && !closed.passing.is_empty()
        {
            self.resume(b, pending, closed.passing);
        }
        value
    }
}

fn number(b: &mut Builder<'_, '_>, (op, target): Exit) -> Value {
    let construct = target.as_instruction().unwrap_or(0) as u32;
    b.word(construct * 2 + 1 + u32::from(op == Op::Continue))
}
