//! Numbers a function's blocks in reverse postorder, so that each comes after those that dominate it.

use crate::{Refusal, Result};
use foldhash::HashMap;
use spvc_ir::limits::MAX_BRANCHES;
use spvc_spirv::{Block, Function, Id, Module, Targets};

const MAX_BLOCKS: usize = MAX_BRANCHES * 4;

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
        let blocks = source.reverse_postorder(function)?;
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
