//! The core instructions that are one KIR operation. What SPIR-V leaves undefined is left unchecked.
//!
//! In SPIR-V an operation has a sign, and in KIR a type does. So operands are cast to the operation's
//! sign, and the result to its declared type.

use crate::{Refusal, Result};
use rspirv::spirv;
use spvc_ir::build::{Builder, Context};
use spvc_ir::{Math, Op, Type, TypeId, Types, Value};

/// What an operation takes its operands to be.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Operands {
    Bools,
    Floats,
    Signed,
    Unsigned,
    /// Integers whose sign makes no difference.
    Integers,
}

/// Builds an instruction that gives a `ty`. `None` if it is no such instruction.
pub fn core_operation(
    b: &mut Builder<'_, impl Context>,
    op: spirv::Op,
    ty: TypeId,
    operands: &[Value],
) -> Result<Option<Value>> {
    use spirv::Op::*;
    let result = match (op, operands, lane_wise(op)) {
        (.., Some((math, kind))) => apply(b, math, kind, ty, operands),
        (CopyObject | CopyLogical, &[value], _) | (ExpectKHR, &[value, _], _) => Some(value),
        (Bitcast, &[value], _) => bitcast(b, value, ty),
        (Select, &[condition, x, y], _) => select(b, condition, x, y),
        (VectorTimesScalar, &[vector, factor], _) => scale(b, vector, factor),
        (VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix, [_, _], _) => {
            Some(b.push_exactly(Op::Math(Math::MatMul), ty, operands))
        }
        (Transpose, [_], _) => Some(b.push_exactly(Op::Math(Math::Transpose), ty, operands)),
        (Dot, [_, _], _) => Some(b.push_exactly(Op::Math(Math::Dot), ty, operands)),
        _ => return Ok(None),
    };
    match result.filter(|it| b.ty(*it) == ty) {
        Some(result) => Ok(Some(result)),
        None => Err(wrong_operands(op)),
    }
}

/// Builds a conversion that states no rounding and no saturation. `None` if it is no conversion.
pub(crate) fn plain_conversion(
    b: &mut Builder<'_, impl Context>,
    op: spirv::Op,
    ty: TypeId,
    value: Value,
) -> Result<Option<Value>> {
    use Operands::*;
    let Some((from, to)) = conversion(op) else {
        return Ok(None);
    };
    let types = b.types();
    if !from.include(types, b.ty(value))
        || !to.include(types, ty)
        || b.lanes(value) != types.lanes(ty)
    {
        return Err(wrong_operands(op));
    }
    let mut value = with_sign(b, value, from == Signed);
    if from == Floats && to != Floats {
        let integers = signed_as(b.tables_mut().0, ty, to == Signed);
        value = b.push(Op::Math(Math::CastUnchecked), integers, &[value]);
    }
    Ok(Some(b.cast(value, b.types().scalar(ty))))
}

/// What a conversion takes its operand and its result to be.
pub(crate) fn conversion(op: spirv::Op) -> Option<(Operands, Operands)> {
    use Operands::*;
    Some(match op {
        spirv::Op::ConvertFToU => (Floats, Unsigned),
        spirv::Op::ConvertFToS => (Floats, Signed),
        spirv::Op::ConvertUToF => (Unsigned, Floats),
        spirv::Op::ConvertSToF => (Signed, Floats),
        spirv::Op::UConvert => (Unsigned, Integers),
        spirv::Op::SConvert => (Signed, Integers),
        spirv::Op::FConvert => (Floats, Floats),
        _ => return None,
    })
}

/// Integers with this sign and the same bits. Any other value stays as it is.
pub fn with_sign(b: &mut Builder<'_, impl Context>, value: Value, signed: bool) -> Value {
    let old = b.ty(value);
    match signed_as(b.tables_mut().0, old, signed) {
        new if new == old => value,
        new => b.push(Op::Math(Math::Cast), new, &[value]),
    }
}

pub(crate) fn wrong_operands(op: spirv::Op) -> Refusal {
    Refusal::malformed(format_args!("an `Op{op:?}` has the wrong operands"))
}

