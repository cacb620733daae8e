//! A checked module, with what its source called things and where it had them.

use crate::{
    Diagnostic, EntryPoint, Function, GlobalVariable, Location, Module, Site, Space, Spelling,
    Spellings, TypeId, Uses, hash,
};
use std::ops::Range;

/// Only [`check`](crate::check) makes one, so whatever takes a `Program` may assume its invariants.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub(crate) module: Module,
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) spellings: Spellings,
    /// By site.
    pub(crate) locations: Vec<Location>,
    /// By index in the module.
    pub(crate) specialization_names: Vec<String>,
    /// In order of site.
    named: Vec<(Site, Range<usize>, Spelling)>,
    names: String,
}

impl Program {
    pub fn module(&self) -> &Module {
        &self.module
    }

    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// BLAKE3 of all that decides the compiled bytes, and of nothing else.
    pub fn structure_hash(&self) -> [u8; 32] {
        hash::structure(&self.module)
    }

    /// BLAKE3 of the names and places that debug information adds.
    pub fn debug_hash(&self) -> [u8; 32] {
        let names = self
            .named
            .iter()
            .map(|it| (it.0, &self.names[it.1.clone()]));
        hash::of(&(&self.locations, names.collect::<Vec<_>>()))
    }

    /// Whether the module names SPIR-V instructions, decorations or the like itself. If so, a module
    /// that the validator refuses may be its author's mistake and not the compiler's.
    pub fn has_raw_instructions(&self) -> bool {
        let is_raw = |function: &Function| function.uses().contains(Uses::RAW);
        let is_decorated = |it: &EntryPoint| {
            let lists = it.decorations.iter().chain([&it.modes, &it.capabilities]);
            lists.flatten().next().is_some()
        };
        let is_stated = |it: &GlobalVariable| {
            !it.decorations.is_empty() || !matches!(it.space, Space::Shared | Space::Private)
        };
        self.module.functions.iter().any(is_raw)
            || self.module.entry_points.iter().any(is_decorated)
            || self.module.globals.iter().any(is_stated)
    }

    pub fn locate(&self, site: Site) -> Location {
        let location = self.locations.get(site.0 as usize);
        location.copied().unwrap_or_default()
    }

    /// What the function, parameter or variable at a site is called, and how its type was spelled.
    pub fn declared_at(&self, site: Site) -> Option<(&str, Spelling)> {
        let index = self.named.binary_search_by_key(&site, |it| it.0).ok()?;
        let (_, name, spelling) = &self.named[index];
        Some((&self.names[name.clone()], *spelling))
    }

    pub fn specialization_name(&self, index: usize) -> &str {
        &self.specialization_names[index]
    }

    pub fn spellings(&self) -> &Spellings {
        &self.spellings
    }

    /// A type as KIR text.
    pub fn describe(&self, ty: TypeId, spelling: Spelling) -> String {
        self.spellings.describe(&self.module.types, ty, spelling)
    }

    /// An empty one, with room for a small kernel.
    pub(crate) fn with_room() -> Self {
        Self {
            locations: Vec::with_capacity(128),
            named: Vec::with_capacity(16),
            names: String::with_capacity(128),
            ..Self::default()
        }
    }

    pub(crate) fn declare(&mut self, site: Site, name: &str, spelling: Spelling) {
        let start = self.names.len();
        self.names.push_str(name);
        self.named.push((site, start..self.names.len(), spelling));
    }

    /// Forgets every site from `end` on.
    pub(crate) fn truncate_sites(&mut self, end: usize) {
        self.locations.truncate(end);
        let kept = self.named.partition_point(|it| (it.0.0 as usize) < end);
        self.named.truncate(kept);
    }
}
