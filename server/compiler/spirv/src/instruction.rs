//! One instruction, as a view of the module's words.
//!
//! rspirv gives the grammar. Its loader is not used for reading, since it searches the grammar and
//! allocates for each instruction. On 23 of llama.cpp's shaders it takes 200 ns an instruction, where
//! a scan takes 3 ns and a whole [`crate::Module`] 40 ns. It also cuts short an `OpSpecConstantOp`
//! that has a list of operands.

use crate::error::{Error, Result};
use crate::words;
use rspirv::grammar::{INSTRUCTION_TABLE, LogicalOperand, OperandKind, OperandQuantifier};
use rspirv::spirv::Op;
use std::sync::LazyLock;

pub type Id = u32;

#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    pub op: Op,
    /// The result's type, or 0.
    pub ty: Id,
    /// The result, or 0.
    pub id: Id,
    /// The words after the result's type and the result.
    pub operands: &'a [u32],
    /// The index of the instruction's first word in the module.
    pub offset: u32,
    kinds: &'static [LogicalOperand],
}

impl<'a> Instruction<'a> {
    /// The instruction that starts at this word of a module.
    #[inline]
    pub fn at(words: &'a [u32], offset: usize) -> Result<Self> {
        Self::decode(words, offset).ok_or_else(|| why_unreadable(words, offset))
    }

    #[inline]
    pub(crate) fn decode(words: &'a [u32], offset: usize) -> Option<Self> {
        let first = *words.get(offset)?;
        let rest = words.get(offset + 1..offset + (first >> 16) as usize)?;
        let grammar = Grammar::of(first & 0xffff)?;
        let results = usize::from(grammar.has_type) + usize::from(grammar.has_result);
        let (results, operands) = rest.split_at_checked(results)?;
        Some(Self {
            op: grammar.op,
            ty: if grammar.has_type { results[0] } else { 0 },
            id: results.last().copied().unwrap_or(0),
            operands,
            offset: offset as u32,
            kinds: grammar.kinds,
        })
    }

    /// The instruction inside an `OpSpecConstantOp`.
    pub fn unwrapped(&self) -> Result<Self> {
        let opcode = self.word(0)?;
        let grammar = Grammar::of(opcode).ok_or_else(|| unknown_opcode(opcode))?;
        Ok(Self {
            op: grammar.op,
            operands: self.from(1),
            kinds: grammar.kinds,
            ..*self
        })
    }

    /// An `OpExtInst` without its set and number. `kinds` describes the operands that remain.
    pub fn extended(&self, kinds: &'static [LogicalOperand]) -> Self {
        Self {
            operands: self.from(2),
            kinds,
            ..*self
        }
    }

