//! `@name(argument)`, and other numbers that must be known when compiling.

use super::{Checked, Checker, Spelled};
use crate::TypeId;
use crate::syntax::{Attribute, Expression, ExpressionKind, Name};
use num_traits::ToPrimitive;
use std::ops::RangeInclusive;

impl<'s> Checker<'s> {
    /// The attribute of each allowed name, if it is there. Any other is an error.
    pub(super) fn attributes<const N: usize>(
        &mut self,
        attributes: &[Attribute<'s>],
        allowed: [&str; N],
        owner: &str,
    ) -> Checked<[Option<Attribute<'s>>; N]> {
        let mut found = [None; N];
        for attribute in attributes {
            let name = attribute.name.text;
            let message = match allowed.iter().position(|it| *it == name) {
                Some(index) if found[index].replace(*attribute).is_none() => continue,
                Some(_) => format!("`@{name}` is given twice"),
                None if N == 0 => format!("{owner} takes no attributes"),
                None => format!("{owner} takes `@{}`, not `@{name}`", allowed.join("`, `@")),
            };
            return Err(self.error(attribute.name.location, message));
        }
        Ok(found)
    }

    /// The strings of an attribute that may be repeated, and the other attributes.
    pub(super) fn texts_of(
        &mut self,
        name: &str,
        attributes: &[Attribute<'s>],
    ) -> Checked<(Vec<String>, Vec<Attribute<'s>>)> {
        let (named, rest): (Vec<_>, _) = attributes.iter().partition(|it| it.name.text == name);
        let texts = named.into_iter().map(|it| self.text_attribute(it));
        Ok((texts.collect::<Checked<_>>()?, rest))
    }

    pub(super) fn text_attribute(&mut self, attribute: Attribute<'s>) -> Checked<String> {
        match attribute.argument.map(|it| &self.syntax[it].kind) {
            Some(ExpressionKind::String(text)) => Ok(text.to_string()),
            _ => {
                let message = format!("`@{}` needs a string", attribute.name.text);
                Err(self.error(attribute.name.location, message))
            }
        }
    }

    /// The name that is an attribute's argument; empty if that is anything else.
    pub(super) fn word_attribute(&self, attribute: Attribute<'s>) -> Name<'s> {
        let text = match attribute.argument.map(|it| &self.syntax[it].kind) {
            Some(ExpressionKind::Name(name)) => name,
            _ => "",
        };
        Name {
            text,
            ..attribute.name
        }
    }

    pub(super) fn number_attribute(
        &mut self,
        attribute: Option<Attribute<'s>>,
        max: u32,
    ) -> Checked<Option<u32>> {
        let Some(Attribute { name, argument }) = attribute else {
            return Ok(None);
        };
        let Some(argument) = argument else {
            let message = format!("`@{0}` needs a number, as in `@{0}(0)`", name.text);
            return Err(self.error(name.location, message));
        };
        self.bounded(argument, 0..=max, name.text).map(Some)
    }

    /// A constant integer within a range.
    pub(super) fn bounded(
        &mut self,
        expression: Expression,
        range: RangeInclusive<u32>,
        what: &str,
    ) -> Checked<u32> {
        let number = self.natural(expression)?;
        self.within(number, range, self.syntax[expression].location, what)
    }

    pub(super) fn within(
        &mut self,
        number: u64,
        range: RangeInclusive<u32>,
        location: crate::Location,
        what: &str,
    ) -> Checked<u32> {
        let within = u32::try_from(number).ok().filter(|it| range.contains(it));
        within.ok_or_else(|| {
            let (least, most) = range.into_inner();
            self.error(location, crate::rules::out_of_range(what, least, most))
        })
    }

    /// A constant integer of any type that is not negative. One past 64 bits gives `u64::MAX`.
    pub(super) fn natural(&mut self, expression: Expression) -> Checked<u64> {
        if let Some(number) = self.plain_number(expression) {
            return Ok(number);
        }
        let value = self.whole_number(expression)?;
        self.natural_value(value, self.syntax[expression].location)
    }

    pub(super) fn plain_number(&self, expression: Expression) -> Option<u64> {
        match &self.syntax[expression].kind {
            ExpressionKind::Number(text) => text.parse().ok(),
            _ => None,
        }
    }

    /// An expression of constants, in which a literal may be of any size.
    pub(super) fn whole_number(&mut self, expression: Expression) -> Checked<super::Typed> {
        let widest = Spelled::plain(self.types_mut().int(crate::limits::MAX_INTEGER_BITS, true));
        self.outside_function(|checker| {
            let operand = checker.operand(expression)?;
            checker.typed_or(operand, widest)
        })
    }

    pub(super) fn natural_value(&mut self, it: super::Typed, at: crate::Location) -> Checked<u64> {
        let module = &self.program.module;
        let is_integer = |ty: TypeId| module.types.is_int(ty) && module.types.lanes(ty) == 1;
        let constant = it.value.as_constant().filter(|_| is_integer(it.ty));
        let number = constant.map(|it| module.constants.integer(&module.types, it));
        match number.and_then(|number| number.to_biguint()) {
            Some(number) => Ok(number.to_u64().unwrap_or(u64::MAX)),
            None => Err(self.error(at, "expected a constant integer that is not negative")),
        }
    }
}
