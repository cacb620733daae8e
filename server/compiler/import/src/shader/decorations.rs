//! The decorations of one variable or one member of a struct.

use crate::decorations::{Fate, fate};
use rspirv::spirv::{BuiltIn, Decoration};
use spvc_spirv::Decorated;

/// In the module's order, each with its operands.
#[derive(Clone, Debug, Default)]
pub struct Decorations(Vec<(Decoration, Box<[u32]>)>);

impl Decorations {
    pub(super) fn new(stated: &[Decorated]) -> Self {
        Self(stated.iter().map(|it| (it.0, it.1.into())).collect())
    }

    /// The first operand of a decoration, or 0 if it takes none.
    pub fn get(&self, wanted: Decoration) -> Option<u32> {
        let (_, operands) = self.0.iter().find(|it| it.0 == wanted)?;
        Some(operands.first().copied().unwrap_or(0))
    }

    pub fn has(&self, wanted: Decoration) -> bool {
        self.get(wanted).is_some()
    }

    pub fn builtin(&self) -> Option<BuiltIn> {
        BuiltIn::from_u32(self.get(Decoration::BuiltIn)?)
    }

    /// Adds a decoration, or replaces its operands.
    pub fn set(&mut self, decoration: Decoration, operands: &[u32]) {
        match self.0.iter_mut().find(|it| it.0 == decoration) {
            Some(stated) => stated.1 = operands.into(),
            None => self.0.push((decoration, operands.into())),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = Decorated<'_>> {
        self.0.iter().map(|it| (it.0, &it.1[..]))
    }

    /// Those that speak to the host or to another stage, and so are kept word for word.
    pub fn copied(&self) -> impl Iterator<Item = Decorated<'_>> {
        self.iter().filter(|it| fate(it.0) == Fate::Copied)
    }
}
