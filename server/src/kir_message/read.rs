//! A message to a syntax tree: the reader's state, and what every kind of node needs.

mod declarations;
mod expressions;
mod statements;

use std::mem;

use spvc_driver::NodePaths;
use spvc_ir::{Diagnostic, is_name, syntax};
use spvc_proto::v1::{Kir, kir};

use super::paths::{NodePath, Paths};

/// Stops at the first fault in the message's shape. Whatever is later reported about the module
/// should pass through [`NodePaths::add_to`].
pub fn to_syntax(message: &Kir) -> Result<(syntax::Module<'_>, Paths), Vec<Diagnostic>> {
    let mut reader = Reader::new(message);
    match reader.declarations() {
        Ok(()) => Ok((reader.module, reader.paths)),
        Err(fault) => Err(reader.paths.add_to(vec![fault])),
    }
}

type Read<T> = Result<T, Diagnostic>;

struct Reader<'a> {
    message: &'a Kir,
    module: syntax::Module<'a>,
    paths: Paths,
    statements: Table<'a, kir::Statement>,
    expressions: Table<'a, kir::Expression>,
    types: Table<'a, kir::Type>,
    block_depth: usize,
    expression_depth: usize,
}

impl<'a> Reader<'a> {
    fn new(message: &'a Kir) -> Self {
        Self {
            message,
            module: syntax::Module::default(),
            paths: Paths::default(),
            statements: Table::new("statements", &message.statements),
            expressions: Table::new("expressions", &message.expressions),
            types: Table::new("types", &message.types),
            block_depth: 0,
            expression_depth: 0,
        }
    }

    fn within(&mut self, place: NodePath, field: &'static str) -> NodePath {
        self.paths.step(place, field, None)
    }

    fn repeated<M, T>(
        &mut self,
        place: NodePath,
        field: &'static str,
        nodes: &'a [M],
        read: impl Fn(&mut Self, NodePath, &'a M) -> Read<T>,
    ) -> Read<Vec<T>> {
        let read = |(index, node)| {
            let place = self.paths.step(place, field, Some(index));
            read(self, place, node)
        };
        nodes.iter().enumerate().map(read).collect()
    }

    fn optional<M, T>(
        &mut self,
        place: NodePath,
        field: &'static str,
        node: Option<&'a M>,
        read: impl Fn(&mut Self, NodePath, &'a M) -> Read<T>,
    ) -> Read<Option<T>> {
        let Some(node) = node else { return Ok(None) };
        let place = self.within(place, field);
        read(self, place, node).map(Some)
    }

    fn required<M, T>(
        &mut self,
        place: NodePath,
        field: &'static str,
        node: Option<&'a M>,
        read: impl Fn(&mut Self, NodePath, &'a M) -> Read<T>,
    ) -> Read<T> {
        let read = self.optional(place, field, node, read)?;
        read.ok_or_else(|| malformed(place, format!("`{field}` is missing")))
    }
}

/// Each entry is handed out once, which rules out cycles, and trees far larger than their message.
struct Table<'a, M> {
    name: &'static str,
    unused: Vec<Option<&'a M>>,
}

impl<'a, M> Table<'a, M> {
    fn new(name: &'static str, entries: &'a [M]) -> Self {
        let unused = entries.iter().map(Some).collect();
        Self { name, unused }
    }

    fn take(&mut self, index: u32, place: NodePath, paths: &mut Paths) -> Read<(NodePath, &'a M)> {
        let (name, length) = (self.name, self.unused.len());
        let fault = match self.unused.get_mut(index as usize).map(mem::take) {
            Some(Some(entry)) => {
                let place = paths.step(place.in_tables(), name, Some(index as usize));
                return Ok((place, entry));
            }
            Some(None) => format!(
                "`{name}[{index}]` is already in use, and an entry may be used only once: \
                 to share a value or a type, give it a name"
            ),
            None => format!("`ref` is {index}, but the length of `{name}` is {length}"),
        };
        Err(malformed(place, fault))
    }
}

fn name(place: NodePath, text: &str) -> Read<syntax::Name<'_>> {
    if !is_name(text) {
        let rule = "a name is `[A-Za-z_][A-Za-z0-9_]*`, and no reserved word";
        return Err(misspelled(place, text, "a name", rule));
    }
    let location = place.location();
    Ok(syntax::Name { text, location })
}

fn misspelled(place: NodePath, text: &str, what: &str, rule: &str) -> Diagnostic {
    let limit = spvc_ir::limits::MAX_TOKEN_BYTES;
    if text.len() > limit {
        return over_limit(place, &format!("{what} is too long"), limit);
    }
    malformed(place, format!("{text:?} is not {what}: {rule}"))
}

fn no_kind(place: NodePath, what: &str) -> Diagnostic {
    let message = format!("{what} is empty, or of a kind that this server does not know");
    malformed(place, message)
}

fn malformed(place: NodePath, message: impl Into<String>) -> Diagnostic {
    Diagnostic::invalid(place.path_as_location(), message)
}

fn over_limit(place: NodePath, what: &str, limit: usize) -> Diagnostic {
    Diagnostic::over_limit(place.location(), what, limit)
}
