//! What a builder needs of the module that it builds in.

use crate::limits::MAX_INSTRUCTIONS;
use crate::{ConstantId, Constants, Function, FunctionId, Module, Site, TypeId, Types};
use foldhash::HashMap;
use std::ops::{Deref, DerefMut};

/// A module in which functions can be built and rewritten. [`Editor`] is one for a plain
/// [`Module`]; the back end has its own, which also holds the target.
pub trait Context {
    fn types(&self) -> &Types;

    fn constants(&self) -> &Constants;

    fn tables_mut(&mut self) -> (&mut Types, &mut Constants);

    fn functions(&self) -> &[Function];

    fn functions_mut(&mut self) -> &mut Vec<Function>;

    /// The type of each global, in order, for a pass that replaces types.
    fn global_types(&self) -> impl Iterator<Item = TypeId>;

    fn global_initial(&self, index: usize) -> Option<ConstantId>;

    /// Gives a global the replacements of its type and its initial value.
    fn retype_global(&mut self, index: usize, ty: TypeId, initial: Option<ConstantId>);

    fn state(&self) -> &BuildState;

    fn state_mut(&mut self) -> &mut BuildState;

    /// Called once, when a pass goes past [`MAX_INSTRUCTIONS`].
    fn report_too_many_instructions(&mut self, site: Site);

    /// Whether the current pass has gone past [`MAX_INSTRUCTIONS`]. Code that makes many
    /// instructions from one asks this and stops early, and the module is then refused.
    fn is_exhausted(&self) -> bool {
        self.state().instruction_count > MAX_INSTRUCTIONS
    }
}

/// What the builders of one pass share.
#[derive(Debug, Default)]
pub struct BuildState {
    /// The helper functions made so far, by name, parameter types and result type.
    pub(crate) helpers: HashMap<(&'static str, Vec<TypeId>, TypeId), FunctionId>,
    /// How many instructions the current pass has made.
    pub(crate) instruction_count: usize,
}

impl BuildState {
    /// Starts a new count of instructions. [`rewrite`](crate::rewrite::rewrite) does so itself.
    pub fn start_pass(&mut self) {
        self.instruction_count = 0;
    }

    /// Has the next call of each helper make it anew.
    pub fn forget_helpers(&mut self) {
        self.helpers.clear();
    }
}

/// The [`Context`] for a plain [`Module`], to which it dereferences.
#[derive(Debug, Default)]
pub struct Editor {
    pub module: Module,
    /// Where a pass went past [`MAX_INSTRUCTIONS`], if one did. Its functions are then incomplete,
    /// so no other pass may run.
    pub overflow: Option<Site>,
    state: BuildState,
}

impl Editor {
    pub fn new(module: Module) -> Self {
        Self {
            module,
            overflow: None,
            state: BuildState::default(),
        }
    }
}

impl Context for Editor {
    fn types(&self) -> &Types {
        &self.module.types
    }

    fn constants(&self) -> &Constants {
        &self.module.constants
    }

    fn tables_mut(&mut self) -> (&mut Types, &mut Constants) {
        (&mut self.module.types, &mut self.module.constants)
    }

    fn functions(&self) -> &[Function] {
        &self.module.functions
    }

    fn functions_mut(&mut self) -> &mut Vec<Function> {
        &mut self.module.functions
    }

    fn global_types(&self) -> impl Iterator<Item = TypeId> {
        self.module.globals.iter().map(|it| it.ty)
    }

    fn global_initial(&self, index: usize) -> Option<ConstantId> {
        self.module.globals[index].initial
    }

    fn retype_global(&mut self, index: usize, ty: TypeId, initial: Option<ConstantId>) {
        let global = &mut self.module.globals[index];
        if !global.space.is_laid_out() {
            (global.ty, global.initial) = (ty, initial);
        }
    }

    fn state(&self) -> &BuildState {
        &self.state
    }

    fn state_mut(&mut self) -> &mut BuildState {
        &mut self.state
    }

    fn report_too_many_instructions(&mut self, site: Site) {
        self.overflow.get_or_insert(site);
    }
}

impl Deref for Editor {
    type Target = Module;

    fn deref(&self) -> &Module {
        &self.module
    }
}

impl DerefMut for Editor {
    fn deref_mut(&mut self) -> &mut Module {
        &mut self.module
    }
}
