//! The length of a runtime array, as it is declared.

use crate::Workaround;
use crate::unit::Builder;
use spvc_ir::{Math, Op, TypeId, Value};

/// NVIDIA's OpenGL driver binds no buffer after the last one that a program accesses, so a later
/// buffer has the length 0. A load that never runs makes it count as accessed.
pub(super) fn measure(b: &mut Builder<'_, '_>, array: Value) -> Value {
    let length = b.push_exactly(Op::Length, TypeId::U32, &[array]);
    if !b.needs(Workaround::LoadBesideLength) || is_write_only(b, array) {
        return length;
    }
    let (result, impossible) = (b.variable(length), b.word(u32::MAX));
    let never = b.compare(Math::Eq, length, impossible);
    b.when(never, |b| {
        let first = first_scalar(b, array);
        let first = b.load(first);
        let word = b.cast(first, TypeId::U32);
        b.store(result, word);
    });
    b.load(result)
}

fn is_write_only(b: &Builder<'_, '_>, pointer: Value) -> bool {
    let global = b.function.root_global(pointer);
    let decorations = global.and_then(|it| b.decorations.get(&it));
    decorations.is_some_and(|all| all.iter().any(|it| it == "NonReadable"))
}

fn first_scalar(b: &mut Builder<'_, '_>, mut pointer: Value) -> Value {
    let zero = b.word(0);
    loop {
        let ty = b.pointee(pointer);
        pointer = match (b.types.element(ty), b.types.part_count(ty)) {
            (Some(_), _) => b.element(pointer, zero),
            (_, Some(_)) => b.field(pointer, 0),
            _ => return pointer,
        };
    }
}
