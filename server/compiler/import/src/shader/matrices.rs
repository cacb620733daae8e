//! Reads `SPV_KHR_cooperative_matrix`.

use super::LayoutId;
use super::memory::accessed;
use crate::arithmetic::{Operands, conversion, lane_wise, wrong_operands};
use crate::by_element::{apply, change, checked, convert, element_of, with_sign};
use crate::reader::{Builder, Reader, value, values};
use crate::{Refusal, Result, bfloat, derived};
use rspirv::spirv::{self, CooperativeMatrixOperands as Flags, Decoration, Scope};
use spvc_ir::limits::MAX_MATRIX_EXTENT;
use spvc_ir::{
    CoopMatrix, Cooperative, Imported, Math, MatrixScope, MatrixUse, Op, Order, Site, Type, TypeId,
    Value, formula,
};
use spvc_spirv::{Id, Instruction};

pub(crate) fn matrix_type(reader: &mut Reader, it: &Instruction) -> Result<TypeId> {
    let element = reader.value_type(it.word(0)?)?;
    let scope = match plain_number(reader, it.word(1)?).and_then(Scope::from_u32) {
        Some(Scope::Subgroup) => MatrixScope::Subgroup,
        Some(Scope::Workgroup) => MatrixScope::Workgroup,
        _ => refuse!(
            "a cooperative matrix's scope is neither of the constants Subgroup and Workgroup"
        ),
    };
    let Some(&usage) =
        plain_number(reader, it.word(4)?).and_then(|it| MatrixUse::ALL.get(it as usize))
    else {
        refuse!("a cooperative matrix's use is none of the constants A, B and Accumulator");
    };
    let sizes = [
        derived::size(reader, it.word(2)?)?,
        derived::size(reader, it.word(3)?)?,
    ];
    if sizes.iter().any(|it| it.default > MAX_MATRIX_EXTENT.into()) {
        return Err(Refusal::over_limit(
            "a cooperative matrix has too many rows or columns",
            MAX_MATRIX_EXTENT.into(),
        ));
    }
    let ty = reader.types.intern(Type::CoopMatrix(CoopMatrix {
        element,
        // A specialization's default may be 0, if the host always sets it.
        size: sizes.map(|it| it.default.max(it.from.is_some().into()) as u16),
        size_from: sizes.map(|it| it.from),
        usage,
        scope,
    }));
    let verdict = spvc_ir::verify_type(reader, ty, Site::default());
    verdict.map(|()| ty).map_err(|it| Refusal::new(it.message))
}

/// Builds an instruction that takes or gives a matrix. `None` for any other, and for one that only moves it.
pub(crate) fn matrix_instruction(
    b: &mut Builder,
    it: &Instruction,
    ty: TypeId,
) -> Result<Option<Value>> {
    use spirv::Op::*;
    let result = match it.op {
        CooperativeMatrixLoadKHR => access(b, ty, it.word(0)?, None, it.from(1))?,
        CooperativeMatrixStoreKHR => {
            let matrix = value(b, it.word(1)?)?;
            access(b, ty, it.word(0)?, Some(matrix), it.from(2))?
        }
        CooperativeMatrixMulAddKHR => mul_add(b, it, ty)?,
        CooperativeMatrixLengthKHR => {
            let matrix = b.value_type(it.word(0)?)?;
            if b.types.coop_matrix(matrix).is_none() {
                return Err(wrong_operands(it.op));
            }
            let any = b.zero(matrix);
            let length = b.push_exactly(Op::Cooperative(Cooperative::Length), TypeId::U32, &[any]);
            change(b, Math::Cast, length, ty)?
        }
        _ if b.types.coop_matrix(ty).is_none() => return Ok(None),
        CompositeExtract | CompositeInsert | CopyObject | Select | Undef | FunctionCall => {
            return Ok(None);
        }
        _ => by_element(b, it, ty)?,
    };
    match ty == TypeId::VOID || b.ty(result) == ty {
        true => Ok(Some(result)),
        false => Err(wrong_operands(it.op)),
    }
}

fn by_element(b: &mut Builder, it: &Instruction, ty: TypeId) -> Result<Value> {
    use spirv::Op::{Bitcast, CompositeConstruct, MatrixTimesScalar};
    let is_known = matches!(it.op, Bitcast | CompositeConstruct | MatrixTimesScalar);
    if !is_known && lane_wise(it.op).is_none() && conversion(it.op).is_none() {
        refuse!(
            "`Op{:?}` of a cooperative matrix cannot be retargeted",
            it.op
        );
    } else if b.source.has(it.id, Decoration::FPRoundingMode) {
        refuse!(
            "a conversion of a cooperative matrix that states its rounding cannot be retargeted"
        );
    }
    let element = element_of(b, ty);
    match (it.op, &values(b, it.operands)?[..], lane_wise(it.op)) {
        (CompositeConstruct, &[scalar], _) => apply(b, Math::Splat, ty, &[scalar]),
        (MatrixTimesScalar, &[matrix, scalar], _) => {
            let factors = apply(b, Math::Splat, ty, &[scalar])?;
            apply(b, Math::Mul, ty, &[matrix, factors])
        }
        (Bitcast, &[matrix], _) => change(b, Math::Bitcast, matrix, element),
        (_, operands @ [_, ..], Some((math, kind))) => {
            let signed = match kind {
                Operands::Integers => b.types.is_signed(element),
                _ => kind == Operands::Signed,
            };
            let operands = operands
                .iter()
                .map(|it| with_sign(b, *it, signed))
                .collect::<Result<Vec<_>>>()?;
            let result = apply(b, math, b.ty(operands[0]), &operands)?;
            change(b, Math::Cast, result, element)
        }
        (op, &[matrix], _) => {
            let keeps_use = b.types.coop_matrix(b.ty(matrix)).map(|it| it.usage)
                == b.types.coop_matrix(ty).map(|it| it.usage);
            if !keeps_use {
                refuse!(
                    "a conversion that changes a cooperative matrix's use cannot be retargeted"
                );
            }
            convert(b, op, matrix, element)
        }
        _ => Err(wrong_operands(it.op)),
    }
}

