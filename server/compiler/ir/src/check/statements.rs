//! Statements that declare and store.

use super::body::Local;
use super::{Checked, Checker, Spelled, Typed};
use crate::syntax::{self, Expression, Name, Statement, StatementKind};
use crate::{GlobalVariable, Location, Op, Site, Space, Stage, TypeId};

impl<'s> Checker<'s> {
    /// Checks statements in a scope of their own. An error in one does not stop the next.
    pub(super) fn statements(&mut self, statements: &'s [Statement<'s>]) {
        let scope = self.body.open_scope();
        let mut warned = !self.body.reachable;
        for statement in statements {
            if self.has_stopped() {
                break;
            }
            if !self.body.reachable && !std::mem::replace(&mut warned, true) {
                self.warn(statement.location, "this code is never reached");
            }
            let _ = self.statement(statement);
            self.pending.clear();
        }
        self.body.close_scope(scope);
    }

    fn statement(&mut self, statement: &'s Statement<'s>) -> Checked<()> {
        let at = statement.location;
        let (name, local) = match statement.kind {
            StatementKind::Let { name, ty, value } => (name, self.named_value(ty, value)),
            StatementKind::Var { name, ty, value } => (name, self.variable(name, ty, value)),
            StatementKind::Shared { name, ty } => (name, self.shared(name, ty)),
            StatementKind::Assign { place, value } => return self.assign(place, value, at),
            StatementKind::Call(call) => return self.call_statement(call),
            StatementKind::If {
                ref arms,
                ref otherwise,
            } => return self.conditional(arms, otherwise, at),
            StatementKind::Loop { label, ref body } => {
                return self.labelled(Op::Loop, label, body, at);
            }
            StatementKind::Block { label, ref body } => {
                return self.labelled(Op::Block, label, body, at);
            }
            StatementKind::Switch {
                selector,
                ref cases,
            } => return self.switch(selector, cases, at),
            StatementKind::Break(label) => return self.jump(Op::Break, label, at),
            StatementKind::Continue(label) => return self.jump(Op::Continue, label, at),
            StatementKind::Return(value) => return self.return_statement(value, at),
        };
        self.body.declare(name.text, local);
        Ok(())
    }

    fn named_value(&mut self, ty: Option<syntax::Type>, value: Expression) -> Checked<Local> {
        let ty = ty.map(|ty| self.parameter_type(ty)).transpose()?;
        self.value_maybe_as(value, ty).map(Local::Value)
    }

    fn variable(
        &mut self,
        name: Name<'s>,
        ty: Option<syntax::Type>,
        value: Option<Expression>,
    ) -> Checked<Local> {
        let ty = ty.map(|ty| self.value_type(ty, "stored")).transpose()?;
        let is_filled = !value.is_some_and(|it| self.is_undefined(it));
        let value = match (value.map(|value| self.value_maybe_as(value, ty)), ty) {
            (Some(Ok(value)), _) => value,
            // After a wrong value too, so that the variable's uses are checked.
            (_, Some(ty)) => self.zero(ty),
            (Some(Err(reported)), None) => return Err(reported),
            (None, None) => {
                return Err(self.error(name.location, "a `var` needs a type or a value"));
            }
        };
        self.require_value(value.spelled(), name.location, "stored")?;
        let pointer = self.variable_of(Op::Variable, Space::Local, value.spelled(), name)?;
        if is_filled {
            self.effect(Op::Store, &[pointer.value, value.value], name.location)?;
        }
        Ok(Local::Variable(pointer))
    }

    fn shared(&mut self, name: Name<'s>, ty: syntax::Type) -> Checked<Local> {
        let in_kernel = self.body.stage == Some(Stage::Kernel);
        let message = "shared memory is declared in a kernel or at the top of the module";
        self.require(in_kernel, name.location, message)?;
        let ty = self.value_type(ty, "in shared memory")?;
        self.require_layout(ty.ty, name.location)?;
        let globals = &mut self.program.module.globals;
        let op = Op::Global(globals.len() as u32);
        globals.push(GlobalVariable {
            space: Space::Shared,
            ty: ty.ty,
            site: Site(self.program.source_map.site_count() as u32),
            initial: None,
            decorations: Vec::new(),
        });
        self.variable_of(op, Space::Shared, ty, name)
            .map(Local::Variable)
    }

    fn variable_of(&mut self, op: Op, space: Space, ty: Spelled, name: Name<'_>) -> Checked<Typed> {
        let pointer = self.types_mut().pointer(space, ty.ty, true);
        self.declared(op, ty.as_type(pointer), name)
    }

    fn assign(&mut self, place: Expression, value: Expression, at: Location) -> Checked<()> {
        let place = self.place(place, "stored to").and_then(|pointer| {
            let pointee = self.writable_pointee(pointer, at)?;
            self.require_value(pointee, at, "stored")?;
            Ok((pointer, pointee))
        });
        let operand = self.operand(value)?;
        let (pointer, pointee) = place?;
        let value = self.coerce(operand, pointee)?;
        self.effect(Op::Store, &[pointer.value, value.value], at)
            .map(drop)
    }

    fn return_statement(&mut self, value: Option<Expression>, at: Location) -> Checked<()> {
        self.body.reachable = false;
        let Some(result) = self.body.result else {
            return Ok(());
        };
        let value = match (value, result.ty) {
            (None, TypeId::VOID) => None,
            (Some(value), TypeId::VOID) => {
                let at = self.syntax[value].location;
                return Err(self.error(at, "this function returns no value"));
            }
            (Some(value), _) => Some(self.value_as(value, result)?.value),
            (None, _) => {
                let message = format!(
                    "expected a {} after `return`, on its line",
                    self.show(result)
                );
                return Err(self.error(at, message));
            }
        };
        self.effect(Op::Return, value.as_slice(), at).map(drop)
    }
}
