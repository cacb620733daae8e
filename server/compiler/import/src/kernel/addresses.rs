//! Reads the instructions and constants that move, convert or compare pointers.

use super::accesses::space_of;
use super::{layout, variables};
use crate::arithmetic::wrong_operands;
use crate::composites::check_parts;
use crate::instructions::compute;
use crate::reader::{Builder, value, value_of_type, values};
use crate::{Refusal, Result};
use rspirv::spirv;
use spvc_ir::{Imported, Math, Op, Type, TypeId, Value, formula};
use spvc_spirv::{Id, Instruction};

/// How many casts and access chains may lie between a constant pointer and its variable.
const MAX_CONSTANT_STEPS: usize = 64;

/// A pointer operand.
pub(super) fn address(b: &mut Builder, id: Id) -> Result<Value> {
    let ty = b.types.intern(Type::Address);
    value_of_type(b, id, ty)
}

/// Builds a value that is declared outside the functions and holds an address: a variable, a sampler,
/// null, or a constant that is derived from or composed of those.
pub(crate) fn global(b: &mut Builder, mut id: Id) -> Result<Value> {
    let mut steps = Vec::new();
    let start = loop {
        let it = b.source.definition(id)?;
        match it.op {
            spirv::Op::Variable => break variables::global(b, &it)?,
            spirv::Op::ConstantNull | spirv::Op::Undef => {
                let ty = b.value_type(it.ty)?;
                break b.zero(ty);
            }
            spirv::Op::ConstantSampler => break variables::sampler(b, &it)?,
            // This recurses no deeper than the type is nested.
            spirv::Op::ConstantComposite | spirv::Op::SpecConstantComposite if steps.is_empty() => {
                let (ty, source) = (b.value_type(it.ty)?, b.source);
                let types = it
                    .operands
                    .iter()
                    .map(|part| b.value_type(source.type_id(*part).unwrap_or(0)));
                let types = types.collect::<Result<Vec<_>>>()?;
                check_parts(&b.types, ty, types.into_iter())?;
                b.check_size()?;
                let parts = values(b, it.operands)?;
                break b.push(Op::Make, ty, &parts);
            }
            spirv::Op::SpecConstantOp if it.word(0)? == spirv::Op::ConvertUToPtr as u32 => {
                let number = expression(b, it.word(1)?)?;
                break from_integer(b, number)?;
            }
            spirv::Op::SpecConstantOp if steps.len() == MAX_CONSTANT_STEPS => {
                let what = "a constant pointer is derived in too many steps";
                return Err(Refusal::over_limit(what, MAX_CONSTANT_STEPS));
            }
            spirv::Op::SpecConstantOp if derives_pointer(b, &it.unwrapped()?) => {
                steps.push(it.unwrapped()?);
                id = it.word(1)?;
            }
            _ => refuse!(
                "a pointer is used that is not known to point into an argument or a variable"
            ),
        }
    };
    (steps.iter().rev()).try_fold(start, |base, step| derive(b, step, base))
}

/// Builds a constant where it is used, since it may be computed from an address.
pub(crate) fn expression(b: &mut Builder, id: Id) -> Result<Value> {
    if let Ok(constant) = b.declared_constant(id) {
        return Ok(constant.build(b));
    } else if b.kernel_state.expression_depth == MAX_CONSTANT_STEPS {
        return Err(Refusal::over_limit(
            "a constant is derived in too many steps",
            MAX_CONSTANT_STEPS,
        ));
    }
    let it = b.source.definition(id)?.unwrapped()?;
    b.check_size()?;
    b.kernel_state.expression_depth += 1;
    let built = operation(b, &it).and_then(|found| found.map_or_else(|| compute(b, &it), Ok));
    b.kernel_state.expression_depth -= 1;
    built
}

