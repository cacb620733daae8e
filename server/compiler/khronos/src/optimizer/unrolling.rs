//! Lets the optimizer unroll only the loops for which it is sure to be right.
//!
//! It counts a loop's iterations as if the counter could not wrap, and copies the loop that many times.
//! So it loses the last test, with all that the test does or computes. It also takes the true branch
//! for the body, and leaves the decorations off its copies.

use foldhash::{HashMap, HashSet};
use rspirv::spirv::{Decoration, LoopControl, Op};
use spvc_spirv::{Binary, Instruction, NumberKind, Patch, scan, scan_for};

use super::{
    flow::{Block, Flow, Loop},
    passes::Guard,
    size::Size,
};

/// The position of the loop control among the operands of `OpLoopMerge`.
const CONTROL: usize = 2;
const UNROLL: u32 = LoopControl::UNROLL.bits();
/// No valid module has both bits, and the optimizer unrolls no loop that has.
const HELD: u32 = UNROLL | LoopControl::DONT_UNROLL.bits();

pub(super) const GUARD: Guard = Guard {
    may_apply: |words| scan_for(words, Op::LoopMerge).any(|it| it.operands[CONTROL] == UNROLL),
    apply: hold,
};

/// Marks each loop that must not be unrolled as [`HELD`].
fn hold<'a>(module: &Binary<'a>) -> Patch<'a> {
    let (flow, facts) = (Flow::new(module), Facts::of(module));
    let size_of = |block: &Block| Size {
        blocks: 1,
        instructions: block.instructions.len() as u64 + 1,
    };
    let mut sizes: Vec<_> = flow.blocks.iter().map(size_of).collect();
    let mut whole = sizes.iter().copied().fold(Size::default(), Size::plus);
    let mut patch = Patch::new(module.words);
    for candidate in &flow.loops {
        if candidate.declaration.operands[CONTROL] != UNROLL {
            continue;
        }
        let parts = candidate.blocks.iter().map(|it| sizes[*it]);
        let size = parts.fold(Size::default(), Size::plus);
        let grown = |iterations| (iterations, whole.plus(size.times(iterations - 1)));
        match facts.iterations(&flow, candidate).map(grown) {
            Some((iterations, grown)) if grown.can_be_optimized() && grown.can_share_values() => {
                whole = grown;
                for block in &candidate.blocks {
                    sizes[*block] = sizes[*block].times(iterations);
                }
            }
            _ => patch.set_operand(&candidate.declaration, CONTROL, HELD),
        }
    }
    patch
}

/// Gives the loops that were held back their `Unroll` hint again, for the driver.
pub(super) fn restore_hints(words: &[u32]) -> Vec<u32> {
    let mut patch = Patch::new(words);
    for it in scan_for(words, Op::LoopMerge).filter(|it| it.operands[CONTROL] == HELD) {
        patch.set_operand(&it, CONTROL, UNROLL);
    }
    patch.finish()
}

struct Facts<'a> {
    module: &'a Binary<'a>,
    /// An upper bound on the uses of each id inside functions.
    uses: HashMap<u32, u32>,
    /// The ids with a decoration that their meaning depends on.
    decorated: HashSet<u32>,
}

impl<'a> Facts<'a> {
    fn of(module: &'a Binary<'a>) -> Self {
        let mut uses = HashMap::default();
        for it in scan(module.words).skip_while(|it| it.op != Op::Function) {
            for (position, _) in it.possible_ids() {
                *uses.entry(it.operands[position]).or_insert(0) += 1;
            }
        }
        let decorations = module.all(Op::Decorate).map(|it| it.operands);
        let decorated = decorations.filter(|it| it[1] != Decoration::RelaxedPrecision as u32);
        let grouped = module
            .all(Op::GroupDecorate)
            .flat_map(|it| it.operands)
            .copied();
        Self {
            module,
            uses,
            decorated: decorated.map(|it| it[0]).chain(grouped).collect(),
        }
    }

    /// How often the body runs, which is at least once, if the loop can be unrolled.
    fn iterations(&self, flow: &Flow, of: &Loop) -> Option<u64> {
        let after = &flow.blocks[of.merge].instructions;
        if flow
            .instructions(of)
            .any(|it| self.decorated.contains(&it.id))
            || after.iter().any(|it| it.op == Op::Phi)
        {
            return None;
        }
        let test = self.module.get(self.test(flow, of)?)?;
        let (test, &[counter, limit]) = (test.op, test.operands) else {
            return None;
        };
        let header = &flow.blocks[of.blocks[0]].instructions;
        let phi = header.iter().find(|it| it.id == counter)?;
        let (Op::Phi, &[first, _, second, _]) = (phi.op, phi.operands) else {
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
            for instruction in &block.instructions {
                match (instruction.op, instruction.operands) {
                    (Op::Phi | Op::LoopMerge, _) if is_header => {}
                    (Op::Line | Op::NoLine | Op::Branch, _) => {}
                    (Op::BranchConditional, &[condition, ..]) => {
                        let exits = block.successors.iter().map(|it| *it == of.merge);
                        let is_alone = computed == [condition] && self.uses[&condition] == 1;
                        return (is_alone && exits.eq([false, true])).then_some(condition);
                    }
                    (op, _) if is_plain(op) => computed
                        .extend(Some(instruction.id).filter(|id| self.uses.contains_key(id))),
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
        let Instruction {
            op,
            operands: &[from, step],
            ..
        } = self.module.get(next)?
        else {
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
        let bits = self.module.number_type_of(start)?.bits.min(62);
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
        let iterations = distance.div_ceil(stride);
        (iterations > 0 && range.contains(&(start + i128::from(iterations) * step)))
            .then_some(iterations)
    }

    fn as_typed(&self, constant: u32) -> Option<i128> {
        let ty = self.module.number_type_of(constant)?;
        self.module.integer(constant, ty.kind == NumberKind::Signed)
    }
}

/// Whether an instruction only computes its result from its operands.
fn is_plain(op: Op) -> bool {
    let is_within = |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
    is_within(Op::VectorExtractDynamic, Op::Transpose) || is_within(Op::ConvertFToU, Op::BitCount)
}
