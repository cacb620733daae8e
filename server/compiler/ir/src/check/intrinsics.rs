//! Checks the built-in operations that are not arithmetic: queries, atomics, barriers, subgroups
//! and raw instructions.

use super::calls::Call;
use super::expressions::Form;
use super::{Checked, Checker, Reported, Spelled, Typed};
use crate::limits::MAX_LANES;
use crate::rules::{self, OperandClass, message};
use crate::syntax::{self, ExpressionKind};
use crate::{
    Atomic, Cooperative, Derivative, ImageOp, Math, Op, Query, Scan, Space, Stage, Subgroup, Type,
    TypeId, Value,
};

impl<'s> Checker<'s> {
    /// `None` if no such operation has this name.
    pub(super) fn intrinsic(&mut self, call: Call<'s>) -> Option<Checked<Typed>> {
        let text = call.name.text;
        Some(match text {
            "len" => self.length(call),
            "shuffle" => self.shuffle(call),
            "barrier" => self.stage_effect(Op::Barrier, Stage::Kernel, call),
            "subgroup_barrier" => self.stage_effect(Op::SubgroupBarrier, Stage::Kernel, call),
            "coop_store" => self.matrix_access(call, Spelled::plain(TypeId::VOID)),
            "coop_mul_add" => self.mul_add(call),
            "discard" => {
                self.body.reachable = false;
                self.stage_effect(Op::Discard, Stage::Fragment, call)
            }
            _ => {
                if let Some(query) = Query::named(text) {
                    self.query(query, call)
                } else if let Some(atomic) = Atomic::named(text) {
                    self.atomic(atomic, call)
                } else if let Some(op) = ImageOp::named(text) {
                    self.image_call(op, call)
                } else if let Some(derivative) = Derivative::named(text) {
                    self.derivative(derivative, call)
                } else {
                    self.subgroup(subgroup_named(text)?, call)
                }
            }
        })
    }

    /// `spirv<T>("OpName", operands)`. Only the back end knows the instructions.
    pub(super) fn raw(&mut self, call: Call<'s>, ty: Option<syntax::Type>) -> Checked<Typed> {
        let at = call.name.location;
        let first = call.operands.first().map(|it| &self.syntax[*it].kind);
        let Some(ExpressionKind::String(instruction)) = first else {
            let message = "`spirv` names its instruction first: `spirv<u32>(\"OpBitCount\", x)`";
            return Err(self.error(at, message));
        };
        let result = match ty {
            Some(ty) => self.value_type(ty, "an instruction's result")?,
            None => Spelled::plain(TypeId::VOID),
        };
        let operands = self.each_operand(&call.operands[1..], |checker, _, operand| {
            let operand = checker.operand(operand)?;
            Ok(checker
                .typed_or(operand, Spelled::plain(TypeId::U32))?
                .value)
        })?;
        let names = &mut self.program.module.raw_instructions;
        let op = Op::Raw(names.len() as u32);
        names.push(instruction.to_string());
        self.emit(op, result, &operands, at)
    }

    fn stage_effect(&mut self, op: Op, stage: Stage, call: Call<'s>) -> Checked<Typed> {
        self.exactly::<0>(call)?;
        self.only_in(stage, call.name);
        self.effect(op, &[], call.name.location)
    }

    fn length(&mut self, call: Call<'s>) -> Checked<Typed> {
        let ([operand], at) = (self.exactly(call)?, call.name.location);
        let (mut it, is_place) = self.container(operand, false)?;
        let whole = if is_place {
            self.pointee(it)
        } else {
            it.spelled()
        };
        let types = self.types();
        let is_physical = matches!(types.target_of(it.ty), Some((Space::Physical, _)));
        let count = match (types[whole.ty], types.runtime_array(whole.ty)) {
            (Type::Descriptors { length, .. }, _) => length,
            (Type::CoopMatrix(_), _) => {
                let (matrix, word) = (self.zero(whole), Spelled::plain(TypeId::U32));
                return self.cooperative(Cooperative::Length, call.name, word, &[matrix]);
            }
            (
                Type::Array {
                    length_from: Some(index),
                    ..
                },
                _,
            ) => {
                let length = Spelled::plain(TypeId::U32).of(Value::of_instruction(index as usize));
                return self.in_function(length, at);
            }
            (_, Some(_)) if is_physical => {
                return Err(self.error(at, message::PHYSICAL_LENGTH));
            }
            (Type::Struct(_), None) => None,
            (_, None) => types.part_count(whole.ty),
            (_, Some(array)) => {
                if let Some(fields) = types.part_count(whole.ty) {
                    let (op, array) = (Op::Field(fields - 1), Spelled::plain(array.ty));
                    if let Form::Place(last) = self.inner_place(op, it, array, &[it.value], at)? {
                        it = last;
                    }
                }
                return self.emit(Op::Length, Spelled::plain(TypeId::U32), &[it.value], at);
            }
        };
        match count {
            Some(count) => Ok(self.scalar(TypeId::U32, count.into())),
            None => Err(self.wrong_type(call.name, "a buffer, an array or a vector", whole)),
        }
    }

