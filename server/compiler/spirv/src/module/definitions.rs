//! Where each id is defined.

use crate::instruction::Id;
use foldhash::HashMap;

/// Ids are nearly always small, so most index a vector. The rest go in a map, which keeps memory
/// linear in the module's size whatever its header claims.
#[derive(Default)]
pub(super) struct Definitions {
    /// 0 means undefined, since the header is at that offset.
    dense: Vec<u32>,
    sparse: HashMap<Id, u32>,
}

impl Definitions {
    pub(super) fn for_module(words: &[u32]) -> Self {
        let bound = words.get(3).map_or(0, |it| *it as usize);
        Self {
            dense: vec![0; bound.min(words.len())],
            sparse: HashMap::default(),
        }
    }

    /// Returns false if the id was already defined.
    #[inline]
    pub(super) fn insert(&mut self, id: Id, offset: u32) -> bool {
        match self.dense.get_mut(id as usize) {
            Some(slot) => std::mem::replace(slot, offset) == 0,
            None => self.sparse.insert(id, offset).is_none(),
        }
    }

    #[inline]
    pub(super) fn offset(&self, id: Id) -> Option<usize> {
        let found = self.dense.get(id as usize).or_else(|| self.sparse.get(&id));
        found.map(|it| *it as usize).filter(|it| *it != 0)
    }
}
