//! GLSL has some functions at widths that SPIR-V or Vulkan lacks, such as `findMSB` of 64 bits and
//! `dFdx` of 16, and glslang writes them as they are. The importer gives each a meaning.

use crate::instruction::Instruction;
use crate::refusal::Result;
use crate::source::{HEADER_WORDS, Source};
use rspirv::spirv::Op;

/// The module with an undefined value in place of each such instruction, if it has any.
pub(crate) fn masked(words: &[u32]) -> Result<Option<Vec<u32>>> {
    let source = Source::read(words)?;
    let (header, mut rest) = words.split_at(HEADER_WORDS);
    let (mut masked, mut has_any) = (header.to_vec(), false);
    while !rest.is_empty() {
        let before = rest;
        let it = Instruction::split_off(&mut rest)?;
        if is_of_other_width(&source, &it) {
            masked.extend([3 << 16 | Op::Undef as u32, it.ty, it.id]);
            has_any = true;
        } else {
            masked.extend(&before[..before.len() - rest.len()]);
        }
    }
    Ok(has_any.then_some(masked))
}

/// Whether an instruction that a shader has only for 32 bits is given another width.
pub(crate) fn is_of_other_width(source: &Source, it: &Instruction) -> bool {
    let first = match it.op {
        _ if source.is_kernel => return false,
        Op::ExtInst => match source.extended(it) {
            Ok((name, _)) if name.starts_with("InterpolateAt") => Ok(it.id),
            Ok((name, own)) if name.starts_with("Find") => own.word(0),
            _ => return false,
        },
        op if (Op::BitFieldInsert..=Op::FwidthCoarse).contains(&op) => it.word(0),
        _ => return false,
    };
    let bits = |value| match source.type_of(value)? {
        vector if vector.op == Op::TypeVector => source.definition(vector.word(0)?)?.word(0),
        scalar => scalar.word(0),
    };
    [first.and_then(bits), bits(it.id)]
        .iter()
        .flatten()
        .any(|bits| *bits != 32)
}
