//! Emits a `Mark` wherever the module says of one access that it is coherent or volatile, or that its
//! descriptor differs between invocations.

use super::pointers::class_of;
use crate::Result;
use crate::reader::Builder;
use rspirv::spirv::{Decoration, MemoryAccess, StorageClass};
use spvc_ir::{Imported, Op, Value};
use spvc_spirv::{Id, Instruction};

const COHERENT: MemoryAccess = MemoryAccess::MAKE_POINTER_AVAILABLE
    .union(MemoryAccess::MAKE_POINTER_VISIBLE)
    .union(MemoryAccess::NON_PRIVATE_POINTER);

/// For a load or store through `pointer`, whose id is `id`, with this mask of memory operands.
pub(super) fn mark_access(b: &mut Builder, id: Id, pointer: Value, mask: u32) -> Result<()> {
    let access = MemoryAccess::from_bits_retain(mask);
    for (flags, decoration) in [
        (COHERENT, Decoration::Coherent),
        (MemoryAccess::VOLATILE, Decoration::Volatile),
    ] {
        if !access.intersects(flags) {
            continue;
        }
        match class_of(b, id) {
            Some(StorageClass::PhysicalStorageBuffer) => refuse!(
                "a coherent or volatile access through a physical pointer cannot be retargeted"
            ),
            // Shared memory is always coherent.
            Some(StorageClass::Workgroup) if decoration == Decoration::Coherent => {}
            _ => mark(b, pointer, decoration),
        }
    }
    Ok(())
}

/// Marks `reference` if an instruction's result or any of its operands is decorated `NonUniform`.
pub(super) fn mark_non_uniform(b: &mut Builder, it: &Instruction, reference: Value) {
    let (source, decoration) = (b.source, Decoration::NonUniform);
    let is_possible = &mut b.shader_state.has_non_uniform;
    if *is_possible.get_or_insert_with(|| source.uses_decoration(decoration))
        && it.ids().chain([it.id]).any(|id| source.has(id, decoration))
    {
        mark(b, reference, decoration);
    }
}

/// A function may take an image as coherent or volatile although its variable is not.
pub(super) fn mark_arguments(
    b: &mut Builder,
    call: &Instruction,
    arguments: &[Value],
) -> Result<()> {
    let source = b.source;
    let callee = source.functions.get(&call.word(0)?);
    let parameters = callee.into_iter().flat_map(|it| &it.parameters);
    for (parameter, argument) in parameters.zip(arguments) {
        for &(decoration, _) in source.decorations(parameter.id, None) {
            if let Decoration::Coherent | Decoration::Volatile = decoration {
                mark(b, *argument, decoration);
            }
        }
    }
    Ok(())
}

fn mark(b: &mut Builder, reference: Value, decoration: Decoration) {
    if b.types.is_reference(b.ty(reference)) {
        let op = Op::Imported(Imported::Mark(decoration as u32));
        b.effect(op, &[reference]);
    }
}
