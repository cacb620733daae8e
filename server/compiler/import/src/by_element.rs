//! Arithmetic that is written once for scalars, vectors and cooperative matrices.

use crate::arithmetic::{Operands, conversion, wrong_operands};
use crate::reader::Builder;
use crate::{Refusal, Result};
use rspirv::spirv;
use smallvec::SmallVec;
use spvc_ir::{Cooperative, Math, Op, Type, TypeId, Value};

/// Builds an operation after checking the types of its operands.
pub(crate) fn checked(b: &mut Builder, op: Op, ty: TypeId, operands: &[Value]) -> Result<Value> {
    let types: SmallVec<[_; 4]> = operands.iter().map(|it| b.ty(*it)).collect();
    match spvc_ir::verify_operation(b, (op, ty), operands, &types) {
        Ok(()) => Ok(b.push(op, ty, operands)),
        Err(error) => Err(Refusal::of_diagnostic(b.site, error.kind, &error.message)),
    }
}

pub(crate) fn element_of(b: &Builder, ty: TypeId) -> TypeId {
    b.types
        .coop_matrix(ty)
        .map_or(b.types.scalar(ty), |it| it.element)
}

/// An operation whose result has the type `ty`.
pub(crate) fn apply(b: &mut Builder, math: Math, ty: TypeId, operands: &[Value]) -> Result<Value> {
    match b.types.coop_matrix(ty) {
        Some(_) => checked(b, Op::Cooperative(Cooperative::Each(math)), ty, operands),
        None => checked(b, Op::Math(math), ty, operands),
    }
}

/// An operation of integers and a constant.
pub(crate) fn apply_by(b: &mut Builder, math: Math, value: Value, bits: u64) -> Result<Value> {
    let ty = b.ty(value);
    let constant = match b.types.coop_matrix(ty) {
        Some(_) if math.takes_amount() => b.word(bits as u32),
        None if math.takes_amount() => {
            let words = b.types.with_element(ty, TypeId::U32);
            b.constant(words, bits)
        }
        _ => filled(b, ty, bits)?,
    };
    apply(b, math, ty, &[value, constant])
}

/// A `ty` whose every element has these bits.
pub(crate) fn filled(b: &mut Builder, ty: TypeId, bits: u64) -> Result<Value> {
    let Some(matrix) = b.types.coop_matrix(ty) else {
        return Ok(b.constant(ty, bits));
    };
    let element = b.constant(matrix.element, bits);
    apply(b, Math::Splat, ty, &[element])
}

/// A cast of some kind to another element type, unless the value has it.
pub(crate) fn change(b: &mut Builder, math: Math, value: Value, element: TypeId) -> Result<Value> {
    let from = b.ty(value);
    match element_of(b, from) == element {
        true => Ok(value),
        false => {
            let to = b.types.with_element(from, element);
            apply(b, math, to, &[value])
        }
    }
}

/// Integers with this sign and the same bits. Floats stay as they are.
pub(crate) fn with_sign(b: &mut Builder, value: Value, signed: bool) -> Result<Value> {
    let Type::Int { bits, .. } = b.types[element_of(b, b.ty(value))] else {
        return Ok(value);
    };
    let element = b.types.int(bits, signed);
    change(b, Math::Cast, value, element)
}

/// One of SPIR-V's conversions, to this element type.
pub(crate) fn convert(
    b: &mut Builder,
    op: spirv::Op,
    value: Value,
    element: TypeId,
) -> Result<Value> {
    let (from, to) = conversion(op).ok_or_else(|| wrong_operands(op))?;
    let mut value = with_sign(b, value, from == Operands::Signed)?;
    if from == Operands::Floats && to != Operands::Floats {
        let bits = b.types.bits(element);
        let integer = b.types.int(bits, to == Operands::Signed);
        value = change(b, Math::CastUnchecked, value, integer)?;
    }
    change(b, Math::Cast, value, element)
}
