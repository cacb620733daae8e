//! Rewrites each switch so that its selector is a `u32`.

#[cfg(test)]
mod tests;

use crate::unit::{Builder, Unit};
use foldhash::HashMap;
use spvc_ir::rewrite::{Rewriter, Step, rewrite};
use spvc_ir::{Function, Math, Op, TypeId, Uses, Value};

pub(super) fn lower(unit: &mut Unit<'_>) {
    rewrite(unit, &mut Switches::default());
}

#[derive(Default)]
struct Switches {
    /// By the index of a `Switch`: the indices of its cases.
    cases: HashMap<usize, Vec<usize>>,
}

impl Rewriter<Unit<'_>> for Switches {
    fn concerns(&self, function: &Function) -> bool {
        function.uses().contains(Uses::SWITCH)
    }

    fn start(&mut self, source: &Function) {
        self.cases.clear();
        let mut open = Vec::new();
        for (index, instruction) in source.instructions().iter().enumerate() {
            match (instruction.op, open.last()) {
                (op, _) if op.opens_construct() => open.push(index),
                (Op::End, _) => drop(open.pop()),
                (Op::Case, Some(switch)) => self.cases.entry(*switch).or_default().push(index),
                _ => {}
            }
        }
    }

    fn instruction(&mut self, b: &mut Builder<'_, '_>, step: &Step<'_>) -> Value {
        let (Op::Switch | Op::Case, Some(&first)) = (step.op, step.operands.first()) else {
            return step.copy(b);
        };
        let operands: Vec<_> = if b.types.bits(b.ty(first)) <= 32 {
            step.operands
                .iter()
                .map(|it| b.cast(*it, TypeId::U32))
                .collect()
        } else if step.op == Op::Case {
            vec![b.word(step.index as u32)]
        } else {
            // A wide selector is compared with each value, and the index of the matching case
            // becomes the new selector.
            let mut chosen = b.word(0);
            for &case in self.cases.get(&step.index).into_iter().flatten() {
                for &value in step.source.operands(&step.source.instructions()[case]) {
                    let (matches, case) = (b.compare(Math::Eq, first, value), b.word(case as u32));
                    chosen = b.select(matches, case, chosen);
                }
            }
            vec![chosen]
        };
        b.effect(step.op, &operands)
    }
}
