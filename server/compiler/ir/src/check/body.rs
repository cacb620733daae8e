//! The function being built: its instructions, and the names that are in scope.

use super::control_flow::Construct;
use super::{Checked, Checker, Spelled, Typed};
use crate::limits::MAX_INSTRUCTIONS;
use crate::rules::message;
use crate::{Function, FunctionId, Location, Op, Site, Stage, TypeId, Value, syntax};
use foldhash::HashMap;

pub(super) struct Body<'s> {
    /// `None` in a constant's value, where every operation is worked out on the spot.
    pub id: Option<FunctionId>,
    pub function: Function,
    pub stage: Option<Stage>,
    pub result: Option<Spelled>,
    pub constructs: Vec<Construct<'s>>,
    pub branches: usize,
    pub reachable: bool,
    locals: HashMap<&'s str, Checked<Local>>,
    /// What each name meant before it was declared, to undo at the end of its scope.
    shadowed: Vec<(&'s str, Option<Checked<Local>>)>,
}

#[derive(Clone, Copy)]
pub(super) enum Local {
    Value(Typed),
    /// A pointer to the variable.
    Variable(Typed),
}

impl Default for Body<'_> {
    fn default() -> Self {
        Self {
            id: None,
            function: Function::new(TypeId::VOID, Site::default()),
            stage: None,
            result: None,
            constructs: Vec::new(),
            branches: 0,
            reachable: true,
            locals: HashMap::default(),
            shadowed: Vec::new(),
        }
    }
}

impl<'s> Body<'s> {
    /// Makes room for about as much as this function will need.
    pub(super) fn reserve(&mut self, function: &syntax::Function<'_>) {
        let statements = function.body.len();
        self.function.reserve(statements * 8 + 16);
        self.locals.reserve(function.parameters.len() + statements);
        self.shadowed
            .reserve(function.parameters.len() + statements);
    }

    /// A name whose declaration failed is declared too, so that its uses add no errors.
    pub(super) fn declare(&mut self, name: &'s str, local: Checked<Local>) {
        let previous = self.locals.insert(name, local);
        self.shadowed.push((name, previous));
    }

    #[inline]
    pub(super) fn local(&self, name: &str) -> Option<Checked<Local>> {
        self.locals.get(name).copied()
    }

    pub(super) fn local_names(&self) -> impl Iterator<Item = &'s str> {
        self.shadowed.iter().rev().map(|(name, _)| *name)
    }

    pub(super) fn open_scope(&self) -> usize {
        self.shadowed.len()
    }

    pub(super) fn close_scope(&mut self, scope: usize) {
        for (name, previous) in self.shadowed.drain(scope..).rev() {
            match previous {
                Some(local) => self.locals.insert(name, local),
                None => self.locals.remove(name),
            };
        }
    }
}

impl Checker<'_> {
    /// Adds an instruction to the function or, in a constant's value, works it out.
    pub(super) fn emit(
        &mut self,
        op: Op,
        result: Spelled,
        operands: &[Value],
        location: Location,
    ) -> Checked<Typed> {
        if self.body.id.is_none() {
            return Ok(result.of(self.work_out(op, result.ty, operands, location)?));
        }
        let count = self.program.source_map.site_count();
        self.limit(count, MAX_INSTRUCTIONS, location, message::MANY_OPERATIONS)?;
        let site = self.new_site(location);
        let module = &self.program.module;
        let tables = (&module.types, &module.constants);
        Ok(result.of(self
            .body
            .function
            .push(tables, op, result.ty, operands, site)))
    }

    /// Adds an instruction that has no result.
    pub(super) fn effect(&mut self, op: Op, operands: &[Value], at: Location) -> Checked<Typed> {
        self.emit(op, Spelled::plain(TypeId::VOID), operands, at)
    }

    pub(super) fn new_site(&mut self, location: Location) -> Site {
        self.program.source_map.add_site(None, location)
    }

    pub(super) fn last_site(&self) -> Site {
        Site(self.program.source_map.site_count() as u32 - 1)
    }

    pub(super) fn scalar(&mut self, ty: TypeId, bits: u64) -> Typed {
        Spelled::plain(ty).of(self.program.module.constants.scalar(ty, bits))
    }

    pub(super) fn zero(&mut self, ty: Spelled) -> Typed {
        let module = &mut self.program.module;
        ty.of(module.constants.zero(&module.types, ty.ty))
    }

    /// Runs `check` outside any function, where only constants are in scope.
    pub(super) fn outside_function<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let body = std::mem::take(&mut self.body);
        let result = check(self);
        self.body = body;
        result
    }
}
