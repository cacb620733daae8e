//! Reads loads, stores and copies, and OpenCL C's `vload` and `vstore` functions.

use super::addresses::{address, offset};
use super::layout;
use crate::arithmetic::wrong_operands;
use crate::reader::{Builder, value};
use crate::{Opcode, Refusal, Result, SpirvInstruction};
use rspirv::spirv::{self, FPRoundingMode, StorageClass};
use spvc_ir::{Imported, MemoryAccess, Op, Space, Type, TypeId, Value};
use spvc_spirv::{Id, Instruction};

/// The longest vector that OpenCL C has.
const MAX_LANES: u16 = 16;

pub(super) fn load(b: &mut Builder, it: &Instruction) -> Result<Value> {
    let (address, ty, access) = pointee(b, it.word(0)?, it.from(1))?;
    Ok(b.push_exactly(Op::Imported(Imported::Load(access)), ty, &[address]))
}

pub(super) fn store_instruction(b: &mut Builder, it: &Instruction) -> Result<()> {
    let stored = value(b, it.word(1)?)?;
    store_with(b, it.word(0)?, stored, it.from(2))
}

/// Stores a value through a pointer to its type.
pub(crate) fn store(b: &mut Builder, pointer: Id, stored: Value) -> Result<()> {
    store_with(b, pointer, stored, &[])
}

pub(super) fn copy(b: &mut Builder, it: &Instruction) -> Result<()> {
    let (to, from) = (address(b, it.word(0)?)?, address(b, it.word(1)?)?);
    let (size, operands) = match it.op {
        spirv::Op::CopyMemorySized => (value(b, it.word(2)?)?, it.from(3)),
        _ => {
            let size = layout::of(b, b.source.pointee(it.word(0)?)?)?.size;
            (b.word(size), it.from(2))
        }
    };
    if !matches!(b.types[b.ty(size)], Type::Int { .. }) {
        return Err(wrong_operands(it.op));
    }
    // A second list of memory operands, if there is one, is for the source.
    let (target, rest) = memory_operands(operands, 1);
    let source = if rest.is_empty() {
        target
    } else {
        memory_operands(rest, 1).0
    };
    let access = MemoryAccess {
        is_volatile: target.is_volatile || source.is_volatile,
        ..MemoryAccess::aligned(target.alignment().min(source.alignment()))
    };
    b.effect(Op::Imported(Imported::Copy(access)), &[to, from, size]);
    Ok(())
}

pub(super) fn vector_load(b: &mut Builder, name: &str, it: &Instruction) -> Result<Value> {
    let ty = b.value_type(it.ty)?;
    let (address, stored, access) = vector_place(b, name, ty, it.word(0)?, it.word(1)?)?;
    let loaded = b.push_exactly(Op::Imported(Imported::Load(access)), stored, &[address]);
    Ok(b.cast(loaded, b.types.scalar(ty)))
}

pub(super) fn vector_store(b: &mut Builder, name: &str, it: &Instruction) -> Result<()> {
    let given = value(b, it.word(0)?)?;
    let (address, ty, access) = vector_place(b, name, b.ty(given), it.word(1)?, it.word(2)?)?;
    let rounding = it.word(3).ok().and_then(FPRoundingMode::from_u32);
    let stored = match rounding {
        Some(_) if b.ty(given) != ty => {
            let op = b.op_for(SpirvInstruction {
                rounding,
                ..Opcode::Core(spirv::Op::FConvert).into()
            });
            b.push_exactly(op, ty, &[given])
        }
        _ => b.cast(given, b.types.scalar(ty)),
    };
    b.effect(Op::Imported(Imported::Store(access)), &[address, stored]);
    Ok(())
}

fn store_with(b: &mut Builder, pointer: Id, stored: Value, operands: &[u32]) -> Result<()> {
    let (address, ty, access) = pointee(b, pointer, operands)?;
    if b.ty(stored) != ty {
        return Err(wrong_operands(spirv::Op::Store));
    }
    b.effect(Op::Imported(Imported::Store(access)), &[address, stored]);
    Ok(())
}

