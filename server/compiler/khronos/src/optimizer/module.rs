//! A module's instructions, found by place and by id, and small edits of them.

use std::{cell::OnceCell, sync::LazyLock};

use rspirv::{
    grammar::{INSTRUCTION_TABLE, LogicalOperand, OperandKind, OperandQuantifier},
    spirv::{Capability, Op},
};
use spvc_frontend::words::{HEADER_WORDS, Instruction, instructions};

const BOUND: usize = 3;

pub(super) struct Module<'a> {
    words: &'a [u32],
    /// An instruction's place is its position here.
    pub(super) instructions: Vec<Instruction<'a>>,
    /// The place of each id's instruction, or 0, where no instruction with a result can be.
    definitions: OnceCell<Vec<u32>>,
}

/// The type of a scalar, or of each lane of a vector.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lane {
    Bool,
    Int { bits: u32, is_signed: bool },
    Float { bits: u32 },
}

impl Lane {
    pub(super) fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Int { bits, .. } | Self::Float { bits } => bits,
        }
    }
}

impl<'a> Module<'a> {
    pub(super) fn new(words: &'a [u32]) -> Self {
        Self {
            words,
            instructions: instructions(words).collect(),
            definitions: OnceCell::new(),
        }
    }

    /// The place and the operands of each instruction of this kind.
    pub(super) fn all(&self, op: Op) -> impl Iterator<Item = (usize, &'a [u32])> {
        let placed = self.instructions.iter().enumerate();
        placed
            .filter(move |(_, it)| it.0[0] & 0xffff == op as u32)
            .map(|(place, it)| (place, it.operands()))
    }

    pub(super) fn has(&self, op: Op) -> bool {
        self.all(op).next().is_some()
    }

    pub(super) fn declares(&self, capability: Capability) -> bool {
        let first = self.instructions.iter();
        first
            .take_while(|it| it.op() == Some(Op::Capability))
            .any(|it| it.operands() == [capability as u32])
    }

    /// The kind and the operands of the instruction whose result this is.
    pub(super) fn definition(&self, id: u32) -> Option<(Op, &'a [u32])> {
        let found = self.find(id)?;
        Some((found.op()?, found.operands()))
    }

    pub(super) fn type_of(&self, value: u32) -> Option<u32> {
        let found = self.find(value)?;
        (grammar(found).first()?.kind == OperandKind::IdResultType).then(|| found.0[1])
    }

    pub(super) fn lane(&self, ty: u32) -> Option<Lane> {
        match self.definition(ty)? {
            (Op::TypeBool, _) => Some(Lane::Bool),
            (Op::TypeInt, &[_, bits, sign]) => Some(Lane::Int {
                bits,
                is_signed: sign != 0,
            }),
            (Op::TypeFloat, &[_, bits, ..]) => Some(Lane::Float { bits }),
            (Op::TypeVector, &[_, lane, _]) => self.lane(lane),
            _ => None,
        }
    }

    pub(super) fn lane_of(&self, value: u32) -> Option<Lane> {
        self.lane(self.type_of(value)?)
    }

    pub(super) fn is(&self, id: u32, op: Op) -> bool {
        self.definition(id).is_some_and(|it| it.0 == op)
    }

    /// The value of an integer constant, with its bits read as signed or not.
    pub(super) fn integer(&self, id: u32, as_signed: bool) -> Option<i128> {
        let (Op::Constant, &[ty, _, low, ref high @ ..]) = self.definition(id)? else {
            return None;
        };
        let Lane::Int { bits, .. } = self.lane(ty)? else {
            return None;
        };
        let spare = 128 - bits;
        let top = (u128::from(*high.first().unwrap_or(&0)) << 32 | u128::from(low)) << spare;
        Some(match as_signed {
            true => top as i128 >> spare,
            false => (top >> spare) as i128,
        })
    }