/// In SPIR-V the operation has the signs, and the result may have another type than the accumulator.
fn mul_add(b: &mut Builder, it: &Instruction, ty: TypeId) -> Result<Value> {
    let flags = Flags::from_bits_retain(it.word(3).unwrap_or(0));
    let mut operand = |position, sign| {
        let matrix = bfloat::widened(b, it.word(position)?)?;
        with_sign(b, matrix, flags.contains(sign))
    };
    let factors = [
        operand(0, Flags::MATRIX_A_SIGNED_COMPONENTS_KHR)?,
        operand(1, Flags::MATRIX_B_SIGNED_COMPONENTS_KHR)?,
    ];
    let addend = operand(2, Flags::MATRIX_C_SIGNED_COMPONENTS_KHR)?;

    let (wanted, gives_bfloats) = (element_of(b, ty), bfloat::is_bfloat(b, it.ty));
    let bits = b.types.bits(wanted);
    let stated = match b.types.is_float(wanted) {
        _ if gives_bfloats => TypeId::F32,
        true => wanted,
        false => b.types.int(
            bits,
            flags.contains(Flags::MATRIX_RESULT_SIGNED_COMPONENTS_KHR),
        ),
    };
    let elements = [factors[0], factors[1], addend].map(|it| element_of(b, b.ty(it)));
    let widest = elements
        .into_iter()
        .chain([stated])
        .max_by_key(|it| b.types.bits(*it))
        .unwrap_or(stated);
    let addend = change(b, Math::Cast, addend, widest)?;
    let (op, sums) = (Op::Cooperative(Cooperative::MulAdd), b.ty(addend));
    let sum = if flags.contains(Flags::SATURATING_ACCUMULATION_KHR) {
        let zero = b.zero(sums);
        let product = checked(b, op, sums, &[factors[0], factors[1], zero])?;
        apply(b, Math::AddSat, sums, &[product, addend])?
    } else {
        checked(b, op, sums, &[factors[0], factors[1], addend])?
    };
    match gives_bfloats {
        true => bfloat::narrowed(b, sum),
        false => change(b, Math::Cast, sum, wanted),
    }
}

/// A load, or a store of `matrix`. `rest` has the order, the stride and the memory operands.
fn access(
    b: &mut Builder,
    ty: TypeId,
    pointer: Id,
    matrix: Option<Value>,
    rest: &[u32],
) -> Result<Value> {
    let element = accessed(b, pointer, rest.get(2..).unwrap_or_default())?;
    let (array, start) = array_of(b, element)?;
    let (Some(&order), stride) = (rest.first(), rest.get(1)) else {
        return Err(Refusal::malformed(
            "a cooperative matrix is accessed in no order",
        ));
    };
    let zero = b.word(0);
    let [order, stride] = [
        value(b, order)?,
        stride.map_or(Ok(zero), |it| value(b, *it))?,
    ];
    let [order, stride] = [order, stride].map(|it| change(b, Math::Cast, it, TypeId::U32));
    let (order, mut operands) = (order?, vec![array, start, stride?]);
    let op = match b.known(order).map(|it| Order::ALL.get(it as usize)) {
        Some(Some(&order)) if matrix.is_some() => Op::Cooperative(Cooperative::Store(order)),
        Some(Some(&order)) => Op::Cooperative(Cooperative::Load(order)),
        Some(None) => refuse!("a cooperative matrix is accessed in a vendor's own order"),
        None => {
            operands.push(formula!(b, Ne(order, 0)));
            Op::Imported(Imported::MatrixAccess)
        }
    };
    operands.extend(matrix);
    if b.types
        .coop_matrix(matrix.map_or(ty, |it| b.ty(it)))
        .is_none()
    {
        return Err(Refusal::malformed(
            "what is accessed as a cooperative matrix is none",
        ));
    }
    Ok(b.push_exactly(op, ty, &operands))
}

/// The array that a pointer points into, and the index.
fn array_of(b: &mut Builder, pointer: Value) -> Result<(Value, Value)> {
    let is_number = b
        .types
        .target_of(b.ty(pointer))
        .is_some_and(|it| b.types.is_scalar_or_vector(it.1));
    match b.definition(pointer).filter(|_| is_number) {
        Some((Op::Element, &[array, index])) if b.types.lanes(b.pointee(array)) == 1 => {
            Ok((array, index))
        }
        Some((Op::Imported(Imported::Dereference(_)), &[address])) => {
            let element = b.pointee(pointer);
            let stride = b.types.size(element);
            let array = b.types.intern(Type::RuntimeArray { element, stride });
            let (op, ty) = (
                Op::Imported(Imported::Dereference(LayoutId::LEAF.0)),
                b.pointer_like(pointer, array),
            );
            Ok((b.push_exactly(op, ty, &[address]), b.word(0)))
        }
        _ => refuse!(
            "a cooperative matrix is accessed through a pointer that is not to an element of an array"
        ),
    }
}

fn plain_number(reader: &Reader, id: Id) -> Option<u32> {
    let constant = reader.declared_constant(id).ok()?.as_plain()?;
    reader.constants.bits(constant)?.try_into().ok()
}
