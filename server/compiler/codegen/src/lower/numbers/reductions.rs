//! Removes the reductions, and each `dot` that is not of 2 to 4 floats.

#[cfg(test)]
mod tests;

use super::rewrite_math;
use super::vectors::VectorSplitter;
use crate::unit::{Builder, Unit};
use spvc_ir::Math::{self, *};
use spvc_ir::{MathSet, Value};

const REMOVED: MathSet = MathSet::of(&[
    Dot, ReduceAdd, ReduceMul, ReduceMin, ReduceMax, ReduceAnd, ReduceOr, ReduceXor,
]);

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    rewrite_math(unit, REMOVED, |b, math, ty, operands| {
        match math.reduced() {
            Some(step) => Some(reduce(b, step, operands[0])),
            None if b.types.is_float(ty) && b.lanes(operands[0]) <= 4 => None,
            None => {
                let products = b.math(Mul, operands);
                Some(reduce(b, Add, products))
            }
        }
    });
}

fn reduce(b: &mut Builder<'_, '_>, step: Math, vector: Value) -> Value {
    let lanes = b.lanes(vector);
    let is_associative = !b.types.is_float(b.ty(vector));
    // The widest piece that the vector holds twice.
    let width = match is_associative && lanes >= 4 {
        true => VectorSplitter::of(b).first_piece(1 << (lanes / 2).ilog2()),
        false => 1,
    };
    let (lanes, width) = (u32::from(lanes), u32::from(width));
    let mut total = b.slice(vector, 0..width);
    for piece in 1..lanes / width {
        let next = b.slice(vector, piece * width..(piece + 1) * width);
        total = b.math(step, &[total, next]);
    }
    if width > 1 {
        total = reduce(b, step, total);
    }
    if lanes % width > 0 {
        let rest = b.slice(vector, lanes - lanes % width..lanes);
        let rest = reduce(b, step, rest);
        total = b.math(step, &[total, rest]);
    }
    total
}
