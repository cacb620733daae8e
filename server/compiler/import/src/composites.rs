//! Builds vectors, matrices, arrays and structs, and takes them apart.

use crate::arithmetic::{scale, wrong_operands};
use crate::{Refusal, Result};
use rspirv::spirv;
use smallvec::SmallVec;
use spvc_ir::build::{Builder, Context};
use spvc_ir::{CoopMatrix, Math, Op, Type, TypeId, Types, Value};

type Values = SmallVec<[Value; 4]>;

pub(crate) fn is_composite_operation(op: spirv::Op) -> bool {
    use spirv::Op::*;
    (VectorExtractDynamic..=CompositeInsert).contains(&op)
        || matches!(op, MatrixTimesScalar | OuterProduct)
}

/// Builds one of those instructions from the operands that are ids, and the literals after them.
pub fn composite_operation(
    b: &mut Builder<'_, impl Context>,
    op: spirv::Op,
    ty: TypeId,
    operands: &[Value],
    literals: &[u32],
) -> Result<Value> {
    use spirv::Op::*;

    let result = match (op, operands) {
        (CompositeConstruct, _) if b.types().lanes(ty) > 1 => {
            let lanes: Values = operands.iter().flat_map(|it| lanes_of(b, *it)).collect();
            make(b, ty, &lanes)?
        }
        (CompositeConstruct, _) => make(b, ty, operands)?,
        (CompositeExtract, &[whole]) => {
            (literals.iter()).try_fold(whole, |whole, index| extract(b, whole, *index))?
        }
        (CompositeInsert, &[part, whole]) => insert(b, whole, literals, part)?,
        (VectorShuffle, &[x, y]) if b.lanes(x) > 1 && b.lanes(y) > 1 => {
            shuffle(b, ty, [x, y], literals).ok_or_else(|| wrong_operands(op))?
        }
        (VectorExtractDynamic, &[vector, index]) if b.lanes(vector) > 1 => {
            let index = index_into(b, b.ty(vector), index)?;
            match b.known(index) {
                Some(lane) => b.extract(vector, lane as u32),
                None => b.push(Op::ExtractDynamic, b.element_type(vector), &[vector, index]),
            }
        }
        (VectorInsertDynamic, &[vector, lane, index])
            if b.lanes(vector) > 1 && b.ty(lane) == b.element_type(vector) =>
        {
            let (index, count) = (index_into(b, b.ty(vector), index)?, b.lanes(vector));
            let numbers: Values = (0..count).map(|it| b.word(it.into())).collect();
            let (numbers, indices) = (b.concatenate(&numbers), b.splat(index, count));
            let (is_chosen, lanes) = (b.compare(Math::Eq, numbers, indices), b.splat(lane, count));
            b.select(is_chosen, lanes, vector)
        }
        (MatrixTimesScalar | OuterProduct, &[x, y])
            if let Type::Matrix { columns, .. } = b.types()[ty] =>
        {
            let mut products = Values::new();
            for index in 0..columns.into() {
                let (column, factor) = match op {
                    OuterProduct => (x, extract(b, y, index)?),
                    _ => (extract(b, x, index)?, y),
                };
                products.push(scale(b, column, factor).ok_or_else(|| wrong_operands(op))?);
            }
            make(b, ty, &products)?
        }
        _ => return Err(wrong_operands(op)),
    };
    match b.ty(result) == ty {
        true => Ok(result),
        false => Err(wrong_operands(op)),
    }
}

/// The lanes of a vector. Any other value is its own one lane.
pub fn lanes_of(b: &mut Builder<'_, impl Context>, value: Value) -> SmallVec<[Value; 4]> {
    match b.lanes(value) {
        1 => smallvec::smallvec![value],
        count => (0..count).map(|it| b.extract(value, it.into())).collect(),
    }
}

/// An index into a `whole`, as a `u32`. SPIR-V allows a constant index that is out of range, so long
/// as it is never reached. KIR does not, so that becomes 0.
pub fn index_into(b: &mut Builder<'_, impl Context>, whole: TypeId, index: Value) -> Result<Value> {
    if !matches!(b.types()[b.ty(index)], Type::Int { .. }) {
        return Err(Refusal::malformed("an index is not an integer"));
    }
    let length = match b.types()[whole] {
        Type::Descriptors { length, .. } => length,
        _ => b.types().part_count(whole),
    };
    let index = b.cast(index, TypeId::U32);
    Ok(match b.known(index) {
        Some(number) if number >= length.unwrap_or(u32::MAX).into() => b.word(0),
        _ => index,
    })
}

