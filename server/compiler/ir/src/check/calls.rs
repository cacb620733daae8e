//! Finds what a call names: the module's own function first, then an operation, then a type.

use super::expressions::{Form, Operand};
use super::literals::Pending;
use super::{Checked, Checker, Reported, Spelled, Typed};
use crate::rules::message;
use crate::syntax::{self, Expression, ExpressionKind, Name};
use crate::{Atomic, Derivative, ImageOp, Math, Op, Query};
use smallvec::SmallVec;
use std::ops::RangeInclusive;

#[derive(Clone, Copy)]
pub(super) struct Call<'s> {
    pub name: Name<'s>,
    pub operands: &'s [Expression],
}

/// The operations that are written `name<Type>(operands)`.
pub(super) const TYPED: [&str; 10] = [
    "cast",
    "cast_unchecked",
    "bitcast",
    "splat",
    "make",
    "zero",
    "undefined",
    "view",
    "coop_load",
    "coop_matvec",
];

impl<'s> Checker<'s> {
    pub(super) fn call_statement(&mut self, call: Expression) -> Checked<()> {
        let location = self.syntax[call].location;
        match self.evaluate(call, false)? {
            form @ Form::Untyped(_) => self.typed(Operand { form, location }).map(drop),
            _ => Ok(()),
        }
    }

    pub(super) fn call(
        &mut self,
        name: Name<'s>,
        ty: Option<syntax::Type>,
        operands: &'s [Expression],
    ) -> Checked<Form> {
        let call = Call { name, operands };
        let is_own = self.declarations.functions.contains_key(name.text);
        match ty {
            _ if name.text == "spirv" && !is_own => self.raw(call, ty).map(Form::Value),
            Some(ty) if name.text == "view" && !is_own => self.view(call, ty),
            Some(ty) if TYPED.contains(&name.text) && !is_own => {
                let ty = self.value_type(ty, "made here")?;
                match name.text {
                    "zero" | "undefined" => self.exactly::<0>(call).map(|_| self.zero(ty)),
                    "coop_load" | "coop_matvec" => self.matrix_access(call, ty),
                    _ => self.conversion(call, ty),
                }
                .map(Form::Value)
            }
            Some(ty) if is_own || known_operations().any(|it| it == name.text) => {
                let message = format!("`{}` takes no type in `<` and `>`", name.text);
                Err(self.error(self.syntax[ty].location, message))
            }
            Some(_) => Err(self.unknown("operation", name, &TYPED)),
            None if is_own => self.function_call(call).map(Form::Value),
            None if TYPED.contains(&name.text) => {
                let message = format!(
                    "`{0}` needs the type of its result: `{0}<T>(...)`",
                    name.text
                );
                Err(self.error(name.location, message))
            }
            None => match Math::named(name.text) {
                Some(math) => self.math(math, call),
                None => self.other_call(call),
            },
        }
    }

    pub(super) fn arity(&mut self, call: Call<'_>, counts: RangeInclusive<usize>) -> Checked<()> {
        let found = call.operands.len();
        if counts.contains(&found) {
            return Ok(());
        }
        let wanted = match counts.into_inner() {
            (1, 1) => "1 operand".to_owned(),
            (least, most) if least == most => format!("{least} operands"),
            (least, most) => format!("{least} or {most} operands"),
        };
        let message = format!("`{}` takes {wanted}, not {found}", call.name.text);
        Err(self.error(call.name.location, message))
    }

    pub(super) fn exactly<const N: usize>(&mut self, call: Call<'_>) -> Checked<[Expression; N]> {
        self.arity(call, N..=N)?;
        call.operands.try_into().map_err(|_| Reported)
    }

    /// Checks each operand with `check`, those after a wrong one too.
    pub(super) fn each_operand<T>(
        &mut self,
        operands: &[Expression],
        mut check: impl FnMut(&mut Self, usize, Expression) -> Checked<T>,
    ) -> Checked<SmallVec<[T; 3]>> {
        let (mut results, mut failure) = (SmallVec::with_capacity(operands.len()), Ok(()));
        for (index, operand) in operands.iter().enumerate() {
            match check(self, index, *operand) {
                Ok(result) => results.push(result),
                Err(reported) => failure = Err(reported),
            }
        }
        failure.map(|()| results)
    }

    /// Reports that an operation does not take a type.
    pub(super) fn wrong_type(&mut self, name: Name<'_>, wanted: &str, found: Spelled) -> Reported {
        let message = format!("`{}` takes {wanted}, not {}", name.text, self.show(found));
        self.error(name.location, message)
    }

    fn function_call(&mut self, call: Call<'s>) -> Checked<Typed> {
        let at = call.name.location;
        self.require(
            self.body.id.is_some(),
            at,
            "a constant cannot call a function",
        )?;
        let signature = self.signature(call.name).ok_or(Reported)??;
        let is_plain = self.declarations.queue[signature.id.index()]
            .0
            .stage
            .is_none();
        self.require(is_plain, at, message::CALLED_ENTRY)?;
        let count = signature.parameters.len();
        self.arity(call, count..=count)?;
        let arguments = self.each_operand(call.operands, |checker, index, operand| {
            Ok(checker
                .value_as(operand, signature.parameters[index]?)?
                .value)
        })?;
        self.emit(Op::Call(signature.id), signature.result?, &arguments, at)
    }

    fn other_call(&mut self, call: Call<'s>) -> Checked<Form> {
        if let Some(result) = self.intrinsic(call) {
            return result.map(Form::Value);
        }
        if let Some(ty) = self.simple_type(call.name) {
            let [literal] = self.exactly(call)?;
            let value = self.value_as(literal, ty?)?;
            let is_number = matches!(self.syntax[literal].kind, ExpressionKind::Number(_));
            let is_lane = is_number && self.types().lanes(value.ty) == 1;
            return Ok(match value.value.as_constant().filter(|_| is_lane) {
                Some(lane) => self.defer(Pending::Typed(lane)),
                None => Form::Value(value),
            });
        }
        let own = self.declarations.functions.keys().copied();
        let known: Vec<_> = known_operations().map(|it| it as &str).chain(own).collect();
        Err(self.unknown("function or operation", call.name, &known))
    }
}

pub(super) fn known_operations() -> impl Iterator<Item = &'static str> {
    let others = [
        "make",
        "shuffle",
        "len",
        "barrier",
        "discard",
        "spirv",
        "subgroup_barrier",
        "coop_store",
        "coop_mul_add",
    ];
    (Math::ALL.iter().map(|it| it.name()))
        .chain(Atomic::ALL.iter().map(|it| it.name()))
        .chain(Query::ALL.iter().map(|it| it.name()))
        .chain(ImageOp::ALL.iter().map(|it| it.name()))
        .chain(Derivative::ALL.iter().map(|it| it.name()))
        .chain(others)
}
