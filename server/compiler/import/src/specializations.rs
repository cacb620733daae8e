//! Constants that follow from those that the host sets.
//!
//! KIR derives constants only in 32-bit scalars, and a size or an image's offset must be one. So a
//! vector is worked out lane by lane, and an integer of another width also as its low 32 bits.
//! Anything else becomes a function, which the driver works out when it loads the module.

use crate::constants::DERIVED;
use crate::formula::Sign;
use crate::importer::{Expression, Importer};
use crate::instruction::{Id, Instruction};
use crate::operations::single;
use crate::refusal::{Refusal, Result};
use rspirv::spirv::Op;
use spvc_ir::{Type, TypeId};

/// KIR derives no signed remainder, which Vulkan leaves undefined for negative operands.
const REMAINDER: &str = "sub($0, mul(div_unchecked($0, $1), $1))";

impl<'a> Importer<'_, 'a> {
    pub(crate) fn derived(&mut self, it: &Instruction<'a>, ty: TypeId) -> Result<Expression> {
        if let Some(lanes) = self.derived_lanes(it, ty)? {
            let whole = match &lanes[..] {
                [only] => only.clone(),
                _ => self.make(ty, &lanes),
            };
            self.derived_lanes.insert(it.id, lanes);
            return Ok(whole);
        }
        if let Some(word) = self.derived_word(it, ty) {
            let word =
                self.named_constant(format_args!("low{}", it.id), TypeId::U32, true, |_| {
                    Ok(word)
                })?;
            if self.types.bits(ty) == 32 {
                return Ok(self.cast(&word, ty));
            }
            self.low_words.insert(it.id, word);
        }
        self.named_constant(it.id, ty, false, |importer| importer.compute(it))
    }

    /// A constant as the `u32` that gives a length or a workgroup's size.
    pub(crate) fn size(&mut self, id: Id) -> Result<String> {
        self.constant(id)?;
        match self.extended_word(id, false) {
            Some(word) => Ok(word.text),
            None => refuse!(
                "a size follows from a specialization constant in a way that needs more or fewer \
                 than 32 bits, which cannot be retargeted"
            ),
        }
    }

    pub(crate) fn sizes(&mut self, constants: &[Id]) -> Result<Vec<String>> {
        constants.iter().map(|id| self.size(*id)).collect()
    }

    /// Of a vector; a scalar is its own one lane.
    fn constant_lanes(&mut self, id: Id) -> Result<Vec<Expression>> {
        let (whole, it) = (self.constant(id)?, self.source.definition(id)?);
        match it.op {
            _ if let Some(lanes) = self.derived_lanes.get(&id) => Ok(lanes.clone()),
            Op::ConstantComposite | Op::SpecConstantComposite if self.types.lanes(whole.ty) > 1 => {
                it.operands.iter().map(|id| self.constant(*id)).collect()
            }
            _ => Ok(self.lanes(&whole)),
        }
    }

    /// The result's lanes, if each is an earlier constant or can be derived as a 32-bit one.
    fn derived_lanes(
        &mut self,
        it: &Instruction<'a>,
        ty: TypeId,
    ) -> Result<Option<Vec<Expression>>> {
        let lane = |lanes: &[Expression], index: u32| {
            // A shuffle may leave a lane undefined.
            let lane = lanes.get(if index == u32::MAX { 0 } else { index as usize });
            lane.cloned()
                .ok_or_else(|| Refusal::malformed("an index names no lane"))
        };
        Ok(Some(match (it.op, it.operands) {
            (Op::CompositeExtract, &[mut whole, ref path @ ..]) => {
                let mut path = path;
                while let [index, rest @ ..] = path
                    && let stated = self.source.definition(whole)?
                    && matches!(stated.op, Op::ConstantComposite | Op::SpecConstantComposite)
                {
                    (whole, path) = (stated.word(*index as usize)?, rest);
                }
                match path {
                    [] => {
                        let word = self.low_words.get(&whole).cloned();
                        self.low_words.extend(word.map(|word| (it.id, word)));
                        self.constant_lanes(whole)?
                    }
                    [index]
                        if self.derived_lanes.contains_key(&whole)
                            && self.types.lanes(self.constant(whole)?.ty) > 1 =>
                    {
                        vec![lane(&self.derived_lanes[&whole], *index)?]
                    }
                    _ => return Ok(None),
                }
            }
            (Op::VectorShuffle, &[a, b, ref indices @ ..]) => {
                let both = [self.constant_lanes(a)?, self.constant_lanes(b)?].concat();
                indices
                    .iter()
                    .map(|it| lane(&both, *it))
                    .collect::<Result<_>>()?
            }
            (Op::CompositeInsert, &[part, whole, index]) if self.types.lanes(ty) > 1 => {
                let mut lanes = self.constant_lanes(whole)?;
                lane(&lanes, index)?;
                if let Some(lane) = lanes.get_mut(index as usize) {
                    *lane = self.constant(part)?;
                }
                lanes
            }
            (op, operands) if is_derivable(op) && self.types.is_scalar_or_vector(ty) => {
                let operands = operands.iter().map(|id| self.constant_lanes(*id));
                let (operands, scalar) =
                    (operands.collect::<Result<Vec<_>>>()?, self.types.scalar(ty));
                if !self.is_word(scalar)
                    || !operands.iter().flatten().all(|it| self.is_plain_word(it))
                {
                    return Ok(None);
                }
                let one = |index: usize| {
                    let operands: Vec<_> = operands
                        .iter()
                        .map(|it| it[index % it.len()].clone())
                        .collect();
                    let name = format!("{}_{index}", it.id);
                    self.named_constant(name, scalar, true, |it| {
                        it.derivation(op, &operands, scalar)
                    })
                };
                let lanes = operands.iter().map(Vec::len).max().unwrap_or(0);
                (0..lanes).map(one).collect::<Result<_>>()?
            }
            _ => return Ok(None),
        }))
    }

    fn derivation(&mut self, op: Op, operands: &[Expression], ty: TypeId) -> Result<String> {
        match (op, operands, single(op)) {
            (Op::SRem, ..) => self.formula((Sign::Signed, REMAINDER), operands, ty),
            (Op::SMod, [_, divisor], _) => {
                let text = self.formula((Sign::Signed, REMAINDER), operands, ty)?;
                let steps = "add($0, select(and(ne($0, 0), lt(xor($0, $1), 0)), $1, 0))";
                self.formula(
                    (Sign::Signed, steps),
                    &[Expression { text, ty }, divisor.clone()],
                    ty,
                )
            }
            (.., Some(formula)) => self.formula(formula, operands, ty),
            _ => Err(Refusal::malformed("a constant has the wrong operands")),
        }
    }

    /// The low 32 bits of an integer result, where those of its operands decide them. Above a
    /// narrower result they may be anything.
    fn derived_word(&mut self, it: &Instruction, ty: TypeId) -> Option<String> {
        use Op::*;
        if !matches!(self.types[ty], Type::Int { .. }) {
            return None;
        }
        let operands = match (it.op, it.operands) {
            (UConvert | SConvert, &[value]) => {
                return Some(self.extended_word(value, it.op == SConvert)?.text);
            }
            (Select, &[condition, a, b]) => {
                let condition = self
                    .constant(condition)
                    .ok()
                    .filter(|it| self.is_plain_word(it))?;
                vec![condition, self.raw_word(a)?, self.raw_word(b)?]
            }
            (ShiftLeftLogical, &[_, amount]) if self.source.number(amount)? >= 32 => return None,
            (UDiv | UMod | SDiv | SRem | SMod | ShiftRightLogical | ShiftRightArithmetic, both)
                if self.types.bits(ty) < 32 =>
            {
                let signed = !matches!(it.op, UDiv | UMod | ShiftRightLogical);
                let both = both.iter().map(|id| self.extended_word(*id, signed));
                both.collect::<Option<_>>()?
            }
            (
                IAdd | ISub | IMul | SNegate | Not | BitwiseAnd | BitwiseOr | BitwiseXor
                | ShiftLeftLogical,
                all,
            ) => all
                .iter()
                .map(|id| self.raw_word(*id))
                .collect::<Option<_>>()?,
            _ => return None,
        };
        self.derivation(it.op, &operands, TypeId::U32).ok()
    }

    /// A narrow integer is extended to fill the word.
    fn extended_word(&mut self, id: Id, signed: bool) -> Option<Expression> {
        let (mut word, bits) = (
            self.raw_word(id)?,
            self.types.bits(self.constant(id).ok()?.ty),
        );
        if let spare @ 1.. = 32_u16.saturating_sub(bits) {
            let ty = if signed { "i32" } else { "u32" };
            let raised = format!("cast<{ty}>(shl_unchecked({}, {spare}))", word.text);
            word.text = format!("cast<u32>(shr_unchecked({raised}, {spare}))");
        }
        Some(word)
    }

    fn raw_word(&mut self, id: Id) -> Option<Expression> {
        let (whole, ty) = (self.constant(id).ok()?, TypeId::U32);
        match self.source.number(id) {
            Some(number) => Some(Expression {
                text: self.literal(ty, number),
                ty,
            }),
            None if self.is_plain_word(&whole) => Some(self.cast(&whole, ty)),
            None => self.low_words.get(&id).cloned(),
        }
    }

    fn is_word(&self, ty: TypeId) -> bool {
        matches!(self.types[ty], Type::Bool | Type::Int { bits: 32, .. })
    }

    fn is_plain_word(&self, it: &Expression) -> bool {
        self.is_word(it.ty) && !it.text.contains(DERIVED)
    }
}

fn is_derivable(op: Op) -> bool {
    use Op::*;
    let is_comparison = (LogicalEqual..=SLessThanEqual).contains(&op);
    let is_bitwise = (ShiftRightLogical..=Not).contains(&op);
    is_comparison
        || is_bitwise
        || matches!(
            op,
            IAdd | ISub | IMul | SNegate | UDiv | SDiv | UMod | SRem | SMod
        )
}