/// `None` if the instruction is not one of these.
pub(super) fn operation(b: &mut Builder, it: &Instruction) -> Result<Option<Value>> {
    use spirv::Op::{Bitcast, ConvertPtrToU, ConvertUToPtr, PtrDiff, PtrEqual, PtrNotEqual};
    let result = match it.op {
        _ if derives_pointer(b, it) => {
            let base = address(b, it.word(0)?)?;
            derive(b, it, base)?
        }
        ConvertUToPtr | Bitcast if b.source.is_pointer(it.id) => {
            let number = value(b, it.word(0)?)?;
            from_integer(b, number)?
        }
        Bitcast if b.source.is_pointer(it.word(0)?) => {
            let (ty, whole) = (b.value_type(it.ty)?, b.source.pointer_bytes * 8);
            if b.types.total_bits(ty) != whole {
                return Err(wrong_operands(it.op));
            }
            let whole = b.types.int(whole as u16, false);
            let number = to_integer(b, it.word(0)?, whole)?;
            b.bitcast(number, ty)
        }
        spirv::Op::GenericCastToPtrExplicit => {
            let (pointer, space) = (address(b, it.word(0)?)?, space_of(b, it.id)?);
            let is_in = b.push_exactly(
                Op::Imported(Imported::IsIn(space)),
                TypeId::BOOL,
                &[pointer],
            );
            let null = b.zero(b.ty(pointer));
            b.select(is_in, pointer, null)
        }
        ConvertPtrToU => {
            let ty = integer_result(b, it)?;
            to_integer(b, it.word(0)?, ty)?
        }
        PtrEqual | PtrNotEqual => {
            let (x, y) = both_to_integers(b, it)?;
            b.compare(
                if it.op == PtrEqual {
                    Math::Eq
                } else {
                    Math::Ne
                },
                x,
                y,
            )
        }
        PtrDiff => {
            let (ty, (x, y)) = (integer_result(b, it)?, both_to_integers(b, it)?);
            let size = layout::of(b, b.source.pointee(it.word(0)?)?)?.size;
            formula!(b, Cast(Div(Sub(x, y), size), ty))
        }
        _ => return Ok(None),
    };
    Ok(Some(result))
}

/// An address that is moved by `index` times `stride` bytes.
pub(super) fn offset(b: &mut Builder, base: Value, index: Id, stride: u32) -> Result<Value> {
    let index = value(b, index)?;
    match b.types[b.ty(index)] {
        Type::Int { .. } => Ok(b.offset_address(base, index, stride)),
        _ => Err(Refusal::malformed("an index is not an integer")),
    }
}

/// Whether an instruction casts or moves the pointer that is its first operand.
fn derives_pointer(b: &Builder, it: &Instruction) -> bool {
    use spirv::Op::*;
    let is_cast = matches!(
        it.op,
        Bitcast | CopyObject | PtrCastToGeneric | GenericCastToPtr
    );
    let is_chain = matches!(
        it.op,
        AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain
    );
    (is_cast || is_chain)
        && b.source.is_pointer(it.id)
        && (it.operands.first()).is_some_and(|base| b.source.is_pointer(*base))
}

/// Applies such an instruction to the address of that operand. A cast has no indices.
fn derive(b: &mut Builder, it: &Instruction, mut address: Value) -> Result<Value> {
    variables::grow(b, it);
    let (mut ty, mut indices) = (b.source.pointee(it.word(0)?)?, it.from(1));
    // An index cannot be a pointer. Testing that first keeps `global` from recursing.
    if indices.iter().any(|it| b.source.is_pointer(*it)) {
        return Err(wrong_operands(it.op));
    }
    if matches!(
        it.op,
        spirv::Op::PtrAccessChain | spirv::Op::InBoundsPtrAccessChain
    ) {
        let stride = layout::of(b, ty)?.size;
        address = offset(b, address, it.word(1)?, stride)?;
        indices = it.from(2);
    }
    for &index in indices {
        if b.source.definition(ty)?.op == spirv::Op::TypeStruct {
            let member = b.source.number(index).and_then(|it| it.try_into().ok());
            let (part, bytes) = layout::part(b, ty, member.ok_or_else(|| wrong_operands(it.op))?)?;
            let bytes = b.word(bytes);
            (ty, address) = (part, b.offset_address(address, bytes, 1));
        } else {
            let (part, stride) = layout::part(b, ty, 1)?;
            (ty, address) = (part, offset(b, address, index, stride)?);
        }
    }
    Ok(address)
}

fn integer_result(b: &mut Builder, it: &Instruction) -> Result<TypeId> {
    let ty = b.value_type(it.ty)?;
    match b.types[ty] {
        Type::Int { .. } => Ok(ty),
        _ => Err(wrong_operands(it.op)),
    }
}

fn from_integer(b: &mut Builder, mut number: Value) -> Result<Value> {
    let (ty, bits) = (
        b.types.intern(Type::Address),
        b.types.total_bits(b.ty(number)),
    );
    if !(8..=64).contains(&bits) || b.types.is_bool(b.ty(number)) {
        return Err(Refusal::malformed(
            "a pointer is made from what is no number",
        ));
    }
    let whole = b.types.int(bits as u16, false);
    number = b.bitcast(number, whole);
    Ok(b.push_exactly(Op::Imported(Imported::IntegerToAddress), ty, &[number]))
}

fn to_integer(b: &mut Builder, pointer: Id, ty: TypeId) -> Result<Value> {
    let address = address(b, pointer)?;
    Ok(b.push_exactly(Op::Imported(Imported::AddressToInteger), ty, &[address]))
}

fn both_to_integers(b: &mut Builder, it: &Instruction) -> Result<(Value, Value)> {
    let ty = b.types.int(64, true);
    Ok((
        to_integer(b, it.word(0)?, ty)?,
        to_integer(b, it.word(1)?, ty)?,
    ))
}
