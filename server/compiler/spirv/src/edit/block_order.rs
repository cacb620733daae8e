//! Puts each block after those that dominate it, which LLVM's translator forgets in optimized code.

use crate::words::HEADER_WORDS;
use crate::{Module, Result, raw_instructions};
use foldhash::HashMap;
use rspirv::spirv::Op;

/// The same module with each function's blocks in reverse postorder. Unreachable blocks go last.
pub fn with_blocks_in_order(words: &[u32]) -> Result<Vec<u32>> {
    const LABEL: u32 = Op::Label as u32;
    const FUNCTION_END: u32 = Op::FunctionEnd as u32;
    let module = Module::read(words)?;
    let mut positions = HashMap::default();
    for function in module.functions.values() {
        let order = module.reverse_postorder(function)?;
        positions.extend(order.iter().map(|it| it.0.label).zip(0..));
    }
    let mut sorted = words[..HEADER_WORDS].to_vec();
    // The position and the words of each block of the current function.
    let mut blocks = Vec::<(usize, Vec<u32>)>::new();
    for (_, raw) in raw_instructions(words) {
        match raw[0] & 0xffff {
            LABEL => {
                let position = positions.get(&raw[1]).copied();
                blocks.push((position.unwrap_or(usize::MAX), Vec::new()));
            }
            FUNCTION_END => {
                blocks.sort_by_key(|block| block.0);
                sorted.extend(blocks.drain(..).flat_map(|block| block.1));
            }
            _ => {}
        }
        let list = blocks.last_mut().map_or(&mut sorted, |block| &mut block.1);
        list.extend(raw);
    }
    // A label outside any function is kept, for the validator to refuse.
    sorted.extend(blocks.into_iter().flat_map(|block| block.1));
    Ok(sorted)
}
