//! A dispatch: memory, and workgroups whose invocations take turns from barrier to barrier.

use std::{
    collections::{BTreeMap, HashMap},
    mem,
};

use spvc_ir::{
    self as ir, Constant, ConstantId, EntryPoint, Module, Passing, Program, Query, Stage, TypeId,
};

use crate::{
    Error, Scalar, Type, Value,
    invocation::{Invocation, Pause},
};

/// What memory holds where the language promises nothing, so that a program that relies on zero shows it.
pub(crate) const UNDEFINED_BYTE: u8 = 0xcd;
const MOST_INSTRUCTIONS: u64 = 20_000_000;

/// Runs a kernel, or the only one if none is named. `arguments` holds the bytes of each parameter, and of any
/// specialization constant, by name; an element of an array of descriptors is `name[index]`. Buffers change in place.
pub fn run(
    program: &Program,
    kernel: Option<&str>,
    groups: [u32; 3],
    arguments: &mut BTreeMap<String, Vec<u8>>,
) -> Result<(), Error> {
    let module = program.module();
    let entry = match (kernel, &module.entry_points[..]) {
        (None, [only]) => Some(only),
        _ => module
            .entry_points
            .iter()
            .find(|entry| Some(&*entry.name) == kernel),
    };
    let entry =
        entry.ok_or_else(|| Error::Launch("name one of the module's kernels".to_owned()))?;
    if entry.stage != Stage::Kernel {
        return Err(Error::Unsupported("graphics stages".to_owned()));
    }
    let mut machine = Machine::new(
        module,
        arguments.values().cloned().collect(),
        entry.workgroup,
        groups,
    );
    let names: Vec<_> = arguments.keys().map(String::as_str).collect();
    let parameters = machine.bind(program, entry, &names)?;
    for group in grid(groups) {
        machine.run_workgroup(entry, group, &parameters)?;
        machine.memories.truncate(arguments.len());
    }
    for (argument, memory) in arguments.values_mut().zip(&mut machine.memories) {
        mem::swap(argument, memory);
    }
    Ok(())
}

pub(crate) struct Machine<'a> {
    pub(crate) module: &'a Module,
    /// The arguments, then the present workgroup's shared and local variables.
    pub(crate) memories: Vec<Vec<u8>>,
    pub(crate) globals: Vec<Value>,
    pub(crate) specializations: Vec<Value>,
    /// By function and instruction: where the construct, arm or case that starts there ends.
    pub(crate) ends: Vec<Vec<usize>>,
    /// By shared memory: the same stores over other bytes. A load that differs reads what nobody wrote.
    shadows: HashMap<usize, Vec<u8>>,
    types: HashMap<TypeId, Type>,
    instructions: u64,
    workgroup: [u32; 3],
    groups: [u32; 3],
}

impl<'a> Machine<'a> {
    pub(crate) fn new(
        module: &'a Module,
        memories: Vec<Vec<u8>>,
        workgroup: [u32; 3],
        groups: [u32; 3],
    ) -> Self {
        Self {
            module,
            memories,
            globals: Vec::new(),
            specializations: Vec::new(),
            ends: module.functions.iter().map(ends_of_constructs).collect(),
            shadows: HashMap::new(),
            types: HashMap::new(),
            instructions: 0,
            workgroup,
            groups,
        }
    }

    pub(crate) fn allocate(&mut self, size: usize) -> Value {
        self.memories.push(vec![UNDEFINED_BYTE; size]);
        Value::Pointer {
            memory: self.memories.len() - 1,
            offset: 0,
        }
    }

    pub(crate) fn load(&mut self, pointer: &Value, ty: TypeId) -> Result<Value, Error> {
        let ty = self.ty(ty)?;
        let (value, (memory, offset)) =
            (ty.load(self.bytes(pointer, ty.size())?), pointer.address());
        match self.shadows.get(&memory) {
            Some(shadow) if ty.load(&shadow[offset..]) != value => Err(Error::Undefined(
                "shared memory is read before it is written".to_owned(),
            )),
            _ => Ok(value),
        }
    }

    pub(crate) fn store(
        &mut self,
        pointer: &Value,
        ty: TypeId,
        value: &Value,
    ) -> Result<(), Error> {
        let ty = self.ty(ty)?;
        ty.store(value, self.bytes(pointer, ty.size())?);
        let (memory, offset) = pointer.address();
        if let Some(shadow) = self.shadows.get_mut(&memory) {
            ty.store(value, &mut shadow[offset..]);
        }
        Ok(())
    }

    pub(crate) fn query(
        &self,
        query: Query,
        axis: usize,
        group: [u32; 3],
        local: [u32; 3],
    ) -> Result<u32, Error> {
        Ok(match query {
            Query::GlobalId => group[axis] * self.workgroup[axis] + local[axis],
            Query::LocalId => local[axis],
            Query::GroupId => group[axis],
            Query::GroupSize => self.workgroup[axis],
            Query::GroupCount => self.groups[axis],
            // Only a kernel with cooperative matrices must be right when its workgroup is one subgroup.
            _ if !self.has_matrices() => return Err(Error::Unsupported(format!("`{query}`"))),
            Query::SubgroupSize => self.invocations() as u32,
            Query::SubgroupLocalId => self.index_of(local) as u32,
            Query::SubgroupId => 0,
            Query::SubgroupCount => 1,
        })
    }

