//! The text of one instruction, from the text of its operands.

use super::{Printer, list, quoted};
use crate::{Cooperative, Function, Instruction, Lowered, Math, Op, Spelling, TypeId, Value};

#[derive(Clone)]
pub(super) struct Expression {
    pub text: String,
    pub form: Form,
    /// The field names that the checker will give its type.
    spelling: Spelling,
    /// Whether it is the result of an `_overflow` operation, whose fields have names of their own.
    is_overflow_pair: bool,
}

/// How the text of an expression stands for its value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Value,
    /// The value is a pointer, and the text names what it points to.
    Place,
    /// The value is a pointer to the contents of the resource that the text gives.
    Contents,
}

impl Expression {
    pub(super) fn new(text: String, form: Form) -> Self {
        Self {
            text,
            form,
            spelling: Spelling::NONE,
            is_overflow_pair: false,
        }
    }

    pub(super) fn spelled(self, spelling: Spelling) -> Self {
        Self { spelling, ..self }
    }

    /// Another expression, with the same field names.
    pub(super) fn derive(&self, text: String, form: Form) -> Self {
        Self {
            text,
            form,
            ..*self
        }
    }

    pub(super) fn value(&self) -> String {
        match self.form {
            Form::Value => self.text.clone(),
            _ => format!("&{}", self.place()),
        }
    }

    /// What a pointer points to.
    pub(super) fn place(&self) -> String {
        match self.form {
            Form::Place => self.text.clone(),
            _ => format!("{}.*", self.text),
        }
    }
}

