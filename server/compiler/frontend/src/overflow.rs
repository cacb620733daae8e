//! An instruction's length is a 16-bit field. glslang does not check that, so a long table gives a
//! module that cannot be read.

use foldhash::HashMap;
use rspirv::spirv::Op;
use spvc_spirv::{Instruction, has_valid_lengths, raw_instructions};

const MAX_WORDS: usize = 0xffff;
/// The opcode, the type and the result take the other words.
const MAX_ELEMENTS: u32 = MAX_WORDS as u32 - 3;

/// A message that names the limit, if glslang has written an instruction that is past it.
pub fn too_long(words: &[u32]) -> Option<String> {
    if words.len() <= MAX_WORDS {
        return None;
    }
    // The constants that are over the limit, and the array types of such a length.
    let mut long = HashMap::default();
    for (offset, raw) in raw_instructions(words) {
        if let Ok(it) = Instruction::at(words, offset) {
            match (it.op, it.operands) {
                (Op::Constant, &[value]) if value > MAX_ELEMENTS => _ = long.insert(it.id, value),
                (Op::TypeArray, [_, length]) if let Some(&length) = long.get(length) => {
                    long.insert(it.id, length);
                }
                _ => {}
            }
        }
        // The next instruction is checked now, since the loop never reaches one whose length has wrapped to 0.
        if let [first, ty, ..] = words[offset + raw.len()..]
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
    (!has_valid_lengths(words)).then(|| {
        format!("a `switch`, struct or string is too long for one instruction: the limit is {MAX_WORDS} words")
    })
}
