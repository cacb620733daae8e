//! Splits each load and store of a struct or an array into those of its scalars, vectors and addresses.

use crate::{Builder, try_rewrite};
use spvc_import::kernel::Layout;
use spvc_import::{ImportedModule, Refusal, Result};
use spvc_ir::{Imported, MemoryAccess, Op, Type, TypeId, Value};

/// The most elements in an array that is loaded or stored as one value.
const MAX_ELEMENTS: u32 = 4096;

pub(super) fn run(module: &mut ImportedModule) -> Result<()> {
    let is_aggregate = |ty| !is_leaf(module, ty);
    let moves_aggregate = super::any_instruction(module, |function, it| match it.op {
        Op::Imported(Imported::Load(_)) => is_aggregate(it.ty),
        Op::Imported(Imported::Store(_)) => {
            is_aggregate(function.type_of(function.operands(it)[1], &module.constants))
        }
        _ => false,
    });
    if !moves_aggregate {
        return Ok(());
    }
    try_rewrite(module, super::has_addresses, |b, step| {
        match (step.op, step.operands) {
            (Op::Imported(Imported::Load(access)), &[address]) => load(b, address, access, step.ty),
            (Op::Imported(Imported::Store(access)), &[address, value]) => {
                store(b, address, access, value).map(|()| value)
            }
            _ => Ok(b.push_exactly(step.op, step.ty, step.operands)),
        }
    })
}

fn is_leaf(module: &ImportedModule, ty: TypeId) -> bool {
    module.types.is_scalar_or_vector(ty) || module.types[ty] == Type::Address
}

fn load(b: &mut Builder, address: Value, access: MemoryAccess, ty: TypeId) -> Result<Value> {
    if is_leaf(b, ty) {
        return Ok(b.push_exactly(Op::Imported(Imported::Load(access)), ty, &[address]));
    } else if b.types.is_empty(ty) {
        return Ok(b.zero(ty));
    }
    let mut parts = Vec::new();
    for index in 0..part_count(b, ty)? {
        let (address, access) = part(b, address, access, index)?;
        parts.push(load(b, address, access, b.types.part(ty, index).ty)?);
    }
    Ok(b.push(Op::Make, ty, &parts))
}

fn store(b: &mut Builder, address: Value, access: MemoryAccess, value: Value) -> Result<()> {
    let ty = b.ty(value);
    if is_leaf(b, ty) {
        b.effect(Op::Imported(Imported::Store(access)), &[address, value]);
    } else if !b.types.is_empty(ty) {
        for index in 0..part_count(b, ty)? {
            let ((address, access), part) =
                (part(b, address, access, index)?, b.extract(value, index));
            store(b, address, access, part)?;
        }
    }
    Ok(())
}

fn part_count(module: &ImportedModule, ty: TypeId) -> Result<u32> {
    module.check_size()?;
    match module.types[ty] {
        Type::Array { length, .. } if length > MAX_ELEMENTS => {
            let what = "an array that is moved as one value is too long";
            Err(Refusal::over_limit(what, MAX_ELEMENTS as usize))
        }
        _ => module.types.part_count(ty).ok_or_else(Layout::missing),
    }
}

/// Where one part of an aggregate is, and how it is accessed.
fn part(
    b: &mut Builder,
    address: Value,
    whole: MemoryAccess,
    index: u32,
) -> Result<(Value, MemoryAccess)> {
    let (layout, offset) = (b.kernel.part(whole.layout, index)).ok_or_else(Layout::missing)?;
    let access = MemoryAccess {
        layout,
        is_volatile: whole.is_volatile,
        space: whole.space,
        ..MemoryAccess::aligned(whole.alignment() | offset)
    };
    let offset = b.word(offset);
    Ok((b.offset_address(address, offset, 1), access))
}