    fn shuffle(&mut self, call: Call<'s>) -> Checked<Typed> {
        let ([a, b, list], at) = (self.exactly(call)?, call.name.location);
        let (a, b) = (self.operand(a)?, self.operand(b)?);
        let sibling = self.own_type(a).or(self.own_type(b));
        let [a, b] = [a, b].map(|operand| match sibling {
            Some(ty) => self.typed_or(operand, ty),
            None => self.typed(operand),
        });
        let (a, b, types) = (a?, b?, self.types());
        let (element, lanes) = (types.scalar(a.ty), [a, b].map(|it| types.lanes(it.ty)));
        let alike = lanes[0] > 1 && lanes[1] > 1 && types.scalar(b.ty) == element;
        self.require(alike, at, message::SHUFFLE_OPERANDS)?;

        let node = &self.syntax[list];
        let indices = match node.kind {
            ExpressionKind::List(indices) => &self.syntax[indices],
            _ => &[],
        };
        let counted = (1..=MAX_LANES.into()).contains(&indices.len());
        let message = "expected a list of 1 to 256 lanes here, as in `[0, 5, 2]`";
        self.require(counted, node.location, message)?;
        let last = u32::from(lanes[0] + lanes[1] - 1);
        let indices =
            self.each_operand(indices, |it, _, index| it.bounded(index, 0..=last, "lane"))?;
        let result = Spelled::plain(self.types_mut().vector(indices.len() as u16, element));
        match indices[..] {
            [index] => match index.checked_sub(lanes[0].into()) {
                Some(index) => self.emit(Op::Extract(index), result, &[b.value], at),
                None => self.emit(Op::Extract(index), result, &[a.value], at),
            },
            _ => {
                let indices = indices
                    .iter()
                    .map(|it| self.scalar(TypeId::U32, (*it).into()));
                let operands: Vec<_> = [a, b]
                    .into_iter()
                    .chain(indices)
                    .map(|it| it.value)
                    .collect();
                self.emit(Op::Shuffle, result, &operands, at)
            }
        }
    }

    fn query(&mut self, query: Query, call: Call<'s>) -> Checked<Typed> {
        if query.is_only_for_kernels() {
            self.only_in(Stage::Kernel, call.name);
        }
        let axis = if query.has_axes() {
            let [axis] = self.exactly(call)?;
            self.axis(axis)?
        } else {
            self.exactly::<0>(call).map(|_| 0)?
        };
        let word = Spelled::plain(TypeId::U32);
        self.emit(Op::Query(query, axis), word, &[], call.name.location)
    }

    fn axis(&mut self, expression: syntax::Expression) -> Checked<u8> {
        let operand = self.operand(expression)?;
        let value = self.typed_or(operand, Spelled::plain(TypeId::U32))?;
        let small = value
            .value
            .as_constant()
            .filter(|_| value.ty == TypeId::U32);
        let axis = match small.and_then(|it| self.program.module.constants.bits(it)) {
            Some(axis) => axis,
            None => self.natural_value(value, operand.location)?,
        };
        Ok(self.within(axis, 0..=2, operand.location, "axis")? as u8)
    }

