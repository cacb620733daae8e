//! Evaluates expressions, from left to right, and fits values to the types that are wanted.

use super::body::Local;
use super::literals::{Literal, PendingId};
use super::{Checked, Checker, Spelled, Typed};
use crate::syntax::{Expression, ExpressionKind, Name};
use crate::{Location, Op, Space, TypeId, rules};

/// An evaluated expression.
#[derive(Clone, Copy)]
pub(super) struct Operand {
    pub form: Form,
    pub location: Location,
}

#[derive(Clone, Copy)]
pub(super) enum Form {
    Value(Typed),
    /// A pointer to it, not yet loaded.
    Place(Typed),
    /// Made of literals, and waiting to be told its type.
    Untyped(PendingId),
}

impl Operand {
    pub(super) fn typed(self) -> Option<Typed> {
        match self.form {
            Form::Value(value) => Some(value),
            _ => None,
        }
    }
}

impl<'s> Checker<'s> {
    /// Evaluates an expression, and loads it if it is a place.
    pub(super) fn operand(&mut self, expression: Expression) -> Checked<Operand> {
        let location = self.syntax[expression].location;
        let form = match self.evaluate(expression, false)? {
            Form::Place(pointer) => Form::Value(self.load(pointer, location)?),
            Form::Value(Typed {
                ty: TypeId::VOID, ..
            }) => {
                return Err(self.error(location, "this call gives no value"));
            }
            form => form,
        };
        Ok(Operand { form, location })
    }

    /// An expression that must have a type of its own.
    pub(super) fn value(&mut self, expression: Expression) -> Checked<Typed> {
        let operand = self.operand(expression)?;
        self.typed(operand)
    }

    pub(super) fn value_as(&mut self, expression: Expression, ty: Spelled) -> Checked<Typed> {
        let operand = self.operand(expression)?;
        self.coerce(operand, ty)
    }

    pub(super) fn value_maybe_as(&mut self, it: Expression, ty: Option<Spelled>) -> Checked<Typed> {
        match ty {
            Some(ty) => self.value_as(it, ty),
            None => self.value(it),
        }
    }

    /// With `addressed`, a named constant is a place too.
    pub(super) fn evaluate(&mut self, expression: Expression, addressed: bool) -> Checked<Form> {
        let node = &self.syntax[expression];
        let location = node.location;
        let name = |text| Name { text, location };
        self.deeper(location, |checker| match node.kind {
            ExpressionKind::Name(text) => checker.name(name(text), addressed),
            ExpressionKind::Number(ref text) => Ok(checker.literal(Literal::Number(text))),
            ExpressionKind::Bool(value) => Ok(checker.literal(Literal::Bool(value))),
            ExpressionKind::Call {
                callee,
                ty,
                operands,
            } => checker.call(name(callee), ty, &checker.syntax[operands]),
            ExpressionKind::Index { base, index } => checker.index(base, index, addressed),
            ExpressionKind::Field { base, name: text } => {
                checker.field_of(base, name(text), addressed)
            }
            ExpressionKind::Dereference(pointer) => checker.dereference(pointer),
            ExpressionKind::AddressOf(place) => checker.place(place, "pointed to").map(Form::Value),
            ExpressionKind::List(_) => {
                let message = "a list in brackets is only for `shuffle`; write `make<T>(...)`";
                Err(checker.error(location, message))
            }
            ExpressionKind::String(_) => Err(checker.error(location, "a string is not a value")),
        })
    }

    /// The value as one of type `wanted`, by an implicit conversion if there is one.
    pub(super) fn coerce(&mut self, operand: Operand, wanted: Spelled) -> Checked<Typed> {
        let found = match operand.form {
            Form::Untyped(pending) => return self.give_type(pending, wanted, operand.location),
            Form::Value(found) | Form::Place(found) => found,
        };
        if found.ty == wanted.ty {
            return Ok(wanted.of(found.value));
        }
        if rules::converts(self.types(), found.ty, wanted.ty) {
            return self.emit(Op::ConvertPointer, wanted, &[found.value], operand.location);
        }
        let types = self.types();
        let numbers = types.is_scalar_or_vector(found.ty) && types.is_scalar_or_vector(wanted.ty);
        let (lanes, wanted_text) = (types.lanes(found.ty), self.show(wanted));
        let hint = match wanted_text.trim_matches('`') {
            _ if !numbers => String::new(),
            text if types.scalar(wanted.ty) == found.ty => format!("; write `splat<{text}>(...)`"),
            _ if lanes != types.lanes(wanted.ty) => String::new(),
            _ if types.is_bool(wanted.ty) => "; to test a number, write `ne(x, 0)`".to_owned(),
            text => format!("; numbers never convert implicitly: write `cast<{text}>(...)`"),
        };
        let found = self.show(found.spelled());
        let message = format!("expected {wanted_text}, found {found}{hint}");
        Err(self.error(operand.location, message))
    }

    /// The value of a named constant; `None` if the module has none of that name.
    pub(super) fn constant_value(&mut self, name: Name<'_>) -> Option<Checked<Typed>> {
        let constant = self.named_constant(name)?;
        Some(constant.and_then(|it| self.in_function(it, name.location)))
    }

    /// A value from outside any function, as the current one has it.
    pub(super) fn in_function(&mut self, it: Typed, at: Location) -> Checked<Typed> {
        match it.value.as_instruction().filter(|_| self.body.id.is_some()) {
            Some(index) => self.emit(Op::Specialization(index as u32), it.spelled(), &[], at),
            None => Ok(it),
        }
    }

    fn name(&mut self, name: Name<'s>, addressed: bool) -> Checked<Form> {
        if let Some(local) = self.body.local(name.text) {
            return Ok(match local? {
                Local::Value(value) => Form::Value(value),
                Local::Variable(pointer) => Form::Place(pointer),
            });
        }
        if let Some(value) = self.constant_value(name).transpose()? {
            let is_physical = self.types().target_of(value.ty).is_some();
            if !addressed || is_physical || value.value.as_constant().is_none() {
                return Ok(Form::Value(value));
            }
            let pointer = self.types_mut().pointer(Space::Constant, value.ty, false);
            let pointer = value.spelled().as_type(pointer);
            let place = self.emit(Op::AddressOf, pointer, &[value.value], name.location);
            return place.map(Form::Place);
        }
        if let Some(pointer) = self.module_variable(name) {
            return pointer.map(Form::Place);
        }
        if let "inf" | "nan" = name.text {
            return Ok(self.literal(Literal::Number(name.text)));
        }
        let all = &self.declarations;
        let constants = all.constants.keys().chain(all.variables.keys()).copied();
        let known: Vec<_> = self
            .body
            .local_names()
            .chain(constants)
            .take(10_000)
            .collect();
        Err(self.unknown("name", name, &known))
    }
}
