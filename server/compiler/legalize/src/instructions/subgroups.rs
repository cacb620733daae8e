//! The subgroup instructions that KIR has, and so can give to any width and any API.

use super::expansion::{Sign, cast_integers};
use super::selection::{Call, Selector};
use super::{Values, push_checked};
use crate::Builder;
use rspirv::spirv::{self, Scope};
use spvc_import::{Result, with_sign};
use spvc_ir::{Imported, Math, Op, Query, Scan, Subgroup, TypeId, Value, formula};

#[cfg(test)]
mod tests;

/// By the number of a group operation.
const SCANS: [Scan; 3] = [Scan::Whole, Scan::Inclusive, Scan::Exclusive];

#[derive(Clone, Copy)]
pub(super) enum Operation {
    /// It takes the same operands as KIR's, after the scope.
    Simple(Subgroup),
    /// A reduction or a scan.
    Combine(Math, Sign),
}

impl Operation {
    pub(super) fn of(op: spirv::Op) -> Option<Self> {
        use Operation::{Combine, Simple};
        use Sign::{Either, Signed, Unsigned};
        use spirv::Op::*;
        Some(match op {
            GroupNonUniformElect => Simple(Subgroup::Elect),
            GroupNonUniformAll | GroupAll => Simple(Subgroup::All),
            GroupNonUniformAny | GroupAny => Simple(Subgroup::Any),
            GroupNonUniformBallot => Simple(Subgroup::Ballot),
            GroupNonUniformBroadcast | GroupBroadcast => Simple(Subgroup::Broadcast),
            GroupNonUniformBroadcastFirst => Simple(Subgroup::BroadcastFirst),
            GroupNonUniformShuffle => Simple(Subgroup::Shuffle),
            GroupNonUniformShuffleXor => Simple(Subgroup::ShuffleXor),
            GroupNonUniformShuffleUp => Simple(Subgroup::ShuffleUp),
            GroupNonUniformShuffleDown => Simple(Subgroup::ShuffleDown),

            GroupNonUniformIAdd | GroupIAdd => Combine(Math::Add, Either),
            GroupNonUniformFAdd | GroupFAdd => Combine(Math::Add, Either),
            GroupNonUniformIMul | GroupNonUniformFMul => Combine(Math::Mul, Either),
            GroupNonUniformSMin | GroupSMin => Combine(Math::Min, Signed),
            GroupNonUniformUMin | GroupUMin => Combine(Math::Min, Unsigned),
            GroupNonUniformFMin | GroupFMin => Combine(Math::Min, Either),
            GroupNonUniformSMax | GroupSMax => Combine(Math::Max, Signed),
            GroupNonUniformUMax | GroupUMax => Combine(Math::Max, Unsigned),
            GroupNonUniformFMax | GroupFMax => Combine(Math::Max, Either),
            GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => Combine(Math::And, Either),
            GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => Combine(Math::Or, Either),
            GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => Combine(Math::Xor, Either),
            _ => return None,
        })
    }
}

pub(super) fn build(
    b: &mut Builder,
    selector: &mut Selector,
    operation: Operation,
    call: &Call,
) -> Result<Value> {
    let scope = call.operands.first().and_then(|it| b.known(*it));
    let is_workgroup =
        scope == Some(Scope::Workgroup as u64) && b.is_kernel && !selector.is_same_family;
    match operation {
        _ if is_workgroup => in_workgroup(b, operation, call),
        _ if scope != Some(Scope::Subgroup as u64) => selector.pass_through(b, call),
        Operation::Simple(subgroup) => simple(b, selector, subgroup, call),
        Operation::Combine(math, sign) => combine(b, selector, math, sign, call),
    }
}

fn in_workgroup(b: &mut Builder, operation: Operation, call: &Call) -> Result<Value> {
    let (subgroup, operands) = match (operation, call.operands) {
        (Operation::Simple(it @ (Subgroup::All | Subgroup::Any)), &[_, flag])
            if b.ty(flag) == TypeId::BOOL =>
        {
            (it, vec![flag])
        }
        (Operation::Simple(Subgroup::Broadcast), &[_, value, id])
            if b.types.is_int(b.ty(id)) && b.lanes(id) <= 3 =>
        {
            let (id, mut index) = (b.cast(id, TypeId::U32), b.word(0));
            for axis in (0..b.lanes(id) as u8).rev() {
                let size = b.push_exactly(Op::Query(Query::GroupSize, axis), TypeId::U32, &[]);
                let along = b.extract(id, axis.into());
                index = formula!(b, Add(Mul(index, size), along));
            }
            (Subgroup::Shuffle, vec![value, index])
        }
        (Operation::Combine(math, sign), &[_, scan, value])
            if let Some(&scan) = b.known(scan).and_then(|it| SCANS.get(it as usize)) =>
        {
            (
                Subgroup::Combine(math, scan),
                vec![with_sign(b, value, sign == Sign::Signed)],
            )
        }
        _ => return Err(call.wrong_operands()),
    };
    let ty = b.ty(operands[0]);
    let result = b.push_exactly(Op::Imported(Imported::Workgroup(subgroup)), ty, &operands);
    let result = cast_integers(b, result, call.ty).filter(|_| b.types.is_scalar_or_vector(ty));
    result.ok_or_else(|| call.wrong_operands())
}

fn simple(
    b: &mut Builder,
    selector: &mut Selector,
    mut subgroup: Subgroup,
    call: &Call,
) -> Result<Value> {
    let mut operands = Values::from_slice(&call.operands[1..]);
    if let Some(lane) = operands.get_mut(1) {
        // KIR broadcasts only from a constant lane.
        if subgroup == Subgroup::Broadcast && lane.as_constant().is_none() {
            if selector.is_same_family {
                return selector.pass_through(b, call);
            }
            subgroup = Subgroup::Shuffle;
        }
        *lane = cast_integers(b, *lane, TypeId::U32).ok_or_else(|| call.wrong_operands())?;
    }
    push_checked(b, Op::Subgroup(subgroup), call.ty, &operands)
}

fn combine(
    b: &mut Builder,
    selector: &mut Selector,
    math: Math,
    sign: Sign,
    call: &Call,
) -> Result<Value> {
    let &[_, group_operation, mut value, ..] = call.operands else {
        return Err(call.wrong_operands());
    };
    if sign != Sign::Either {
        value = with_sign(b, value, sign == Sign::Signed);
    }
    let ty = b.ty(value);
    let result = match b
        .known(group_operation)
        .and_then(|it| SCANS.get(it as usize))
    {
        Some(&scan) => push_checked(b, Op::Subgroup(Subgroup::Combine(math, scan)), ty, &[value])?,
        // KIR has no clusters. The operand has the right sign now, in case it is widened.
        None => {
            let mut operands = Values::from_slice(call.operands);
            operands[2] = value;
            let call = call.with_operands(&operands);
            selector.pass_through(b, &Call { ty, ..call })?
        }
    };
    cast_integers(b, result, call.ty).ok_or_else(|| call.wrong_operands())
}
