//! Spells out `dot`, `cross` and `matmul` of floats, in the order that KIR defines. The device's own
//! instructions stay for `@relaxed` and for the `native_` forms, unless the floats are emulated doubles.

#[cfg(test)]
mod tests;

use super::{is_soft_double, rewrite_math};
use crate::unit::{Builder, Unit};
use spvc_ir::Math::*;
use spvc_ir::{MathSet, Op, Type, TypeId, Value, formula};

const CONCERNED: MathSet = MathSet::of(&[Dot, Cross, MatMul, NativeDot, NativeCross, NativeMatMul]);

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    rewrite_math(unit, CONCERNED, |b, asked, ty, operands| {
        let (math, element, [x, y]) = (
            asked.without_native(),
            b.types.scalar(ty),
            [operands[0], operands[1]],
        );
        let is_devices = (math != asked || b.relaxed) && !is_soft_double(b, element);
        Some(match math {
            _ if is_devices || !b.types.is_float(element) => b.push(Op::Math(math), ty, operands),
            Dot => dot(b, x, y),
            Cross => {
                let [x_next, x_last, y_next, y_last] =
                    [(x, 1), (x, 2), (y, 1), (y, 2)].map(|(it, by)| rotated(b, it, by));
                formula!(b, Sub(Mul(x_next, y_last), Mul(x_last, y_next)))
            }
            _ => matrix_product(b, ty, x, y),
        })
    });
}

/// Both operands and the result may be matrices, or arrays of their columns.
pub(in crate::lower) fn matrix_product(
    b: &mut Builder<'_, '_>,
    ty: TypeId,
    left: Value,
    right: Value,
) -> Value {
    let is_vector = |it: Value| matches!(b.types[b.ty(it)], Type::Vector { .. });
    let times = match (is_vector(left), is_vector(right)) {
        (_, true) => return times_vector(b, left, right),
        (true, false) => dot,
        (false, false) => times_vector,
    };
    let results: Vec<_> = parts(b, right)
        .into_iter()
        .map(|it| times(b, left, it))
        .collect();
    b.push(Op::Make, ty, &results)
}

pub(in crate::lower) fn parts(b: &mut Builder<'_, '_>, whole: Value) -> Vec<Value> {
    let count = b.types.part_count(b.ty(whole)).unwrap_or(0);
    (0..count).map(|index| b.extract(whole, index)).collect()
}

fn dot(b: &mut Builder<'_, '_>, x: Value, y: Value) -> Value {
    let products = b.math(Mul, &[x, y]);
    b.push(Op::Math(ReduceAdd), b.element_type(x), &[products])
}

fn times_vector(b: &mut Builder<'_, '_>, matrix: Value, vector: Value) -> Value {
    let mut sum = None;
    for (column, factor) in parts(b, matrix).into_iter().zip(parts(b, vector)) {
        let factor = b.splat(factor, b.lanes(column));
        let term = b.math(Mul, &[column, factor]);
        sum = Some(sum.map_or(term, |sum| b.math(Add, &[sum, term])));
    }
    sum.expect("a matrix has columns")
}

fn rotated(b: &mut Builder<'_, '_>, vector: Value, by: u32) -> Value {
    let lanes = [0, 1, 2].map(|lane| b.extract(vector, (lane + by) % 3));
    b.concatenate(&lanes)
}
