//! An instruction counts its words in 16 bits. glslang does not check that, so a long table
//! leaves a module that cannot be read.

use std::collections::HashMap;

use rspirv::spirv::Op;

use crate::words::{HEADER_WORDS, instructions};

const MAX_WORDS: usize = 0xffff;
/// After the opcode, the type and the result.
const MAX_ELEMENTS: u32 = MAX_WORDS as u32 - 3;

/// Names the limit, if glslang has written an instruction that is past it.
pub fn too_long(words: &[u32]) -> Option<String> {
    if words.len() <= MAX_WORDS {
        return None;
    }
    // By constant, and by the type of an array of that length.
    let mut long = HashMap::new();
    let mut read = HEADER_WORDS;
    for instruction in instructions(words) {
        match (instruction.op(), instruction.operands()) {
            (Some(Op::Constant), &[_, id, value]) if value > MAX_ELEMENTS => {
                _ = long.insert(id, value)
            }
            (Some(Op::TypeArray), &[id, _, length]) if let Some(&length) = long.get(&length) => {
                long.insert(id, length);
            }
            _ => {}
        }
        read += instruction.0.len();
        // The count may have wrapped to less than the type needs, so the next instruction is looked at here.
        if let Some(&[first, ty]) = words.get(read..read + 2)
            && let Some(Op::ConstantComposite | Op::SpecConstantComposite | Op::CompositeConstruct) =
                Op::from_u32(first & 0xffff)
            && let Some(length) = long.get(&ty)
        {
            return Some(format!(
                "an array is given {length} elements at once, and the limit is {MAX_ELEMENTS}, which \
                 is what one SPIR-V instruction holds: split the table, or pass it in a buffer"
            ));
        }
    }
    (read != words.len()).then(|| {
        format!("a `switch`, struct or string is too long for one instruction: the limit is {MAX_WORDS} words")
    })
}
