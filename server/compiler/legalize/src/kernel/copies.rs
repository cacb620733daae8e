//! Turns each copy of memory into loads and stores, of the widest integer that its alignment allows.

use super::origins::Origins;
use crate::Builder;
use spvc_codegen::Target;
use spvc_import::{ImportedModule, Result};
use spvc_ir::rewrite::rewrite_instructions;
use spvc_ir::{Imported, MemoryAccess, Op, TypeId, Value, formula};

/// A copy of more integers than this is a loop.
const MAX_UNROLLED: u64 = 16;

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
            ..MemoryAccess::aligned(alignment | b.known(size).map_or(1, |it| it as u32) | 4)
        };
        copy(b, to, from, size, unit);
        size
    });
    Ok(())
}

/// Each integer is as wide as `unit` is aligned.
fn copy(b: &mut Builder, to: Value, from: Value, size: Value, unit: MemoryAccess) {
    let bytes = unit.alignment();
    let ty = b.types.int(bytes as u16 * 8, false);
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
