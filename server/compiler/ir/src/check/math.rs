//! The types that the operations on numbers take and give.

use super::calls::Call;
use super::expressions::{Form, Operand};
use super::literals::Pending;
use super::{Checked, Checker, Spelled, Typed};
use crate::rules::{self, OperandClass, message};
use crate::syntax::Name;
use crate::{IndexMap, Math, Op, Spelling, Type, TypeId, Value};
use smallvec::SmallVec;

impl<'s> Checker<'s> {
    pub(super) fn math(&mut self, math: Math, call: Call<'s>) -> Checked<Form> {
        let count = OperandClass::of(math).1;
        self.arity(call, count..=count)?;
        let operands = self.each_operand(call.operands, |checker, _, it| checker.operand(it))?;
        if let Math::Transpose | Math::MatMul = math.without_native() {
            return self
                .matrix_math(math, call.name, &operands)
                .map(Form::Value);
        }
        let siblings = match math {
            Math::Select => &operands[1..],
            _ if math.takes_amount() => &operands[..1],
            _ => &operands[..],
        };
        if let Some(typed) = siblings.iter().find_map(|it| it.typed()) {
            return self
                .apply(math, call.name, &operands, typed.spelled())
                .map(Form::Value);
        }
        let others = &operands[usize::from(math == Math::Select)..];
        let own = others.iter().find_map(|it| self.own_type(*it));
        if math.keeps_type() {
            return Ok(self.defer(Pending::Math {
                math,
                name: call.name,
                operands: Box::new(operands),
                own: own.map(|it| it.ty),
            }));
        }
        let ty = own.map_or_else(|| self.typed(operands[0]).map(Typed::spelled), Ok)?;
        self.apply(math, call.name, &operands, ty).map(Form::Value)
    }

    /// Emits an operation whose main operands have the type `ty`.
    pub(super) fn apply(
        &mut self,
        math: Math,
        name: Name<'s>,
        operands: &[Operand],
        ty: Spelled,
    ) -> Checked<Typed> {
        if math != Math::Select && self.types().coop_matrix(ty.ty).is_some() {
            return self.by_element(math, name, operands, ty);
        }
        let result = self.result_type(math, name, ty)?;
        let mut values = SmallVec::<[Value; 3]>::new();
        for (index, operand) in operands.iter().enumerate() {
            let wanted = match (math, index) {
                (Math::Select, 0) => match operand.typed().map(|it| self.types().lanes(it.ty)) {
                    Some(2..) => self.lanes_of(ty, TypeId::BOOL),
                    _ => Spelled::plain(TypeId::BOOL),
                },
                (_, 1) if math.takes_amount() => self.lanes_of(ty, TypeId::U32),
                _ => ty,
            };
            values.push(self.coerce(*operand, wanted)?.value);
        }
        self.emit(Op::Math(math), result, &values, name.location)
    }

    pub(super) fn require_class(
        &mut self,
        class: OperandClass,
        name: Name<'_>,
        ty: Spelled,
    ) -> Checked<()> {
        match class.includes(self.types(), ty.ty) {
            true => Ok(()),
            false => Err(self.wrong_type(name, class.name(), ty)),
        }
    }

    /// `make`, `splat` and the casts, which are told their result's type.
    pub(super) fn conversion(&mut self, call: Call<'s>, to: Spelled) -> Checked<Typed> {
        let (name, at) = (call.name, call.name.location);
        let Some(math) = Math::named(name.text) else {
            return self.make(call, to);
        };
        let [operand] = self.exactly(call)?;
        let operand = self.operand(operand)?;
        if self.types().coop_matrix(to.ty).is_some() {
            return self.matrix_conversion(math, name, operand, to);
        }
        if math == Math::Splat {
            if self.types().lanes(to.ty) == 1 {
                return Err(self.wrong_type(name, "a vector's type", to));
            }
            let lane = self.coerce(operand, Spelled::plain(self.types().scalar(to.ty)))?;
            return self.emit(Op::Math(math), to, &[lane.value], at);
        }

        let address = self.types_mut().int(64, false);
        let is_pointer =
            |it: &Self, ty| it.types().is_data(ty) && it.types().target_of(ty).is_some();
        let literal = match self.types()[to.ty] {
            Type::Pointer { .. } => address,
            Type::Float { bits } if math == Math::Bitcast => self.types_mut().int(bits, false),
            _ => to.ty,
        };
        let from = self.typed_or(operand, Spelled::plain(literal))?;
        if from.ty == to.ty {
            return Ok(to.of(from.value));
        }
        if [from.ty, to.ty]
            .iter()
            .all(|ty| *ty == address || is_pointer(self, *ty))
        {
            return self.emit(Op::ConvertPointer, to, &[from.value], at);
        }
        self.require_class(OperandClass::Any, name, from.spelled())?;
        self.require_class(OperandClass::Any, name, to)?;
        let types = self.types();
        let (what, [before, after]) = match math {
            Math::Bitcast => ("bits", [from.ty, to.ty].map(|it| types.total_bits(it))),
            _ => ("lanes", [from.ty, to.ty].map(|it| types.lanes(it).into())),
        };
        if before != after {
            let (name, from, to) = (name.text, self.show(from.spelled()), self.show(to));
            let message = format!(
                "`{name}` keeps the count of {what}: {from} has {before}, {to} has {after}"
            );
            return Err(self.error(at, message));
        }
        match math {
            Math::Bitcast => self.bitcast(from, to, name),
            _ => self.cast(math, from, to, name),
        }
    }

