//! Decides how a graph's blocks nest as `if`s, loops and blocks, with no code copied.
//!
//! A block with one predecessor is placed where that predecessor branches to it. Any other block is
//! a *follower*: it is placed after a `block` construct around an earlier block's branches, which
//! reach it by `break`. Invocations reconverge at a follower, so in a shader the followers are the
//! merge blocks that it states. In a kernel they are the joins, and the blocks that leave a loop.

mod rows;

use super::graph::Graph;
use spvc_import::{Refusal, Result};
use spvc_ir::Value;
use spvc_ir::limits::MAX_BLOCK_DEPTH;
use std::collections::BTreeMap;

/// Past this depth, the shorter arm of an `if` breaks out, so that the longer need not be nested.
const COMFORTABLE_DEPTH: usize = 32;

/// Numbers are those of blocks. A construct is labelled with its own position among the steps.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Step {
    /// All of a block but its branch.
    Code(usize),
    If {
        condition: Value,
        holds: bool,
    },
    Else,
    Switch(Value),
    /// With no values, the default.
    Case(Vec<Value>),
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

pub(super) fn arrange(graph: &Graph, has_structure: bool) -> Result<Vec<Step>> {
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
    graph: &'g Graph,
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
            let is_loop = !node.latches.is_empty();
            for (block, is_after) in [(node.continue_target, false), (node.merge_block, is_loop)] {
                if let Some(number) = block.filter(|it| *it > header)
                    && !std::mem::replace(&mut self.is_follower[number], true)
                {
                    stated.push((header, number, is_after));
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
                false => self.place_loop(number)?,
            };
        }
        self.depth -= 1;
        Ok(())
    }

    /// Places a loop. Like `straight` and `branch`, it gives the block that comes next, which the
    /// caller places without nesting it.
    fn place_loop(&mut self, header: usize) -> Result<Option<usize>> {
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
        let Some(&(last, _)) = node.edges.last() else {
            return Ok(None);
        };
        let Some(chooser) = node
            .chooser
            .filter(|_| node.edges.iter().any(|it| it.0 != last))
        else {
            return self.edge(from, last, next);
        };
        if !node.is_switch {
            return self.conditional(from, chooser, [node.edges[0].0, last], next);
        }
        let mut cases = BTreeMap::from([(last, Vec::new())]);
        for (to, value) in node.edges.iter().filter(|it| it.0 != last) {
            cases.entry(*to).or_default().extend(*value);
        }
        self.steps.push(Step::Switch(chooser));
        for (to, values) in cases {
            self.steps.push(Step::Case(values));
            self.arm(from, to, next)?;
        }
        self.steps.push(Step::End);
        Ok(None)
    }

    fn conditional(
        &mut self,
        from: usize,
        condition: Value,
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
        let has_else = !is_next(other) || self.choices[other].is_some();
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