/// The address in a pointer, the type that is there, and how an instruction with these memory
/// operands accesses it.
fn pointee(
    b: &mut Builder,
    pointer: Id,
    operands: &[u32],
) -> Result<(Value, TypeId, MemoryAccess)> {
    let (address, declared) = (address(b, pointer)?, b.source.pointee(pointer)?);
    let natural = layout::find(b, declared).map_or(1, |it| it.alignment);
    let (ty, mut access) = (
        b.value_type(declared)?,
        memory_operands(operands, natural).0,
    );
    access.space = space_of(b, pointer)?;
    match b.types[ty] {
        Type::Void => return Err(Refusal::malformed("a pointer to void is followed")),
        Type::Struct(_) | Type::Array { .. } => {
            access.layout = layout::index_of(b, declared).unwrap_or(MemoryAccess::NO_LAYOUT)
        }
        _ => {}
    }
    Ok((address, ty, access))
}

/// The space that a pointer's type names.
pub(super) fn space_of(b: &Builder, pointer: Id) -> Result<Space> {
    Ok(
        match b
            .source
            .type_of(pointer)?
            .known(0, StorageClass::from_u32)?
        {
            StorageClass::Function => Space::Local,
            StorageClass::Workgroup => Space::Shared,
            StorageClass::CrossWorkgroup => Space::Global,
            StorageClass::UniformConstant => Space::Constant,
            _ => Space::Generic,
        },
    )
}

/// Reads a mask of memory operands and its alignment, and gives the words after them too.
fn memory_operands(operands: &[u32], default_alignment: u32) -> (MemoryAccess, &[u32]) {
    let (mask, rest) = operands.split_first().unwrap_or((&0, &[]));
    let mask = spirv::MemoryAccess::from_bits_retain(*mask);
    let (stated, rest) = match rest.split_first() {
        Some((stated, rest)) if mask.contains(spirv::MemoryAccess::ALIGNED) => (*stated, rest),
        _ => (0, rest),
    };
    let alignment = if stated.is_power_of_two() {
        stated
    } else {
        default_alignment
    };
    let access = MemoryAccess {
        is_volatile: mask.contains(spirv::MemoryAccess::VOLATILE),
        ..MemoryAccess::aligned(alignment)
    };
    (access, rest)
}

/// Where a `vload` or a `vstore` of a `ty` goes, the type that is there, and how it is accessed.
fn vector_place(
    b: &mut Builder,
    name: &str,
    ty: TypeId,
    index: Id,
    pointer: Id,
) -> Result<(Value, TypeId, MemoryAccess)> {
    let element = b.source.pointee(pointer)?;
    let (element, lanes) = (b.value_type(element)?, b.types.lanes(ty));
    let fits = match b.types[element] {
        Type::Float { .. } => b.types.is_float(ty),
        Type::Int { .. } => b.types.scalar(ty) == element,
        _ => false,
    };
    if !fits || !b.types.is_scalar_or_vector(ty) || lanes > MAX_LANES {
        let what = "a vector is moved through a pointer that is not to a number";
        return Err(Refusal::malformed(what));
    }
    let size = b.types.size(element);
    // `vloada_half3` and `vstorea_half3` step by four lanes, and are aligned to that.
    let (stride, alignment) = match size * u32::from(lanes.next_power_of_two()) {
        padded if name.contains("a_half") => (padded, padded),
        _ => (size * u32::from(lanes), size),
    };
    let start = address(b, pointer)?;
    let address = offset(b, start, index, stride)?;
    Ok((
        address,
        b.types.vector(lanes, element),
        MemoryAccess {
            space: space_of(b, pointer)?,
            ..MemoryAccess::aligned(alignment)
        },
    ))
}
