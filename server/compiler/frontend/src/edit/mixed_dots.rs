//! The dot product of `SPV_VALVE_mixed_float_dot_product`, in core instructions.
//!
//! llama.cpp's build always compiles shaders that use it, and the bundled validator does not know it.

use rspirv::spirv::Op;

use super::BOUND;
use crate::words::{HEADER_WORDS, declarations, instructions, string};

const CAPABILITY: u32 = 6912;
/// Of `OpFDot2MixAcc32VALVE`, which has six words.
const FIRST_WORD: u32 = 6 << 16 | 6916;

pub fn has_mixed_dots(words: &[u32]) -> bool {
    let mut capabilities = declarations(words).take_while(|it| it.op() == Some(Op::Capability));
    capabilities.any(|it| it.operands() == [CAPABILITY])
}

/// Widens both pairs of `f16`, takes their dot product, and adds the accumulator.
pub fn expand_mixed_dots(words: &[u32]) -> Vec<u32> {
    let float = instructions(words)
        .find(|it| it.0[0] == FIRST_WORD)
        .map(|it| it.0[1]);
    let is_pair = |operands: &[u32]| matches!(operands, &[_, element, 2] if Some(element) == float);
    let existing =
        declarations(words).find(|it| it.op() == Some(Op::TypeVector) && is_pair(it.operands()));
    let pair = existing.map_or(words[BOUND], |it| it.0[1]);
    let mut bound = words[BOUND].saturating_add(1);

    let mut edited = words[..HEADER_WORDS].to_vec();
    let push = |edited: &mut Vec<u32>, op: Op, operands: &[u32]| {
        edited.push((operands.len() as u32 + 1) << 16 | op as u32);
        edited.extend(operands);
    };
    for instruction in instructions(words) {
        match (instruction.op(), instruction.operands()) {
            (Some(Op::Capability), [CAPABILITY]) => {}
            (Some(Op::Extension), name) if string(name) == "SPV_VALVE_mixed_float_dot_product" => {}
            (Some(Op::TypeFloat), &[id, ..]) if Some(id) == float && existing.is_none() => {
                edited.extend(instruction.0);
                push(&mut edited, Op::TypeVector, &[pair, id, 2]);
            }
            (_, &[float, result, left, right, accumulator]) if instruction.0[0] == FIRST_WORD => {
                let [wide_left, wide_right, dot] = [0, 1, 2].map(|it| bound.saturating_add(it));
                bound = bound.saturating_add(3);
                push(&mut edited, Op::FConvert, &[pair, wide_left, left]);
                push(&mut edited, Op::FConvert, &[pair, wide_right, right]);
                push(&mut edited, Op::Dot, &[float, dot, wide_left, wide_right]);
                push(&mut edited, Op::FAdd, &[float, result, dot, accumulator]);
            }
            _ => edited.extend(instruction.0),
        }
    }
    edited[BOUND] = bound;
    edited
}
