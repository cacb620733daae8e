//! A function is one flat list of instructions, with control flow as brackets in it, so every pass
//! is a loop and none recurses. A value is assigned once, and used only up to the end of the arm or
//! construct that defines it; what outlives that, or changes, goes through a variable.

use crate::{ConstantId, Constants, Imported, MathSet, Op, Traits, TypeId, Types};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(pub u32);

impl FunctionId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Identifies where an instruction or declaration came from, as an index into a
/// [`SourceMap`](crate::SourceMap). In checked KIR, equal structures have equal sites, however they
/// were written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site(pub u32);

/// A constant, or the result of an instruction of the same function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(u32);

impl Value {
    const CONSTANT: u32 = 1 << 31;

    pub fn of_instruction(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn as_constant(self) -> Option<ConstantId> {
        (self.0 & Self::CONSTANT != 0).then_some(ConstantId(self.0 & !Self::CONSTANT))
    }

    /// The index of the instruction that gives it.
    pub fn as_instruction(self) -> Option<usize> {
        (self.0 & Self::CONSTANT == 0).then_some(self.0 as usize)
    }
}

impl From<ConstantId> for Value {
    fn from(constant: ConstantId) -> Self {
        Self(constant.0 | Self::CONSTANT)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub op: Op,
    /// The result's type.
    pub ty: TypeId,
    /// What in the source it came from.
    pub site: Site,
    operands_start: u32,
    operands_end: u32,
}

/// Control never reaches the end of the list: each path ends in a terminator first.
#[derive(Clone)]
pub struct Function {
    pub result: TypeId,
    pub site: Site,
    instructions: Vec<Instruction>,
    operands: Vec<Value>,
    traits: Traits,
    math: MathSet,
    uses: Uses,
}

bitflags::bitflags! {
    /// The kinds of instruction that a function has.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Uses: u32 {
        const CALL = 1;
        const EXTRACT_DYNAMIC = 1 << 1;
        const SWITCH = 1 << 2;
        const BREAK_OR_CONTINUE = 1 << 3;
        const BARRIER = 1 << 4;
        const LENGTH = 1 << 5;
        const SUBGROUP = 1 << 6;
        const IMAGE = 1 << 7;
        const QUERY = 1 << 8;
        const RAW = 1 << 9;
        const ATOMIC = 1 << 10;
        const DERIVATIVE = 1 << 11;
        const LOOP = 1 << 12;
        /// [`Imported::Instruction`].
        const SPIRV_INSTRUCTION = 1 << 13;
        /// [`Imported::Label`].
        const LABEL = 1 << 14;
        /// Any other [`Imported`] operation.
        const IMPORTED = 1 << 15;
        const VIEW = 1 << 16;
        const COOPERATIVE = 1 << 17;
        const SUBGROUP_BARRIER = 1 << 18;
    }
}

impl Function {
    pub fn new(result: TypeId, site: Site) -> Self {
        Self {
            result,
            site,
            instructions: Vec::new(),
            operands: Vec::new(),
            traits: Traits::empty(),
            math: MathSet::default(),
            uses: Uses::empty(),
        }
    }

    /// Makes room for about so many instructions.
    pub fn reserve(&mut self, instructions: usize) {
        self.instructions.reserve(instructions);
        self.operands.reserve(instructions * 2);
    }

    #[inline]
    pub fn push(
        &mut self,
        (types, constants): (&Types, &Constants),
        op: Op,
        ty: TypeId,
        operands: &[Value],
        site: Site,
    ) -> Value {
        self.note(op);
        let mut traits = types.traits(ty);
        let operands_start = self.operands.len() as u32;
        self.operands.extend(operands.iter().map(|&operand| {
            if let Some(constant) = operand.as_constant() {
                traits |= types.traits(constants.ty(constant));
            }
            operand
        }));
        self.traits |= traits;
        self.instructions.push(Instruction {
            op,
            ty,
            site,
            operands_start,
            operands_end: self.operands.len() as u32,
        });
        Value::of_instruction(self.instructions.len() - 1)
    }

    pub fn instructions(&self) -> &[Instruction] {
        &self.instructions
    }

    #[inline]
    pub fn parameters(&self) -> &[Instruction] {
        let parameters = self.instructions.iter();
        &self.instructions[..parameters.take_while(|it| it.op == Op::Parameter).count()]
    }

    #[inline]
    pub fn operands(&self, instruction: &Instruction) -> &[Value] {
        &self.operands[instruction.operands_start as usize..instruction.operands_end as usize]
    }

    /// The instruction that gives a value; `None` for a constant.
    #[inline]
    pub fn definition(&self, value: Value) -> Option<&Instruction> {
        Some(&self.instructions[value.as_instruction()?])
    }