    fn atomic(&mut self, atomic: Atomic, call: Call<'s>) -> Checked<Typed> {
        let count = atomic.operand_count();
        self.arity(call, count..=count)?;
        let (pointer, at) = (self.value(call.operands[0])?, call.name.location);
        if !rules::takes_atomics(self.types(), pointer.ty) {
            return Err(self.wrong_type(call.name, message::ATOMIC_POINTER, pointer.spelled()));
        }
        let integer = match atomic {
            Atomic::Load => self.pointee(pointer),
            _ => self.writable_pointee(pointer, at)?,
        };
        let mut operands = self.each_operand(&call.operands[1..], |checker, _, operand| {
            Ok(checker.value_as(operand, integer)?.value)
        })?;
        operands.insert(0, pointer.value);
        match atomic {
            Atomic::Store => self.effect(Op::Atomic(atomic), &operands, at),
            _ => self.emit(Op::Atomic(atomic), integer, &operands, at),
        }
    }

    fn derivative(&mut self, derivative: Derivative, call: Call<'s>) -> Checked<Typed> {
        let [operand] = self.exactly(call)?;
        let value = self.value(operand)?;
        let types = self.types();
        let lanes = types
            .is_scalar_or_vector(value.ty)
            .then(|| types.lanes(value.ty));
        if types.scalar(value.ty) != TypeId::F32 || !matches!(lanes, Some(..=4)) {
            return Err(self.wrong_type(call.name, message::DERIVATIVE_OPERAND, value.spelled()));
        }
        self.only_in(Stage::Fragment, call.name);
        let (op, at) = (Op::Derivative(derivative), call.name.location);
        self.emit(op, value.spelled(), &[value.value], at)
    }

    fn subgroup(&mut self, subgroup: Subgroup, call: Call<'s>) -> Checked<Typed> {
        let (op, at) = (Op::Subgroup(subgroup), call.name.location);
        let [flag, word] = [TypeId::BOOL, TypeId::U32].map(Spelled::plain);
        let (class, count) = match subgroup {
            Subgroup::Elect => return self.exactly::<0>(call).and(self.emit(op, flag, &[], at)),
            Subgroup::All | Subgroup::Any | Subgroup::Ballot => {
                let [condition] = self.exactly(call)?;
                let condition = self.value_as(condition, flag)?;
                let result = match subgroup {
                    Subgroup::Ballot => Spelled::plain(self.types_mut().vector(4, TypeId::U32)),
                    _ => flag,
                };
                return self.emit(op, result, &[condition.value], at);
            }
            Subgroup::Combine(math, _) => (OperandClass::of(math).0, 1),
            Subgroup::BroadcastFirst => (OperandClass::Any, 1),
            _ => (OperandClass::Any, 2),
        };
        self.arity(call, count..=count)?;
        let value = self.value(*call.operands.first().ok_or(Reported)?)?;
        self.require_class(class, call.name, value.spelled())?;
        let Some(&lane) = call.operands.get(1) else {
            return self.emit(op, value.spelled(), &[value.value], at);
        };
        let lane = self.value_as(lane, word)?.value;
        let known = subgroup != Subgroup::Broadcast || lane.as_constant().is_some();
        self.require(known, at, message::BROADCAST_LANE)?;
        self.emit(op, value.spelled(), &[value.value, lane], at)
    }
}

pub(super) fn subgroup_named(name: &str) -> Option<Subgroup> {
    let name = name.strip_prefix("subgroup_")?;
    Some(match name {
        "elect" => Subgroup::Elect,
        "all" => Subgroup::All,
        "any" => Subgroup::Any,
        "ballot" => Subgroup::Ballot,
        "broadcast" => Subgroup::Broadcast,
        "broadcast_first" => Subgroup::BroadcastFirst,
        "shuffle" => Subgroup::Shuffle,
        "shuffle_xor" => Subgroup::ShuffleXor,
        "shuffle_up" => Subgroup::ShuffleUp,
        "shuffle_down" => Subgroup::ShuffleDown,
        _ => {
            let (scan, step) = match name.split_once('_') {
                Some(("inclusive", step)) => (Scan::Inclusive, step),
                Some(("exclusive", step)) => (Scan::Exclusive, step),
                _ => (Scan::Whole, name),
            };
            Subgroup::Combine(Math::named(&format!("reduce_{step}"))?.reduced()?, scan)
        }
    })
}
