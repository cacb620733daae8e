//! Works out the layout of OpenCL C's types, which a module does not state.

use super::{Layout, Parts};
use crate::reader::Reader;
use crate::{Refusal, Result, within_size};
use rspirv::spirv::{Decoration, Op};
use spvc_ir::limits::MAX_TYPE_DEPTH;
use spvc_spirv::{Id, Instruction};

/// Records the layout of a type. One that has none is refused only where its layout is needed.
pub(super) fn declare(reader: &mut Reader, it: &Instruction) {
    // A struct may hold a pointer that is declared after it.
    for member in it.operands.iter().filter(|_| it.op == Op::TypeStruct) {
        let pointer = reader
            .source
            .get(*member)
            .filter(|it| it.op == Op::TypePointer);
        if let Some(pointer) = pointer.filter(|it| index_of(reader, it.id).is_none()) {
            declare(reader, &pointer);
        }
    }
    if let Some(mut layout) = compute(reader, it).filter(|it| it.depth <= MAX_TYPE_DEPTH) {
        if let Parts::None = layout.parts {
            layout.parts = reader.value_type(it.id).map_or(Parts::None, Parts::Leaf);
        }
        let index = reader.kernel.layouts.len() as u32;
        reader.kernel.layouts.push(layout);
        reader.kernel_state.layouts.insert(it.id, index);
    }
}

pub(super) fn index_of(reader: &Reader, ty: Id) -> Option<u32> {
    reader.kernel_state.layouts.get(&ty).copied()
}

pub(super) fn find<'r>(reader: &'r Reader, ty: Id) -> Option<&'r Layout> {
    Some(&reader.kernel.layouts[index_of(reader, ty)? as usize])
}

pub(super) fn of<'r>(reader: &'r Reader, ty: Id) -> Result<&'r Layout> {
    find(reader, ty).ok_or_else(Layout::missing)
}

/// The type of one part of a composite, and its offset.
pub(super) fn part(reader: &Reader, ty: Id, index: u32) -> Result<(Id, u32)> {
    let it = reader.source.definition(ty)?;
    match it.op {
        Op::TypeVector | Op::TypeArray => {
            let element = it.word(0)?;
            Ok((element, of(reader, element)?.size.wrapping_mul(index)))
        }
        Op::TypeStruct => {
            let member = it.word(index as usize)?;
            let found = index_of(reader, ty).and_then(|it| reader.kernel.part(it, index));
            Ok((member, found.ok_or_else(Layout::missing)?.1))
        }
        _ => Err(Refusal::malformed(
            "an index names no part of its composite",
        )),
    }
}

impl Layout {
    /// The refusal of a type that has no layout.
    pub fn missing() -> Refusal {
        Refusal::new("memory holds a type that has no size, or too great a one")
    }

    fn scalar(size: u32) -> Self {
        Self {
            size,
            alignment: size.max(1),
            parts: Parts::None,
            depth: 0,
        }
    }
}

fn compute(reader: &Reader, it: &Instruction) -> Option<Layout> {
    Some(match (it.op, it.operands) {
        (Op::TypeBool, _) => Layout::scalar(1),
        (Op::TypeInt | Op::TypeFloat, &[bits, ..]) => {
            Layout::scalar(bits.min(64).div_ceil(8).next_power_of_two())
        }
        (Op::TypePointer | Op::TypeImage | Op::TypeSampler | Op::TypeEvent, _) => {
            Layout::scalar(reader.source.pointer_bytes)
        }
        // Three lanes take the room of four.
        (Op::TypeVector, &[element, lanes]) => {
            let (inner, lanes) = (find(reader, element)?, u64::from(lanes).next_power_of_two());
            Layout {
                depth: inner.depth + 1,
                ..Layout::scalar(within_size(u64::from(inner.size) * lanes).ok()?)
            }
        }
        (Op::TypeArray, &[element, length]) => {
            let (inner, length) = (find(reader, element)?, reader.source.number(length)?);
            Layout {
                size: within_size(length.saturating_mul(inner.size.into())).ok()?,
                alignment: inner.alignment,
                parts: Parts::Elements(index_of(reader, element)?),
                depth: inner.depth + 1,
            }
        }
        (Op::TypeStruct, members) => structure(
            reader,
            members,
            reader.source.has(it.id, Decoration::CPacked),
        )?,
        _ => return None,
    })
}

fn structure(reader: &Reader, members: &[Id], is_packed: bool) -> Option<Layout> {
    let (mut whole, mut placed) = (Layout::scalar(0), Vec::with_capacity(members.len()));
    for &member in members {
        let inner = find(reader, member)?;
        let alignment = if is_packed { 1 } else { inner.alignment };
        let offset = u64::from(whole.size).next_multiple_of(alignment.into());
        whole.size = within_size(offset + u64::from(inner.size)).ok()?;
        whole.alignment = whole.alignment.max(alignment);
        whole.depth = whole.depth.max(inner.depth + 1);
        placed.push((index_of(reader, member)?, offset as u32));
    }
    let padded = u64::from(whole.size).next_multiple_of(whole.alignment.into());
    Some(Layout {
        size: within_size(padded).ok()?,
        parts: Parts::Members(placed),
        ..whole
    })
}
