//! Makes comparisons, `min`, `max` and `clamp` treat NaNs as KIR defines. A shader's driver may
//! assume that no operand is a NaN, so the bit pattern is tested as an integer. OpenCL makes no
//! such assumption, and there only `clamp` is rewritten.

#[cfg(test)]
mod tests;

use super::{rewrite_math, soft_float};
use crate::unit::{Builder, Unit};
use spvc_ir::Math::{self, *};
use spvc_ir::{Function, Instruction, MathSet, Op, Value, formula};

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    let concerned = match unit.is_kernel() || unit.relaxed {
        true => MathSet::of(&[Clamp]),
        false => MathSet::of(&[Clamp, Min, Max, Eq, Ne, Lt, Le, Gt, Ge]),
    };
    let is_concerned = |function: &Function| {
        let is_float = |it: &Instruction| {
            unit.types
                .is_float(function.type_of(function.operands(it)[0], &unit.constants))
        };
        let compares =
            |it: &&Instruction| matches!(it.op, Op::Math(math) if concerned.contains(math));
        function.math().intersects(concerned)
            && function
                .instructions()
                .iter()
                .filter(compares)
                .any(is_float)
    };
    if !unit.functions.iter().any(is_concerned) {
        return;
    }
    rewrite_math(unit, concerned, |b, math, _, operands| {
        if !b.types.is_float(b.ty(operands[0])) {
            return None;
        }
        let (x, y) = (operands[0], operands[1]);
        Some(match math {
            Clamp => {
                let raised = extreme(b, Max, x, y);
                extreme(b, Min, raised, operands[2])
            }
            Min | Max => extreme(b, math, x, y),
            _ => {
                let is_unordered = formula!(b, Or({ is_nan(b, x) }, { is_nan(b, y) }));
                let holds = b.compare(math, x, y);
                match math {
                    Ne => formula!(b, Or(holds, is_unordered)),
                    _ => formula!(b, And(holds, Not(is_unordered))),
                }
            }
        })
    });
}

fn extreme(b: &mut Builder<'_, '_>, math: Math, x: Value, y: Value) -> Value {
    let ordered = b.math(math, &[x, y]);
    if b.is_kernel() || b.relaxed {
        return ordered;
    }
    let unless_x = formula!(b, Select({ is_nan(b, y) }, x, ordered));
    formula!(b, Select({ is_nan(b, x) }, y, unless_x))
}

fn is_nan(b: &mut Builder<'_, '_>, float: Value) -> Value {
    match b.definition(float) {
        Some((Op::Math(Cast), &[source])) if b.types.is_int(b.ty(source)) => {
            let zero = b.zero(b.ty(float));
            soft_float::is_nan(b, zero)
        }
        _ => soft_float::is_nan(b, float),
    }
}
