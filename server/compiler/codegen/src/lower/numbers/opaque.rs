//! Optimization barriers: bit-field instructions that NVIDIA's optimizer does not see through.

use crate::unit::Builder;
use rspirv::spirv;
use spvc_ir::Value;

/// Gives the same words, through an instruction that replaces the lowest bit of each by itself.
pub(super) fn hide(b: &mut Builder<'_, '_>, words: Value) -> Value {
    if words.as_constant().is_some() {
        return words;
    }
    let operands = [words, words, b.word(0), b.word(1)];
    b.core(spirv::Op::BitFieldInsert, b.ty(words), &operands)
}

/// The lowest bits of each word, extended by the type's sign.
pub(in crate::lower) fn low_bits(b: &mut Builder<'_, '_>, words: Value, count: u16) -> Value {
    let op = match b.types.is_signed(b.ty(words)) {
        true => spirv::Op::BitFieldSExtract,
        false => spirv::Op::BitFieldUExtract,
    };
    let operands = [words, b.word(0), b.word(count.into())];
    b.core(op, b.ty(words), &operands)
}
