//! Where a node is in a message.
//!
//! A node that comes with no location is given line 0, and as its column a number that stands for
//! its path. The compiler carries that as it would any location, and it is spelled out only when a
//! diagnostic needs it.

use spvc_driver::NodePaths;
use spvc_ir::{Diagnostic, Location};
use spvc_proto::v1::kir;

/// The paths of a message's nodes.
#[derive(Default)]
pub struct Paths(Vec<Step>);

/// A node's path, and the location that its front end gave it or the node around it.
#[derive(Clone, Copy, Default)]
pub(super) struct NodePath {
    /// Counts from 1 in [`Paths`]; 0 is the module itself.
    path: u32,
    stated: Option<Location>,
}

impl NodePath {
    pub(super) fn at(self, location: Option<kir::Location>) -> Self {
        let location = location.filter(|location| location.line > 0);
        let stated = location.map(|kir::Location { line, column }| Location { line, column });
        Self {
            stated: stated.or(self.stated),
            ..self
        }
    }

    /// The same location, with the path of the module itself: a table's entry is named by its index.
    pub(super) fn in_tables(self) -> Self {
        Self { path: 0, ..self }
    }

    pub(super) fn location(self) -> Location {
        self.stated.unwrap_or(self.path_as_location())
    }

    /// The location for an error in the message itself, which the front end's own source does not show.
    pub(super) fn path_as_location(self) -> Location {
        Location {
            line: 0,
            column: self.path,
        }
    }
}

struct Step {
    parent: u32,
    field: &'static str,
    index: Option<u32>,
}

impl NodePaths for Paths {
    fn add_to(&self, mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
        for Diagnostic {
            location, message, ..
        } in &mut diagnostics
        {
            if location.line == 0 && location.column > 0 {
                let path = self.spell(std::mem::take(&mut location.column));
                *message = format!("{path}: {message}");
            }
        }
        diagnostics
    }
}

impl Paths {
    pub(super) fn step(
        &mut self,
        from: NodePath,
        field: &'static str,
        index: Option<usize>,
    ) -> NodePath {
        self.0.push(Step {
            parent: from.path,
            field,
            index: index.map(|index| index as u32),
        });
        let path = self.0.len() as u32;
        NodePath { path, ..from }
    }

    fn spell(&self, mut path: u32) -> String {
        let mut steps = Vec::new();
        while let Some(step) = self.0.get((path as usize).wrapping_sub(1)) {
            let index = step.index.map(|index| format!("[{index}]"));
            steps.push(step.field.to_owned() + &index.unwrap_or_default());
            path = step.parent;
        }
        steps.reverse();
        steps.join(".")
    }
}
