//! A function's reachable blocks as a graph, with its dominators and loops.

use crate::instruction::Id;
use crate::refusal::{Refusal, Result};
use crate::source::{Block, Function, Source, pattern};
use foldhash::HashMap;
use rspirv::spirv::Op;
use spvc_ir::limits::MAX_BRANCHES;

const MAX_BLOCKS: usize = MAX_BRANCHES * 4;

/// Blocks are numbered in reverse postorder, so only an edge that closes a loop goes back.
pub(crate) struct Graph<'f, 'a> {
    pub nodes: Vec<Node<'f, 'a>>,
    numbers: HashMap<Id, usize>,
}

pub(crate) struct Node<'f, 'a> {
    pub block: &'f Block<'a>,
    /// In the terminator's order, with the value that chooses each case of a switch.
    pub edges: Vec<(usize, Option<u64>)>,
    /// Each once, in order, without those that close a loop.
    pub predecessors: Vec<usize>,
    /// The blocks that branch back to it. With any, it heads a loop.
    pub latches: Vec<usize>,
    pub dominator: usize,
}

impl<'f, 'a> Graph<'f, 'a> {
    pub(crate) fn of(source: &Source<'a>, function: &'f Function<'a>) -> Result<Self> {
        if function.blocks.len() > MAX_BLOCKS {
            return Err(Refusal::over_limit(
                "a function has too many blocks",
                MAX_BLOCKS,
            ));
        }
        let order = reverse_postorder(source, function)?;
        let numbers: HashMap<_, _> = (order.iter().enumerate())
            .map(|(number, (block, _))| (block.label, number))
            .collect();
        let node = |(block, targets): (_, Targets)| Node {
            block,
            edges: targets
                .iter()
                .map(|(label, value)| (numbers[label], *value))
                .collect(),
            predecessors: Vec::new(),
            latches: Vec::new(),
            dominator: 0,
        };
        let nodes = order.into_iter().map(node).collect();
        let mut graph = Self { nodes, numbers };
        graph.link();
        graph.find_dominators()?;
        Ok(graph)
    }

    /// `None` for a block that cannot be reached.
    pub(crate) fn number(&self, label: Id) -> Option<usize> {
        self.numbers.get(&label).copied()
    }

    /// By block: the header of the innermost loop around it, not counting one that it heads.
    pub(crate) fn enclosing_loops(&self) -> Vec<Option<usize>> {
        let mut enclosing = vec![None; self.nodes.len()];
        // Inner loops first. A block that is already in one stands for that whole loop.
        for (header, node) in self.nodes.iter().enumerate().rev() {
            let mut pending = node.latches.clone();
            while let Some(mut member) = pending.pop() {
                while let Some(outer) = enclosing[member] {
                    member = outer;
                }
                if member != header {
                    enclosing[member] = Some(header);
                    pending.extend(&self.nodes[member].predecessors);
                }
            }
        }
        enclosing
    }

    fn link(&mut self) {
        for from in 0..self.nodes.len() {
            for index in 0..self.nodes[from].edges.len() {
                let to = self.nodes[from].edges[index].0;
                let Node {
                    predecessors,
                    latches,
                    ..
                } = &mut self.nodes[to];
                let list = if to > from { predecessors } else { latches };
                if list.last() != Some(&from) {
                    list.push(from);
                }
            }
        }
    }

    /// One pass is enough where every loop has one way in, and no other graph is taken.
    fn find_dominators(&mut self) -> Result<()> {
        for number in 1..self.nodes.len() {
            let predecessors = self.nodes[number].predecessors.iter().rev().copied();
            let common = predecessors.reduce(|a, b| self.common_dominator(a, b));
            self.nodes[number].dominator = common.unwrap_or(0);
        }
        for (header, node) in self.nodes.iter().enumerate() {
            let latches = node.latches.iter().rev();
            let common = latches
                .copied()
                .chain([header])
                .reduce(|a, b| self.common_dominator(a, b));
            if common != Some(header) {
                refuse!("the control flow is irreducible: a loop has more than one way in");
            }
        }
        Ok(())
    }

    fn common_dominator(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            let later = if a > b { &mut a } else { &mut b };
            *later = self.nodes[*later].dominator;
        }
        a
    }
}

type Targets = Vec<(Id, Option<u64>)>;

fn reverse_postorder<'f, 'a>(
    source: &Source<'a>,
    function: &'f Function<'a>,
) -> Result<Vec<(&'f Block<'a>, Targets)>> {
    let mut unseen: HashMap<_, _> = function.blocks.iter().map(|it| (it.label, it)).collect();
    let (mut order, mut path) = (Vec::new(), Vec::new());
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
            None => order.extend(path.pop().map(|(block, _, targets)| (block, targets))),
        }
    }
    order.reverse();
    let reached: foldhash::HashSet<_> = order.iter().map(|it| it.0.label).collect();
    match order
        .iter()
        .flat_map(|it| &it.1)
        .all(|it| reached.contains(&it.0))
    {
        true => Ok(order),
        false => Err(Refusal::malformed("a branch leaves its function")),
    }
}

fn targets(source: &Source, block: &Block) -> Result<Targets> {
    let it = &block.terminator;
    Ok(match it.op {
        Op::Branch => vec![(it.word(0)?, None)],
        Op::BranchConditional => vec![(it.word(1)?, None), (it.word(2)?, None)],
        Op::Switch => {
            let bits = source.type_of(it.word(0)?)?.word(0)?.clamp(1, 64);
            let (words, mask) = (bits.div_ceil(32) as usize, u64::MAX >> (64 - bits));
            let cases = it.from(2).chunks_exact(words + 1);
            let cases = cases.map(|case| (case[words], Some(pattern(&case[..words]) & mask)));
            cases.chain([(it.word(1)?, None)]).collect()
        }
        _ => Vec::new(),
    })
}
