//! Turns each copy of memory into loads and stores.

use super::origins::Origins;
use super::places::{Place, Places, bytes_of, rewrite_places};
use crate::Builder;
use spvc_codegen::Target;
use spvc_import::kernel::{AllocationKind, Parts};
use spvc_import::{ImportedModule, Result};
use spvc_ir::rewrite::rewrite_instructions;
use spvc_ir::{Imported, Instruction, MemoryAccess, Op, TypeId, Value, formula};
use std::ops::Range;

/// A copy of more parts than this is not split by its types.
const MAX_PARTS: usize = 64;

/// A copy of more units than this is a loop.
const MAX_UNROLLED: u64 = 16;

/// Splits each copy to or from a known place in a variable into the parts that the variable's type has
/// there, so that it can be promoted with its types, and its pointers stay pointers. Says whether it did.
pub(super) fn split_by_types(module: &mut ImportedModule) -> bool {
    rewrite_places(
        module,
        |module, places, it, operands| typed_parts(module, places, it, operands).is_some(),
        |b, places, it, [old, new]| {
            let (access, size, parts) =
                typed_parts(b, places, it, old).expect("they were found before");
            let mut done = 0;
            for part in parts.into_iter().map(Some).chain([None]) {
                // Padding is copied too, since it may hold another member of a union.
                while done < part.map_or(size, |it| it.0) {
                    let gap = part.map_or(size, |it| it.0) - done;
                    let bytes = 1
                        << (gap
                            .ilog2()
                            .min((done | access.alignment() | 4).trailing_zeros()));
                    let ty = b.types.int(bytes as u16 * 8, false);
                    copy_part(b, new, access, done, ty);
                    done += bytes;
                }
                if let Some((offset, ty)) = part {
                    copy_part(b, new, access, offset, ty);
                    done = offset + bytes_of(b, ty);
                }
            }
            new[2]
        },
    )
}

type TypedParts = (MemoryAccess, u32, Vec<(u32, TypeId)>);

/// A copy's access and size, and the offset and type of each part. Parts that are narrower than a word
/// are left out where whole words can be copied.
fn typed_parts(
    module: &ImportedModule,
    places: &Places,
    it: &Instruction,
    operands: &[Value],
) -> Option<TypedParts> {
    let Op::Imported(Imported::Copy(access)) = it.op else {
        return None;
    };
    let size = module.constants.bits(operands[2].as_constant()?)?;
    let size = u32::try_from(size)
        .ok()
        .filter(|it| *it as usize <= MAX_PARTS * 16)?;
    let is_variable = |it: &Place| matches!(it.kind(module), AllocationKind::Private);
    let place = operands[..2]
        .iter()
        .filter_map(|it| places.get(*it))
        .find(is_variable)?;
    let (layout, mut parts) = (
        module.kernel.allocations[place.allocation as usize].layout?,
        Vec::new(),
    );
    add_leaves(
        module,
        layout,
        0,
        &(place.offset..place.end(module, size)?),
        &mut parts,
    )?;
    parts.retain(|it| bytes_of(module, it.1) >= access.alignment().min(4));
    Some((access, size, parts))
}

/// Adds the leaves of a layout at `start` that lie within `copied`. `None` if they are too many.
fn add_leaves(
    module: &ImportedModule,
    layout: u32,
    start: u32,
    copied: &Range<u32>,
    leaves: &mut Vec<(u32, TypeId)>,
) -> Option<()> {
    let whole = &module.kernel.layouts[layout as usize];
    match &whole.parts {
        _ if whole.size == 0 || start >= copied.end || start + whole.size <= copied.start => {}
        Parts::Leaf(ty) if start >= copied.start && start + bytes_of(module, *ty) <= copied.end => {
            leaves.push((start - copied.start, *ty))
        }
        Parts::Leaf(_) | Parts::None => {}
        &Parts::Elements(element) => {
            let stride = module.kernel.layouts[element as usize].size;
            let first = copied.start.saturating_sub(start) / stride * stride;
            for offset in (first..whole.size.min(copied.end - start)).step_by(stride as usize) {
                add_leaves(module, element, start + offset, copied, leaves)?;
            }
        }
        Parts::Members(members) => {
            for &(member, offset) in members {
                add_leaves(module, member, start + offset, copied, leaves)?;
            }
        }
    }
    (leaves.len() <= MAX_PARTS).then_some(())
}

fn copy_part(b: &mut Builder, addresses: &[Value], whole: MemoryAccess, offset: u32, ty: TypeId) {
    let access = MemoryAccess {
        is_volatile: whole.is_volatile,
        ..MemoryAccess::aligned(whole.alignment() | offset)
    };
    let offset = b.word(offset);
    let [to, from] = [0, 1].map(|side| b.offset_address(addresses[side], offset, 1));
    let value = b.push_exactly(Op::Imported(Imported::Load(access)), ty, &[from]);
    b.effect(Op::Imported(Imported::Store(access)), &[to, value]);
}

/// Turns the other copies into the widest units that their alignment allows.
pub(super) fn run(module: &mut ImportedModule, _: &Target) -> Result<()> {
    if !super::any_instruction(module, |_, it| {
        matches!(it.op, Op::Imported(Imported::Copy(_)))
    }) {
        return Ok(());
    }
    let origins = Origins::find(module)?;
    rewrite_instructions(module, super::has_addresses, |b, step| {
        let (Op::Imported(Imported::Copy(access)), &[to, from, size]) = (step.op, step.operands)
        else {
            return b.push_exactly(step.op, step.ty, step.operands);
        };
        let known = [0, 1].map(|side| {
            origins
                .of(step.function, step.old_operand(side))
                .alignment()
        });
        let alignment = access.alignment().max(known[0].min(known[1]));
        let unit = MemoryAccess {
            is_volatile: access.is_volatile,
            ..MemoryAccess::aligned(alignment | b.known(size).map_or(1, |it| it as u32) | 16)
        };
        copy(b, to, from, size, unit);
        size
    });
    Ok(())
}

/// Each unit is as wide as `unit` is aligned.
fn copy(b: &mut Builder, to: Value, from: Value, size: Value, unit: MemoryAccess) {
    let bytes = unit.alignment();
    let lane = b.types.int(bytes.min(4) as u16 * 8, false);
    let ty = b.types.vector(bytes.div_ceil(4) as u16, lane);
    let copy_one = |b: &mut Builder, index| {
        let (to, from) = (
            b.offset_address(to, index, bytes),
            b.offset_address(from, index, bytes),
        );
        let value = b.push_exactly(Op::Imported(Imported::Load(unit)), ty, &[from]);
        b.effect(Op::Imported(Imported::Store(unit)), &[to, value]);
    };
    match b.known(size).map(|it| it / u64::from(bytes)) {
        Some(count @ ..=MAX_UNROLLED) => {
            for index in 0..count as u32 {
                let index = b.word(index);
                copy_one(b, index);
            }
        }
        _ => {
            let count = formula!(b, Shr(Cast(size, { TypeId::U32 }), { bytes.ilog2() }));
            b.repeat(count, copy_one);
        }
    }
}
