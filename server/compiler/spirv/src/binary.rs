//! A module's words, with a table of where each id is defined.

use crate::error::{Error, Result};
use crate::instruction::{Id, Instruction};
use crate::number::{Number, NumberKind};
use crate::scan::{scan, scan_for};
use crate::words::{BOUND, pattern, text};
use foldhash::{HashMap, HashSet};
use rspirv::spirv::Op;

#[derive(Default)]
pub struct Binary<'a> {
    pub words: &'a [u32],
    /// The offset of each id's definition. 0 means undefined, since the header is at that offset.
    dense: Vec<u32>,
    /// The same for ids that are too large for `dense`. This keeps memory linear in the size of the
    /// module, whatever bound its header claims.
    sparse: HashMap<Id, u32>,
}

impl<'a> Binary<'a> {
    /// The words may be anything.
    pub fn new(words: &'a [u32]) -> Self {
        let mut binary = Self::without_definitions(words);
        for it in scan(words).filter(|it| it.id != 0) {
            binary.define(&it);
        }
        binary
    }

    pub(crate) fn without_definitions(words: &'a [u32]) -> Self {
        let bound = words.get(BOUND).map_or(0, |it| *it as usize);
        Self {
            words,
            dense: vec![0; bound.min(words.len())],
            sparse: HashMap::default(),
        }
    }

    /// Returns false if the instruction's result was already defined.
    #[inline]
    pub(crate) fn define(&mut self, it: &Instruction) -> bool {
        match self.dense.get_mut(it.id as usize) {
            Some(slot) => std::mem::replace(slot, it.offset) == 0,
            None => self.sparse.insert(it.id, it.offset).is_none(),
        }
    }

    /// Each instruction with this opcode, in order.
    pub fn all(&self, op: Op) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        scan_for(self.words, op)
    }

    /// The instruction whose result this is.
    #[inline]
    pub fn get(&self, id: Id) -> Option<Instruction<'a>> {
        let found = self.dense.get(id as usize).or_else(|| self.sparse.get(&id));
        Instruction::decode(self.words, *found.filter(|it| **it != 0)? as usize)
    }

    /// Like [`Self::get`], for an id that has to be defined.
    #[inline]
    pub fn definition(&self, id: Id) -> Result<Instruction<'a>> {
        let undefined = || Error::malformed(format_args!("%{id} is not defined"));
        self.get(id).ok_or_else(undefined)
    }

    /// Whether an instruction with this opcode defines the id.
    pub fn is(&self, id: Id, op: Op) -> bool {
        self.get(id).is_some_and(|it| it.op == op)
    }

    /// The id of a value's type.
    pub fn type_id(&self, value: Id) -> Option<Id> {
        Some(self.get(value)?.ty).filter(|ty| *ty != 0)
    }

    /// The declaration of a value's type.
    pub fn type_of(&self, value: Id) -> Result<Instruction<'a>> {
        self.definition(self.definition(value)?.ty)
    }

    pub fn is_pointer(&self, value: Id) -> bool {
        (self.type_id(value)).is_some_and(|ty| self.is(ty, Op::TypePointer))
    }

    /// The type that a pointer points to.
    pub fn pointee(&self, pointer: Id) -> Result<Id> {
        self.type_of(pointer)?.word(1)
    }

    /// `None` for a type that is not a scalar or a vector of scalars.
    pub fn number_type(&self, ty: Id) -> Option<Number> {
        let ty = self.get(ty)?;
        let (scalar, lanes) = match (ty.op, ty.operands) {
            (Op::TypeVector, &[lane, lanes]) => (self.get(lane)?, lanes),
            _ => (ty, 1),
        };
        let (kind, bits) = match (scalar.op, scalar.operands) {
            (Op::TypeBool, _) => (NumberKind::Bool, 1),
            (Op::TypeInt, &[bits, 0]) => (NumberKind::Unsigned, bits),
            (Op::TypeInt, &[bits, _]) => (NumberKind::Signed, bits),
            (Op::TypeFloat, &[bits, ..]) => (NumberKind::Float, bits),
            _ => return None,
        };
        Some(Number { kind, bits, lanes })
    }

    /// The type of a value, if that is a scalar or a vector.
    pub fn number_type_of(&self, value: Id) -> Option<Number> {
        self.number_type(self.get(value)?.ty)
    }

    /// Each struct that a type is or holds, once, outermost first.
    pub fn structs_in(&self, ty: Id) -> Vec<Instruction<'a>> {
        let (mut found, mut seen, mut pending) = (Vec::new(), HashSet::default(), vec![ty]);
        while let Some(id) = pending.pop() {
            match self.get(id).filter(|_| seen.insert(id)) {
                Some(it) if it.op == Op::TypeStruct => {
                    found.push(it);
                    pending.extend(it.operands);
                }
                Some(it) if matches!(it.op, Op::TypeArray | Op::TypeRuntimeArray) => {
                    pending.extend(it.operands.first())
                }
                _ => {}
            }
        }
        found
    }

    /// The bits of a scalar constant. `None` for a specialization constant.
    pub fn number(&self, id: Id) -> Option<u64> {
        let it = self.get(id)?;
        match it.op {
            Op::Constant => Some(pattern(it.operands)),
            Op::ConstantNull | Op::ConstantFalse | Op::Undef => Some(0),
            Op::ConstantTrue => Some(1),
            _ => None,
        }
    }

    /// The value of an integer `OpConstant`, with its bits read as signed or as unsigned.
    pub fn integer(&self, id: Id, as_signed: bool) -> Option<i128> {
        let it = self.get(id).filter(|it| it.op == Op::Constant)?;
        let ty = self.number_type(it.ty)?;
        if !ty.is_integer() || !(1..=64).contains(&ty.bits) {
            return None;
        }
        let spare = 128 - ty.bits;
        let at_top = u128::from(pattern(it.operands)) << spare;
        Some(match as_signed {
            true => at_top as i128 >> spare,
            false => (at_top >> spare) as i128,
        })
    }

    /// The text of an `OpString`.
    pub fn string(&self, id: Id) -> Option<String> {
        let found = self.get(id).filter(|it| it.op == Op::String)?;
        Some(text(found.operands))
    }
}
