//! Lays out the initial value of a constant variable as bytes.

use super::layout;
use crate::reader::Reader;
use crate::{Refusal, Result};
use rspirv::spirv::Op;
use spvc_ir::limits::MAX_VALUE_BYTES;
use spvc_spirv::Id;

/// The most constants and words in all of a module's initializers. Composites can share their parts,
/// so the module's own size does not bound this.
const MAX_WORK: usize = 16 << 20;

/// The bytes of a constant, or none if it is null.
pub(super) fn bytes(reader: &mut Reader, constant: Id) -> Result<Vec<u8>> {
    let size = layout::of(reader, reader.source.definition(constant)?.ty)?.size as usize;
    if reader.source.number(constant) == Some(0) {
        return Ok(Vec::new());
    } else if size > MAX_VALUE_BYTES as usize {
        let what = "a variable has too many bytes";
        return Err(Refusal::over_limit(what, MAX_VALUE_BYTES as usize));
    }
    spend(reader, size / 4)?;
    let mut bytes = vec![0; size];
    write(reader, constant, &mut bytes)?;
    Ok(bytes)
}

/// Recurses no deeper than the constant's type is nested.
fn write(reader: &mut Reader, constant: Id, bytes: &mut [u8]) -> Result<()> {
    spend(reader, 1)?;
    let it = reader.source.definition(constant)?;
    let size = layout::of(reader, it.ty)?.size as usize;
    let misfit = || Refusal::malformed("a constant does not fit its variable");
    let bytes = bytes.get_mut(..size).ok_or_else(misfit)?;
    match (it.op, reader.source.number(constant)) {
        _ if size == 0 => {}
        (_, Some(number)) => {
            let length = size.min(8);
            bytes[..length].copy_from_slice(&number.to_le_bytes()[..length]);
        }
        (Op::ConstantComposite, _) => {
            for (index, &part) in (0..).zip(it.operands) {
                let (ty, offset) = layout::part(reader, it.ty, index)?;
                let fits = reader.source.definition(part)?.ty == ty;
                let rest = bytes.get_mut(offset as usize..).filter(|_| fits);
                write(reader, part, rest.ok_or_else(misfit)?)?;
            }
        }
        _ => refuse!("a pointer or a specialization constant is kept in constant memory"),
    }
    Ok(())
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
