//! Lays out as a row what would be nested too deeply: a long `else if` chain, or a `switch` whose
//! many cases fall into one another.
//!
//! A variable holds the number of the block that comes next, and each block of the row runs only if
//! it is chosen. The blocks stand in the order that nesting would give them, so invocations still
//! meet at each follower.

use super::{Arranger, Destination, Step};
use spvc_import::Result;

/// Deeper than this, or with more followers than would fit in this depth, a block starts a row.
pub(super) const NESTED_DEPTH: usize = 64;

/// The row that a branch to a block goes on in, and the block that it chooses there.
pub(super) type Choice = (usize, usize);

impl Arranger<'_> {
    /// Gives the block that comes last. Whatever has not left the row goes on there.
    pub(super) fn row(&mut self, first: usize) -> Result<Option<usize>> {
        self.steps.push(Step::Row(first));
        let mut waiting = Vec::new();
        self.link(first, first, &mut waiting)?;
        while let Some(number) = waiting.pop() {
            if waiting.is_empty() {
                return Ok(Some(number));
            }
            self.steps.push(Step::IfChosen(first, number));
            self.link(first, number, &mut waiting)?;
            self.steps.push(Step::End);
        }
        Ok(None)
    }

    /// Where a branch goes once it has made its choice. No block has this number.
    pub(super) fn end_of_link(&self, row: usize) -> Destination {
        (self.graph.nodes.len() + row, false)
    }

    /// Writes one block of a row. Its followers and its largest arm join those that wait.
    fn link(&mut self, row: usize, number: usize, waiting: &mut Vec<usize>) -> Result<()> {
        let (node, end) = (&self.graph.nodes[number], self.end_of_link(row));
        self.open(Step::Block, end);
        if node.latches.is_empty() {
            let followers = std::mem::take(&mut self.inside[number]);
            let arms = node.edges.iter().map(|it| it.0);
            let largest = arms
                .filter(|it| self.stands_here(number, *it))
                .max_by_key(|it| self.sizes[*it]);
            for &later in followers.iter().rev().chain(&largest) {
                self.wait(row, later, waiting);
            }
            self.steps.push(Step::Code(number));
            if let Some(rest) = self.branch(number, Some(end))? {
                self.tree(rest, Some(end))?;
            }
        } else if let Some(rest) = self.place_loop(number)? {
            waiting.push(rest);
            self.steps.push(Step::Choose(row, rest));
        }
        self.close(end);
        Ok(())
    }

    /// A block that only leads to a later one of the row needs no place in it.
    fn wait(&mut self, row: usize, number: usize, waiting: &mut Vec<usize>) {
        let nodes = &self.graph.nodes;
        let later = match nodes[number].edges[..] {
            [(to, _)] if nodes[number].code.is_empty() => {
                self.choices[to].filter(|it| to > number && it.0 == row)
            }
            _ => None,
        };
        self.is_follower[number] = true;
        self.choices[number] = later.or(Some((row, number)));
        waiting.extend(later.is_none().then_some(number));
    }
}