    pub(crate) fn invocations(&self) -> usize {
        self.workgroup.iter().product::<u32>() as usize
    }

    /// An invocation's position in its workgroup.
    pub(crate) fn index_of(&self, [x, y, z]: [u32; 3]) -> usize {
        (x + self.workgroup[0] * (y + self.workgroup[1] * z)) as usize
    }

    fn has_matrices(&self) -> bool {
        (self.module.functions.iter()).any(|it| it.traits().contains(ir::Traits::COOPERATIVE))
    }

    pub(crate) fn count_instruction(&mut self) -> Result<(), Error> {
        self.instructions += 1;
        if self.instructions > MOST_INSTRUCTIONS {
            Err(Error::TooLong(MOST_INSTRUCTIONS))
        } else {
            Ok(())
        }
    }

    pub(crate) fn constant(&mut self, id: ConstantId) -> Result<Value, Error> {
        let constants = &self.module.constants;
        Ok(match (&constants[id], self.ty(constants.ty(id))?) {
            (Constant::Parts(parts), _) => Value::List(
                parts
                    .iter()
                    .map(|&part| self.constant(part))
                    .collect::<Result<_, _>>()?,
            ),
            (_, ty) => ty.fill(&mut |scalar| scalar.wrap(constants.pattern(id))),
        })
    }

    /// A runtime array has length 0.
    pub(crate) fn ty(&mut self, id: TypeId) -> Result<Type, Error> {
        if let Some(known) = self.types.get(&id) {
            return Ok(known.clone());
        }
        let types = &self.module.types;
        let holds_matrix = types.traits(id).contains(ir::Traits::COOPERATIVE);
        let ty = match types[id] {
            ir::Type::Bool => Type::Scalar(Scalar::Bool),
            ir::Type::Int { bits, signed: true } => Type::Scalar(Scalar::Signed(bits.into())),
            ir::Type::Int {
                bits,
                signed: false,
            } => Type::Scalar(Scalar::Unsigned(bits.into())),
            ir::Type::Float { bits } => Type::Scalar(Scalar::Float(bits.into())),
            ir::Type::Vector { lanes, element } => match self.ty(element)? {
                Type::Scalar(scalar) => Type::Vector(lanes.into(), scalar),
                other => unreachable!("a vector of {other}"),
            },
            ir::Type::Matrix { columns, column } => Type::array(columns.into(), self.ty(column)?),
            ir::Type::CoopMatrix(_) => self.matrix_type(id)?,
            // What holds a cooperative matrix has no layout of its own.
            ir::Type::Array {
                length,
                element,
                length_from,
                ..
            } if holds_matrix => Type::array(
                self.specialized(length, length_from) as usize,
                self.ty(element)?,
            ),
            ir::Type::Struct(id) if holds_matrix => {
                let fields = types.fields(id).iter().map(|field| self.ty(field.ty));
                Type::structure(fields.collect::<Result<Vec<_>, _>>()?)
            }
            ir::Type::Array {
                length,
                element,
                stride,
                length_from,
            } => Type::Array {
                length: self.specialized(length, length_from) as usize,
                stride: stride as usize,
                element: self.ty(element)?.into(),
            },
            ir::Type::RuntimeArray { element, stride } => Type::Array {
                length: 0,
                stride: stride as usize,
                element: self.ty(element)?.into(),
            },
            ir::Type::Struct(id) => {
                let fields = types
                    .fields(id)
                    .iter()
                    .map(|field| Ok((field.offset as usize, self.ty(field.ty)?)));
                Type::Struct(fields.collect::<Result<_, Error>>()?)
            }
            _ => {
                return Err(Error::Unsupported(
                    "handles or physical pointers".to_owned(),
                ));
            }
        };
        self.types.insert(id, ty.clone());
        Ok(ty)
    }

    /// A size, as the host has set it.
    pub(crate) fn specialized(&self, default: u32, from: Option<u32>) -> u32 {
        let set = |index| u32::try_from(self.specializations[index as usize].number().value()).ok();
        from.and_then(set).unwrap_or(default)
    }

    /// A new copy of one of the module's variables.
    pub(crate) fn variable(&mut self, index: usize) -> Result<Value, Error> {
        let global = &self.module.globals[index];
        if !matches!(global.space, ir::Space::Shared | ir::Space::Private) {
            return Err(Error::Unsupported("variables with a `@storage`".to_owned()));
        }
        let size = self.ty(global.ty)?.size();
        let pointer = self.allocate(size);
        if let Some(initial) = global.initial {
            let initial = self.constant(initial)?;
            self.store(&pointer, global.ty, &initial)?;
        }
        Ok(pointer)
    }

