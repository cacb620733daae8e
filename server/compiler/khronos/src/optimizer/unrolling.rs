//! Lets the optimizer unroll only the loops for which it is sure to be right.
//!
//! It counts a loop's rounds as if the counter could not wrap, and copies the loop that many times.
//! So it loses the last test, with all that the test does or computes. It also takes the true branch
//! for the body, and leaves the decorations off its copies.

use foldhash::{HashMap, HashSet};
use rspirv::spirv::{Decoration, LoopControl, Op};
use spvc_frontend::words::HEADER_WORDS;

use super::{
    flow::{Block, Flow, Loop},
    module::{Edit, Lane, Module, for_each_use, result},
    passes::Guard,
    size::Size,
};

/// The position of the loop control among the operands of `OpLoopMerge`.
const CONTROL: usize = 2;
const UNROLL: u32 = LoopControl::UNROLL.bits();
/// No valid module has both bits, and the optimizer unrolls no loop that has.
const HELD: u32 = UNROLL | LoopControl::DONT_UNROLL.bits();

pub(super) const GUARD: Guard = Guard {
    may_apply: |module| module.all(Op::LoopMerge).any(|it| it.1[CONTROL] == UNROLL),
    apply: hold,
};

fn hold<'a>(module: &'a Module<'a>) -> Edit<'a> {
    let (flow, facts) = (Flow::new(module), Facts::of(module));
    let size_of = |block: &Block| Size {
        blocks: 1,
        instructions: block.places.len() as u64 + 1,
    };
    let mut sizes: Vec<_> = flow.blocks.iter().map(size_of).collect();
    let mut whole = sizes.iter().copied().fold(Size::default(), Size::plus);
    let mut edit = module.edit();
    for candidate in &flow.loops {
        if module.instructions[candidate.place].operands()[CONTROL] != UNROLL {
            continue;
        }
        let parts = candidate.blocks.iter().map(|it| sizes[*it]);
        let size = parts.fold(Size::default(), Size::plus);
        let grown = |rounds| (rounds, whole.plus(size.times(rounds - 1)));
        match facts.rounds(&flow, candidate).map(grown) {
            Some((rounds, grown)) if grown.can_be_optimized() && grown.can_share_values() => {
                whole = grown;
                for block in &candidate.blocks {
                    sizes[*block] = sizes[*block].times(rounds);
                }
            }
            _ => edit.change(candidate.place, CONTROL, HELD),
        }
    }
    edit
}

/// Gives the held loops their hint back, for the driver.
pub(super) fn release(words: &mut [u32]) {
    let mut at = HEADER_WORDS;
    while let Some(&first) = words.get(at) {
        if first & 0xffff == Op::LoopMerge as u32 && words[at + 1 + CONTROL] == HELD {
            words[at + 1 + CONTROL] = UNROLL;
        }
        at += first as usize >> 16;
    }
}

struct Facts<'a> {
    module: &'a Module<'a>,
    /// At most how often each id is used in a function.
    uses: HashMap<u32, u32>,
    /// The ids with a decoration that their meaning depends on.
    decorated: HashSet<u32>,
}

impl<'a> Facts<'a> {
    fn of(module: &'a Module<'a>) -> Self {
        let mut uses = HashMap::default();
        let all = module.instructions.iter();
        for instruction in all.skip_while(|it| it.op() != Some(Op::Function)) {
            for_each_use(*instruction, |at, _| {
                *uses.entry(instruction.operands()[at]).or_insert(0) += 1;
            });
        }
        let decorations = module.all(Op::Decorate).map(|it| it.1);
        let decorated = decorations.filter(|it| it[1] != Decoration::RelaxedPrecision as u32);
        let grouped = module.all(Op::GroupDecorate).flat_map(|it| it.1).copied();
        Self {
            module,
            uses,
            decorated: decorated.map(|it| it[0]).chain(grouped).collect(),
        }
    }