pub(crate) fn lane_wise(op: spirv::Op) -> Option<(Math, Operands)> {
    use Operands::*;
    use spirv::Op as Spirv;
    Some(match op {
        Spirv::SNegate => (Math::Neg, Integers),
        Spirv::IAdd => (Math::Add, Integers),
        Spirv::ISub => (Math::Sub, Integers),
        Spirv::IMul => (Math::Mul, Integers),
        Spirv::UDiv => (Math::DivUnchecked, Unsigned),
        Spirv::SDiv => (Math::DivUnchecked, Signed),
        Spirv::UMod => (Math::RemUnchecked, Unsigned),
        Spirv::SRem => (Math::RemUnchecked, Signed),
        Spirv::SMod => (Math::ModUnchecked, Signed),
        Spirv::ShiftLeftLogical => (Math::ShlUnchecked, Integers),
        Spirv::ShiftRightLogical => (Math::ShrUnchecked, Unsigned),
        Spirv::ShiftRightArithmetic => (Math::ShrUnchecked, Signed),
        Spirv::BitwiseOr => (Math::Or, Integers),
        Spirv::BitwiseAnd => (Math::And, Integers),
        Spirv::BitwiseXor => (Math::Xor, Integers),
        Spirv::Not => (Math::Not, Integers),
        Spirv::IEqual => (Math::Eq, Integers),
        Spirv::INotEqual => (Math::Ne, Integers),
        Spirv::ULessThan => (Math::Lt, Unsigned),
        Spirv::ULessThanEqual => (Math::Le, Unsigned),
        Spirv::UGreaterThan => (Math::Gt, Unsigned),
        Spirv::UGreaterThanEqual => (Math::Ge, Unsigned),
        Spirv::SLessThan => (Math::Lt, Signed),
        Spirv::SLessThanEqual => (Math::Le, Signed),
        Spirv::SGreaterThan => (Math::Gt, Signed),
        Spirv::SGreaterThanEqual => (Math::Ge, Signed),

        Spirv::FNegate => (Math::Neg, Floats),
        Spirv::FAdd => (Math::Add, Floats),
        Spirv::FSub => (Math::Sub, Floats),
        Spirv::FMul => (Math::Mul, Floats),
        Spirv::FDiv => (Math::Div, Floats),
        Spirv::FOrdEqual => (Math::Eq, Floats),
        Spirv::FUnordNotEqual => (Math::Ne, Floats),
        Spirv::FOrdLessThan => (Math::Lt, Floats),
        Spirv::FOrdLessThanEqual => (Math::Le, Floats),
        Spirv::FOrdGreaterThan => (Math::Gt, Floats),
        Spirv::FOrdGreaterThanEqual => (Math::Ge, Floats),

        Spirv::LogicalOr => (Math::Or, Bools),
        Spirv::LogicalAnd => (Math::And, Bools),
        Spirv::LogicalNot => (Math::Not, Bools),
        Spirv::LogicalEqual => (Math::Eq, Bools),
        Spirv::LogicalNotEqual => (Math::Ne, Bools),
        _ => return None,
    })
}

/// This and the functions below give `None` if the operands do not suit the operation.
fn apply(
    b: &mut Builder<'_, impl Context>,
    math: Math,
    kind: Operands,
    ty: TypeId,
    operands: &[Value],
) -> Option<Value> {
    use Math::*;
    let types = b.types();
    let arity = if matches!(math, Neg | Not) { 1 } else { 2 };
    let fits = |it: &Value| kind.include(types, b.ty(*it)) && b.lanes(*it) == types.lanes(ty);
    if operands.len() != arity || !operands.iter().all(fits) {
        return None;
    }
    let signed = match kind {
        Operands::Integers if types.is_int(ty) => types.is_signed(ty),
        Operands::Integers => types.is_signed(b.ty(operands[0])),
        _ => kind == Operands::Signed,
    };
    let x = with_sign(b, operands[0], signed);
    let result = match (math, operands) {
        (ShlUnchecked | ShrUnchecked, &[_, amount]) => {
            let amount = with_sign(b, amount, false);
            let amount = b.cast(amount, TypeId::U32);
            b.math(math, &[x, amount])
        }
        (_, &[_, y]) => match with_sign(b, y, signed) {
            y if b.ty(y) != b.ty(x) => return None,
            y if matches!(math, Eq | Ne | Lt | Le | Gt | Ge) => return Some(b.compare(math, x, y)),
            y => b.math(math, &[x, y]),
        },
        _ => b.math(math, &[x]),
    };
    Some(with_sign(b, result, b.types().is_signed(ty)))
}

fn bitcast(b: &mut Builder<'_, impl Context>, value: Value, to: TypeId) -> Option<Value> {
    let (types, from) = (b.types(), b.ty(value));
    let is_number = |ty| types.is_scalar_or_vector(ty) && !types.is_bool(ty);
    let bits = |ty| u32::from(types.bits(ty)) * u32::from(types.lanes(ty));
    let fits = from == to || (is_number(from) && is_number(to) && bits(from) == bits(to));
    fits.then(|| b.bitcast(value, to))
}

fn select(
    b: &mut Builder<'_, impl Context>,
    condition: Value,
    x: Value,
    y: Value,
) -> Option<Value> {
    let fits = Operands::Bools.include(b.types(), b.ty(condition))
        && [1, b.lanes(x)].contains(&b.lanes(condition))
        && b.ty(x) == b.ty(y);
    fits.then(|| b.select(condition, x, y))
}

pub(crate) fn scale(
    b: &mut Builder<'_, impl Context>,
    vector: Value,
    factor: Value,
) -> Option<Value> {
    if !Operands::Floats.include(b.types(), b.ty(vector)) || b.element_type(vector) != b.ty(factor)
    {
        return None;
    }
    let factors = b.splat(factor, b.lanes(vector));
    Some(b.math(Math::Mul, &[vector, factors]))
}

fn signed_as(types: &mut Types, ty: TypeId, signed: bool) -> TypeId {
    match types[types.scalar(ty)] {
        Type::Int { bits, signed: old } if old != signed && types.is_scalar_or_vector(ty) => {
            let element = types.int(bits, signed);
            types.with_element(ty, element)
        }
        _ => ty,
    }
}

impl Operands {
    fn include(self, types: &Types, ty: TypeId) -> bool {
        let lane = match types[ty] {
            Type::Vector { element, .. } => types[element],
            scalar => scalar,
        };
        match self {
            Self::Bools => lane == Type::Bool,
            Self::Floats => matches!(lane, Type::Float { .. }),
            _ => matches!(lane, Type::Int { .. }),
        }
    }
}
