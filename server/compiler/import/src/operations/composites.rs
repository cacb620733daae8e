//! Builds vectors, matrices, arrays and structs, and takes them apart.

use crate::importer::{Expression, Importer};
use crate::instruction::Instruction;
use crate::refusal::{Refusal, Result};
use rspirv::spirv::Op;
use spvc_ir::{Type, TypeId};

impl Importer<'_, '_> {
    pub(super) fn composite(&mut self, it: &Instruction) -> Result<Option<String>> {
        use Op::*;
        let is_composite = (VectorExtractDynamic..=CompositeInsert).contains(&it.op);
        if !is_composite && !matches!(it.op, Undef | MatrixTimesScalar | OuterProduct) {
            return Ok(None);
        }
        let (ty, operands) = (
            self.value_type(it.ty)?,
            self.values(&it.ids().collect::<Vec<_>>())?,
        );
        let spelled = self.spell(ty);
        Ok(Some(match (it.op, &operands[..]) {
            (Undef, _) => format!("undefined<{spelled}>()"),
            (CompositeConstruct, _) if self.types.lanes(ty) > 1 => {
                let lanes: Vec<_> = operands.iter().flat_map(|it| self.lanes(it)).collect();
                self.make(ty, &lanes).text
            }
            (CompositeConstruct, _) => self.make(ty, &operands).text,
            (CompositeExtract, [whole]) => self.path(whole, it.from(1))?.text,
            (CompositeInsert, [part, whole]) => self.inserted(whole, it.from(2), part)?,
            (VectorShuffle, [a, b]) => {
                let defined = |lane: &u32| if *lane == u32::MAX { 0 } else { *lane };
                let lanes: Vec<_> = it.from(2).iter().map(defined).collect();
                format!("shuffle({}, {}, {lanes:?})", a.text, b.text)
            }
            (VectorExtractDynamic, [vector, _]) => {
                format!("{}[{}]", vector.text, self.index(it.word(1)?, vector.ty)?)
            }
            (VectorInsertDynamic, [vector, lane, index]) => {
                let (words, index) = (
                    self.integers_like(ty, 32, false),
                    self.cast(index, TypeId::U32).text,
                );
                let numbers: Vec<_> = (0..self.types.lanes(ty)).map(|it| it.to_string()).collect();
                let (words, numbers) = (self.spell(words), numbers.join(", "));
                let is_chosen = format!("eq(make<{words}>({numbers}), splat<{words}>({index}))");
                format!(
                    "select({is_chosen}, splat<{spelled}>({}), {})",
                    lane.text, vector.text
                )
            }
            (MatrixTimesScalar | OuterProduct, [a, b]) if self.types.lanes(ty) == 1 => {
                let mut columns = Vec::new();
                for index in 0..self.types.part_count(ty).unwrap_or(0) {
                    let (column, factor) = match it.op {
                        OuterProduct => (a.clone(), self.part(b, index)?),
                        _ => (self.part(a, index)?, b.clone()),
                    };
                    let text = format!(
                        "mul({}, splat<{}>({}))",
                        column.text,
                        self.spell(column.ty),
                        factor.text
                    );
                    columns.push(Expression { text, ..column });
                }
                self.make(ty, &columns).text
            }
            _ => return Err(Refusal::malformed("an instruction has the wrong operands")),
        }))
    }

    pub(crate) fn make(&mut self, ty: TypeId, parts: &[Expression]) -> Expression {
        let parts: Vec<_> = parts.iter().map(|it| &it.text[..]).collect();
        let text = format!("make<{}>({})", self.spell(ty), parts.join(", "));
        Expression { text, ty }
    }

    /// One lane, column, element or field of a value or a place.
    pub(crate) fn part(&self, whole: &Expression, index: u32) -> Result<Expression> {
        let (text, count) = (&whole.text, self.types.part_count(whole.ty));
        let text = match self.types[whole.ty] {
            Type::Struct(_) if Some(index) < count => format!("{text}.m{index}"),
            _ if self.types.element(whole.ty).is_some() => format!("{text}[{index}]"),
            _ => {
                return Err(Refusal::malformed(
                    "an index names no part of its composite",
                ));
            }
        };
        Ok(Expression {
            text,
            ty: self.types.part(whole.ty, index).ty,
        })
    }

    /// A scalar is its own one lane.
    pub(crate) fn lanes(&self, value: &Expression) -> Vec<Expression> {
        match self.types.lanes(value.ty) {
            1 => vec![value.clone()],
            lanes => (0..lanes.into())
                .filter_map(|lane| self.part(value, lane).ok())
                .collect(),
        }
    }

    /// An index into a `whole`. SPIR-V allows a constant one out of range, so long as it is not reached.
    pub(crate) fn index(&mut self, id: u32, whole: TypeId) -> Result<String> {
        let (length, index) = (
            self.types.part_count(whole).unwrap_or(i32::MAX as u32),
            self.value(id)?,
        );
        Ok(match self.source.number(id) {
            Some(number) if number < length.into() => number.to_string(),
            Some(_) => format!("or({}, 0)", index.text),
            None => index.text,
        })
    }

    fn path(&self, whole: &Expression, indices: &[u32]) -> Result<Expression> {
        indices
            .iter()
            .try_fold(whole.clone(), |whole, index| self.part(&whole, *index))
    }

    fn inserted(&mut self, whole: &Expression, path: &[u32], part: &Expression) -> Result<String> {
        let mut lanes = self.lanes(whole);
        if let ([lane], 2..) = (path, lanes.len())
            && let Some(lane) = lanes.get_mut(*lane as usize)
        {
            *lane = part.clone();
            return Ok(self.make(whole.ty, &lanes).text);
        }
        let copy = Expression {
            text: self.temporary("var", &whole.text),
            ty: whole.ty,
        };
        let place = self.path(&copy, path)?;
        self.line(format_args!("{} = {}", place.text, part.text));
        Ok(copy.text)
    }
}
