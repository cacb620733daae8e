//! Checks the operands and result of an instruction that is not control flow.
//!
//! A check gives `Ok(false)` for types that simply do not fit, and an error where it can say more.

use super::{Verified, Verifier, VerifyError};
use crate::limits::MAX_LANES;
use crate::rules::{cooperative, message};
use crate::{Constant, FunctionId, Op, Type, TypeId, Value};

impl Verifier<'_> {
    /// `types` are those of the operands.
    #[inline]
    pub(super) fn operation(
        &self,
        op: Op,
        ty: TypeId,
        operands: &[Value],
        types: &[TypeId],
    ) -> Verified<bool> {
        Ok(match (op, types) {
            (Op::Math(math), _) => self.math(math, ty, types)?,
            (Op::Make, _) => self.make(ty, types)?,
            (Op::Extract(_), &[whole]) if self.types.coop_matrix(whole).is_some() => false,
            (Op::Extract(index), &[whole]) => self.part_type(whole, index)? == Some(ty),
            (Op::ExtractDynamic, &[whole, TypeId::U32]) => {
                self.element_type(whole, operands[1])? == Some(ty)
            }
            (Op::Shuffle, &[a, b, ..]) => self.shuffle(ty, [a, b], &operands[2..])?,
            (Op::Specialization(index), []) => {
                let found = self.module.specializations.get(index as usize);
                // A lowering may widen it.
                found.is_some_and(|it| !self.is_strict || self.constants.ty(it.default) == ty)
            }
            (Op::Call(callee), _) => self.call(callee, ty, types)?,
            (Op::Raw(index), _) => {
                let Some(name) = self.module.raw_instructions.get(index as usize) else {
                    return Ok(false);
                };
                self.text(name)?;
                if ty != TypeId::VOID {
                    self.require_value(ty, "an instruction's result")?;
                }
                !types.contains(&TypeId::VOID)
            }
            (Op::Barrier | Op::SubgroupBarrier | Op::Discard, []) => ty == TypeId::VOID,
            (Op::Query(query, axis), []) => {
                self.within(axis, 0..=2, "axis")?;
                ty == TypeId::U32 && (axis == 0 || query.has_axes())
            }
            (Op::Image(op), _) => self.image(op, ty, types)?,
            (Op::Derivative(_), &[value]) => self.derivative(op, value)? == ty,
            (Op::Subgroup(subgroup), _) => self.subgroup(subgroup, ty, operands, types)?,
            (Op::Cooperative(it), _) if self.is_strict => {
                match cooperative::problem(self.types, it, ty, types) {
                    Some(problem) => return Err(self.error(problem)),
                    None => true,
                }
            }
            // The types of imported and lowered memory follow other rules.
            (Op::Cooperative(_), _) => !types.is_empty(),
            (Op::Lowered(lowered), _) => !self.is_strict && self.lowered(lowered, ty, types)?,
            (Op::Imported(_), _) => !self.is_strict,
            _ => self.memory(op, ty, operands, types)?,
        })
    }

    #[cold]
    pub(super) fn mismatch(&self, op: Op, ty: TypeId, types: &[TypeId]) -> Box<VerifyError> {
        const MOST_SHOWN: usize = 8;
        let mut shown: Vec<_> = types
            .iter()
            .take(MOST_SHOWN)
            .map(|it| self.show(*it))
            .collect();
        shown.extend((types.len() > MOST_SHOWN).then(|| "...".to_owned()));
        let (shown, result) = (shown.join(", "), self.show(ty));
        self.error(format!(
            "this `{op}` cannot take ({shown}) and give {result}"
        ))
    }

    /// The number of a constant `u32`.
    pub(super) fn known_word(&self, value: Value) -> Option<u32> {
        let constant = value.as_constant()?;
        match (self.constants.ty(constant), &self.constants[constant]) {
            (TypeId::U32, Constant::Bits(bits)) => Some(*bits as u32),
            _ => None,
        }
    }

    /// The type of a field, lane, column or element; `None` if `whole` has no parts.
    pub(super) fn part_type(&self, whole: TypeId, index: u32) -> Verified<Option<TypeId>> {
        if let Type::Struct(id) = self.types[whole] {
            return Ok(self.types.fields(id).get(index as usize).map(|it| it.ty));
        }
        self.index_within(index, self.types.part_count(whole))?;
        Ok(self.types.element(whole).map(|it| it.0))
    }

    /// The type of a lane, column or element; `None` if `whole` cannot be indexed.
    pub(super) fn element_type(&self, whole: TypeId, index: Value) -> Verified<Option<TypeId>> {
        self.constant_index(index, self.types.part_count(whole))?;
        Ok(self.types.element(whole).map(|it| it.0))
    }

    pub(super) fn constant_index(&self, index: Value, length: Option<u32>) -> Verified {
        // In a lowering, an index that is out of range at run time may fold to a constant.
        match self.known_word(index).filter(|_| self.is_strict) {
            Some(index) => self.index_within(index, length),
            None => Ok(()),
        }
    }

    fn index_within(&self, index: u32, length: Option<u32>) -> Verified {
        match length.unwrap_or(u32::MAX) {
            length if index < length => Ok(()),
            length => Err(self.error(format!(
                "the index {index} is out of range: the length is {length}"
            ))),
        }
    }

    fn make(&self, ty: TypeId, parts: &[TypeId]) -> Verified<bool> {
        let types = self.types;
        self.require_value(ty, "made here")?;
        if let (Type::Vector { lanes, element }, false) = (types[ty], self.is_strict) {
            let is_piece =
                |it: &TypeId| types.is_scalar_or_vector(*it) && types.scalar(*it) == element;
            let total: usize = parts.iter().map(|it| usize::from(types.lanes(*it))).sum();
            return Ok(parts.iter().all(is_piece) && total == lanes.into());
        }
        Ok(types.part_count(ty) == Some(parts.len() as u32)
            && (0..)
                .zip(parts)
                .all(|(index, part)| types.part(ty, index).ty == *part))
    }

    fn shuffle(&self, ty: TypeId, vectors: [TypeId; 2], indices: &[Value]) -> Verified<bool> {
        let types = self.types;
        let [first, second] = vectors.map(|it| u32::from(types.lanes(it)));
        let element = types.scalar(vectors[0]);
        let are_alike = first > 1 && second > 1 && types.scalar(vectors[1]) == element;
        self.require(are_alike, message::SHUFFLE_OPERANDS)?;
        for index in indices {
            match self.known_word(*index) {
                Some(index) => self.within(index, 0..=first + second - 1, "lane")?,
                None => return Ok(false),
            }
        }
        let lanes = indices.len();
        Ok((2..=MAX_LANES.into()).contains(&lanes) && self.is_vector_of(ty, lanes as u16, element))
    }

    fn call(&self, callee: FunctionId, ty: TypeId, arguments: &[TypeId]) -> Verified<bool> {
        let Some(callee) = self.functions.get(callee.index()) else {
            return Err(self.error("this calls a function that the module does not have"));
        };
        let parameters = callee.parameters();
        let mut pairs = parameters.iter().zip(arguments);
        Ok(ty == callee.result
            && parameters.len() == arguments.len()
            && pairs.all(|(parameter, argument)| self.is_same(parameter.ty, *argument)))
    }

    /// Whether two types are equal. In lowered code, a pointer may be read-only or not.
    pub(super) fn is_same(&self, a: TypeId, b: TypeId) -> bool {
        let target = |it| self.types.target_of(it);
        a == b || (!self.is_strict && target(a).is_some() && target(a) == target(b))
    }

    /// Whether `ty` has these lanes. One lane is a scalar.
    #[inline]
    pub(super) fn is_vector_of(&self, ty: TypeId, lanes: u16, element: TypeId) -> bool {
        match lanes {
            1 => ty == element,
            _ => self.types[ty] == Type::Vector { lanes, element },
        }
    }
}
