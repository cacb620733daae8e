//! Arranges a graph of blocks as KIR's nested `if`s, loops and blocks, with no code copied.
//!
//! Each block has one place. A block with one way in stands where that branch is. Any other is a
//! follower: it stands after a `block` around some earlier block's branches, which reach it by
//! `break`. Invocations meet again at a follower, so a shader's followers are the merge blocks that
//! it states. In a kernel they are found, and whatever leaves a loop follows that loop.

mod rows;

use crate::graph::Graph;
use crate::instruction::Id;
use crate::refusal::{Refusal, Result};
use rspirv::spirv::Op;
use spvc_ir::limits::MAX_BLOCK_DEPTH;
use std::collections::BTreeMap;

/// Past this depth, the shorter arm of an `if` breaks out, so that the longer need not be nested.
const COMFORTABLE_DEPTH: usize = 32;

/// Numbers are those of blocks. A construct is labelled with its own position among the steps.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Step {
    /// All of a block but its terminator.
    Code(usize),
    /// Control passes from one block to another, whose phis get their values.
    Edge(usize, usize),
    /// The terminator of a block that branches nowhere.
    Exit(usize),
    If {
        condition: Id,
        holds: bool,
    },
    Else,
    Switch(Id),
    /// With no values, the default. An `End` closes it.
    Case(Vec<u64>),
    Block,
    Loop,
    End,
    Break(usize),
    Continue(usize),
    /// The start of a row, which goes by the number of its first block.
    Row(usize),
    /// A row, and the block of it that comes next.
    Choose(usize, usize),
    /// Opens what runs if a row's choice is this block.
    IfChosen(usize, usize),
    /// Where a `Block` was that nothing breaks out of.
    Nothing,
}

pub(crate) fn arrange(graph: &Graph, has_structure: bool) -> Result<Vec<Step>> {
    let count = graph.nodes.len();
    let mut arranger = Arranger {
        graph,
        inside: vec![Vec::new(); count],
        after: vec![Vec::new(); count],
        is_follower: vec![false; count],
        choices: vec![None; count],
        sizes: vec![1; count],
        labels: BTreeMap::new(),
        steps: Vec::with_capacity(count * 3),
        depth: 0,
    };
    match has_structure {
        true => arranger.place_as_stated(),
        false => arranger.place_by_loops(),
    }
    for (number, node) in graph.nodes.iter().enumerate().skip(1).rev() {
        arranger.sizes[node.dominator] += arranger.sizes[number];
    }
    arranger.tree(0, None)?;
    Ok(arranger.steps)
}

/// A block, and whether the branch to it closes a loop.
type Destination = (usize, bool);

struct Arranger<'g> {
    graph: &'g Graph<'g, 'g>,
    /// By block: its followers, in order. Those of a loop's header are inside the loop.
    inside: Vec<Vec<usize>>,
    /// By a loop's header: the followers of the whole loop.
    after: Vec<Vec<usize>>,
    is_follower: Vec<bool>,
    /// By block of a row: what a branch to it chooses.
    choices: Vec<Option<rows::Choice>>,
    /// By block: how many it dominates.
    sizes: Vec<usize>,
    /// The open construct that leads to each destination, and whether it has been named.
    labels: BTreeMap<Destination, (usize, bool)>,
    steps: Vec<Step>,
    depth: usize,
}