    /// The parameter, variable or other source that a pointer or handle was derived from.
    #[inline]
    pub fn root(&self, mut reference: Value) -> Value {
        use Op::{Contents, ConvertPointer, Descriptor, Element, Field, View};
        while let Some(step) = self.definition(reference)
            && matches!(
                step.op,
                Field(_) | Element | Contents | Descriptor | ConvertPointer | View
            )
        {
            reference = self.operands(step)[0];
        }
        reference
    }

    /// The index of the global that a pointer or handle was derived from, if it was.
    #[inline]
    pub fn root_global(&self, reference: Value) -> Option<usize> {
        match self.definition(self.root(reference))?.op {
            Op::Global(index) => Some(index as usize),
            _ => None,
        }
    }

    #[inline]
    pub fn type_of(&self, value: Value, constants: &Constants) -> TypeId {
        match value.as_constant() {
            Some(constant) => constants.ty(constant),
            None => self.instructions[value.0 as usize].ty,
        }
    }

    /// The traits of every result and constant operand.
    pub fn traits(&self) -> Traits {
        self.traits
    }

    pub fn math(&self) -> MathSet {
        self.math
    }

    /// Replaces each `old` operation by `new`, which must have the same operands and result.
    pub fn replace_op(&mut self, old: Op, new: Op) {
        let instructions = self.instructions.iter_mut();
        instructions
            .filter(|it| it.op == old)
            .for_each(|it| it.op = new);
        self.note(new);
    }

    /// For changing the indices in operations, but not their kinds.
    pub(crate) fn ops_mut(&mut self) -> impl Iterator<Item = &mut Op> {
        self.instructions.iter_mut().map(|it| &mut it.op)
    }

    pub fn uses(&self) -> Uses {
        self.uses
    }

    /// The function that each call calls, in order.
    pub fn callees(&self) -> impl Iterator<Item = (FunctionId, Site)> {
        let has_calls = self.uses.contains(Uses::CALL);
        let instructions = if has_calls {
            &self.instructions[..]
        } else {
            &[]
        };
        instructions.iter().filter_map(|it| match it.op {
            Op::Call(callee) => Some((callee, it.site)),
            _ => None,
        })
    }

    #[inline]
    fn note(&mut self, op: Op) {
        self.uses |= match op {
            Op::Math(math) => return self.math.insert(math),
            Op::Call(_) => Uses::CALL,
            Op::ExtractDynamic => Uses::EXTRACT_DYNAMIC,
            Op::Switch => Uses::SWITCH,
            Op::Loop => Uses::LOOP,
            Op::Break | Op::Continue => Uses::BREAK_OR_CONTINUE,
            Op::Barrier => Uses::BARRIER,
            Op::SubgroupBarrier => Uses::SUBGROUP_BARRIER,
            Op::Cooperative(_) => Uses::COOPERATIVE,
            Op::Length => Uses::LENGTH,
            Op::View => Uses::VIEW,
            Op::Subgroup(_) => Uses::SUBGROUP,
            Op::Image(_) => Uses::IMAGE,
            Op::Query(..) => Uses::QUERY,
            Op::Raw(_) => Uses::RAW,
            Op::Atomic(_) => Uses::ATOMIC,
            Op::Derivative(_) => Uses::DERIVATIVE,
            Op::Imported(Imported::Instruction(_)) => Uses::SPIRV_INSTRUCTION,
            Op::Imported(Imported::Label(_)) => Uses::LABEL,
            Op::Imported(_) => Uses::IMPORTED,
            _ => return,
        };
    }
}

/// The functions that `roots` reach, each after all that it calls. A call that closes a cycle goes
/// to `on_recursion`, and is not followed.
pub fn callees_first(
    functions: &[Function],
    roots: impl IntoIterator<Item = FunctionId>,
    mut on_recursion: impl FnMut(FunctionId, Site),
) -> Vec<FunctionId> {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        Never,
        Open,
        Done,
    }
    let mut visits = vec![Visit::Never; functions.len()];
    let (mut order, mut path) = (Vec::new(), Vec::new());
    for root in roots {
        let mut next = Some((root, Site::default()));
        loop {
            match next.map(|(id, site)| (id, site, visits[id.index()])) {
                Some((id, _, Visit::Never)) => {
                    visits[id.index()] = Visit::Open;
                    path.push((id, functions[id.index()].callees()));
                }
                Some((id, site, Visit::Open)) => on_recursion(id, site),
                Some(_) => {}
                None => {
                    let (id, _) = path.pop().expect("a function ran out of calls");
                    visits[id.index()] = Visit::Done;
                    order.push(id);
                }
            }
            let Some((_, calls)) = path.last_mut() else {
                break;
            };
            next = calls.next();
        }
    }
    order
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.as_constant() {
            Some(constant) => write!(f, "#{}", constant.0),
            None => write!(f, "%{}", self.0),
        }
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "fn -> {:?}", self.result)?;
        for (index, it) in self.instructions.iter().enumerate() {
            let operands = self.operands(it);
            writeln!(f, "  %{index}: {:?} = {:?} {operands:?}", it.ty, it.op)?;
        }
        Ok(())
    }
}
