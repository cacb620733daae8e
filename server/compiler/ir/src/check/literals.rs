//! Gives literals their types. A literal takes its type from its position, which is known only
//! later, so an operation on nothing but literals is deferred with them. It is pure, so that does
//! not reorder any effect.

use super::expressions::{Form, Operand};
use super::{Checked, Checker, Spelled, Typed};
use crate::fold::Range;
use crate::number::Number;
use crate::syntax::Name;
use crate::{ConstantId, Cooperative, Location, Math, Type, TypeId};
use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub(super) struct PendingId(u32);

#[derive(Clone)]
pub(super) enum Pending<'s> {
    Literal(Literal<'s>),
    /// A scalar whose type is stated, as in `f32(0.5)`. It may still fill a vector.
    Typed(ConstantId),
    Math {
        math: Math,
        name: Name<'s>,
        operands: Box<SmallVec<[Operand; 3]>>,
        /// The type that it has where its position requires none.
        own: Option<TypeId>,
    },
}

#[derive(Clone, Copy)]
pub(super) enum Literal<'s> {
    Number(&'s str),
    Bool(bool),
}

impl<'s> Checker<'s> {
    pub(super) fn literal(&mut self, literal: Literal<'s>) -> Form {
        self.defer(Pending::Literal(literal))
    }

    pub(super) fn defer(&mut self, pending: Pending<'s>) -> Form {
        self.pending.push(pending);
        Form::Untyped(PendingId(self.pending.len() as u32 - 1))
    }

    /// The type that an operand has where its position requires none.
    pub(super) fn own_type(&self, operand: Operand) -> Option<Spelled> {
        match operand.form {
            Form::Value(value) | Form::Place(value) => Some(value.spelled()),
            Form::Untyped(id) => match self.pending[id.0 as usize] {
                Pending::Literal(Literal::Number(_)) => None,
                Pending::Literal(Literal::Bool(_)) => Some(Spelled::plain(TypeId::BOOL)),
                Pending::Typed(lane) => {
                    Some(Spelled::plain(self.program.module.constants.ty(lane)))
                }
                Pending::Math { own, .. } => own.map(Spelled::plain),
            },
        }
    }

    pub(super) fn typed(&mut self, operand: Operand) -> Checked<Typed> {
        let Some(ty) = self.own_type(operand) else {
            let message =
                "nothing here gives this literal a type: state it, as in `u32(5)` or `f32(0.5)`";
            return Err(self.error(operand.location, message));
        };
        self.coerce(operand, ty)
    }

    pub(super) fn typed_or(&mut self, operand: Operand, default: Spelled) -> Checked<Typed> {
        self.coerce(operand, self.own_type(operand).unwrap_or(default))
    }

    /// Gives a waiting expression its type.
    pub(super) fn give_type(&mut self, id: PendingId, ty: Spelled, at: Location) -> Checked<Typed> {
        // A literal is copied to every lane.
        self.use_fuel(u64::from(self.types().lanes(ty.ty) / 16), at)?;
        if let Some(matrix) = self.types().coop_matrix(ty.ty) {
            let element = self.give_type(id, Spelled::plain(matrix.element), at)?;
            let name = Name {
                text: "splat",
                location: at,
            };
            return self.cooperative(Cooperative::Each(Math::Splat), name, ty, &[element]);
        }
        match self.pending[id.0 as usize].clone() {
            Pending::Math {
                math,
                name,
                operands,
                ..
            } => self.deeper(at, |checker| checker.apply(math, name, &operands, ty)),
            Pending::Typed(lane) => {
                let module = &mut self.program.module;
                let explicit = Spelled::plain(module.constants.ty(lane));
                if module.types.lanes(ty.ty) > 1 && module.types.scalar(ty.ty) == explicit.ty {
                    return Ok(ty.of(module.constants.splat(&module.types, ty.ty, lane)));
                }
                let form = Form::Value(explicit.of(lane));
                self.coerce(Operand { form, location: at }, ty)
            }
            Pending::Literal(literal) => {
                let lane = self.lane_of(literal, ty, at)?;
                let module = &mut self.program.module;
                Ok(ty.of(module.constants.splat(&module.types, ty.ty, lane)))
            }
        }
    }

    fn lane_of(&mut self, literal: Literal<'_>, ty: Spelled, at: Location) -> Checked<ConstantId> {
        let module = &mut self.program.module;
        let (types, constants) = (&module.types, &mut module.constants);
        let scalar = match types[ty.ty] {
            Type::Vector { element, .. } => element,
            _ => ty.ty,
        };
        let (text, wanted) = match (literal, types[scalar]) {
            (Literal::Bool(value), Type::Bool) => return Ok(constants.scalar(scalar, value.into())),
            (Literal::Number(text), wanted @ (Type::Int { .. } | Type::Float { .. })) => {
                (text, wanted)
            }
            (literal, _) => {
                let found = if let Literal::Bool(_) = literal {
                    "a bool"
                } else {
                    "a number"
                };
                return Err(self.error(at, format!("expected {}, found {found}", self.show(ty))));
            }
        };
        if let Some(bits) = plain_bits(text, wanted) {
            return Ok(constants.scalar(scalar, bits));
        }
        let problem = match (Number::parse(text), wanted) {
            (None, _) => {
                let hint = match !text.contains('x')
                    && text.contains(['f', 'F', 'u', 'U', 'i', 'l', 'L'])
                {
                    true => {
                        "; a literal has no suffix: leave it out, or write `u32(5)` or `f32(0.5)`"
                    }
                    false => "",
                };
                return Err(self.error(at, format!("`{text}` is not a number{hint}")));
            }
            (Some(number), Type::Float { bits }) => {
                let cost = number.words();
                let rounded = constants.scalar(scalar, number.round(bits));
                return self.use_fuel(cost, at).map(|()| rounded);
            }
            (Some(number), _) => match number.integer() {
                Some(value) if Range::of(types, scalar).holds(&value) => {
                    return Ok(constants.wrapped(types, scalar, &value));
                }
                Some(_) => "does not fit",
                None => "is not an integer, and so cannot be a",
            },
        };
        let message = format!("`{text}` {problem} {}", self.show(Spelled::plain(scalar)));
        Err(self.error(at, message))
    }
}

/// The pattern of the usual literals, which need no big numbers.
fn plain_bits(text: &str, wanted: Type) -> Option<u64> {
    match wanted {
        Type::Int { bits, signed } => {
            let (digits, radix) = text.strip_prefix("0x").map_or((text, 10), |it| (it, 16));
            let mut digits = digits
                .chars()
                .filter(|it| *it != '_')
                .map(|it| it.to_digit(radix));
            let first = u64::from(digits.next()??);
            let value = digits.try_fold(first, |high, digit| {
                high.checked_mul(radix.into())?.checked_add(digit?.into())
            })?;
            let room = u32::from(bits) - u32::from(signed);
            (u64::BITS - value.leading_zeros() <= room).then_some(value)
        }
        _ if text.ends_with(char::is_alphabetic) => None,
        Type::Float { bits: 32 } => text.parse().ok().map(|it: f32| it.to_bits().into()),
        Type::Float { bits: 64 } => text.parse().ok().map(f64::to_bits),
        _ => None,
    }
}
