//! The branches between a function's blocks.

use crate::{Binary, Block, Function, Id, Instruction, Result, pattern};
use foldhash::HashMap;
use rspirv::spirv::Op;
use smallvec::{SmallVec, smallvec};

/// Labels, each with the value that chooses it if it is a case of a switch.
pub type Targets = SmallVec<[(Id, Option<u64>); 2]>;

impl Binary<'_> {
    /// The labels that a terminator can go to, in the order of its operands, except that a switch's
    /// default comes last.
    pub fn branch_targets(&self, terminator: &Instruction) -> Result<Targets> {
        let it = terminator;
        Ok(match it.op {
            Op::Branch => smallvec![(it.word(0)?, None)],
            Op::BranchConditional => smallvec![(it.word(1)?, None), (it.word(2)?, None)],
            Op::Switch => {
                let bits = self.type_of(it.word(0)?)?.word(0)?.clamp(1, 64);
                let (words, mask) = (bits.div_ceil(32) as usize, u64::MAX >> (64 - bits));
                let cases = it.from(2).chunks_exact(words + 1);
                let cases = cases.map(|case| (case[words], Some(pattern(&case[..words]) & mask)));
                cases.chain([(it.word(1)?, None)]).collect()
            }
            _ => Targets::new(),
        })
    }

    /// The reachable blocks with their targets, in an order that puts each block after those that
    /// dominate it. A target that is not a block of this function is listed, but not followed.
    pub fn reverse_postorder<'f, 'a>(
        &self,
        function: &'f Function<'a>,
    ) -> Result<Vec<(&'f Block<'a>, Targets)>> {
        let mut unseen: HashMap<_, _> = function.blocks.iter().map(|it| (it.label, it)).collect();
        // `path` has each block on the way from the entry, and how many of its targets are left to visit.
        let (mut order, mut path) = (Vec::with_capacity(unseen.len()), Vec::new());
        let mut next = function.blocks.first().map(|it| it.label);
        loop {
            if let Some(block) = next.take().and_then(|label| unseen.remove(&label)) {
                let targets = self.branch_targets(&block.terminator)?;
                path.push((targets.len(), (block, targets)));
            }
            match path.last_mut() {
                None => break,
                Some((0, _)) => order.extend(path.pop().map(|it| it.1)),
                Some((left, (_, targets))) => {
                    *left -= 1;
                    next = Some(targets[*left].0);
                }
            }
        }
        order.reverse();
        Ok(order)
    }
}
