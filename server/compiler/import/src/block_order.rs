//! Puts each block after those that dominate it, which LLVM's translator forgets in optimized code.

use crate::graph::Graph;
use crate::instruction::Instruction;
use crate::refusal::Result;
use crate::source::{HEADER_WORDS, Source};
use rspirv::spirv::Op;

pub(crate) fn sorted(words: &[u32]) -> Result<Vec<u32>> {
    let source = Source::read(words)?;
    let (header, mut rest) = words.split_at(HEADER_WORDS);
    let (mut sorted, mut graph) = (header.to_vec(), None);
    // Of the current function: each block's position, and its words. What is never reached goes last.
    let mut blocks = Vec::<(usize, Vec<u32>)>::new();
    while !rest.is_empty() {
        let before = rest;
        let it = Instruction::split_off(&mut rest)?;
        match it.op {
            Op::Function => {
                graph = source
                    .functions
                    .get(&it.id)
                    .map(|it| Graph::of(&source, it))
                    .transpose()?
            }
            Op::Label => {
                let position = graph.as_ref().and_then(|graph| graph.number(it.id));
                blocks.push((position.unwrap_or(usize::MAX), Vec::new()));
            }
            Op::FunctionEnd => {
                blocks.sort_by_key(|block| block.0);
                sorted.extend(blocks.drain(..).flat_map(|block| block.1));
            }
            _ => {}
        }
        let list = blocks.last_mut().map_or(&mut sorted, |block| &mut block.1);
        list.extend(&before[..before.len() - rest.len()]);
    }
    Ok(sorted)
}