impl Arranger<'_> {
    fn place_as_stated(&mut self) {
        let graph = self.graph;
        let mut stated = Vec::new();
        for (header, node) in graph.nodes.iter().enumerate() {
            let Some(merge) = node.block.merge else {
                continue;
            };
            // The continue target, and then the merge block.
            let count = 1 + usize::from(merge.op == Op::LoopMerge);
            for (position, label) in merge.operands.iter().take(count).enumerate().rev() {
                if let Some(number) = graph.number(*label).filter(|it| *it > header)
                    && !std::mem::replace(&mut self.is_follower[number], true)
                {
                    stated.push((header, number, position == 0 && !node.latches.is_empty()));
                }
            }
        }
        (0..graph.nodes.len()).for_each(|number| self.place_if_joined(number));
        for (header, number, is_after) in stated {
            let lists = if is_after {
                &mut self.after
            } else {
                &mut self.inside
            };
            lists[header].push(number);
        }
    }

    fn place_by_loops(&mut self) {
        let (graph, enclosing) = (self.graph, self.graph.enclosing_loops());
        for (number, node) in graph.nodes.iter().enumerate().skip(1) {
            let heads_loop = !graph.nodes[node.dominator].latches.is_empty();
            let innermost = heads_loop
                .then_some(node.dominator)
                .or(enclosing[node.dominator]);
            let around_dominator = std::iter::successors(innermost, |it| enclosing[*it]);
            match around_dominator
                .take_while(|it| Some(*it) != enclosing[number])
                .last()
            {
                Some(left) => {
                    self.is_follower[number] = true;
                    self.after[left].push(number);
                }
                None => self.place_if_joined(number),
            }
        }
    }

    fn place_if_joined(&mut self, number: usize) {
        let node = &self.graph.nodes[number];
        if node.predecessors.len() > 1 && !std::mem::replace(&mut self.is_follower[number], true) {
            self.inside[node.dominator].push(number);
        }
    }

    /// A block and all that is placed in it. Control that runs off the end goes to `next`.
    fn tree(&mut self, first: usize, next: Option<Destination>) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_BLOCK_DEPTH {
            return Err(Refusal::over_limit(
                "control flow is nested too deeply",
                MAX_BLOCK_DEPTH,
            ));
        }
        let mut rest = Some(first);
        while let Some(number) = rest {
            let followers = self.inside[number].len();
            rest = match self.graph.nodes[number].latches.is_empty() {
                true if followers > 0 && self.depth + followers > rows::NESTED_DEPTH => {
                    self.row(number)?
                }
                true => self.straight(number, next)?,
                false => self.repeated(number)?,
            };
        }
        self.depth -= 1;
        Ok(())
    }

    /// Like the two that follow, this gives the block that comes last, to be written unnested.
    fn repeated(&mut self, header: usize) -> Result<Option<usize>> {
        let followers = std::mem::take(&mut self.after[header]);
        let again = (header, true);
        followers
            .iter()
            .skip(1)
            .rev()
            .for_each(|it| self.open(Step::Block, (*it, false)));
        if let Some(first) = followers.first() {
            self.labels
                .insert((*first, false), (self.steps.len(), true));
        }
        self.open(Step::Loop, again);
        if let Some(rest) = self.straight(header, Some(again))? {
            self.tree(rest, Some(again))?;
        }
        self.close(again);
        if let Some(first) = followers.first() {
            self.labels.remove(&(*first, false));
        }
        self.follow(&followers)
    }

    fn straight(&mut self, number: usize, next: Option<Destination>) -> Result<Option<usize>> {
        self.steps.push(Step::Code(number));
        let followers = std::mem::take(&mut self.inside[number]);
        let Some(first) = followers.first().map(|it| (*it, false)) else {
            return self.branch(number, next);
        };
        followers
            .iter()
            .rev()
            .for_each(|it| self.open(Step::Block, (*it, false)));
        if let Some(rest) = self.branch(number, Some(first))? {
            self.tree(rest, Some(first))?;
        }
        self.close(first);
        self.follow(&followers)
    }

    fn branch(&mut self, from: usize, next: Option<Destination>) -> Result<Option<usize>> {
        let node = &self.graph.nodes[from];
        let terminator = &node.block.terminator;
        let Some(&(last, _)) = node.edges.last() else {
            self.steps.push(Step::Exit(from));
            return Ok(None);
        };
        if node.edges.iter().all(|it| it.0 == last) {
            return self.edge(from, last, next);
        } else if terminator.op == Op::BranchConditional {
            return self.conditional(from, terminator.word(0)?, [node.edges[0].0, last], next);
        }
        let mut cases = BTreeMap::from([(last, Vec::new())]);
        for (to, value) in node.edges.iter().filter(|it| it.0 != last) {
            cases.entry(*to).or_default().extend(*value);
        }
        self.steps.push(Step::Switch(terminator.word(0)?));
        for (to, values) in cases {
            self.steps.push(Step::Case(values));
            self.arm(from, to, next)?;
            self.steps.push(Step::End);
        }
        self.steps.push(Step::End);
        Ok(None)
    }

    fn conditional(
        &mut self,
        from: usize,
        condition: Id,
        arms: [usize; 2],
        next: Option<Destination>,
    ) -> Result<Option<usize>> {
        let nodes = &self.graph.nodes;
        let is_next = |to: usize| Some(self.destination(from, to)) == next;
        let leaves = |&side: &usize| match self.stands_here(from, arms[side]) {
            true => nodes[arms[side]].edges.is_empty(),
            false => !is_next(arms[side]),
        };
        let is_deep =
            self.depth > COMFORTABLE_DEPTH && arms.iter().all(|it| self.stands_here(from, *it));
        let shorter = usize::from(self.sizes[arms[1]] < self.sizes[arms[0]]);
        if let Some(side) = (0..2).find(leaves).or(is_deep.then_some(shorter)) {
            self.steps.push(Step::If {
                condition,
                holds: side == 0,
            });
            self.arm(from, arms[side], None)?;
            self.steps.push(Step::End);
            return self.edge(from, arms[1 - side], next);
        }
        let side = usize::from(is_next(arms[0]));
        let other = arms[1 - side];
        let has_else =
            !is_next(other) || !nodes[other].block.phis.is_empty() || self.choices[other].is_some();
        self.steps.push(Step::If {
            condition,
            holds: side == 0,
        });
        self.arm(from, arms[side], next)?;
        if has_else {
            self.steps.push(Step::Else);
            self.arm(from, other, next)?;
        }
        self.steps.push(Step::End);
        Ok(None)
    }

    fn arm(&mut self, from: usize, to: usize, next: Option<Destination>) -> Result<()> {
        match self.edge(from, to, next)? {
            Some(rest) => self.tree(rest, next),
            None => Ok(()),
        }
    }

    fn edge(&mut self, from: usize, to: usize, next: Option<Destination>) -> Result<Option<usize>> {
        self.steps.push(Step::Edge(from, to));
        let destination = self.destination(from, to);
        if let Some((row, chosen)) = self.choices[to].filter(|_| to > from) {
            self.steps.push(Step::Choose(row, chosen));
        }
        if self.stands_here(from, to) {
            return Ok(Some(to));
        } else if Some(destination) != next {
            let stray = || Refusal::malformed("a branch does not follow the stated structure");
            let (label, is_named) = self.labels.get_mut(&destination).ok_or_else(stray)?;
            *is_named = true;
            self.steps.push(if destination.1 {
                Step::Continue(*label)
            } else {
                Step::Break(*label)
            });
        }
        Ok(None)
    }

    fn destination(&self, from: usize, to: usize) -> Destination {
        match self.choices[to] {
            Some((row, _)) if to > from => self.end_of_link(row),
            _ => (to, to <= from),
        }
    }

    fn stands_here(&self, from: usize, to: usize) -> bool {
        to > from && !self.is_follower[to]
    }

    /// Writes all followers but the last, each before the end of the next one's block.
    fn follow(&mut self, followers: &[usize]) -> Result<Option<usize>> {
        for pair in followers.windows(2) {
            self.tree(pair[0], Some((pair[1], false)))?;
            self.close((pair[1], false));
        }
        Ok(followers.last().copied())
    }

    fn open(&mut self, step: Step, destination: Destination) {
        self.labels
            .insert(destination, (self.steps.len(), step == Step::Loop));
        self.steps.push(step);
    }

    fn close(&mut self, destination: Destination) {
        match self.labels.remove(&destination) {
            Some((position, false)) => self.steps[position] = Step::Nothing,
            _ => self.steps.push(Step::End),
        }
    }
}
