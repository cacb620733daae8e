//! Rewrites the dot product of `SPV_VALVE_mixed_float_dot_product` with core instructions.
//!
//! llama.cpp's build always compiles shaders that use it. Neither the bundled validator nor rspirv's
//! grammar knows it, so it is matched by its numbers.

use crate::{Patch, raw_instructions, scan, scan_declarations, text};
use rspirv::spirv::Op;

const EXTENSION: &str = "SPV_VALVE_mixed_float_dot_product";
const CAPABILITY: u32 = 6912;
/// The first word of an `OpFDot2MixAcc32VALVE`, which has six.
const DOT: u32 = 6 << 16 | 6916;

pub fn has_mixed_dots(words: &[u32]) -> bool {
    let mut capabilities = scan(words).take_while(|it| it.op == Op::Capability);
    capabilities.any(|it| it.operands == [CAPABILITY])
}

/// Widens both pairs of `f16`, takes their dot product, and adds the accumulator. The module must
/// pass [`has_mixed_dots`].
pub fn expand_mixed_dots(words: &[u32]) -> Vec<u32> {
    let dots = || raw_instructions(words).filter(|(_, raw)| raw[0] == DOT);
    let float = dots().next().map(|(_, raw)| raw[1]);
    let existing = scan_declarations(words).find(
        |it| matches!((it.op, it.operands), (Op::TypeVector, &[lane, 2]) if Some(lane) == float),
    );
    let mut patch = Patch::new(words);
    let pair = existing.map(|it| it.id).unwrap_or(patch.new_id());
    for it in scan_declarations(words) {
        match (it.op, it.operands) {
            (Op::Capability, [CAPABILITY]) => patch.remove(it.offset),
            (Op::Extension, name) if text(name) == EXTENSION => patch.remove(it.offset),
            (Op::TypeFloat, _) if Some(it.id) == float && existing.is_none() => {
                patch.insert(patch.end_of(it.offset), Op::TypeVector, &[pair, it.id, 2]);
            }
            _ => {}
        }
    }
    for (offset, raw) in dots() {
        if let (at, &[_, float, result, left, right, accumulator]) = (offset as u32, raw) {
            let widened = [left, right].map(|it| patch.insert_value(at, Op::FConvert, pair, &[it]));
            let dot = patch.insert_value(at, Op::Dot, float, &widened);
            patch.replace(at, Op::FAdd, &[float, result, dot, accumulator]);
        }
    }
    patch.finish()
}
