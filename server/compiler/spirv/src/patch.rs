//! Changes a few instructions of a module, and leaves every other word as it is.

use crate::instruction::{Id, Instruction};
use crate::words::BOUND;
use rspirv::spirv::Op;
use std::borrow::Cow;
use std::ops::Range;

/// A list of changes. Offsets are those of the original words until [`Self::finish`].
///
/// The words of a new instruction are all that follow its opcode, including its type and result.
pub struct Patch<'a> {
    /// The original, with the changes that move nothing.
    words: Cow<'a, [u32]>,
    /// The offset of each new instruction, and its words in `added`.
    insertions: Vec<(u32, Range<usize>)>,
    added: Vec<u32>,
    removals: Vec<u32>,
}

impl<'a> Patch<'a> {
    pub fn new(words: &'a [u32]) -> Self {
        Self {
            words: Cow::Borrowed(words),
            insertions: Vec::new(),
            added: Vec::new(),
            removals: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        let is_untouched = matches!(self.words, Cow::Borrowed(_));
        is_untouched && self.insertions.is_empty() && self.removals.is_empty()
    }

    /// Raises the module's bound, so the module must have a header.
    pub fn new_id(&mut self) -> Id {
        let id = self.words[BOUND];
        self.words.to_mut()[BOUND] = id.saturating_add(1);
        id
    }

    /// The offset just after the instruction that starts at `offset`.
    pub fn end_of(&self, offset: u32) -> u32 {
        offset + (self.words[offset as usize] >> 16)
    }

    /// Adds an instruction before the one at `offset`, and after any that were added there already.
    pub fn insert(&mut self, offset: u32, op: Op, words: &[u32]) {
        let start = self.added.len();
        self.added.push((words.len() as u32 + 1) << 16 | op as u32);
        self.added.extend(words);
        self.insertions.push((offset, start..self.added.len()));
    }

    /// Like [`Self::insert`], for an instruction with a type and a new result, which it returns.
    pub fn insert_value(&mut self, offset: u32, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.new_id();
        self.insert(offset, op, &[&[ty, id], operands].concat());
        id
    }

    pub fn remove(&mut self, offset: u32) {
        self.removals.push(offset);
    }

    pub fn replace(&mut self, offset: u32, op: Op, words: &[u32]) {
        self.insert(offset, op, words);
        self.remove(offset);
    }

    pub fn set_opcode(&mut self, it: &Instruction, op: Op) {
        let first = &mut self.words.to_mut()[it.offset as usize];
        *first = *first & !0xffff | op as u32;
    }

    /// Changes `it.operands[position]`, which must exist.
    pub fn set_operand(&mut self, it: &Instruction, position: usize, word: u32) {
        let end = self.end_of(it.offset) as usize;
        self.words.to_mut()[end - it.operands.len()..end][position] = word;
    }

    pub fn finish(mut self) -> Vec<u32> {
        if self.insertions.is_empty() && self.removals.is_empty() {
            return self.words.into_owned();
        }
        // The sort is stable, so at each offset the insertions stay in order and before the removal.
        let insertions = self.insertions.drain(..).map(|(at, new)| (at, Some(new)));
        let removals = self.removals.iter().map(|at| (*at, None));
        let mut changes: Vec<_> = insertions.chain(removals).collect();
        changes.sort_by_key(|change| change.0);

        let mut edited = Vec::with_capacity(self.words.len() + self.added.len());
        let mut copied = 0;
        for (offset, new) in changes {
            edited.extend(self.words.get(copied..offset as usize).unwrap_or_default());
            copied = copied.max(offset as usize);
            match new {
                Some(new) => edited.extend(&self.added[new]),
                None => copied = self.end_of(offset) as usize,
            }
        }
        edited.extend(&self.words[copied..]);
        edited
    }
}
