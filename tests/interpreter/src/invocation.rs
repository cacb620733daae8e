//! One invocation, as a stack of calls that can pause at a barrier.

use std::collections::{HashMap, hash_map::Entry};

use num_traits::ToPrimitive;
use spvc_ir::{
    self as ir, Atomic, Cooperative, Function, FunctionId, Instruction, Module, Op, TypeId,
};

use crate::{Error, Number, Value, cooperative::Meeting, machine::Machine, math};

pub(crate) struct Invocation {
    frames: Vec<Frame>,
    group: [u32; 3],
    local: [u32; 3],
    /// Its own copy of each private variable that it has used.
    private: HashMap<u32, Value>,
    /// What its outermost function has returned.
    pub(crate) result: Option<Value>,
    /// The operation that it has paused at, if that is no barrier.
    pub(crate) meeting: Option<Meeting>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pause {
    Barrier(ir::Site),
    Done,
}

struct Frame {
    function: FunctionId,
    /// The result of each instruction, when it last ran.
    values: Vec<Option<Value>>,
    next: usize,
}

impl Frame {
    fn new(module: &Module, function: FunctionId, arguments: Vec<Value>) -> Self {
        let (next, mut values) = (
            arguments.len(),
            Vec::from_iter(arguments.into_iter().map(Some)),
        );
        values.resize(
            module.functions[function.index()].instructions().len(),
            None,
        );
        Self {
            function,
            values,
            next,
        }
    }

    fn operands(
        &self,
        machine: &mut Machine,
        function: &Function,
        instruction: &Instruction,
    ) -> Result<Vec<Value>, Error> {
        let value = |operand: &ir::Value| match (operand.as_constant(), operand.as_instruction()) {
            (Some(constant), _) => machine.constant(constant),
            (_, index) => Ok(index
                .and_then(|index| self.values[index].clone())
                .expect("a value is defined before its use")),
        };
        function.operands(instruction).iter().map(value).collect()
    }
}

impl Invocation {
    pub(crate) fn new(
        module: &Module,
        function: FunctionId,
        arguments: Vec<Value>,
        group: [u32; 3],
        local: [u32; 3],
    ) -> Self {
        Self {
            frames: vec![Frame::new(module, function, arguments)],
            group,
            local,
            private: HashMap::new(),
            result: None,
            meeting: None,
        }
    }

    /// Takes the result of the operation that it has paused at.
    pub(crate) fn receive(&mut self, result: Option<Value>) {
        if let Some(frame) = self.frames.last_mut() {
            frame.values[frame.next - 1] = result;
        }
    }

