//! Assembles instructions, through rspirv, into the sections of a module.

use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Operand};
use rspirv::grammar::{self, INSTRUCTION_TABLE};
use rspirv::spirv::Op;
use std::sync::LazyLock;

/// In the order of the module, then the two parts of the function being written.
#[derive(Clone, Copy)]
pub(super) enum Section {
    Preamble,
    EntryPoints,
    ExecutionModes,
    Sources,
    Names,
    Decorations,
    Declarations,
    Functions,
    Variables,
    Body,
}

pub(super) struct Writer {
    sections: [Vec<u32>; Section::Body as usize + 1],
    /// Reused, since rspirv's own builder would allocate for each instruction.
    instruction: Instruction,
}

impl Writer {
    pub(super) fn new(instructions: usize) -> Self {
        let words = [
            32,
            16,
            8,
            0,
            0,
            128,
            256,
            instructions * 5,
            0,
            instructions * 5,
        ];
        Self {
            sections: words.map(Vec::with_capacity),
            instruction: Instruction::new(Op::Nop, None, None, Vec::with_capacity(16)),
        }
    }

    pub(super) fn write(&mut self, section: Section, op: Op, head: &[u32], operands: &[u32]) {
        self.instruction.operands.clear();
        self.extend(head);
        self.extend(operands);
        self.assemble(section, op);
    }

    pub(super) fn write_text(
        &mut self,
        section: Section,
        op: Op,
        head: &[u32],
        text: &str,
        tail: &[u32],
    ) {
        self.instruction.operands.clear();
        self.extend(head);
        self.instruction
            .operands
            .push(Operand::LiteralString(text.to_owned()));
        self.extend(tail);
        self.assemble(section, op);
    }

    /// Moves what has been written of a function to the end of the module's functions.
    pub(super) fn flush(&mut self, section: Section) {
        let [functions, part] = (self.sections)
            .get_disjoint_mut([Section::Functions as usize, section as usize])
            .expect("a part of a function is another section");
        functions.append(part);
    }

    pub(super) fn finish(self, mut module: Vec<u32>) -> Vec<u32> {
        module.reserve_exact(self.sections.iter().map(Vec::len).sum());
        self.sections
            .iter()
            .for_each(|section| module.extend(section));
        module
    }

    fn extend(&mut self, words: &[u32]) {
        let operands = words.iter().map(|word| Operand::LiteralBit32(*word));
        self.instruction.operands.extend(operands);
    }

    fn assemble(&mut self, section: Section, op: Op) {
        self.instruction.class = grammar_of(op);
        self.instruction
            .assemble_into(&mut self.sections[section as usize]);
    }
}

/// rspirv searches its table from the start, so the core instructions are indexed here.
fn grammar_of(op: Op) -> &'static grammar::Instruction<'static> {
    static CORE: LazyLock<Vec<Option<&grammar::Instruction<'_>>>> = LazyLock::new(|| {
        let mut core = vec![None; 512];
        for entry in INSTRUCTION_TABLE.iter() {
            if let Some(slot) = core.get_mut(entry.opcode as usize) {
                *slot = Some(entry);
            }
        }
        core
    });
    let indexed = CORE.get(op as usize).copied().flatten();
    indexed.unwrap_or_else(|| INSTRUCTION_TABLE.get(op))
}
