//! Reads the capabilities and extensions that a finished module declares.

use crate::Target;
use rspirv::spirv::{Capability, Op};

/// A capability that a module declares and its target lacks.
#[derive(Debug, thiserror::Error)]
#[error("the module declares the capability {0}, which the target does not have")]
pub struct Undeclarable(pub String);

/// Checks that a module declares nothing beyond the target's features.
pub fn check_declarations(words: &[u32], target: &Target) -> Result<(), Undeclarable> {
    let lacking = |&number: &u32| !Capability::from_u32(number).is_some_and(|it| target.has(it));
    match capabilities(words).find(lacking) {
        Some(number) => Err(Undeclarable(capability_name(number))),
        None => Ok(()),
    }
}

pub(crate) fn capabilities(words: &[u32]) -> impl Iterator<Item = u32> {
    declared(words, Op::Capability).filter_map(|operands| operands.first().copied())
}

pub(crate) fn extensions(words: &[u32]) -> impl Iterator<Item = String> {
    declared(words, Op::Extension).map(|operands| {
        let bytes = operands.iter().flat_map(|word| word.to_le_bytes());
        bytes
            .take_while(|byte| *byte != 0)
            .map(char::from)
            .collect()
    })
}

pub(crate) fn capability_name(number: u32) -> String {
    Capability::from_u32(number).map_or_else(|| number.to_string(), |it| format!("{it:?}"))
}

/// The operands of each `wanted` instruction among the declarations that open a module.
fn declared(words: &[u32], wanted: Op) -> impl Iterator<Item = &[u32]> {
    const HEADER_WORDS: usize = 5;
    let mut rest = words.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || {
        let first = *rest.first()?;
        let instruction = rest.split_off(..first as usize >> 16)?;
        Some((Op::from_u32(first & 0xffff)?, instruction.get(1..)?))
    })
    .take_while(|(opcode, _)| matches!(opcode, Op::Capability | Op::Extension))
    .filter_map(move |(opcode, operands)| (opcode == wanted).then_some(operands))
}