    pub(crate) fn resume(&mut self, machine: &mut Machine) -> Result<Pause, Error> {
        let module = machine.module;
        while let Some(frame) = self.frames.last_mut() {
            machine.count_instruction()?;
            let (at, function) = (frame.next, &module.functions[frame.function.index()]);
            let instruction = &function.instructions()[at];
            frame.next += 1;
            match instruction.op {
                Op::Barrier | Op::SubgroupBarrier => return Ok(Pause::Barrier(instruction.site)),
                Op::Cooperative(op) => {
                    let types = function
                        .operands(instruction)
                        .iter()
                        .map(|it| function.type_of(*it, &module.constants));
                    let meeting = Meeting {
                        op,
                        result: instruction.ty,
                        operands: frame.operands(machine, function, instruction)?,
                        types: types.collect(),
                    };
                    if let Cooperative::Load(_) | Cooperative::Store(_) | Cooperative::MulAdd = op {
                        self.meeting = Some(meeting);
                        return Ok(Pause::Barrier(instruction.site));
                    }
                    frame.values[at] = Some(machine.alone(&meeting, machine.index_of(self.local))?);
                }
                Op::Call(callee) => {
                    let arguments = frame.operands(machine, function, instruction)?;
                    self.frames.push(Frame::new(module, callee, arguments));
                }
                Op::Return => {
                    let result = frame.operands(machine, function, instruction)?.pop();
                    self.frames.pop();
                    match self.frames.last_mut() {
                        Some(caller) => caller.values[caller.next - 1] = result,
                        None => self.result = result,
                    }
                }
                Op::Loop | Op::Block => {}
                Op::If | Op::Switch | Op::Else | Op::Case | Op::End | Op::Break | Op::Continue => {
                    frame.next = jump(machine, frame, function, at)? + 1
                }
                Op::Global(index) if module.globals[index as usize].space == ir::Space::Private => {
                    let pointer = match self.private.entry(index) {
                        Entry::Occupied(known) => known.into_mut(),
                        Entry::Vacant(new) => new.insert(machine.variable(index as usize)?),
                    };
                    frame.values[at] = Some(pointer.clone());
                }
                Op::Query(query, axis) => {
                    frame.values[at] = Some(
                        Number::from(machine.query(query, axis.into(), self.group, self.local)?)
                            .into(),
                    );
                }
                _ => {
                    let operands = frame.operands(machine, function, instruction)?;
                    let type_of =
                        |operand: &ir::Value| function.type_of(*operand, &module.constants);
                    frame.values[at] = execute(
                        machine,
                        instruction,
                        operands,
                        function.operands(instruction).first().map(type_of),
                    )?;
                }
            }
        }
        Ok(Pause::Done)
    }
}

/// The instruction after which control goes on.
fn jump(
    machine: &mut Machine,
    frame: &Frame,
    function: &Function,
    at: usize,
) -> Result<usize, Error> {
    let (code, index) = (function.instructions(), frame.function.index());
    let end_of = |machine: &Machine, mut part: usize| {
        while code[part].op != Op::End {
            part = machine.ends[index][part];
        }
        part
    };
    let target = || {
        function.operands(&code[at])[0]
            .as_instruction()
            .expect("a construct")
    };
    Ok(match code[at].op {
        Op::If
            if frame.operands(machine, function, &code[at])?[0]
                .number()
                .is_true() =>
        {
            at
        }
        Op::If => machine.ends[index][at],
        Op::Switch => {
            let selector = frame.operands(machine, function, &code[at])?.remove(0);
            let (mut case, mut default) = (machine.ends[index][at], None);
            while code[case].op == Op::Case {
                match frame.operands(machine, function, &code[case])? {
                    values if values.contains(&selector) => return Ok(case),
                    values if values.is_empty() => default = Some(case),
                    _ => {}
                }
                case = machine.ends[index][case];
            }
            default.unwrap_or(case)
        }
        Op::End if code[machine.ends[index][at]].op == Op::Loop => machine.ends[index][at],
        Op::Break => end_of(machine, target()),
        Op::Continue => target(),
        _ => end_of(machine, at),
    })
}

/// Runs an instruction that is not control flow. `first_type` is that of its first operand.
fn execute(
    machine: &mut Machine,
    instruction: &Instruction,
    mut operands: Vec<Value>,
    first_type: Option<TypeId>,
) -> Result<Option<Value>, Error> {
    let types = &machine.module.types;
    let pointee = |pointer: Option<TypeId>| {
        pointer
            .and_then(|pointer| types.target_of(pointer))
            .expect("a pointer")
            .1
    };
    let moved = |pointer: &Value, distance: usize| {
        let (memory, offset) = pointer.address();
        Value::Pointer {
            memory,
            offset: offset + distance,
        }
    };
    Ok(Some(match instruction.op {
        Op::Math(operation) => math::evaluate(
            operation.name(),
            &Vec::from_iter(&operands),
            &machine.ty(instruction.ty)?,
        )?,
        Op::Make => Value::List(operands),
        Op::Extract(index) => operands[0].list()[index as usize].clone(),
        Op::ExtractDynamic | Op::Descriptor => {
            operands[0].list()[index(&operands[1], operands[0].list().len())?].clone()
        }
        Op::Shuffle => {
            let lanes = [operands[0].numbers(), operands[1].numbers()].concat();
            let picked = operands[2..]
                .iter()
                .map(|at| Ok(lanes[index(at, lanes.len())?].clone().into()));
            Value::List(picked.collect::<Result<_, Error>>()?)
        }
        Op::Specialization(index) => machine.specializations[index as usize].clone(),
        Op::Global(index) => machine.globals[index as usize].clone(),
        Op::Variable | Op::AddressOf => {
            let ty = pointee(Some(instruction.ty));
            let size = machine.ty(ty)?.size();
            let pointer = machine.allocate(size);
            operands
                .iter()
                .try_for_each(|contents| machine.store(&pointer, ty, contents))?;
            pointer
        }
        Op::Contents | Op::View => operands.remove(0),
        Op::ConvertPointer if types.is_reference(instruction.ty) => operands.remove(0),
        Op::Field(index) => moved(
            &operands[0],
            machine.ty(pointee(first_type))?.part(index as usize).0,
        ),
        Op::Element | Op::Length => {
            let array = machine.ty(pointee(first_type))?;
            let (memory, offset) = operands[0].address();
            let length = match types[pointee(first_type)] {
                ir::Type::RuntimeArray { stride, .. } => (machine.memories[memory].len() - offset)
                    .checked_div(stride as usize)
                    .unwrap_or(0),
                _ => array.count(),
            };
            match operands.get(1) {
                Some(at) => moved(&operands[0], array.part(index(at, length)?).0),
                None => Number::from(length as u32).into(),
            }
        }
        Op::Load => machine.load(&operands[0], instruction.ty)?,
        Op::Store | Op::Atomic(Atomic::Store) => {
            return machine
                .store(&operands[0], pointee(first_type), &operands[1])
                .map(|()| None);
        }
        Op::Atomic(atomic) => {
            let (pointer, ty) = (&operands[0], pointee(first_type));
            let old = machine.load(pointer, ty)?;
            let new = match atomic {
                Atomic::Load => old.clone(),
                Atomic::Store | Atomic::Exchange => operands[1].clone(),
                Atomic::CompareExchange => if old == operands[1] {
                    &operands[2]
                } else {
                    &old
                }
                .clone(),
                _ => math::on_scalars(
                    atomic.name().trim_start_matches("atomic_"),
                    &[&old, &operands[1]],
                )?,
            };
            machine.store(pointer, ty, &new)?;
            old
        }
        other => return Err(Error::Unsupported(format!("{other:?}"))),
    }))
}

fn index(value: &Value, length: usize) -> Result<usize, Error> {
    let index = value
        .number()
        .value()
        .to_usize()
        .filter(|&index| index < length);
    index.ok_or_else(|| Error::Undefined(format!("index {} of {length}", value.number())))
}
