//! Walks over a module's instructions in order.

use crate::error::{Error, Result};
use crate::instruction::Instruction;
use crate::words::HEADER_WORDS;
use rspirv::spirv::{Capability, MAGIC_NUMBER, Op};

/// Every instruction of a module. A wrong header or length is the last item.
pub fn instructions(words: &[u32]) -> impl Iterator<Item = Result<Instruction<'_>>> {
    let (error, start) = match words {
        [MAGIC_NUMBER, _, _, _, _, ..] => (None, HEADER_WORDS),
        _ => (Some("it does not start as SPIR-V does"), words.len()),
    };
    let error = error.map(|it| Err(Error::malformed(it)));
    error.into_iter().chain(instructions_from(words, start))
}

pub(crate) fn instructions_from(
    words: &[u32],
    start: usize,
) -> impl Iterator<Item = Result<Instruction<'_>>> {
    offsets(words, start).map(|offset| Instruction::at(words, offset))
}

/// The instructions that can be read, for work that leaves it to the validator to find errors.
#[inline]
pub fn scan(words: &[u32]) -> impl Iterator<Item = Instruction<'_>> {
    offsets(words, HEADER_WORDS).filter_map(|offset| Instruction::decode(words, offset))
}

/// Like [`scan`], but stops at the first function.
#[inline]
pub fn scan_declarations(words: &[u32]) -> impl Iterator<Item = Instruction<'_>> {
    scan(words).take_while(|it| it.op != Op::Function)
}

/// Like [`scan`], but decodes only the instructions with this opcode.
#[inline]
pub fn scan_for(words: &[u32], op: Op) -> impl Iterator<Item = Instruction<'_>> {
    let found = offsets(words, HEADER_WORDS).filter(move |at| words[*at] & 0xffff == op as u32);
    found.filter_map(|offset| Instruction::decode(words, offset))
}

/// The offset and all the words of each instruction, even if the grammar lacks its opcode. Stops
/// before an instruction whose length is wrong.
pub fn raw_instructions(words: &[u32]) -> impl Iterator<Item = (usize, &[u32])> {
    offsets(words, HEADER_WORDS).map_while(|offset| {
        let raw = words.get(offset..offset + (words[offset] >> 16) as usize)?;
        (!raw.is_empty()).then_some((offset, raw))
    })
}

/// Whether the words are a header and then whole instructions, with nothing left over.
pub fn has_valid_lengths(words: &[u32]) -> bool {
    let lengths = raw_instructions(words).map(|(_, raw)| raw.len());
    HEADER_WORDS + lengths.sum::<usize>() == words.len()
}

/// Whether a module has an `OpCapability` for this very capability.
pub fn declares(words: &[u32], capability: Capability) -> bool {
    let mut declared = scan(words).take_while(|it| it.op == Op::Capability);
    declared.any(|it| it.operands == [capability as u32])
}

pub fn entry_point_names(words: &[u32]) -> Vec<String> {
    let entries = scan_declarations(words).filter(|it| it.op == Op::EntryPoint);
    entries.map(|it| it.text(2).0).collect()
}

/// Where each instruction starts. A length of 0 ends the list.
#[inline]
fn offsets(words: &[u32], mut next: usize) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let offset = next;
        next = match words.get(offset)? >> 16 {
            0 => words.len(),
            length => offset + length as usize,
        };
        Some(offset)
    })
}