    pub fn with_operands<'b>(&self, operands: &'b [u32]) -> Instruction<'b> {
        Instruction {
            op: self.op,
            ty: self.ty,
            id: self.id,
            operands,
            offset: self.offset,
            kinds: self.kinds,
        }
    }

    /// The position at which an image instruction has, or may have, its mask of image operands.
    pub fn image_operands(&self) -> Option<usize> {
        let mut kinds = self.kinds.iter();
        kinds.position(|it| it.kind == OperandKind::ImageOperands)
    }

    #[inline]
    pub fn word(&self, position: usize) -> Result<u32> {
        let word = self.operands.get(position).copied();
        word.ok_or_else(|| lacks_operand(self.op))
    }

    /// The operands from this position on.
    #[inline]
    pub fn from(&self, position: usize) -> &'a [u32] {
        self.operands.get(position..).unwrap_or_default()
    }

    /// An operand that is an enumerant, as in `it.known(0, StorageClass::from_u32)`.
    pub fn known<T>(&self, position: usize, from_u32: fn(u32) -> Option<T>) -> Result<T> {
        let number = self.word(position)?;
        let unknown = || format!("an `Op{:?}` has the unknown operand {number}", self.op);
        from_u32(number).ok_or_else(|| Error::Unknown(unknown()))
    }

    /// The string that starts at an operand, and the operands after it.
    pub fn text(&self, position: usize) -> (String, &'a [u32]) {
        let words = self.from(position);
        let full = words.iter().take_while(|it| !it.to_le_bytes().contains(&0));
        (words::text(words), self.from(position + full.count() + 1))
    }

    /// Whether an operand is an id, and not a literal.
    pub fn is_id(&self, position: usize) -> bool {
        use OperandKind::{IdMemorySemantics, IdRef, IdScope, ImageOperands, PairIdRefIdRef};
        let kind = match (self.kinds.get(position), self.kinds.last()) {
            (Some(it), _) => it.kind,
            (_, Some(last)) if last.kind == ImageOperands => IdRef,
            (_, Some(last)) if last.quantifier == OperandQuantifier::ZeroOrMore => last.kind,
            _ => return false,
        };
        matches!(kind, IdRef | IdScope | IdMemorySemantics | PairIdRefIdRef)
    }

    /// The operands that are ids.
    pub fn ids(self) -> impl Iterator<Item = Id> {
        let operands = self.operands.iter().enumerate();
        operands.filter_map(move |(position, id)| self.is_id(position).then_some(*id))
    }

    /// The position of each operand that may be an id, and whether it surely is one. Unlike
    /// [`Self::ids`], this misses none: after a string or a mask, every word is listed as unsure.
    pub fn possible_ids(self) -> impl Iterator<Item = (usize, bool)> {
        use OperandKind::*;
        let mut kinds = self.kinds;
        (0..self.operands.len()).filter_map(move |position| {
            let Some(next) = kinds.first() else {
                return Some((position, false));
            };
            let is_id = match next.kind {
                IdRef | IdScope | IdMemorySemantics | PairIdRefIdRef => true,
                LiteralInteger | LiteralExtInstInteger => false,
                _ => return Some((position, false)),
            };
            if next.quantifier != OperandQuantifier::ZeroOrMore {
                kinds = &kinds[1..];
            }
            is_id.then_some((position, true))
        })
    }
}

#[cold]
fn why_unreadable(words: &[u32], offset: usize) -> Error {
    let first = words.get(offset).copied().unwrap_or(0);
    let (length, opcode) = ((first >> 16) as usize, first & 0xffff);
    if length == 0 || offset + length > words.len() {
        return Error::malformed("an instruction's length is wrong");
    }
    Grammar::of(opcode).map_or_else(|| unknown_opcode(opcode), |it| lacks_operand(it.op))
}

#[cold]
fn unknown_opcode(opcode: u32) -> Error {
    Error::Unknown(format!("the instruction {opcode} is unknown"))
}

#[cold]
fn lacks_operand(op: Op) -> Error {
    Error::malformed(format_args!("an `Op{op:?}` lacks an operand"))
}

#[derive(Clone, Copy)]
struct Grammar {
    op: Op,
    has_type: bool,
    has_result: bool,
    /// The operands after the result's type and the result.
    kinds: &'static [LogicalOperand],
}

impl Grammar {
    #[inline]
    fn of(opcode: u32) -> Option<Self> {
        static BY_OPCODE: LazyLock<Vec<Option<Grammar>>> = LazyLock::new(Grammar::table);
        *BY_OPCODE.get(opcode as usize)?
    }

    fn table() -> Vec<Option<Self>> {
        let mut table = Vec::new();
        for known in INSTRUCTION_TABLE.iter() {
            let has = |kind| known.operands.iter().any(|it| it.kind == kind);
            let has_type = has(OperandKind::IdResultType);
            let has_result = has(OperandKind::IdResult);
            let opcode = known.opcode as usize;
            table.resize(table.len().max(opcode + 1), None);
            table[opcode] = Some(Self {
                op: known.opcode,
                has_type,
                has_result,
                kinds: &known.operands[usize::from(has_type) + usize::from(has_result)..],
            });
        }
        table
    }
}
