//! A module's blocks, the branches between them, and its loops.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use rspirv::spirv::Op;

use super::module::Module;

/// Blocks go by their position here.
pub(super) struct Flow {
    pub(super) blocks: Vec<Block>,
    /// Each comes after the loops inside it.
    pub(super) loops: Vec<Loop>,
}

#[derive(Default)]
pub(super) struct Block {
    /// Of its instructions after the label.
    pub(super) places: Range<usize>,
    pub(super) successors: Vec<usize>,
    pub(super) predecessors: Vec<usize>,
}

pub(super) struct Loop {
    /// The place of its `OpLoopMerge`.
    pub(super) place: usize,
    pub(super) merge: usize,
    /// The header comes first. The blocks of inner loops are among them.
    pub(super) blocks: Vec<usize>,
}

impl Flow {
    pub(super) fn new(module: &Module) -> Self {
        let labels: Vec<_> = module.all(Op::Label).collect();
        let numbers: HashMap<_, _> = labels.iter().map(|it| it.1[0]).zip(0..).collect();
        let mut blocks: Vec<Block> = labels.iter().map(|_| Block::default()).collect();
        let mut headers = Vec::new();
        for (number, &(label, _)) in labels.iter().enumerate() {
            let mut end = label + 1;
            let mut targets = Vec::new();
            for instruction in &module.instructions[label + 1..] {
                match (instruction.op(), instruction.operands()) {
                    (Some(Op::Label | Op::FunctionEnd), _) => break,
                    (Some(Op::LoopMerge), [merge, ..]) => headers.push((number, end, *merge)),
                    (Some(Op::Branch), target) => targets.extend(target),
                    (Some(Op::BranchConditional), operands) => targets.extend(&operands[1..3]),
                    (Some(Op::Switch), [selector, rest @ ..]) => {
                        let bits = module.lane_of(*selector).map_or(32, |it| it.bits());
                        targets.extend(rest.iter().step_by(1 + bits.div_ceil(32) as usize));
                    }
                    _ => {}
                }
                end += 1;
            }
            blocks[number].places = label + 1..end;
            for target in targets.iter().map(|it| numbers[it]) {
                blocks[number].successors.push(target);
                blocks[target].predecessors.push(number);
            }
        }
        let as_loop = |(header, place, merge)| {
            let merge = numbers[&merge];
            Loop {
                place,
                merge,
                blocks: reached(&blocks, header, merge),
            }
        };
        let mut loops: Vec<_> = headers.into_iter().map(as_loop).collect();
        loops.sort_by_key(|it| it.blocks.len());
        Self { blocks, loops }
    }

    /// The places of the loop's instructions.
    pub(super) fn places(&self, of: &Loop) -> impl Iterator<Item = usize> {
        (of.blocks.iter()).flat_map(|it| self.blocks[*it].places.clone())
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
