//! The integer dot products, for a target that lacks them or their types.

use super::expansion::{link, routine};
use super::push_checked;
use super::selection::{Call, Selector};
use crate::Builder;
use rspirv::spirv::{self, Capability};
use spvc_import::{Result, with_sign};
use spvc_ir::{Math, Op, TypeId, Value};

#[cfg(test)]
mod tests;

pub(super) fn build(
    b: &mut Builder,
    selector: &mut Selector,
    op: spirv::Op,
    call: &Call,
) -> Result<Value> {
    use spirv::Op::{SDot, SDotAccSat, SUDot, UDot, UDotAccSat};
    let &[x, y, ref rest @ ..] = call.operands else {
        return Err(call.wrong_operands());
    };
    let input = match b.lanes(x) {
        1 => Capability::DotProductInput4x8BitPacked,
        _ => Capability::DotProductInputAll,
    };
    let target = selector.target;
    if target.has(Capability::DotProduct) && target.has(input) && selector.has_exactly(b, call) {
        return selector.pass_through(b, call);
    } else if ![b.ty(x), b.ty(y), call.ty]
        .iter()
        .all(|it| b.types.is_int(*it))
    {
        return Err(call.wrong_operands());
    }

    let (x_is_signed, y_is_signed) = match op {
        SDot | SDotAccSat => (true, true),
        UDot | UDotAccSat => (false, false),
        _ => (true, false),
    };
    let bits = b.types.bits(call.ty);
    let element = b.types.int(bits, x_is_signed);
    let x = extend(b, x, x_is_signed, element)?;
    let y = extend(b, y, y_is_signed, element)?;
    match (op, rest) {
        (SDot | UDot | SUDot, _) => link(b, routine("integer_dot"), &[x, y], call),
        (_, &[sum, ..]) => link(b, routine("integer_dot_add_sat"), &[x, y, sum], call),
        _ => Err(call.wrong_operands()),
    }
}

/// A factor as a vector of `element`. A scalar is four packed bytes.
fn extend(b: &mut Builder, mut factor: Value, signed: bool, element: TypeId) -> Result<Value> {
    if b.lanes(factor) == 1 {
        let byte = b.types.int(8, signed);
        let bytes = b.types.vector(4, byte);
        factor = push_checked(b, Op::Math(Math::Bitcast), bytes, &[factor])?;
    }
    let factor = with_sign(b, factor, signed);
    Ok(b.cast(factor, element))
}
