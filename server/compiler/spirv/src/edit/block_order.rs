//! Puts each block after those that dominate it, which LLVM's translator forgets in optimized code.

use crate::words::HEADER_WORDS;
use crate::{Function, Id, Module, Result, raw_instructions};
use foldhash::HashMap;
use rspirv::spirv::Op;

/// The same module with each function's blocks in reverse postorder. Unreachable blocks go last.
pub fn with_blocks_in_order(words: &[u32]) -> Result<Vec<u32>> {
    const LABEL: u32 = Op::Label as u32;
    const FUNCTION_END: u32 = Op::FunctionEnd as u32;
    let module = Module::read(words)?;
    let mut positions = HashMap::default();
    for function in module.functions.values() {
        positions.extend(postorder(&module, function)?.into_iter().rev().zip(0..));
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

/// The labels of the reachable blocks.
fn postorder(module: &Module, function: &Function) -> Result<Vec<Id>> {
    let mut unseen: HashMap<_, _> = function.blocks.iter().map(|it| (it.label, it)).collect();
    // Each block on the path from the entry, with the targets that are still to be visited.
    let (mut order, mut path) = (Vec::new(), Vec::new());
    let mut next = function.blocks.first().map(|it| it.label);
    loop {
        if let Some(block) = next.and_then(|label| unseen.remove(&label)) {
            path.push((block.label, module.branch_targets(&block.terminator)?));
        }
        let Some((_, targets)) = path.last_mut() else {
            return Ok(order);
        };
        next = targets.pop().map(|target| target.0);
        if next.is_none() {
            order.extend(path.pop().map(|block| block.0));
        }
    }
}
