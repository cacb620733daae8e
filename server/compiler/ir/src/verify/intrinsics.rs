//! Checks the operations on images, derivatives and subgroups.

use super::{Verified, Verifier};
use crate::rules::{self, OperandClass, message};
use crate::{ImageOp, Math, Op, Subgroup, Type, TypeId, Value};

impl Verifier<'_> {
    pub(super) fn image(&self, op: ImageOp, ty: TypeId, types: &[TypeId]) -> Verified<bool> {
        let Some((&handle, rest)) = types.split_first() else {
            return Ok(false);
        };
        if op == ImageOp::Combine {
            let has_sampler = matches!(rest, [it] if self.types[*it] == Type::Sampler);
            return Ok(has_sampler && self.types[ty] == Type::SampledImage(handle));
        }
        let Some((image, has_sampler)) = self.types.image_of(handle) else {
            return Err(self.wrong_type(op, "an image", handle));
        };
        if let Some(wanted) = rules::image_wanted(op, image, has_sampler) {
            return Err(self.wrong_type(op, wanted, handle));
        }
        let is_texel = |it| self.is_vector_of(it, 4, image.channel);
        let is_coordinate = |it| self.is_vector_of(it, image.coordinates(false), TypeId::I32);
        // The last operand is a level or a sample's number.
        let has_last = image.has_levels() || (image.multisampled && op != ImageOp::Size);
        let fixed = match rest {
            _ if op == ImageOp::Sample || !has_last => rest,
            [fixed @ .., TypeId::I32] => fixed,
            _ => return Ok(false),
        };
        Ok(match (op, fixed) {
            (ImageOp::Sample, &[point] | &[point, TypeId::F32]) => {
                self.is_vector_of(point, image.coordinates(true), TypeId::F32) && is_texel(ty)
            }
            (ImageOp::Fetch | ImageOp::Load, &[at]) => is_coordinate(at) && is_texel(ty),
            (ImageOp::Store, &[at, texel]) => {
                is_coordinate(at) && is_texel(texel) && ty == TypeId::VOID
            }
            (ImageOp::Size, []) => self.is_vector_of(ty, image.extents(), TypeId::U32),
            _ => false,
        })
    }

    /// Gives the result's type.
    pub(super) fn derivative(&self, op: Op, value: TypeId) -> Verified<TypeId> {
        let lanes = self.types.lanes(value);
        match lanes <= 4 && self.is_vector_of(value, lanes, TypeId::F32) {
            true => Ok(value),
            false => Err(self.wrong_type(op, message::DERIVATIVE_OPERAND, value)),
        }
    }

    pub(super) fn subgroup(
        &self,
        subgroup: Subgroup,
        ty: TypeId,
        operands: &[Value],
        types: &[TypeId],
    ) -> Verified<bool> {
        use Math::{Add, And, Max, Min, Mul, Or, Xor};
        use Subgroup::*;
        let class = match (subgroup, types) {
            (Elect, []) | (All | Any, [TypeId::BOOL]) => return Ok(ty == TypeId::BOOL),
            (Ballot, [TypeId::BOOL]) => return Ok(self.is_vector_of(ty, 4, TypeId::U32)),
            (Combine(math @ (Add | Mul | Min | Max | And | Or | Xor), _), [_]) => {
                OperandClass::of(math).0
            }
            (Broadcast, [_, TypeId::U32]) => {
                self.require(operands[1].as_constant().is_some(), message::BROADCAST_LANE)?;
                OperandClass::Any
            }
            (BroadcastFirst, [_])
            | (Shuffle | ShuffleXor | ShuffleUp | ShuffleDown, [_, TypeId::U32]) => {
                OperandClass::Any
            }
            _ => return Ok(false),
        };
        self.require_class(class, Op::Subgroup(subgroup), types[0])?;
        Ok(ty == types[0])
    }
}
