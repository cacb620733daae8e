//! Simplifies extracts, constructions and shuffles by tracing each lane to its source.

use crate::build::{Builder, Context};
use crate::{Math, Op, TypeId, Value};
use smallvec::SmallVec;

/// Longer vectors are left until they are split, so that no search here grows with their length.
const MOST_LANES: u16 = 16;

/// A vector and one of its lanes, or a scalar and 0.
type Lane = (Value, u32);
type Lanes = SmallVec<[Lane; MOST_LANES as usize]>;

pub(super) fn extract(
    b: &mut Builder<'_, impl Context>,
    ty: TypeId,
    whole: Value,
    index: u32,
) -> Option<Value> {
    match b.definition(whole)? {
        (Op::Make, parts) if b.types().part_count(b.ty(whole)) == Some(parts.len() as u32) => {
            Some(parts[index as usize])
        }
        (Op::Math(Math::Splat), &[lane]) => Some(lane),
        (Op::Shuffle, operands) => {
            let (vector, lane) = shuffled(b, operands, index as usize)?;
            let op = Op::Extract(lane);
            // One step, since a chain of shuffles may be of any length.
            Some(match b.definition(vector) {
                Some((Op::Shuffle, _)) => b.push_exactly(op, ty, &[vector]),
                _ => b.push(op, ty, &[vector]),
            })
        }
        _ => None,
    }
}

pub(super) fn make(
    b: &mut Builder<'_, impl Context>,
    ty: TypeId,
    parts: &[Value],
) -> Option<Value> {
    if let 2..=MOST_LANES = b.types().lanes(ty) {
        let lanes_of = |&part: &Value| (0..b.types().lanes(b.ty(part))).map(move |it| (part, it));
        let lanes = parts.iter().flat_map(lanes_of);
        let lanes = lanes.map(|(part, lane)| (part, lane.into())).collect();
        return Some(gather(b, ty, lanes));
    }
    let whole = *b.definition(*parts.first()?)?.1.first()?;
    let is_its_part = |(index, part): (u32, &Value)| {
        b.definition(*part) == Some((Op::Extract(index), &[whole][..]))
    };
    (b.ty(whole) == ty && (0..).zip(parts).all(is_its_part)).then_some(whole)
}

pub(super) fn shuffle(
    b: &mut Builder<'_, impl Context>,
    ty: TypeId,
    operands: &[Value],
) -> Option<Value> {
    let count = Some(b.types().lanes(ty)).filter(|it| *it <= MOST_LANES)?;
    let lanes = (0..count.into()).map(|lane| shuffled(b, operands, lane));
    let lanes = lanes.collect::<Option<_>>()?;
    Some(gather(b, ty, lanes))
}

/// Where a lane of a shuffle's result comes from.
fn shuffled(b: &Builder<'_, impl Context>, operands: &[Value], lane: usize) -> Option<Lane> {
    let index = b.known(operands[2 + lane])? as u32;
    let in_second = index.checked_sub(b.types().lanes(b.ty(operands[0])).into());
    Some(in_second.map_or((operands[0], index), |lane| (operands[1], lane)))
}

/// Builds a vector from lanes in a form that every driver takes: an existing vector, a shuffle of
/// two vectors of one type, or a construction from scalars.
fn gather(b: &mut Builder<'_, impl Context>, ty: TypeId, given: Lanes) -> Value {
    let lanes: Lanes = given.iter().map(|lane| origin(b, *lane)).collect();
    let first = lanes[0].0;
    if b.ty(first) == ty && (0..).zip(&lanes).all(|(at, it)| *it == (first, at)) {
        return first;
    }
    let (op, operands) = match as_shuffle(b, &lanes).or_else(|| as_shuffle(b, &given)) {
        Some(operands) => (Op::Shuffle, operands),
        None => {
            let scalars = lanes.iter().map(|&(source, lane)| b.extract(source, lane));
            (Op::Make, scalars.collect())
        }
    };
    match operands.iter().all(|it| it.as_constant().is_some()) {
        true => b.push(op, ty, &operands),
        false => b.push_exactly(op, ty, &operands),
    }
}

/// The operands of a shuffle, if the lanes come from one or two vectors of one type.
fn as_shuffle(b: &mut Builder<'_, impl Context>, lanes: &[Lane]) -> Option<SmallVec<[Value; 8]>> {
    let first = lanes[0].0;
    let mut sources = lanes.iter().map(|lane| lane.0);
    let second = sources.clone().find(|it| *it != first).unwrap_or(first);
    let length = u32::from(b.types().lanes(b.ty(first)));
    let are_alike = length > 1 && b.ty(second) == b.ty(first);
    (are_alike && sources.all(|it| it == first || it == second)).then(|| {
        let index = |&(source, lane): &Lane| lane + if source == first { 0 } else { length };
        let indices = lanes.iter().map(|lane| b.word(index(lane)));
        [first, second].into_iter().chain(indices).collect()
    })
}

fn origin(b: &Builder<'_, impl Context>, (value, lane): Lane) -> Lane {
    let count = b.types().lanes(b.ty(value)).into();
    let (value, lane) = match b.definition(value) {
        Some((Op::Make, parts)) if parts.len() == count => (parts[lane as usize], 0),
        Some((Op::Math(Math::Splat), &[scalar])) => (scalar, 0),
        Some((Op::Shuffle, all)) => shuffled(b, all, lane as usize).unwrap_or((value, lane)),
        _ => (value, lane),
    };
    match b.definition(value) {
        Some((Op::Extract(lane), &[vector])) if b.types().lanes(b.ty(vector)) > 1 => (vector, lane),
        _ => (value, lane),
    }
}
