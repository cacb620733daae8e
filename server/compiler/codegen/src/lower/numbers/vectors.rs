//! Removes the vectors whose length the target lacks. Each becomes a struct of the widest native
//! vectors, with a scalar at its end if one lane is left over.

#[cfg(test)]
mod tests;

use crate::unit::{Builder, Unit};
use smallvec::SmallVec;
use spvc_ir::rewrite::{Rewriter, Step, rewrite};
use spvc_ir::{ConstantId, Math, Op, Traits, Type, TypeId, Types, Value};
use std::ops::Range;

pub(in crate::lower) fn lower(unit: &mut Unit<'_>) {
    rewrite(unit, &mut VectorSplitter::of(unit));
}

#[derive(Clone, Copy)]
pub(super) struct VectorSplitter {
    long: Traits,
}

impl VectorSplitter {
    pub(super) fn of(unit: &Unit<'_>) -> Self {
        Self {
            long: unit.emulated & (Traits::VECTOR16 | Traits::ODD_VECTOR),
        }
    }

    pub(super) fn widest(self) -> u16 {
        match self.long.contains(Traits::VECTOR16) {
            true => 4,
            false => 16,
        }
    }

    /// The most lanes, up to `lanes`, that a native type has.
    pub(super) fn first_piece(self, lanes: u16) -> u16 {
        match lanes {
            ..=4 => lanes,
            _ => self.widest().min(1 << lanes.ilog2()),
        }
    }

    fn is_long(self, types: &Types, ty: TypeId) -> bool {
        self.first_piece(types.lanes(ty)) < types.lanes(ty)
    }

    /// The lanes of each piece, from the piece that starts at `start`.
    fn pieces(self, mut start: u16, lanes: u16) -> impl Iterator<Item = Range<u16>> {
        std::iter::from_fn(move || {
            let piece = start..start + self.first_piece(lanes - start);
            start = piece.end;
            (!piece.is_empty()).then_some(piece)
        })
    }

    /// One lane of a value that had `lanes` before it was split.
    fn lane(self, b: &mut Builder<'_, '_>, (value, lanes): (Value, u16), lane: u16) -> Value {
        if self.first_piece(lanes) == lanes {
            return b.extract(value, lane.into());
        }
        let skipped = lane / self.widest();
        let mut pieces = (skipped..).zip(self.pieces(skipped * self.widest(), lanes));
        let found = pieces.find(|(_, piece)| piece.contains(&lane));
        let (index, piece) = found.expect("every lane is in a piece");
        let vector = b.extract(value, index.into());
        b.extract(vector, (lane - piece.start).into())
    }

    /// Builds the split form of a vector from its lanes. A piece that is only being moved
    /// simplifies to the existing piece.
    fn assemble(self, b: &mut Builder<'_, '_>, ty: TypeId, lanes: &[Value]) -> Value {
        let pieces = self.pieces(0, lanes.len() as u16);
        let pieces = pieces.map(|it| b.concatenate(&lanes[it.start.into()..it.end.into()]));
        match pieces.collect::<Vec<_>>()[..] {
            [only] => only,
            ref pieces => b.push(Op::Make, ty, pieces),
        }
    }

    fn piece_by_piece(self, b: &mut Builder<'_, '_>, math: Math, step: &Step<'_>) -> Value {
        let reports_overflow = math.overflowing().is_some();
        let columns: SmallVec<[_; 2]> = match reports_overflow {
            true => (0..2).map(|it| b.types.part(step.ty, it).ty).collect(),
            false => [step.ty].into_iter().collect(),
        };
        let mut results = Vec::new();
        for index in 0..b.types.part_count(columns[0]).unwrap_or(0) {
            let piece_of = |b: &mut Builder<'_, '_>, value| b.extract(value, index);
            // A scalar operand, as `select` and `splat` have, is used for every piece.
            let operands = step.operands.iter().map(|it| piece_of(b, *it));
            let operands: SmallVec<[_; 3]> = operands.collect();
            let types = columns.iter().map(|it| b.types.part(*it, index).ty);
            let ty = match types.collect::<SmallVec<[_; 2]>>()[..] {
                [only] => only,
                ref both => b.types.structure(both),
            };
            results.push(match math {
                Math::Splat => b.splat(operands[0], b.types.lanes(ty)),
                _ => b.push(Op::Math(math), ty, &operands),
            });
        }
        if !reports_overflow {
            return b.push(Op::Make, step.ty, &results);
        }
        let (values, flags): (Vec<_>, Vec<_>) = results.iter().map(|it| b.unpair(*it)).unzip();
        let value = b.push(Op::Make, columns[0], &values);
        let flag = b.push(Op::Make, columns[1], &flags);
        b.pair(value, flag)
    }
}

impl Rewriter<Unit<'_>> for VectorSplitter {
    fn replaced(&self) -> Traits {
        self.long
    }

    fn replace_type(&mut self, types: &mut Types, ty: TypeId) -> Option<TypeId> {
        let Type::Vector { lanes, element } = types[ty] else {
            return None;
        };
        let pieces = self.pieces(0, lanes);
        let pieces = pieces.map(|piece| types.vector(piece.len() as u16, element));
        let pieces: Vec<_> = pieces.collect();
        Some(types.structure(&pieces))
    }

    fn replace_constant(&mut self, b: &mut Builder<'_, '_>, old: ConstantId, ty: TypeId) -> Value {
        let lanes = 0..b.lanes(old.into()).into();
        let lanes: Vec<_> = lanes.map(|lane| b.extract(old.into(), lane)).collect();
        self.assemble(b, ty, &lanes)
    }

    fn instruction(&mut self, b: &mut Builder<'_, '_>, step: &Step<'_>) -> Value {
        let operand = |b: &Builder<'_, '_>, position: usize| {
            let lanes = b.types.lanes(step.old_operand_type(b, position));
            (step.operands[position], lanes)
        };
        let takes_long = |b: &Builder<'_, '_>, position| {
            self.is_long(&b.types, step.old_operand_type(b, position))
        };
        let gives_long = self.is_long(&b.types, step.old().ty);
        let mut lanes = Vec::new();
        match step.op {
            Op::Math(math) if gives_long || takes_long(b, 0) => {
                return self.piece_by_piece(b, math, step);
            }
            Op::Extract(lane) if takes_long(b, 0) => {
                return self.lane(b, operand(b, 0), lane as u16);
            }
            Op::Make if gives_long => {
                for position in 0..step.operands.len() {
                    let part = operand(b, position);
                    lanes.extend((0..part.1).map(|lane| self.lane(b, part, lane)));
                }
            }
            Op::Shuffle if gives_long || takes_long(b, 0) || takes_long(b, 1) => {
                let (first, second) = (operand(b, 0), operand(b, 1));
                for index in &step.operands[2..] {
                    let index = b.known(*index).expect("a shuffle's index is constant") as u16;
                    lanes.push(match index.checked_sub(first.1) {
                        Some(lane) => self.lane(b, second, lane),
                        None => self.lane(b, first, index),
                    });
                }
            }
            _ => return step.copy(b),
        }
        self.assemble(b, step.ty, &lanes)
    }
}