/// Checks that values of these types make up a `ty`.
pub(crate) fn check_parts(
    types: &Types,
    ty: TypeId,
    parts: impl ExactSizeIterator<Item = TypeId>,
) -> Result<()> {
    if let Type::Array {
        length_from: Some(_),
        ..
    } = types[ty]
    {
        refuse!("an array whose length the host can change is built from its elements");
    }
    let fits = types.part_count(ty) == Some(parts.len() as u32)
        && (0..)
            .zip(parts)
            .all(|(index, it)| types.part(ty, index).ty == it);
    match fits {
        true => Ok(()),
        false => Err(Refusal::malformed("a composite has the wrong parts")),
    }
}

fn make(b: &mut Builder<'_, impl Context>, ty: TypeId, parts: &[Value]) -> Result<Value> {
    check_parts(b.types(), ty, parts.iter().map(|it| b.ty(*it)))?;
    Ok(b.push(Op::Make, ty, parts))
}

fn part_type(types: &Types, whole: TypeId, index: u32) -> Result<TypeId> {
    match (types.part_count(whole), types[whole]) {
        (Some(count), _) if index < count => Ok(types.part(whole, index).ty),
        (None, Type::Array { element, .. } | Type::CoopMatrix(CoopMatrix { element, .. })) => {
            Ok(element)
        }
        _ => Err(Refusal::malformed(
            "an index names no part of its composite",
        )),
    }
}

fn extract(b: &mut Builder<'_, impl Context>, whole: Value, index: u32) -> Result<Value> {
    let ty = part_type(b.types(), b.ty(whole), index)?;
    Ok(match whole.as_constant() {
        None if b.types().coop_matrix(b.ty(whole)).is_some() => {
            let index = b.word(index);
            b.push_exactly(Op::ExtractDynamic, ty, &[whole, index])
        }
        // The only constant whose length the host can change is zero.
        Some(_) if b.types().part_count(b.ty(whole)).is_none() => b.zero(ty),
        _ => b.push(Op::Extract(index), ty, &[whole]),
    })
}

fn insert(
    b: &mut Builder<'_, impl Context>,
    whole: Value,
    path: &[u32],
    part: Value,
) -> Result<Value> {
    let ty = b.ty(whole);
    let part_type = (path.iter()).try_fold(ty, |ty, index| part_type(b.types(), ty, *index))?;
    if part_type != b.ty(part) || !b.types().is_data(ty) {
        return Err(wrong_operands(spirv::Op::CompositeInsert));
    } else if let ([lane], 2..) = (path, b.lanes(whole)) {
        let mut lanes = lanes_of(b, whole);
        lanes[*lane as usize] = part;
        return Ok(b.push(Op::Make, ty, &lanes));
    }
    let copy = b.variable(whole);
    let pointer = path.iter().fold(copy, |pointer, &index| {
        if let Type::Struct(_) = b.types()[b.pointee(pointer)] {
            return b.field(pointer, index);
        }
        let index = b.word(index);
        b.element(pointer, index)
    });
    b.store(pointer, part);
    Ok(b.load(copy))
}

fn shuffle(
    b: &mut Builder<'_, impl Context>,
    ty: TypeId,
    vectors: [Value; 2],
    lanes: &[u32],
) -> Option<Value> {
    let (types, count) = (b.types(), b.lanes(vectors[0]) + b.lanes(vectors[1]));
    let fits = vectors
        .iter()
        .all(|it| b.element_type(*it) == types.scalar(ty))
        && lanes.len() == types.lanes(ty).into()
        && lanes.len() > 1;
    let mut operands = SmallVec::<[Value; 8]>::from_slice(&vectors);
    for &lane in lanes {
        // A lane may be left undefined.
        let lane = if lane == u32::MAX { 0 } else { lane };
        operands.push((lane < count.into()).then(|| b.word(lane))?);
    }
    fits.then(|| b.push(Op::Shuffle, ty, &operands))
}
