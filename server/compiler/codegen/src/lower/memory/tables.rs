//! Stores a constant table as an array of words, where its own type cannot be indexed.

use super::bytes::{Base, Bytes};
use super::form::ROOT_ALIGNMENT;
use super::lvalue::Lvalue;
use super::packing::packs_table;
use crate::lower::specialize::table;
use crate::unit::Builder;
use foldhash::HashMap;
use spvc_ir::limits::MAX_OPERANDS;
use spvc_ir::{Constant, ConstantId, Op, TypeId, Value};

/// A pointer to the constant's words and its lvalue, if it must be stored as words. `known` caches
/// the words of each constant.
pub(super) fn as_words(
    b: &mut Builder<'_, '_>,
    known: &mut HashMap<Value, Value>,
    constant: Value,
) -> Option<(Value, Option<Lvalue>)> {
    let ty = b.ty(constant);
    let count = b.types.size(ty).div_ceil(4);
    if !packs_table(b, ty) || !(1..=MAX_OPERANDS).contains(&(count as usize)) {
        return None;
    }
    let words = match known.get(&constant) {
        Some(words) => *words,
        None => {
            let mut bytes = vec![0; 4 * count as usize];
            write(b, constant.as_constant()?, &mut bytes);
            let word = |bytes: &[u8; 4]| b.word(u32::from_le_bytes(*bytes));
            let words: Vec<_> = bytes.as_chunks().0.iter().map(word).collect();
            let array = b.types.array(count, TypeId::U32);
            b.push(Op::Make, array, &words)
        }
    };
    known.insert(constant, words);
    let pointer = table(b, words);
    let start = Bytes::at(Base::Units(pointer), ROOT_ALIGNMENT);
    Some((pointer, Some(Lvalue::Bytes(start))))
}

/// A load ignores the bits above an integer's width, so they stay zero.
fn write(b: &Builder<'_, '_>, constant: ConstantId, bytes: &mut [u8]) {
    let Constant::Parts(parts) = &b.constants[constant] else {
        let (_, pattern) = b.constants.pattern(constant).to_bytes_le();
        return bytes
            .iter_mut()
            .zip(pattern)
            .for_each(|(byte, value)| *byte = value);
    };
    for (index, part) in (0..).zip(parts) {
        let field = b.types.part(b.constants.ty(constant), index);
        write(
            b,
            *part,
            &mut bytes[field.offset as usize..][..b.types.size(field.ty) as usize],
        );
    }
}
