//! Finds that an instruction's result is a value that there is already. Lowerings rely on this to
//! take apart what they put together, and to drop the terms that a constant makes idle.

use crate::builder::Builder;
use spvc_ir::{Math, Op, TypeId, Value};

pub(crate) fn simplify(
    b: &mut Builder<'_, '_>,
    op: Op,
    ty: TypeId,
    operands: &[Value],
) -> Option<Value> {
    match (op, operands) {
        (Op::Extract(index), &[whole]) => part_of(b, whole, index),
        (Op::Math(Math::Select), &[condition, a, other]) => match b.known(condition) {
            Some(0) => Some(other),
            Some(_) => Some(a),
            None => (a == other).then_some(a),
        },
        (Op::Math(math), &[x, y]) if !b.types.is_float(ty) => {
            let commutes = matches!(math, Math::Add | Math::Mul | Math::And | Math::Or | Math::Xor);
            let swapped = commutes.then(|| identity(b, math, y, x)).flatten();
            swapped.or_else(|| identity(b, math, x, y))
        }
        _ => None,
    }
}

fn part_of(b: &Builder<'_, '_>, whole: Value, index: u32) -> Option<Value> {
    match b.definition(whole)? {
        (Op::Make, parts) if b.types.part_count(b.ty(whole)) == Some(parts.len() as u32) => {
            Some(parts[index as usize])
        }
        (Op::Math(Math::Splat), &[lane]) => Some(lane),
        _ => None,
    }
}

fn identity(b: &Builder<'_, '_>, math: Math, value: Value, constant: Value) -> Option<Value> {
    use Math::*;
    match (math, b.known(constant)?) {
        (Add | Sub | Or | Xor | Shl | Shr | ShlUnchecked | ShrUnchecked, 0) => Some(value),
        (Mul, 1) => Some(value),
        (Mul | And, 0) => Some(constant),
        _ => None,
    }
}
