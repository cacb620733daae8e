//! A module as plain words, for work that needs no grammar.

use rspirv::spirv::{MAGIC_NUMBER, Op};

pub const HEADER_WORDS: usize = 5;

/// One instruction, with the word that holds its length and opcode.
#[derive(Clone, Copy)]
pub struct Instruction<'a>(pub &'a [u32]);

impl<'a> Instruction<'a> {
    pub fn op(self) -> Option<Op> {
        Op::from_u32(self.0[0] & 0xffff)
    }

    /// The result's type and id count as operands.
    pub fn operands(self) -> &'a [u32] {
        &self.0[1..]
    }
}

/// Whether the bytes start as a module does, in either byte order.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC_NUMBER.to_le_bytes()) || bytes.starts_with(&MAGIC_NUMBER.to_be_bytes())
}

/// Reads either byte order. Bytes after the last whole word are left out.
pub fn from_bytes(bytes: &[u8]) -> Vec<u32> {
    let words = bytes.as_chunks().0.iter().copied();
    match bytes.starts_with(&MAGIC_NUMBER.to_be_bytes()) {
        true => words.map(u32::from_be_bytes).collect(),
        false => words.map(u32::from_le_bytes).collect(),
    }
}

pub fn to_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// N, for a module of SPIR-V 1.N.
pub fn minor_version(words: &[u32]) -> u8 {
    words.get(1).map_or(0, |version| (version >> 8) as u8)
}

/// Ends early at an instruction whose length is wrong.
pub fn instructions(words: &[u32]) -> impl Iterator<Item = Instruction<'_>> {
    let mut rest = words.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || {
        let length = (*rest.first()? >> 16) as usize;
        rest.split_off(..length)
            .filter(|_| length > 0)
            .map(Instruction)
    })
}

/// The instructions before the first function.
pub fn declarations(words: &[u32]) -> impl Iterator<Item = Instruction<'_>> {
    instructions(words).take_while(|instruction| instruction.op() != Some(Op::Function))
}

/// The string that the operands start with.
pub fn string(operands: &[u32]) -> String {
    let bytes = operands.iter().flat_map(|word| word.to_le_bytes());
    let bytes: Vec<_> = bytes.take_while(|byte| *byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Appends an instruction whose last operand is a string.
pub(crate) fn push_with_string(words: &mut Vec<u32>, op: Op, operands: &[u32], text: &str) {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((bytes.len() / 4 + 1) * 4, 0);
    let length = 1 + operands.len() + bytes.len() / 4;
    words.push((length as u32) << 16 | op as u32);
    words.extend(operands);
    words.extend(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
}
