//! The module's own names. Each declaration is checked when it is first needed, which makes their
//! order in the source irrelevant.

use super::body::{Body, Local};
use super::variables::Declared;
use super::{Checked, Checker, Reported, Spelled, Typed};
use crate::limits::MAX_PARAMETERS;
use crate::rules::message;
use crate::syntax::{self, Declaration, Name};
use crate::{Function, FunctionId, IndexMap, Op, TypeId};
use foldhash::HashSet;
use std::rc::Rc;

#[derive(Default)]
pub(super) struct Declarations<'s> {
    pub aliases: IndexMap<&'s str, Lazy<syntax::Type, Spelled>>,
    pub constants: IndexMap<&'s str, Lazy<&'s syntax::Constant<'s>, Typed>>,
    pub variables: IndexMap<&'s str, Lazy<&'s syntax::Variable<'s>, Declared>>,
    pub functions: IndexMap<&'s str, Lazy<&'s syntax::Function<'s>, Rc<Signature>>>,
    /// By id: the functions that have been taken up.
    pub queue: Vec<(&'s syntax::Function<'s>, Rc<Signature>)>,
}

#[derive(Clone)]
pub(super) enum Lazy<Syntax, T> {
    Waiting(Syntax),
    Started,
    Done(Checked<T>),
}

pub(super) struct Signature {
    pub id: FunctionId,
    /// An output of a graphics stage comes after them, as the type that it holds.
    pub parameters: Vec<Checked<Spelled>>,
    pub result: Checked<Spelled>,
}

impl<'s> Checker<'s> {
    pub(super) fn module(&mut self, entry: Option<&str>) {
        self.collect_declarations();
        for name in self.chosen_entry_points(entry) {
            let _ = self.signature(name);
        }
        self.check_queued_functions();

        let module = &self.program.module;
        let (functions, entry_points) = (module.functions.len(), module.entry_points.len());
        let (globals, raws) = (module.globals.len(), module.raw_instructions.len());
        let (sites, specializations) = (
            self.program.source_map.site_count(),
            module.specializations.len(),
        );
        self.check_unused_declarations();
        self.check_call_graph();

        let module = &mut self.program.module;
        module.functions.truncate(functions);
        module.entry_points.truncate(entry_points);
        module.globals.truncate(globals);
        module.raw_instructions.truncate(raws);
        module.specializations.truncate(specializations);
        self.program.source_map.truncate(sites);
    }

    /// The type that an alias stands for; `None` if the module has none of that name.
    pub(super) fn alias(&mut self, name: Name<'_>) -> Option<Checked<Spelled>> {
        self.resolve(name, |it| &mut it.aliases, |checker, ty| checker.ty(ty))
    }

    pub(super) fn named_constant(&mut self, name: Name<'_>) -> Option<Checked<Typed>> {
        self.resolve(name, |it| &mut it.constants, Self::constant_declaration)
    }

    pub(super) fn declared_variable(&mut self, name: Name<'_>) -> Option<Checked<Declared>> {
        self.resolve(name, |it| &mut it.variables, Self::variable_declaration)
    }

    /// A function's signature. Asking for it queues its body.
    pub(super) fn signature(&mut self, name: Name<'_>) -> Option<Checked<Rc<Signature>>> {
        self.resolve(name, |it| &mut it.functions, Self::function_signature)
    }

    /// Reports each name that an earlier one in the list has too.
    pub(super) fn distinct(&mut self, names: impl Iterator<Item = Name<'s>>) -> Checked<()> {
        let (mut seen, mut result) = (HashSet::default(), Ok(()));
        for name in names.filter(|name| !seen.insert(name.text)) {
            result = Err(self.declared_twice(name));
        }
        result
    }

    fn resolve<Syntax: Clone, T: Clone>(
        &mut self,
        name: Name<'_>,
        table: impl for<'a> Fn(&'a mut Declarations<'s>) -> &'a mut IndexMap<&'s str, Lazy<Syntax, T>>,
        check: impl FnOnce(&mut Self, Syntax) -> Checked<T>,
    ) -> Option<Checked<T>> {
        let (index, _, state) = table(&mut self.declarations).get_full_mut(name.text)?;
        Some(match state.clone() {
            Lazy::Done(result) => result,
            Lazy::Started => {
                let message = format!("`{}` is defined in terms of itself", name.text);
                Err(self.error(name.location, message))
            }
            Lazy::Waiting(syntax) => {
                *state = Lazy::Started;
                let outside = |it: &mut Self| it.outside_function(|it| check(it, syntax));
                let result = self.deeper(name.location, outside);
                table(&mut self.declarations)[index] = Lazy::Done(result.clone());
                result
            }
        })
    }

