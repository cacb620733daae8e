//! A module that is known to be valid, with the names and places of its source.

use crate::{
    Diagnostic, EntryPoint, Function, GlobalVariable, Location, Module, Site, SourceFile,
    SourceMap, Space, Spelling, Spellings, TypeId, Uses, hash, prune, verify,
};
use std::fmt;

/// Only [`check`](crate::check) and [`Program::from_module`] make one, so whatever takes a `Program`
/// may assume all that [`verify`](crate::verify) checks.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub(crate) module: Module,
    pub(crate) source_map: SourceMap,
    pub(crate) warnings: Vec<Diagnostic>,
    /// Whether the sites were chosen by the module's maker. The checker's follow from the structure.
    pub(crate) has_own_sites: bool,
}

/// Why [`Program::from_module`] refused a module, and where in its source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InvalidModule {
    pub diagnostic: Diagnostic,
    pub file: Option<String>,
    pub site: Site,
}

impl Program {
    /// Drops the functions and globals that no entry point reaches, numbers the rest as the checker
    /// would, and verifies the result.
    pub fn from_module(
        mut module: Module,
        source_map: SourceMap,
    ) -> Result<Self, Box<InvalidModule>> {
        prune::keep_reachable(&mut module);
        if let Err(error) = verify::verify_named(&module, &source_map) {
            let site = error.site;
            return Err(Box::new(InvalidModule {
                diagnostic: Diagnostic::error(error.kind, source_map.locate(site), error.message),
                file: source_map.file_of(site).map(|it| it.name.clone()),
                site,
            }));
        }
        Ok(Self {
            module,
            source_map,
            warnings: Vec::new(),
            has_own_sites: true,
        })
    }

    /// Takes the program apart, so that a pass can change the module.
    pub fn into_parts(self) -> (Module, SourceMap) {
        (self.module, self.source_map)
    }

    pub fn module(&self) -> &Module {
        &self.module
    }

    pub fn source_map(&self) -> &SourceMap {
        &self.source_map
    }

    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// BLAKE3 of all that decides the compiled bytes and the sites of refusals, and of nothing else.
    pub fn structure_hash(&self) -> [u8; 32] {
        let structure = hash::structure(&self.module);
        if !self.has_own_sites {
            return structure;
        }
        let instructions = (self.module.functions.iter()).flat_map(Function::instructions);
        let sites: Vec<_> = instructions.map(|it| it.site).collect();
        hash::of(&(structure, sites))
    }

    /// BLAKE3 of the names and places that debug information adds.
    pub fn debug_hash(&self) -> [u8; 32] {
        self.source_map.digest()
    }

    /// Whether the module names SPIR-V instructions, decorations or the like itself. If so, a module
    /// that the validator refuses may be its author's mistake and not the compiler's.
    pub fn has_raw_instructions(&self) -> bool {
        let is_raw = |function: &Function| function.uses().contains(Uses::RAW);
        let is_decorated = |it: &EntryPoint| {
            let lists = it.decorations.iter().chain([&it.modes, &it.capabilities]);
            lists.flatten().next().is_some()
        };
        let is_raw_variable = |it: &GlobalVariable| {
            !it.decorations.is_empty() || !matches!(it.space, Space::Shared | Space::Private)
        };
        self.module.functions.iter().any(is_raw)
            || self.module.entry_points.iter().any(is_decorated)
            || self.module.globals.iter().any(is_raw_variable)
    }

    pub fn locate(&self, site: Site) -> Location {
        self.source_map.locate(site)
    }

    /// `None` for a site in the file that was compiled, or at no known place.
    pub fn file_of(&self, site: Site) -> Option<&SourceFile> {
        self.source_map.file_of(site)
    }

    /// The name of the function, parameter or variable at a site, and its type's field names.
    pub fn declared_at(&self, site: Site) -> Option<(&str, Spelling)> {
        self.source_map.declared_at(site)
    }

    pub fn specialization_name(&self, index: usize) -> &str {
        self.source_map.specialization_name(index)
    }

    pub fn spellings(&self) -> &Spellings {
        self.source_map.spellings()
    }

    /// A type as KIR text.
    pub fn describe(&self, ty: TypeId, spelling: Spelling) -> String {
        self.spellings().describe(&self.module.types, ty, spelling)
    }
}

impl fmt::Display for InvalidModule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Diagnostic {
            location, message, ..
        } = &self.diagnostic;
        if let Some(file) = &self.file {
            write!(f, "{file}:")?;
        }
        match location.line {
            0 if self.file.is_none() => f.write_str(message),
            0 => write!(f, " {message}"),
            _ => write!(f, "{location}: {message}"),
        }
    }
}

impl std::error::Error for InvalidModule {}
