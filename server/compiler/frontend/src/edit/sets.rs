//! glslang gives each resource a descriptor set even for OpenGL, which has none.

use rspirv::spirv::{Decoration, Op};

use crate::words::{HEADER_WORDS, instructions};

/// The module without its decorations for set 0. Vulkan demands them, so it is then plainly OpenGL's.
pub fn without_sets(words: &[u32]) -> Vec<u32> {
    const SET: u32 = Decoration::DescriptorSet as u32;
    let kept = instructions(words)
        .filter(|it| !matches!((it.op(), it.operands()), (Some(Op::Decorate), [_, SET, 0])));
    let (header, rest) = (&words[..HEADER_WORDS], kept.flat_map(|it| it.0));
    header.iter().chain(rest).copied().collect()
}
