//! Indices, fields and pointers: the parts of values and of places.

use super::calls::Call;
use super::expressions::Form;
use super::{Checked, Checker, Spelled, Typed};
use crate::rules::message;
use crate::syntax::{self, Expression, Name};
use crate::{Location, Math, Op, Traits, Type, TypeId, Value};

impl<'s> Checker<'s> {
    /// A pointer to the place that an expression names, which is to be `role`.
    pub(super) fn place(&mut self, expression: Expression, role: &str) -> Checked<Typed> {
        let Form::Place(pointer) = self.evaluate(expression, true)? else {
            let message = format!(
                "only a `var`, shared memory, or a part of a buffer can be {role}; a `let` or a \
                 parameter is a value"
            );
            return Err(self.error(self.syntax[expression].location, message));
        };
        Ok(pointer)
    }

    pub(super) fn pointee(&self, pointer: Typed) -> Spelled {
        let pointee = self
            .types()
            .target_of(pointer.ty)
            .map(|(_, pointee)| pointee);
        pointer.spelled().as_type(pointee.unwrap_or(TypeId::VOID))
    }

    pub(super) fn writable_pointee(&mut self, pointer: Typed, at: Location) -> Checked<Spelled> {
        let writable = matches!(
            self.types()[pointer.ty],
            Type::Pointer { writable: true, .. }
        );
        self.require(writable, at, message::READ_ONLY)?;
        Ok(self.pointee(pointer))
    }

    pub(super) fn load(&mut self, pointer: Typed, at: Location) -> Checked<Typed> {
        let pointee = self.pointee(pointer);
        self.require_value(pointee, at, "loaded")?;
        self.emit(Op::Load, pointee, &[pointer.value], at)
    }

    pub(super) fn dereference(&mut self, expression: Expression) -> Checked<Form> {
        let (value, at) = (self.value(expression)?, self.syntax[expression].location);
        match self.referent(value, at)? {
            Some(pointer) => Ok(Form::Place(pointer)),
            None => Err(self.error(
                at,
                format!("{} is not a pointer", self.show(value.spelled())),
            )),
        }
    }

    pub(super) fn index(
        &mut self,
        base: Expression,
        it: Expression,
        addressed: bool,
    ) -> Checked<Form> {
        let at = self.syntax[base].location;
        let (base, is_place) = self.container(base, addressed)?;
        let whole = if is_place {
            self.pointee(base)
        } else {
            base.spelled()
        };
        let (element, length) = match (self.types()[whole.ty], self.types().element(whole.ty)) {
            (Type::Descriptors { length, element }, _) => (element, length),
            (_, Some((element, _))) => (element, self.types().part_count(whole.ty)),
            _ => return Err(self.error(at, format!("{} cannot be indexed", self.show(whole)))),
        };
        let (index, known) = self.index_value(it, length)?;
        let (element, both) = (whole.as_type(element), [base.value, index]);
        if is_place {
            return self.inner_place(Op::Element, base, element, &both, at);
        }
        match known {
            _ if self.types().is_reference(whole.ty) => {
                self.emit(Op::Descriptor, element, &both, at)
            }
            Some(index) if self.types().coop_matrix(whole.ty).is_none() => {
                self.emit(Op::Extract(index), element, &both[..1], at)
            }
            _ => self.emit(Op::ExtractDynamic, element, &both, at),
        }
        .map(Form::Value)
    }

    pub(super) fn field_of(
        &mut self,
        base: Expression,
        name: Name<'_>,
        addressed: bool,
    ) -> Checked<Form> {
        let at = name.location;
        let (base, is_place) = self.container(base, addressed)?;
        let whole = if is_place {
            self.pointee(base)
        } else {
            base.spelled()
        };
        let found = match self.types()[whole.ty] {
            Type::Struct(_) => self.program.spellings().find(whole.spelling, name.text),
            _ => None,
        };
        let Some((index, spelling)) = found else {
            let hint = match self.types()[whole.ty] {
                Type::Vector { .. } => "; its lanes are `[0]`, `[1]` and so on",
                _ if matches!(name.text, "len" | "length" | "size") => {
                    "; `len(x)` counts the elements of an array"
                }
                _ => "",
            };
            let message = format!("{} has no field `{}`{hint}", self.show(whole), name.text);
            return Err(self.error(at, message));
        };
        let ty = self.types().part(whole.ty, index).ty;
        let field = Spelled { ty, spelling };
        match is_place {
            true => self.inner_place(Op::Field(index), base, field, &[base.value], at),
            false => self
                .emit(Op::Extract(index), field, &[base.value], at)
                .map(Form::Value),
        }
    }