impl Printer<'_> {
    pub(super) fn expression(
        &mut self,
        function: &Function,
        instruction: &Instruction,
        operands: &[Expression],
    ) -> Expression {
        let (code, op, ty) = (self.code, instruction.op, instruction.ty);
        let value = |text| Expression::new(text, Form::Value);
        let first_type = || {
            let first = *function.operands(instruction).first()?;
            let is_known = first
                .as_instruction()
                .is_none_or(|it| it < function.instructions().len());
            is_known.then(|| function.type_of(first, code.constants))
        };
        match (op, operands) {
            (Op::Specialization(index), []) => value(self.specialization(index as usize)),
            (Op::Global(index), [])
                if let Some((name, spelling)) = self.globals.get(index as usize) =>
            {
                // A lowered global is declared with the type of its pointer or handle.
                let form = code.lowered_globals.map_or(Form::Place, |_| Form::Value);
                Expression::new(name.clone(), form).spelled(*spelling)
            }
            (Op::AddressOf, [constant]) => value(format!("&{}", constant.text)),
            (Op::Contents, [resource]) => resource.derive(resource.text.clone(), Form::Contents),
            (Op::Load, [pointer]) => pointer.derive(pointer.place(), Form::Value),
            (Op::Element, [whole, index]) => {
                whole.derive(format!("{}[{}]", whole.text, index.text), Form::Place)
            }
            (Op::ExtractDynamic | Op::Descriptor, [whole, index]) => {
                whole.derive(format!("{}[{}]", whole.text, index.text), Form::Value)
            }
            (Op::Field(index), [whole]) => {
                let pointee = first_type().and_then(|it| code.types.target_of(it));
                self.part(whole, pointee.map(|it| it.1), index, Form::Place)
            }
            (Op::Extract(index), [whole]) => self.part(whole, first_type(), index, Form::Value),
            (Op::View, [words]) => {
                let viewed = code.types.target_of(ty).map_or(ty, |it| it.1);
                let viewed = self.ty(viewed, Spelling::NONE);
                Expression::new(format!("view<{viewed}>({})", words.text), Form::Place)
            }
            (Op::Length, [array]) => value(format!("len({})", array.text)),
            // The `let` that holds it states the type.
            (Op::ConvertPointer, [from]) if code.types.is_reference(ty) => value(from.value()),
            (Op::Shuffle, [a, b, lanes @ ..]) => {
                let lanes = list(lanes.iter().map(Expression::value));
                value(format!("shuffle({}, {}, [{lanes}])", a.text, b.text))
            }
            (Op::Cooperative(it), [array, start, stride, rest @ ..])
                if let Some(order) = it.order() =>
            {
                let head = [
                    array.text.clone(),
                    start.value(),
                    stride.value(),
                    order.to_string(),
                ];
                let all = list(head.into_iter().chain(rest.iter().map(Expression::value)));
                value(format!("{}({all})", self.callee(op, ty)))
            }
            (Op::Query(query, axis), []) if query.has_axes() => value(format!("{query}({axis})")),
            _ => {
                let literal = match op {
                    Op::Raw(index) => {
                        (code.module.raw_instructions.get(index as usize)).map(|it| quoted(it))
                    }
                    Op::Lowered(Lowered::LoadAligned(it) | Lowered::StoreAligned(it)) => {
                        Some(it.to_string())
                    }
                    _ => None,
                };
                let all = list(
                    literal
                        .into_iter()
                        .chain(operands.iter().map(Expression::value)),
                );
                let text = format!("{}({all})", self.callee(op, ty));
                match (op, operands) {
                    (Op::Math(Math::Select), [_, chosen, _]) => chosen.derive(text, Form::Value),
                    _ => Expression {
                        is_overflow_pair: matches!(op, Op::Math(it) if it.overflowing().is_some()),
                        ..value(text)
                    },
                }
            }
        }
    }

    /// What stands before the operands of a call: a name, and the result's type if it needs that.
    pub(super) fn callee(&mut self, op: Op, ty: TypeId) -> String {
        use Math::{Bitcast, Cast, CastUnchecked, Splat};
        let name = match op {
            Op::Call(id) if let Some(name) = self.functions.get(id.index()) => return name.clone(),
            Op::Math(Cast | CastUnchecked | Bitcast | Splat) | Op::Make | Op::Raw(_) => {
                op.to_string()
            }
            Op::Cooperative(
                Cooperative::Load(_)
                | Cooperative::MatVec(_)
                | Cooperative::Each(Cast | CastUnchecked | Bitcast | Splat),
            ) => op.to_string(),
            Op::Cooperative(_) => return op.to_string(),
            Op::ConvertPointer => Cast.to_string(),
            Op::Math(_) | Op::Atomic(_) | Op::Query(..) | Op::Image(_) => return op.to_string(),
            Op::Derivative(_) | Op::Subgroup(_) | Op::Barrier => return op.to_string(),
            _ if let Some(name) = (self.code.op_name)(op) => name,
            Op::Lowered(Lowered::Core(code))
                if let Some(it) = rspirv::spirv::Op::from_u32(code.into()) =>
            {
                format!("Op{it:?}")
            }
            Op::Lowered(_) | Op::Imported(_) => op.to_string(),
            _ => format!("{op:?}"),
        };
        match ty {
            TypeId::VOID => name,
            _ => format!("{name}<{}>", self.ty(ty, Spelling::NONE)),
        }
    }

    fn part(
        &mut self,
        whole: &Expression,
        ty: Option<TypeId>,
        index: u32,
        form: Form,
    ) -> Expression {
        let field = match (whole.is_overflow_pair, index) {
            (true, 0) => Some(("value".to_owned(), Spelling::NONE)),
            (true, _) => Some(("overflow".to_owned(), Spelling::NONE)),
            _ => ty.and_then(|ty| self.field(ty, whole.spelling, index)),
        };
        match field {
            Some((name, spelling)) => {
                Expression::new(format!("{}.{name}", whole.text), form).spelled(spelling)
            }
            None => whole.derive(format!("{}[{index}]", whole.text), form),
        }
    }
}

/// Whether the checker gives a literal in this position its type, so that it need not be stated.
pub(super) fn takes_bare_literal(op: Op, position: usize, operands: &[Value]) -> bool {
    use Math::{Bitcast, Cast, CastUnchecked, MatMul, Select, Splat, Transpose};
    match op {
        Op::Math(Cast | CastUnchecked | Bitcast | MatMul | Transpose) => false,
        Op::Math(Splat) => true,
        Op::Math(Select) if position == 0 => false,
        Op::Math(math) if math.takes_amount() => position == 1,
        Op::Math(math) => !has_only_literals(math, operands),
        Op::Make | Op::Call(_) | Op::Return | Op::Case => true,
        Op::Store | Op::Element | Op::ExtractDynamic | Op::Descriptor => position > 0,
        Op::Atomic(_) | Op::Subgroup(_) | Op::Image(_) => position > 0,
        Op::Shuffle => position > 1,
        Op::Cooperative(it) => it.order().is_some() && matches!(position, 1 | 2),
        _ => false,
    }
}

/// Whether all the operands that give an operation its type are constants.
pub(super) fn has_only_literals(math: Math, operands: &[Value]) -> bool {
    let count = if math.takes_amount() {
        1
    } else {
        operands.len()
    };
    let mut main = operands
        .iter()
        .take(count)
        .skip((math == Math::Select).into());
    main.all(|it| it.as_constant().is_some())
}