    /// How often the body runs, which is at least once, if the loop can be unrolled.
    fn rounds(&self, flow: &Flow, of: &Loop) -> Option<u64> {
        let instructions = &self.module.instructions;
        let mut results = flow.places(of).filter_map(|it| result(instructions[it]));
        let after = &instructions[flow.blocks[of.merge].places.clone()];
        if results.any(|it| self.decorated.contains(&it))
            || after.iter().any(|it| it.op() == Some(Op::Phi))
        {
            return None;
        }
        let (test, &[_, _, counter, limit]) = self.module.definition(self.test(flow, of)?)? else {
            return None;
        };
        let header = &instructions[flow.blocks[of.blocks[0]].places.clone()];
        let phi = header.iter().find(|it| result(**it) == Some(counter))?;
        let (Some(Op::Phi), &[_, _, first, _, second, _]) = (phi.op(), phi.operands()) else {
            return None;
        };
        [(first, second), (second, first)]
            .into_iter()
            .find_map(|(start, next)| self.count(test, start, self.step(counter, next)?, limit))
    }

    /// The condition on which the loop goes on, if the loop starts by testing it and nothing else.
    fn test(&self, flow: &Flow, of: &Loop) -> Option<u32> {
        let (mut block, mut computed) = (&flow.blocks[of.blocks[0]], Vec::new());
        let mut is_header = true;
        loop {
            for instruction in &self.module.instructions[block.places.clone()] {
                match (instruction.op()?, instruction.operands()) {
                    (Op::Phi | Op::LoopMerge, _) if is_header => {}
                    (Op::Line | Op::NoLine | Op::Branch, _) => {}
                    (Op::BranchConditional, &[condition, ..]) => {
                        let exits = block.successors.iter().map(|it| *it == of.merge);
                        let is_alone = computed == [condition] && self.uses[&condition] == 1;
                        return (is_alone && exits.eq([false, true])).then_some(condition);
                    }
                    (op, [_, id, ..]) if is_plain(op) => {
                        computed.extend(self.uses.contains_key(id).then_some(*id))
                    }
                    _ => return None,
                }
            }
            (block, is_header) = (&flow.blocks[*block.successors.first()?], false);
            if block.predecessors.len() != 1 {
                return None;
            }
        }
    }

    /// What `next` adds to the counter. The optimizer reads one word of it, with its type's sign.
    fn step(&self, counter: u32, next: u32) -> Option<i128> {
        let (op, &[_, _, from, step]) = self.module.definition(next)? else {
            return None;
        };
        let step = i32::try_from(self.as_typed(step)?).ok()?;
        match op {
            Op::IAdd if from == counter => Some(step.into()),
            Op::ISub if from == counter => Some(-i128::from(step)),
            _ => None,
        }
    }

    fn count(&self, test: Op, start: u32, step: i128, limit: u32) -> Option<u64> {
        let (is_signed, direction, slack) = match test {
            Op::SLessThan => (true, 1, 0),
            Op::ULessThan => (false, 1, 0),
            Op::SLessThanEqual => (true, 1, 1),
            Op::ULessThanEqual => (false, 1, 1),
            Op::SGreaterThan => (true, -1, 0),
            Op::UGreaterThan => (false, -1, 0),
            Op::SGreaterThanEqual => (true, -1, 1),
            Op::UGreaterThanEqual => (false, -1, 1),
            _ => return None,
        };
        // The optimizer counts in an `i64`, with the signs of the types and not that of the test.
        let bits = self.module.lane_of(start)?.bits().min(62);
        let range = match is_signed {
            true => -1 << (bits - 1)..1 << (bits - 1),
            false => 0..1 << bits,
        };
        let read = |id| {
            let value = self.module.integer(id, is_signed)?;
            (self.as_typed(id)? == value && range.contains(&value)).then_some(value)
        };
        let (start, limit) = (read(start)?, read(limit)?);
        let distance = u64::try_from((limit - start) * direction + slack).ok()?;
        let stride = u64::try_from(step * direction).ok().filter(|it| *it > 0)?;
        let rounds = distance.div_ceil(stride);
        (rounds > 0 && range.contains(&(start + i128::from(rounds) * step))).then_some(rounds)
    }

    fn as_typed(&self, constant: u32) -> Option<i128> {
        match self.module.lane_of(constant)? {
            Lane::Int { is_signed, .. } => self.module.integer(constant, is_signed),
            _ => None,
        }
    }
}

/// Whether it only computes its result from its operands.
fn is_plain(op: Op) -> bool {
    let is_within = |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
    is_within(Op::VectorExtractDynamic, Op::Transpose) || is_within(Op::ConvertFToU, Op::BitCount)
}
