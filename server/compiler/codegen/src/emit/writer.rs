//! Collects the words of instructions in the sections of a module.
//!
//! rspirv supplies the opcodes and encodes strings. Its instruction type is not used, because
//! building one for each instruction would add a tenth to a small compile.

use rspirv::binary::Assemble;
use rspirv::dr::Operand;
use rspirv::spirv::Op;

/// The most words that one instruction can have.
pub(super) const MAX_WORDS: usize = 0xffff;

/// The sections in module order, followed by the two parts of the function being written.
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
    /// The first instruction that had more words than its first word can count.
    pub too_long: Option<Op>,
}

impl Writer {
    pub(super) fn new(instructions: usize) -> Self {
        let code = instructions * 5;
        let words = [32, 32, 8, 0, 0, 128, 256, code, 32, code];
        Self {
            sections: words.map(Vec::with_capacity),
            too_long: None,
        }
    }

    #[inline]
    pub(super) fn write(&mut self, section: Section, op: Op, head: &[u32], operands: &[u32]) {
        let length = 1 + head.len() + operands.len();
        if length > MAX_WORDS {
            self.too_long.get_or_insert(op);
        }
        let words = &mut self.sections[section as usize];
        words.reserve(length);
        words.push((length as u32) << 16 | op as u32);
        words.extend_from_slice(head);
        words.extend_from_slice(operands);
    }

    pub(super) fn write_text(
        &mut self,
        section: Section,
        op: Op,
        head: &[u32],
        text: &str,
        tail: &[u32],
    ) {
        let mut operands = Vec::with_capacity(text.len() / 4 + 1 + tail.len());
        Operand::LiteralString(text.to_owned()).assemble_into(&mut operands);
        operands.extend(tail);
        self.write(section, op, head, &operands);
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
}
