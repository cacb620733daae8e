//! One instruction, as a view of the module's words.
//!
//! rspirv gives the grammar. Its loader is not used: it searches the grammar for each instruction,
//! and cuts short an `OpSpecConstantOp` that has a list of operands.

use crate::refusal::{Refusal, Result};
use foldhash::HashMap;
use rspirv::grammar::{self, INSTRUCTION_TABLE, LogicalOperand, OperandKind, OperandQuantifier};
use rspirv::spirv::Op;
use std::sync::LazyLock;

pub(crate) type Id = u32;

static GRAMMAR: LazyLock<HashMap<u32, &grammar::Instruction<'_>>> =
    LazyLock::new(|| (INSTRUCTION_TABLE.iter().map(|it| (it.opcode as u32, it))).collect());

#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction<'a> {
    pub op: Op,
    /// The result's type, or 0.
    pub ty: Id,
    /// The result, or 0.
    pub id: Id,
    /// What follows those two.
    pub operands: &'a [u32],
    kinds: &'static [LogicalOperand],
}

impl<'a> Instruction<'a> {
    /// Takes the first instruction off `words`.
    pub(crate) fn split_off(words: &mut &'a [u32]) -> Result<Self> {
        let first = words.first().copied().unwrap_or(0);
        let Some([_, rest @ ..]) = words.split_off(..first as usize >> 16) else {
            return Err(Refusal::malformed("an instruction's length is wrong"));
        };
        let mut it = Self::new(first & 0xffff, rest)?;
        if it.skip_kind(OperandKind::IdResultType) {
            it.ty = it.take()?;
        }
        if it.skip_kind(OperandKind::IdResult) {
            it.id = it.take()?;
        }
        Ok(it)
    }

    /// The instruction inside an `OpSpecConstantOp`.
    pub(crate) fn unwrapped(&self) -> Result<Self> {
        let mut inner = Self::new(self.word(0)?, self.from(1))?;
        inner.skip_kind(OperandKind::IdResultType);
        inner.skip_kind(OperandKind::IdResult);
        (inner.ty, inner.id) = (self.ty, self.id);
        Ok(inner)
    }

    /// An `OpExtInst` with only its own operands, which are of these kinds.
    pub(crate) fn extended(&self, kinds: &'static [LogicalOperand]) -> Self {
        let operands = self.from(2);
        Self {
            operands,
            kinds,
            ..*self
        }
    }

    pub(crate) fn with_operands<'b>(&self, operands: &'b [u32]) -> Instruction<'b> {
        Instruction {
            op: self.op,
            ty: self.ty,
            id: self.id,
            operands,
            kinds: self.kinds,
        }
    }

    /// Where an image instruction has, or may have, its mask of further operands.
    pub(crate) fn image_operands(&self) -> Option<usize> {
        self.kinds
            .iter()
            .position(|it| it.kind == OperandKind::ImageOperands)
    }

    pub(crate) fn word(&self, position: usize) -> Result<u32> {
        let missing = || Refusal::malformed(format_args!("an `Op{:?}` lacks an operand", self.op));
        self.operands.get(position).copied().ok_or_else(missing)
    }

    pub(crate) fn from(&self, position: usize) -> &'a [u32] {
        self.operands.get(position..).unwrap_or_default()
    }

    /// An operand that is one of an enumeration.
    pub(crate) fn known<T>(&self, position: usize, named: fn(u32) -> Option<T>) -> Result<T> {
        let number = self.word(position)?;
        let unknown = || format!("an `Op{:?}` has the unknown operand {number}", self.op);
        named(number).ok_or_else(|| Refusal::new(unknown()))
    }

    /// The string that starts at an operand, and the operands after it.
    pub(crate) fn text(&self, position: usize) -> (String, &'a [u32]) {
        let words = self.from(position);
        let full = words.iter().take_while(|it| !it.to_le_bytes().contains(&0));
        (
            crate::source::text(words),
            self.from(position + full.count() + 1),
        )
    }

    /// Whether an operand is an id, and not a literal.
    pub(crate) fn is_id(&self, position: usize) -> bool {
        use OperandKind::{IdMemorySemantics, IdRef, IdScope, ImageOperands, PairIdRefIdRef};
        let kind = match (self.kinds.get(position), self.kinds.last()) {
            (Some(it), _) => it.kind,
            (_, Some(last)) if last.kind == ImageOperands => IdRef,
            (_, Some(last)) if last.quantifier == OperandQuantifier::ZeroOrMore => last.kind,
            _ => return false,
        };
        matches!(kind, IdRef | IdScope | IdMemorySemantics | PairIdRefIdRef)
    }

    pub(crate) fn ids(self) -> impl Iterator<Item = Id> {
        let operands = self.operands.iter().enumerate();
        operands.filter_map(move |(position, id)| self.is_id(position).then_some(*id))
    }

    fn new(opcode: u32, operands: &'a [u32]) -> Result<Self> {
        let Some(grammar) = GRAMMAR.get(&opcode) else {
            refuse!("the instruction {opcode} is newer than the importer");
        };
        Ok(Self {
            op: grammar.opcode,
            ty: 0,
            id: 0,
            operands,
            kinds: grammar.operands,
        })
    }

    fn skip_kind(&mut self, kind: OperandKind) -> bool {
        let is_next = self.kinds.first().is_some_and(|it| it.kind == kind);
        self.kinds = &self.kinds[usize::from(is_next)..];
        is_next
    }

    fn take(&mut self) -> Result<u32> {
        let word = self.word(0)?;
        self.operands = self.from(1);
        Ok(word)
    }
}
