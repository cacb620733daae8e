//! Replaces a load from a known place in a constant variable by what is there.

use super::places::{Place, Places, bytes_of, rewrite_places};
use super::storage::constant_from_bytes;
use spvc_import::ImportedModule;
use spvc_import::kernel::{AllocationKind, Pointer};
use spvc_ir::{Imported, Instruction, Op, Type, Value};

enum Found {
    Bytes(Vec<u8>),
    Pointer(Pointer),
}

pub(super) fn run(module: &mut ImportedModule) -> bool {
    rewrite_places(
        module,
        |module, places, it, operands| find(module, places, it, operands).is_some(),
        |b, places, it, [old, _]| match find(b, places, it, old).expect("it was found before") {
            Found::Bytes(bytes) => constant_from_bytes(b, it.ty, &bytes).into(),
            Found::Pointer(Pointer {
                allocation, offset, ..
            }) => Place { allocation, offset }.build(b),
        },
    )
}

fn find(
    module: &ImportedModule,
    places: &Places,
    it: &Instruction,
    operands: &[Value],
) -> Option<Found> {
    let Op::Imported(Imported::Load(_)) = it.op else {
        return None;
    };
    let place = places.get(operands[0])?;
    let AllocationKind::Constant(Ok(contents)) = place.kind(module) else {
        return None;
    };
    let (end, is_address) = (
        place.end(module, bytes_of(module, it.ty))?,
        module.types[it.ty] == Type::Address,
    );
    let ends_before = |it: &Pointer| it.position + module.kernel.pointer_bytes <= place.offset;
    let next = contents
        .pointers
        .get(contents.pointers.partition_point(ends_before));
    if let Some(pointer) = next.filter(|it| it.position < end) {
        return (is_address && pointer.position == place.offset)
            .then_some(Found::Pointer(*pointer));
    }
    let bytes = (place.offset..end).map(|at| contents.bytes.get(at as usize).copied().unwrap_or(0));
    let bytes: Vec<_> = bytes.collect();
    (!is_address || bytes.iter().all(|it| *it == 0)).then_some(Found::Bytes(bytes))
}
