//! Gives the device's own loads, stores and products of matrices their pointers and strides, in the types
//! that memory is declared with.

use super::bytes::{Base, Bytes, unit_of};
use super::lvalue::Lvalue;
use crate::unit::Builder;
use spvc_ir::rewrite::Step;
use spvc_ir::{Cooperative, Lowered, Op, Order, TypeId, Value, formula};

/// `array` is the KIR type of the lvalue. The start and the stride are known to be aligned.
pub(super) fn access(
    b: &mut Builder<'_, '_>,
    step: &Step<'_>,
    lvalue: &Lvalue,
    array: TypeId,
) -> Value {
    let lowered = match step.op {
        Op::Cooperative(Cooperative::Load(order)) => Lowered::MatrixLoad(order),
        Op::Cooperative(Cooperative::Store(order)) => Lowered::MatrixStore(order),
        Op::Cooperative(Cooperative::MatVec(order)) => {
            return vector_product(b, step, lvalue, array, order);
        }
        op => unreachable!("{op:?} takes no pointer"),
    };
    let size = b.types.part(array, 1).offset;
    let pointer = match lvalue.element(b, array, step.operands[1]) {
        Lvalue::Bytes(bytes) => {
            let unit = match bytes.base {
                Base::Units(units) => unit_of(b, units).0,
                _ => TypeId::U32,
            };
            bytes.pointer_to(b, unit, b.types.scalar(unit))
        }
        Lvalue::Plain(pointer) | Lvalue::Mirror(pointer, _) => pointer,
        Lvalue::Nowhere => return b.zero(step.ty),
    };
    let declared = b.types.size(b.pointee(pointer));
    let stride = match declared <= size {
        true => formula!(b, Mul({ step.operands[2] }, { size / declared })),
        false => formula!(b, Shr({ step.operands[2] }, { (declared / size).ilog2() })),
    };
    b.push_exactly(
        Op::Lowered(lowered),
        step.ty,
        &[&[pointer, stride], &step.operands[3..]].concat(),
    )
}

/// The vectors may be too long for the target, so the instruction takes lanes and gives an array.
fn vector_product(
    b: &mut Builder<'_, '_>,
    step: &Step<'_>,
    lvalue: &Lvalue,
    array: TypeId,
    order: Order,
) -> Value {
    let size = b.types.part(array, 1).offset;
    let Lvalue::Bytes(
        bytes @ Bytes {
            base: Base::Units(units),
            ..
        },
    ) = lvalue.as_bytes()
    else {
        return b.zero(step.ty);
    };
    let offset = bytes.indexed(b, step.operands[1], size).distance(b);
    let mut operands = vec![units, offset, formula!(b, Mul({ step.operands[2] }, size))];
    let vector = step.operands[3];
    operands.extend((0..b.lanes(vector)).map(|lane| b.extract(vector, lane.into())));
    let (lanes, element) = (b.types.lanes(step.ty).into(), b.types.scalar(step.ty));
    let result = b.types.array(lanes, element);
    let result = b.push_exactly(Op::Lowered(Lowered::MatVec(order)), result, &operands);
    let lanes: Vec<_> = (0..lanes).map(|lane| b.extract(result, lane)).collect();
    b.concatenate(&lanes)
}
