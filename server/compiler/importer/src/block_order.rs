//! Numbers a function's blocks in reverse postorder, so that each comes after those that dominate it.

use crate::{Refusal, Result};
use foldhash::HashMap;
use rspirv::spirv::Op;
use smallvec::{SmallVec, smallvec};
use spvc_ir::limits::MAX_BRANCHES;
use spvc_spirv::{Block, Function, Id, Module, pattern};

const MAX_BLOCKS: usize = MAX_BRANCHES * 4;

/// The labels that a terminator names, each with its value if it is a case of a switch. The default
/// comes last.
pub(crate) type Targets = SmallVec<[(Id, Option<u64>); 2]>;

/// Leaves out the blocks that are never reached.
pub(crate) struct BlockOrder<'f, 'a> {
    pub blocks: Vec<(&'f Block<'a>, Targets)>,
    numbers: HashMap<Id, u32>,
}

impl<'f, 'a> BlockOrder<'f, 'a> {
    pub(crate) fn of(source: &Module<'a>, function: &'f Function<'a>) -> Result<Self> {
        if function.blocks.len() > MAX_BLOCKS {
            let what = "a function has too many blocks";
            return Err(Refusal::over_limit(what, MAX_BLOCKS));
        }
        let mut unseen: HashMap<_, _> = function.blocks.iter().map(|it| (it.label, it)).collect();
        let (mut blocks, mut path) = (Vec::new(), Vec::new());
        let mut next = function.blocks.first().map(|it| it.label);
        loop {
            if let Some(block) = next.and_then(|label| unseen.remove(&label)) {
                let targets = targets(source, block)?;
                path.push((block, targets.len(), targets));
            }
            let Some((_, left, targets)) = path.last_mut() else {
                break;
            };
            next = left.checked_sub(1).map(|index| targets[index].0);
            match next {
                Some(_) => *left -= 1,
                None => blocks.extend(path.pop().map(|(block, _, targets)| (block, targets))),
            }
        }
        blocks.reverse();
        let numbers: HashMap<_, _> = blocks.iter().map(|it| it.0.label).zip(0..).collect();
        let mut targets = blocks.iter().flat_map(|it| &it.1);
        match targets.all(|it| numbers.contains_key(&it.0)) {
            true => Ok(Self { blocks, numbers }),
            false => Err(Refusal::malformed("a branch leaves its function")),
        }
    }

    /// `None` for a block that is never reached.
    pub(crate) fn number(&self, label: Id) -> Option<u32> {
        self.numbers.get(&label).copied()
    }
}

fn targets(source: &Module, block: &Block) -> Result<Targets> {
    let it = &block.terminator;
    Ok(match it.op {
        Op::Branch => smallvec![(it.word(0)?, None)],
        Op::BranchConditional => smallvec![(it.word(1)?, None), (it.word(2)?, None)],
        Op::Switch => {
            let bits = source.type_of(it.word(0)?)?.word(0)?.clamp(1, 64);
            let words = bits.div_ceil(32) as usize;
            let cases = it.from(2).chunks_exact(words + 1);
            let cases = cases.map(|case| (case[words], Some(pattern(&case[..words]))));
            cases.chain([(it.word(1)?, None)]).collect()
        }
        _ => Targets::new(),
    })
}
