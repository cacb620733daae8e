//! A function's blocks as a graph, with its dominators and loops.

use smallvec::{SmallVec, smallvec};
use spvc_ir::{Constants, Function, Imported, Op, Value};
use std::ops::Range;

/// Blocks are numbered in reverse postorder, so only an edge that closes a loop goes back.
pub(super) struct Graph {
    pub nodes: Vec<Node>,
}

#[derive(Default)]
pub(super) struct Node {
    /// The indices of its instructions, without its label, its merge and its branch.
    pub code: Range<usize>,
    /// The condition or the selector of its branch.
    pub chooser: Option<Value>,
    pub is_switch: bool,
    /// Each successor, with its value if it is a case of a switch. The default comes last.
    pub edges: SmallVec<[(usize, Option<Value>); 2]>,
    /// What a shader states of the construct that it heads, if that block is ever reached.
    pub merge_block: Option<usize>,
    pub continue_target: Option<usize>,
    /// Each once, in order, without those that close a loop.
    pub predecessors: SmallVec<[usize; 2]>,
    /// The blocks that branch back to it. With any, it heads a loop.
    pub latches: SmallVec<[usize; 2]>,
    pub dominator: usize,
}

impl Graph {
    /// If a loop has more than one way in, the error is the graph without its dominators.
    pub(super) fn of(function: &Function, constants: &Constants) -> Result<Self, Self> {
        let stated = |value: &Value| {
            let number = constants.bits(value.as_constant()?)? as u32;
            (number != Imported::NO_BLOCK).then_some(number as usize)
        };
        let block = |value| stated(value).expect("a branch names a block");
        let mut nodes = Vec::<Node>::new();
        for (index, it) in function.instructions().iter().enumerate() {
            if let Op::Imported(Imported::Label(_)) = it.op {
                let code = index + 1..index + 1;
                nodes.push(Node {
                    code,
                    ..Node::default()
                });
                continue;
            }
            let Some(node) = nodes.last_mut() else {
                continue;
            };
            match (it.op, function.operands(it)) {
                (Op::Imported(Imported::Merge), blocks) => {
                    node.merge_block = blocks.first().and_then(stated);
                    node.continue_target = blocks.get(1).and_then(stated);
                }
                (Op::Imported(Imported::Branch), [to]) => node.edges = smallvec![(block(to), None)],
                (Op::Imported(Imported::BranchIf), [condition, yes, no]) => {
                    node.chooser = Some(*condition);
                    node.edges = smallvec![(block(yes), None), (block(no), None)];
                }
                (Op::Imported(Imported::BranchTable), [selector, default, cases @ ..]) => {
                    let cases = cases.as_chunks().0.iter();
                    let cases = cases.map(|[value, to]| (block(to), Some(*value)));
                    node.edges = cases.chain([(block(default), None)]).collect();
                    (node.chooser, node.is_switch) = (Some(*selector), true);
                }
                _ => node.code.end = index + 1,
            }
        }
        let mut graph = Self { nodes };
        graph.link();
        if graph.find_dominators() {
            Ok(graph)
        } else {
            Err(graph)
        }
    }

    /// By block: the header of the innermost loop around it, not counting one that it heads.
    pub(super) fn enclosing_loops(&self) -> Vec<Option<usize>> {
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
                    pending.extend_from_slice(&self.nodes[member].predecessors);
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

    /// One pass is enough if every loop has one way in. It says whether that is so.
    fn find_dominators(&mut self) -> bool {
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
                return false;
            }
        }
        true
    }

    fn common_dominator(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            let later = if a > b { &mut a } else { &mut b };
            *later = self.nodes[*later].dominator;
        }
        a
    }
}