    fn bytes(&mut self, pointer: &Value, size: usize) -> Result<&mut [u8], Error> {
        let (memory, offset) = pointer.address();
        let bytes = self.memories[memory].get_mut(offset..offset + size);
        bytes.ok_or_else(|| Error::Undefined(format!("byte {offset} is past the end of a buffer")))
    }

    /// Sets the specialization constants, and returns the values of the entry point's parameters.
    fn bind(
        &mut self,
        program: &Program,
        entry: &EntryPoint,
        names: &[&str],
    ) -> Result<Vec<Value>, Error> {
        let module = self.module;
        let find = |name: &str| {
            names
                .iter()
                .position(|other| *other == name)
                .map(|memory| Value::Pointer { memory, offset: 0 })
        };
        for (index, constant) in module.specializations.iter().enumerate() {
            let ty = module.constants.ty(constant.default);
            let value = match (&constant.origin, find(program.specialization_name(index))) {
                (ir::Origin::Derived(operation, operands), _) => {
                    let value = |operand: &ir::Value| match (
                        operand.as_constant(),
                        operand.as_instruction(),
                    ) {
                        (Some(constant), _) => self.constant(constant),
                        (_, earlier) => Ok(self.specializations[earlier.unwrap_or(0)].clone()),
                    };
                    let operands: Vec<_> = operands.iter().map(value).collect::<Result<_, _>>()?;
                    crate::evaluate(operation.name(), &Vec::from_iter(&operands), &self.ty(ty)?)?
                }
                (_, Some(pointer)) => self.load(&pointer, ty)?,
                (_, None) => self.constant(constant.default)?,
            };
            self.specializations.push(value);
        }
        self.workgroup = [0, 1, 2]
            .map(|axis| self.specialized(entry.workgroup[axis], entry.workgroup_from[axis]));
        let parameters = module.functions[entry.function.index()]
            .parameters()
            .iter()
            .zip(&entry.passing);
        let bind = |(parameter, passing): (&ir::Instruction, &Passing)| {
            let (name, _) = program
                .declared_at(parameter.site)
                .expect("a parameter has a name");
            if let ir::Type::Descriptors { .. } = module.types[parameter.ty] {
                return Ok(Value::List(
                    (0..)
                        .map_while(|index| find(&format!("{name}[{index}]")))
                        .collect(),
                ));
            }
            let pointer = find(name)
                .ok_or_else(|| Error::Launch(format!("nothing is given for `{name}`")))?;
            if *passing == Passing::Value {
                self.load(&pointer, parameter.ty)
            } else {
                Ok(pointer)
            }
        };
        parameters.map(bind).collect()
    }

    fn run_workgroup(
        &mut self,
        entry: &EntryPoint,
        group: [u32; 3],
        parameters: &[Value],
    ) -> Result<(), Error> {
        self.globals.clear();
        for index in 0..self.module.globals.len() {
            let pointer = self.variable(index)?;
            if self.module.globals[index].space == ir::Space::Shared {
                let (memory, _) = pointer.address();
                self.shadows
                    .insert(memory, vec![0; self.memories[memory].len()]);
            }
            self.globals.push(pointer);
        }
        let start = |local| {
            Invocation::new(
                self.module,
                entry.function,
                parameters.to_vec(),
                group,
                local,
            )
        };
        let mut invocations: Vec<_> = grid(self.workgroup).map(start).collect();
        loop {
            let pauses = invocations
                .iter_mut()
                .map(|invocation| invocation.resume(self))
                .collect::<Result<Vec<_>, _>>()?;
            if pauses.iter().any(|pause| *pause != pauses[0]) {
                return Err(Error::Undefined(
                    "only part of a workgroup reached a barrier".to_owned(),
                ));
            }
            if pauses[0] == Pause::Done {
                return Ok(());
            }
            let meetings: Vec<_> = invocations
                .iter_mut()
                .filter_map(|it| it.meeting.take())
                .collect();
            if !meetings.is_empty() {
                let results = self.together(&meetings)?;
                invocations
                    .iter_mut()
                    .zip(results)
                    .for_each(|(it, result)| it.receive(result));
            }
        }
    }
}

fn grid([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

/// An `If` or a `Switch` ends at its first `Else` or `Case`, and each of those at the next, up to the `End`.
/// An `End` holds where its last part began, which for a loop is the loop itself.
fn ends_of_constructs(function: &ir::Function) -> Vec<usize> {
    let (mut ends, mut open) = (vec![0; function.instructions().len()], Vec::new());
    for (index, instruction) in function.instructions().iter().enumerate() {
        if matches!(instruction.op, ir::Op::Else | ir::Op::Case | ir::Op::End) {
            let start: usize = open.pop().expect("constructs nest");
            (ends[start], ends[index]) = (index, start);
        }
        if instruction.op.opens_construct() || matches!(instruction.op, ir::Op::Else | ir::Op::Case)
        {
            open.push(index);
        }
    }
    ends
}