    pub(super) fn edit(&'a self) -> Edit<'a> {
        Edit {
            module: self,
            bound: self.words.get(BOUND).copied().unwrap_or(0),
            added: Vec::new(),
            changed: Vec::new(),
        }
    }

    fn find(&self, id: u32) -> Option<Instruction<'a>> {
        let places = self.definitions.get_or_init(|| {
            let mut places = vec![0; self.words[BOUND] as usize];
            for (instruction, place) in self.instructions.iter().zip(0..) {
                if let Some(id) = result(*instruction) {
                    places[id as usize] = place;
                }
            }
            places
        });
        let place = places.get(id as usize).filter(|it| **it > 0)?;
        Some(self.instructions[*place as usize])
    }
}

/// Changes to a module, which keep its places until they are finished.
pub(super) struct Edit<'a> {
    pub(super) module: &'a Module<'a>,
    bound: u32,
    added: Vec<(usize, [u32; 4])>,
    changed: Vec<(usize, usize, u32)>,
}

impl Edit<'_> {
    /// Adds an instruction of one operand before the one at `place`, and gives its result.
    pub(super) fn add(&mut self, place: usize, op: Op, ty: u32, operand: u32) -> u32 {
        let id = self.bound;
        self.bound += 1;
        self.added
            .push((place, [4 << 16 | op as u32, ty, id, operand]));
        id
    }

    pub(super) fn change(&mut self, place: usize, operand: usize, word: u32) {
        self.changed.push((place, operand, word));
    }

    pub(super) fn finish(mut self) -> Vec<u32> {
        let Module { words, .. } = self.module;
        if self.added.is_empty() && self.changed.is_empty() {
            return words.to_vec();
        }
        self.added.sort_by_key(|it| it.0);
        self.changed.sort_by_key(|it| it.0);
        let mut edited = Vec::with_capacity(words.len() + 4 * self.added.len());
        edited.extend(&words[..HEADER_WORDS]);
        edited[BOUND] = self.bound;
        let mut added = self.added.iter().peekable();
        let mut changed = self.changed.iter().peekable();
        for (place, instruction) in self.module.instructions.iter().enumerate() {
            while let Some((_, new)) = added.next_if(|it| it.0 == place) {
                edited.extend(new);
            }
            let operands = edited.len() + 1;
            edited.extend(instruction.0);
            while let Some((_, operand, word)) = changed.next_if(|it| it.0 == place) {
                edited[operands + operand] = *word;
            }
        }
        edited
    }
}

pub(super) fn result(instruction: Instruction) -> Option<u32> {
    let mut first = grammar(instruction).iter().take(2);
    let at = first.position(|it| it.kind == OperandKind::IdResult)?;
    instruction.operands().get(at).copied()
}

/// Tells `visit` of each operand that may be an id which the instruction uses: its position, and
/// whether it surely is one.
pub(super) fn for_each_use(instruction: Instruction, mut visit: impl FnMut(usize, bool)) {
    use OperandKind::*;
    let mut positions = 0..instruction.operands().len();
    for operand in grammar(instruction) {
        let count = match operand.quantifier {
            OperandQuantifier::ZeroOrMore => usize::MAX,
            _ => 1,
        };
        let covered = positions.by_ref().take(count);
        match operand.kind {
            IdRef | IdScope | IdMemorySemantics | PairIdRefIdRef => {
                covered.for_each(|at| visit(at, true))
            }
            IdResultType | IdResult | LiteralInteger | LiteralExtInstInteger => {
                covered.for_each(drop)
            }
            // What follows has a length that depends on its value.
            _ => break,
        }
    }
    positions.for_each(|at| visit(at, false));
}

fn grammar(instruction: Instruction) -> &'static [LogicalOperand] {
    static BY_OPCODE: LazyLock<Vec<&[LogicalOperand]>> = LazyLock::new(|| {
        let mut table = Vec::new();
        for known in INSTRUCTION_TABLE.iter() {
            let opcode = known.opcode as usize;
            table.resize(table.len().max(opcode + 1), &[][..]);
            table[opcode] = known.operands;
        }
        table
    });
    let found = BY_OPCODE.get(instruction.0[0] as usize & 0xffff);
    found.copied().unwrap_or_default()
}
