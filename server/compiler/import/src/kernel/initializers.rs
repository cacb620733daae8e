//! Lays out the initial value of a variable as bytes and pointers.

use super::{AllocationKind, Contents, Pointer, layout};
use crate::reader::{Builder, Reader};
use crate::{Refusal, Result};
use rspirv::spirv::Op;
use spvc_ir::limits::MAX_VALUE_BYTES;
use spvc_ir::{Imported, Site, TypeId};
use spvc_spirv::Id;

/// The most constants and words in all of a module's initializers. Composites can share their parts,
/// so the module's own size does not bound this.
const MAX_WORK: usize = 16 << 20;

/// Reads the initializers of the constants that have been used. These may point to further ones.
pub(super) fn read_all(reader: &mut Reader) {
    while let Some((allocation, initial)) = reader.kernel_state.unread.pop() {
        let contents = read(reader, &[(0, initial)]);
        reader.kernel.allocations[allocation as usize].kind = AllocationKind::Constant(contents);
    }
}

/// Memory that holds each of these constants at its offset. The offsets must be in order.
pub(super) fn read(reader: &mut Reader, constants: &[(u32, Id)]) -> Result<Contents> {
    let mut contents = Contents::default();
    for &(offset, constant) in constants {
        let it = reader.source.definition(constant)?;
        let end = offset as usize + layout::of(reader, it.ty)?.size as usize;
        if matches!(it.op, Op::ConstantNull | Op::Undef) {
            continue;
        } else if end > MAX_VALUE_BYTES as usize {
            let what = "a variable has too many bytes";
            return Err(Refusal::over_limit(what, MAX_VALUE_BYTES as usize));
        }
        spend(reader, end.saturating_sub(contents.bytes.len()) / 4)?;
        contents.bytes.resize(end.max(contents.bytes.len()), 0);
        write(reader, constant, offset, &mut contents)?;
    }
    Ok(contents)
}

/// Recurses no deeper than the constant's type is nested.
fn write(reader: &mut Reader, constant: Id, position: u32, contents: &mut Contents) -> Result<()> {
    spend(reader, 1)?;
    let it = reader.source.definition(constant)?;
    let size = layout::of(reader, it.ty)?.size as usize;
    let misfit = || Refusal::malformed("a constant does not fit its variable");
    let bytes = contents
        .bytes
        .get_mut(position as usize..position as usize + size)
        .ok_or_else(misfit)?;
    match (it.op, reader.source.number(constant)) {
        _ if size == 0 => {}
        (Op::ConstantNull | Op::Undef, _) => {}
        (_, Some(number)) => {
            let length = size.min(8);
            bytes[..length].copy_from_slice(&number.to_le_bytes()[..length]);
        }
        (Op::ConstantComposite | Op::SpecConstantComposite, _) => {
            for (index, &part) in (0..).zip(it.operands) {
                let (ty, offset) = layout::part(reader, it.ty, index)?;
                let both_point = [ty, reader.source.definition(part)?.ty]
                    .map(|it| reader.source.is(it, Op::TypePointer));
                if reader.source.definition(part)?.ty != ty && both_point != [true; 2] {
                    return Err(misfit());
                }
                write(
                    reader,
                    part,
                    position.checked_add(offset).ok_or_else(misfit)?,
                    contents,
                )?;
            }
        }
        _ if super::holds_address(reader, constant) => {
            contents.pointers.push(pointer(reader, constant, position)?)
        }
        _ => refuse!("a specialization constant is kept in constant memory"),
    }
    Ok(())
}

/// Builds a constant address in a function that is then thrown away, and reads off where it points.
fn pointer(reader: &mut Reader, constant: Id, position: u32) -> Result<Pointer> {
    let mut b = Builder::new(reader, TypeId::VOID, Site::default());
    let (mut address, mut offset) = (super::global(&mut b, constant)?, 0_u32);
    loop {
        match b.definition(address) {
            Some((spvc_ir::Op::Imported(Imported::Allocation(allocation)), _)) => {
                return Ok(Pointer {
                    position,
                    allocation,
                    offset,
                });
            }
            Some((spvc_ir::Op::Imported(Imported::Offset(stride)), &[base, index]))
                if let Some(index) = b.known(index) =>
            {
                (address, offset) = (base, offset.wrapping_add(stride.wrapping_mul(index as u32)));
            }
            _ => refuse!("a variable starts with a pointer that is not into another variable"),
        }
    }
}

fn spend(reader: &mut Reader, work: usize) -> Result<()> {
    reader.kernel_state.initializer_work += work;
    match reader.kernel_state.initializer_work {
        ..=MAX_WORK => Ok(()),
        _ => Err(Refusal::over_limit(
            "the constant variables have too many parts",
            MAX_WORK,
        )),
    }
}
