//! A module's blocks, the branches between them, and its loops.

use foldhash::{HashMap, HashSet};
use rspirv::spirv::Op;
use spvc_spirv::{Binary, Instruction, scan};

/// A block is referred to by its index in `blocks`.
pub(super) struct Flow<'a> {
    pub(super) blocks: Vec<Block<'a>>,
    /// Each comes after the loops inside it.
    pub(super) loops: Vec<Loop<'a>>,
}

#[derive(Default)]
pub(super) struct Block<'a> {
    /// All that follow the label, including debug information, which the optimizer copies too.
    pub(super) instructions: Vec<Instruction<'a>>,
    pub(super) successors: Vec<usize>,
    pub(super) predecessors: Vec<usize>,
}

pub(super) struct Loop<'a> {
    /// Its `OpLoopMerge`.
    pub(super) declaration: Instruction<'a>,
    pub(super) merge: usize,
    /// The header comes first. The blocks of inner loops are among them.
    pub(super) blocks: Vec<usize>,
}

impl<'a> Flow<'a> {
    pub(super) fn new(module: &Binary<'a>) -> Self {
        let labels = module.all(Op::Label).map(|it| it.id);
        let numbers: HashMap<_, _> = labels.zip(0..).collect();
        let (mut blocks, mut headers, mut current) = (Vec::new(), Vec::new(), None);
        for it in scan(module.words) {
            match (it.op, current) {
                (Op::Label, _) => {
                    current = Some(blocks.len());
                    blocks.push(Block::default());
                }
                (Op::FunctionEnd, _) => current = None,
                (op, Some(number)) => {
                    headers.extend((op == Op::LoopMerge).then_some((number, it)));
                    let targets = module.branch_targets(&it).unwrap_or_default();
                    let block = &mut blocks[number];
                    (block.successors).extend(targets.iter().filter_map(|it| numbers.get(&it.0)));
                    block.instructions.push(it);
                }
                _ => {}
            }
        }
        for number in 0..blocks.len() {
            for index in 0..blocks[number].successors.len() {
                let successor = blocks[number].successors[index];
                blocks[successor].predecessors.push(number);
            }
        }
        let as_loop = |(header, declaration): (usize, Instruction<'a>)| {
            let merge = *numbers.get(declaration.operands.first()?)?;
            Some(Loop {
                declaration,
                merge,
                blocks: reached(&blocks, header, merge),
            })
        };
        let mut loops: Vec<_> = headers.into_iter().filter_map(as_loop).collect();
        loops.sort_by_key(|it| it.blocks.len());
        Self { blocks, loops }
    }

    pub(super) fn instructions(&self, of: &Loop) -> impl Iterator<Item = &Instruction<'a>> {
        (of.blocks.iter()).flat_map(|it| &self.blocks[*it].instructions)
    }
}

/// The blocks that can be reached from `start` without passing `end`.
fn reached(blocks: &[Block], start: usize, end: usize) -> Vec<usize> {
    let mut seen = HashSet::from_iter([start, end]);
    let (mut found, mut done) = (vec![start], 0);
    while let Some(&block) = found.get(done) {
        found.extend(
            blocks[block]
                .successors
                .iter()
                .filter(|it| seen.insert(**it)),
        );
        done += 1;
    }
    found
}
