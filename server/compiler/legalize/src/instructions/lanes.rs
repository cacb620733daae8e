//! OpenCL's functions whose code depends on the count of lanes.

use super::selection::Call;
use super::{Values, push_checked};
use crate::Builder;
use spvc_import::{Result, lanes_of};
use spvc_ir::{Math, Op, TypeId, Value, formula};

#[cfg(test)]
mod tests;

/// Of vectors of four, the product ignores the last lane and gives 0 there.
pub(super) fn cross(b: &mut Builder, call: &Call) -> Result<Value> {
    let operands = call.exactly::<2>()?;
    if !operands.iter().all(|it| matches!(b.lanes(*it), 3 | 4)) {
        return Err(call.wrong_operands());
    }
    let [x, y] = operands.map(|it| b.slice(it, 0..3));
    let product = push_checked(b, Op::Math(Math::Cross), b.ty(x), &[x, y])?;
    if b.lanes(operands[0]) == 3 {
        return Ok(product);
    }
    let ty = b.ty(operands[0]);
    let mut shuffle = vec![product, b.zero(ty)];
    shuffle.extend((0..4).map(|lane| b.word(lane)));
    Ok(b.push(Op::Shuffle, ty, &shuffle))
}

/// `shuffle` and `shuffle2`. The last operand has an index for each lane of the result, which counts
/// through the vectors before it, and wraps.
pub(super) fn shuffle(b: &mut Builder, call: &Call) -> Result<Value> {
    let ([vectors @ .., mask], 2..=3) = (call.operands, call.operands.len()) else {
        return Err(call.wrong_operands());
    };
    let (types, element) = (&b.types, b.types.scalar(call.ty));
    let is_source = |it: &Value| b.lanes(*it) > 1 && b.element_type(*it) == element;
    let is_mask = types.is_int(b.ty(*mask)) && b.lanes(*mask) == types.lanes(call.ty);
    if !is_mask || !vectors.iter().all(is_source) {
        return Err(call.wrong_operands());
    }

    let lanes: Values = vectors.iter().flat_map(|it| lanes_of(b, *it)).collect();
    let last = lanes.len() as u32 - 1;
    Ok(b.map_lanes(*mask, |b, index| {
        let index = formula!(b, And(Cast(index, { TypeId::U32 }), last));
        match b.known(index) {
            Some(index) => lanes[index as usize],
            None => choose(b, lanes.clone(), index),
        }
    }))
}

/// Selects by each bit of the index in turn, since a GPU keeps an array that is indexed in slow memory.
fn choose(b: &mut Builder, mut lanes: Values, index: Value) -> Value {
    let mut bit = 1_u32;
    while lanes.len() > 1 {
        let is_set = formula!(b, Ne(And(index, bit), 0));
        let select = |pair: &[Value]| b.select(is_set, pair[pair.len() - 1], pair[0]);
        (lanes, bit) = (lanes.chunks(2).map(select).collect(), bit * 2);
    }
    lanes[0]
}