    /// `view<T>(words)`: the place of a T that starts where an array of words does.
    pub(super) fn view(&mut self, call: Call<'s>, ty: syntax::Type) -> Checked<Form> {
        let ([words], at) = (self.exactly(call)?, call.name.location);
        let (ty, (words, is_place)) = (self.ty(ty)?, self.container(words, true)?);
        let (array, types) = (self.pointee(words).ty, self.types());
        let holds_words = types.lanes(array) == 1 && types.element(array) == Some((TypeId::U32, 4));
        let fits = is_place && holds_words && types.is_reference(words.ty);
        let traits = types.traits(ty.ty);
        self.require(fits, at, message::VIEW_OPERAND)?;
        let has_layout =
            !traits.intersects(Traits::REFERENCE | Traits::SPECIALIZED | Traits::COOPERATIVE);
        self.require(has_layout, at, message::VIEW_RESULT)?;
        self.inner_place(Op::View, words, ty, &[words.value], at)
    }

    /// What is indexed, selected from or measured: a pointer to it and `true`, or its value. A
    /// resource or a pointer stands for what it refers to.
    pub(super) fn container(&mut self, it: Expression, addressed: bool) -> Checked<(Typed, bool)> {
        let at = self.syntax[it].location;
        let value = match self.evaluate(it, addressed)? {
            Form::Place(pointer) => match self.types()[self.pointee(pointer).ty] {
                Type::Pointer { .. } => self.load(pointer, at)?,
                _ => return Ok((pointer, true)),
            },
            Form::Value(value) => value,
            Form::Untyped(_) => return Err(self.error(at, "a literal has no parts")),
        };
        Ok(self
            .referent(value, at)?
            .map_or((value, false), |it| (it, true)))
    }

    pub(super) fn inner_place(
        &mut self,
        op: Op,
        outer: Typed,
        part: Spelled,
        operands: &[Value],
        at: Location,
    ) -> Checked<Form> {
        let mut pointer = self.types()[outer.ty];
        if let Type::Pointer { pointee, .. } = &mut pointer {
            *pointee = part.ty;
        }
        let pointer = part.as_type(self.types_mut().intern(pointer));
        self.emit(op, pointer, operands, at).map(Form::Place)
    }

    /// A pointer to what a pointer or resource refers to.
    fn referent(&mut self, value: Typed, at: Location) -> Checked<Option<Typed>> {
        match self.types()[value.ty] {
            Type::Pointer { .. } => Ok(Some(value)),
            Type::Resource {
                kind,
                contents,
                writable,
            } => {
                let pointer = self.types_mut().pointer(kind.space(), contents, writable);
                let pointer = value.spelled().as_type(pointer);
                self.emit(Op::Contents, pointer, &[value.value], at)
                    .map(Some)
            }
            _ => Ok(None),
        }
    }

    /// An index as a `u32`, and its number if it is a constant.
    fn index_value(
        &mut self,
        it: Expression,
        length: Option<u32>,
    ) -> Checked<(Value, Option<u32>)> {
        let (operand, word) = (self.operand(it)?, Spelled::plain(TypeId::U32));
        let (index, at) = (self.typed_or(operand, word)?, operand.location);
        if !matches!(self.types()[index.ty], Type::Int { .. }) {
            let message = format!("an index is an integer, not {}", self.show(index.spelled()));
            return Err(self.error(at, message));
        }
        let Some(constant) = index.value.as_constant() else {
            return Ok(match index.ty {
                TypeId::U32 => (index.value, None),
                _ => (
                    self.emit(Op::Math(Math::Cast), word, &[index.value], at)?
                        .value,
                    None,
                ),
            });
        };
        let number = match self.program.module.constants.bits(constant) {
            Some(number) if index.ty == TypeId::U32 => number,
            _ => self.natural_value(index, at)?,
        };
        let length = length.unwrap_or(u32::MAX);
        if number >= length.into() {
            let message = format!("the index {number} is out of range: the length is {length}");
            return Err(self.error(at, message));
        }
        Ok((self.scalar(TypeId::U32, number).value, Some(number as u32)))
    }
}
