//! Checks the types of the operations on numbers.

use super::{Verified, Verifier};
use crate::rules::{self, OperandClass, message};
use crate::{Math, Type, TypeId};

impl Verifier<'_> {
    #[inline]
    pub(super) fn math(&self, math: Math, ty: TypeId, operands: &[TypeId]) -> Verified<bool> {
        use Math::*;
        let (types, (class, count)) = (self.types, OperandClass::of(math));
        if operands.len() != count {
            return Ok(false);
        }
        let (first, rest) = (operands[0], &operands[1..]);
        match math {
            Select => return self.select(first, ty, rest),
            Transpose | MatMul | NativeMatMul => {
                return Ok(self.matrix_math(math, ty, first, operands[count - 1]));
            }
            _ => self.require_class(class, math, first)?,
        }
        let lanes = types.lanes(first);
        let rest_fits = match math.takes_amount() {
            // Lowered for OpenCL, an amount has the width of what it moves.
            true if !self.is_strict => types.is_int(rest[0]) && types.lanes(rest[0]) == lanes,
            true => self.is_vector_of(rest[0], lanes, TypeId::U32),
            false => rest.iter().all(|it| *it == first),
        };
        let result_fits = match math {
            Cast | CastUnchecked | Bitcast => self.cast(math, first, ty),
            Splat => lanes == 1 && types.lanes(ty) > 1 && types.scalar(ty) == first,
            ByteSwap if !types.bits(first).is_multiple_of(8) => {
                return Err(self.wrong_type(math, "a width that is a multiple of 8", first));
            }
            Cross | NativeCross if lanes != 3 => {
                return Err(self.wrong_type(math, "vectors of 3", first));
            }
            Eq | Ne | Lt | Le | Gt | Ge => self.is_vector_of(ty, lanes, TypeId::BOOL),
            Clz | Ctz | Popcount => self.is_vector_of(ty, lanes, TypeId::U32),
            _ if math.keeps_type() => ty == first,
            _ if math.overflowing().is_some() => self.is_overflow_pair(ty, first),
            _ if lanes == 1 => return Err(self.wrong_type(math, "vectors", first)),
            _ => ty == types.scalar(first),
        };
        Ok(rest_fits && result_fits)
    }

    #[inline]
    pub(super) fn require_class(
        &self,
        class: OperandClass,
        name: impl std::fmt::Display,
        ty: TypeId,
    ) -> Verified {
        match class.includes(self.types, ty) {
            true => Ok(()),
            false => Err(self.wrong_type(name, class.name(), ty)),
        }
    }

    fn select(&self, condition: TypeId, ty: TypeId, choices: &[TypeId]) -> Verified<bool> {
        self.require(
            rules::is_selectable(self.types, ty),
            message::SELECTED_SPECIALIZED,
        )?;
        self.require_data(ty, "selected")?;
        let by_lane = || self.is_vector_of(condition, self.types.lanes(ty), TypeId::BOOL);
        Ok(choices == [ty, ty] && (condition == TypeId::BOOL || by_lane()))
    }

    fn cast(&self, math: Math, from: TypeId, to: TypeId) -> bool {
        let types = self.types;
        let keeps_lanes = types.lanes(from) == types.lanes(to);
        OperandClass::Number.includes(types, to)
            && (from != to || !self.is_strict)
            && match math {
                Math::Cast => keeps_lanes,
                Math::CastUnchecked => keeps_lanes && types.is_float(from) && types.is_int(to),
                _ => !types.is_bool(from) && types.total_bits(from) == types.total_bits(to),
            }
    }

    fn is_overflow_pair(&self, pair: TypeId, value: TypeId) -> bool {
        let types = self.types;
        let Type::Struct(id) = types[pair] else {
            return false;
        };
        let [first, flag] = types.fields(id) else {
            return false;
        };
        let flag_offset = types.size(value).next_multiple_of(types.alignment(flag.ty));
        first.ty == value
            && self.is_vector_of(flag.ty, types.lanes(value), TypeId::BOOL)
            && (first.offset, flag.offset) == (0, flag_offset)
    }

    fn matrix_math(&self, math: Math, ty: TypeId, a: TypeId, b: TypeId) -> bool {
        let element = self.types.scalar(a);
        match (rules::matrix_result(self.types, math, a, b), self.types[ty]) {
            (Some((1, lanes) | (lanes, 1)), _) => self.is_vector_of(ty, lanes, element),
            (Some((wanted, rows)), Type::Matrix { columns, column }) => {
                columns == wanted && self.is_vector_of(column, rows, element)
            }
            _ => false,
        }
    }
}