    /// A cast to bool asks whether the number is not zero.
    pub(super) fn cast(
        &mut self,
        math: Math,
        from: Typed,
        to: Spelled,
        name: Name<'_>,
    ) -> Checked<Typed> {
        let types = self.types();
        if from.ty == to.ty {
            Ok(from)
        } else if types.is_bool(to.ty) {
            let zero = self.zero(from.spelled());
            self.emit(
                Op::Math(Math::Ne),
                to,
                &[from.value, zero.value],
                name.location,
            )
        } else {
            let has_edge_case = types.is_float(from.ty) && types.is_int(to.ty);
            let math = if has_edge_case { math } else { Math::Cast };
            self.emit(Op::Math(math), to, &[from.value], name.location)
        }
    }

    /// A bool is one bit here.
    fn bitcast(&mut self, from: Typed, to: Spelled, name: Name<'_>) -> Checked<Typed> {
        let bit = self.types_mut().int(1, false);
        let [before, after] = [from.spelled(), to].map(|it| match self.types().is_bool(it.ty) {
            true => self.lanes_of(it, bit),
            false => it,
        });
        let mut value = self.cast(Math::Cast, from, before, name)?;
        if before.ty != after.ty {
            value = self.emit(
                Op::Math(Math::Bitcast),
                after,
                &[value.value],
                name.location,
            )?;
        }
        self.cast(Math::Cast, value, to, name)
    }

    fn make(&mut self, call: Call<'s>, ty: Spelled) -> Checked<Typed> {
        let Some(count) = self.types().part_count(ty.ty) else {
            return Err(self.wrong_type(call.name, "a vector, matrix, array or struct", ty));
        };
        self.arity(call, count as usize..=count as usize)?;
        let parts = self.each_operand(call.operands, |checker, index, operand| {
            let part = ty.as_type(checker.types().part(ty.ty, index as u32).ty);
            Ok(checker.value_as(operand, part)?.value)
        })?;
        self.emit(Op::Make, ty, &parts, call.name.location)
    }

    fn result_type(&mut self, math: Math, name: Name<'_>, ty: Spelled) -> Checked<Spelled> {
        if math == Math::Select {
            let is_selectable = rules::is_selectable(self.types(), ty.ty);
            self.require(is_selectable, name.location, message::SELECTED_SPECIALIZED)?;
            return self
                .require_data(ty, name.location, "selected")
                .map(|()| ty);
        }
        self.require_class(OperandClass::of(math).0, name, ty)?;
        let (lanes, scalar) = (self.types().lanes(ty.ty), self.types().scalar(ty.ty));
        let math = math.without_native();
        Ok(match math {
            Math::ByteSwap if !self.types().bits(ty.ty).is_multiple_of(8) => {
                return Err(self.wrong_type(name, "a width that is a multiple of 8", ty));
            }
            Math::Cross if lanes != 3 => return Err(self.wrong_type(name, "vectors of 3", ty)),
            _ if math.keeps_type() => ty,
            Math::Clz | Math::Ctz | Math::Popcount => self.lanes_of(ty, TypeId::U32),
            _ if math.overflowing().is_some() => self.overflow_type(ty),
            _ if math != Math::Dot && math.reduced().is_none() => self.lanes_of(ty, TypeId::BOOL),
            _ if lanes == 1 => return Err(self.wrong_type(name, "vectors", ty)),
            _ => Spelled::plain(scalar),
        })
    }

    fn matrix_math(&mut self, math: Math, name: Name<'_>, operands: &[Operand]) -> Checked<Typed> {
        let (a, b) = (
            self.typed(operands[0])?,
            self.typed(operands[operands.len() - 1])?,
        );
        let (columns, rows) = match rules::matrix_result(self.types(), math, a.ty, b.ty) {
            Some(size) => size,
            None if math == Math::Transpose => {
                return Err(self.wrong_type(name, "a matrix", a.spelled()));
            }
            None => {
                let (a, b) = (self.show(a.spelled()), self.show(b.spelled()));
                let message = format!(
                    "`matmul` cannot multiply {a} by {b}: one is a matrix, and the first has as \
                     many columns as the second has rows"
                );
                return Err(self.error(name.location, message));
            }
        };
        let types = self.types_mut();
        let element = types.scalar(a.ty);
        let column = types.vector(rows, element);
        let result = match rows.min(columns) {
            1 => types.vector(rows.max(columns), element),
            _ => types.intern(Type::Matrix { columns, column }),
        };
        let values = &[a.value, b.value][..operands.len()];
        self.emit(
            Op::Math(math),
            Spelled::plain(result),
            values,
            name.location,
        )
    }

    pub(super) fn lanes_of(&mut self, shape: Spelled, element: TypeId) -> Spelled {
        Spelled::plain(self.types_mut().with_element(shape.ty, element))
    }

    fn overflow_type(&mut self, value: Spelled) -> Spelled {
        let flag = self.lanes_of(value, TypeId::BOOL);
        let spelling = *self.overflow_spelling.get_or_insert_with(|| {
            let names = ["value", "overflow"].map(|name| (name.into(), Spelling::NONE));
            self.program
                .source_map
                .spellings
                .add("", IndexMap::from_iter(names))
        });
        let ty = self.types_mut().structure(&[value.ty, flag.ty]);
        Spelled { ty, spelling }
    }
}