    pub(super) fn collect_declarations(&mut self) {
        fn add<'s, S, T>(table: &mut IndexMap<&'s str, Lazy<S, T>>, name: Name<'s>, it: S) -> bool {
            let new = !table.contains_key(name.text);
            table.entry(name.text).or_insert(Lazy::Waiting(it));
            new
        }
        for declaration in &self.syntax.declarations {
            let (all, name) = (&mut self.declarations, declared_name(declaration));
            let new = match declaration {
                Declaration::Type { ty, .. } => add(&mut all.aliases, name, *ty),
                Declaration::Constant(it) => {
                    add(&mut all.constants, name, it) && !all.variables.contains_key(name.text)
                }
                Declaration::Variable(it) => {
                    add(&mut all.variables, name, it) && !all.constants.contains_key(name.text)
                }
                Declaration::Function(it) => add(&mut all.functions, name, it),
            };
            if !new {
                self.declared_twice(name);
            }
        }
    }

    fn declared_twice(&mut self, name: Name<'_>) -> Reported {
        self.error(name.location, format!("`{}` is declared twice", name.text))
    }

    fn check_unused_declarations(&mut self) {
        for declaration in &self.syntax.declarations {
            let name = declared_name(declaration);
            match declaration {
                Declaration::Type { .. } => drop(self.alias(name)),
                Declaration::Constant(_) => drop(self.named_constant(name)),
                Declaration::Variable(_) => drop(self.declared_variable(name)),
                Declaration::Function(_) => drop(self.signature(name)),
            }
        }
        self.check_queued_functions();
    }

    pub(super) fn check_queued_functions(&mut self) {
        let next =
            |it: &Self| (it.declarations.queue.get(it.program.module.functions.len())).cloned();
        while let Some((syntax, signature)) = next(self) {
            let site = self.new_site(syntax.name.location);
            self.program
                .source_map
                .declare(site, syntax.name.text, Default::default());
            let result = signature.result.ok();
            self.body.id = Some(signature.id);
            self.body.stage = syntax.stage;
            self.body.result = result;
            (self.body.branches, self.body.reachable) = (0, true);
            self.body.function = Function::new(result.map_or(TypeId::VOID, |it| it.ty), site);
            self.body.reserve(syntax);
            let scope = self.body.open_scope();
            let _ = self.function_body(syntax, &signature);
            self.body.close_scope(scope);
            let function = std::mem::replace(&mut self.body.function, Body::default().function);
            self.program.module.functions.push(function);
        }
    }

    fn function_body(&mut self, syntax: &'s syntax::Function<'s>, it: &Signature) -> Checked<()> {
        let (parameters, outputs) = it.parameters.split_at(syntax.parameters.len());
        for (member, ty) in syntax.parameters.iter().zip(parameters) {
            let value = ty.and_then(|ty| self.declared(Op::Parameter, ty, member.name));
            self.body.declare(member.name.text, value.map(Local::Value));
        }
        if syntax.stage.is_some() {
            self.declare_outputs(&syntax.outputs, outputs);
            let _ = self.entry_point(syntax, it);
        }
        self.statements(&syntax.body);
        match it.result? {
            _ if !self.body.reachable => Ok(()),
            Spelled {
                ty: TypeId::VOID, ..
            } => self.effect(Op::Return, &[], syntax.name.location).map(drop),
            result => {
                let (name, result) = (syntax.name.text, self.show(result));
                let message = format!("`{name}` can reach its end without returning a {result}");
                Err(self.error(syntax.name.location, message))
            }
        }
    }

    /// Emits a parameter or variable, and keeps its name for reflection and debugging.
    pub(super) fn declared(&mut self, op: Op, ty: Spelled, name: Name<'_>) -> Checked<Typed> {
        let value = self.emit(op, ty, &[], name.location)?;
        self.program
            .source_map
            .declare(self.last_site(), name.text, ty.spelling);
        Ok(value)
    }

    fn function_signature(&mut self, syntax: &'s syntax::Function<'s>) -> Checked<Rc<Signature>> {
        let members = || syntax.parameters.iter().chain(&syntax.outputs);
        let at = syntax.name.location;
        self.limit(
            members().count(),
            MAX_PARAMETERS,
            at,
            message::MANY_PARAMETERS,
        )?;
        let _ = self.distinct(members().map(|it| it.name));
        if syntax.stage.is_none() {
            let _ = self.attributes(&syntax.attributes, [], "a `fn`");
        }
        let parameter = |member: &'s syntax::Member<'s>| {
            if syntax.stage.is_none() {
                self.attributes(&member.attributes, [], "a function's parameter")?;
            }
            self.parameter_type(member.ty)
        };
        let parameters = members().map(parameter).collect();
        let result = match syntax.result {
            Some(ty) => self.value_type(ty, "returned"),
            None => Ok(Spelled::plain(TypeId::VOID)),
        };
        let signature = Rc::new(Signature {
            id: FunctionId(self.declarations.queue.len() as u32),
            parameters,
            result,
        });
        self.declarations.queue.push((syntax, signature.clone()));
        Ok(signature)
    }

    fn constant_declaration(&mut self, syntax: &'s syntax::Constant<'s>) -> Checked<Typed> {
        let ty = syntax.ty.map(|ty| self.value_type(ty, "a constant"));
        let value = self.value_maybe_as(syntax.value, ty.transpose()?)?;
        let [id, overlaps] =
            self.attributes(&syntax.attributes, ["id", "overlaps"], "a constant")?;
        match self.number_attribute(id, u32::MAX)? {
            Some(id) => self.host_specialization(id, syntax.name, value, overlaps.is_some()),
            None => Ok(value),
        }
    }
}

fn declared_name<'s>(declaration: &Declaration<'s>) -> Name<'s> {
    match declaration {
        Declaration::Type { name, .. } => *name,
        Declaration::Constant(constant) => constant.name,
        Declaration::Variable(variable) => variable.name,
        Declaration::Function(function) => function.name,
    }
}
