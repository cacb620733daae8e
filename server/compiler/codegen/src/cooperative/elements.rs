//! Arithmetic by element, on one cell. A tile takes the device's own instruction only where that is
//! sure to give KIR's result. Otherwise each invocation goes through the elements that it holds.

use super::Builder;
use super::layout::Cell;
use super::tiles::length;
use spvc_ir::{Cooperative, Math, Op, TypeId, Types, Value};

/// How a tile gets another element type. Two types may be held in different ways, so only the device's
/// own conversion can go between them, and each of these makes that one exact.
#[derive(Clone, Copy)]
pub(super) enum Conversion {
    /// The device's is exact as it is.
    Exact(Math),
    /// Each element is first rounded to a value that the other type has.
    AfterRounding,
    /// The types are equally wide, and each element is converted in the tile of integers.
    InIntegers,
}

impl Conversion {
    pub(super) fn of(types: &Types, math: Math, from: TypeId, to: TypeId) -> Option<Self> {
        let [before, after] = [from, to].map(|it| types.bits(it));
        Some(match [from, to].map(|it| types.is_float(it)) {
            [false, false] if before == after => Self::Exact(Math::Bitcast),
            _ if math == Math::Bitcast => Self::Exact(math),
            _ if before == after => Self::InIntegers,
            [false, false] => Self::Exact(math),
            [true, false] | [true, true] if before > after => Self::AfterRounding,
            [_, true] if before < after => Self::Exact(math),
            _ => return None,
        })
    }
}

/// One cell of the result, of the type `to`. An operand that is no matrix is the same for each element.
pub(super) fn apply(
    b: &mut Builder,
    cell: Cell,
    math: Math,
    to: TypeId,
    operands: &[Value],
) -> Value {
    use Math::*;
    let from = b.ty(operands[0]);
    match (cell, math) {
        (Cell::Element, _) => on_elements(b, math, to, operands),
        (_, Splat | Add | Sub | Mul | Neg) | (Cell::Whole, Cast | CastUnchecked | Bitcast) => {
            native(b, math, to, operands)
        }
        (_, Cast | CastUnchecked | Bitcast) => {
            let [before, after] = [from, to].map(|it| b.types.part(it, 0).ty);
            match Conversion::of(&b.types, math, before, after).expect("the plan has checked it") {
                Conversion::Exact(math) => native(b, math, to, operands),
                Conversion::AfterRounding => {
                    let rounded = map(b, operands, |b, it| {
                        let converted = on_elements(b, math, after, it);
                        b.cast(converted, before)
                    });
                    native(b, math, to, &[rounded])
                }
                Conversion::InIntegers if b.types.is_int(before) => {
                    let patterns = map(b, operands, |b, it| {
                        let converted = on_elements(b, math, after, it);
                        b.bitcast(converted, before)
                    });
                    native(b, Bitcast, to, &[patterns])
                }
                Conversion::InIntegers => {
                    let patterns = native(b, Bitcast, to, operands);
                    map(b, &[patterns], |b, it| {
                        let float = b.bitcast(it[0], before);
                        on_elements(b, math, after, &[float])
                    })
                }
            }
        }
        _ => map(b, operands, |b, it| on_elements(b, math, b.ty(it[0]), it)),
    }
}

fn on_elements(b: &mut Builder, math: Math, to: TypeId, operands: &[Value]) -> Value {
    match math {
        Math::Splat => operands[0],
        _ => b.push(Op::Math(math), to, operands),
    }
}

fn native(b: &mut Builder, math: Math, to: TypeId, operands: &[Value]) -> Value {
    b.push_exactly(Op::Cooperative(Cooperative::Each(math)), to, operands)
}

/// A tile of the first operand's type, with each element that `compute` gives.
fn map(
    b: &mut Builder,
    operands: &[Value],
    compute: impl FnOnce(&mut Builder, &[Value]) -> Value,
) -> Value {
    let ty = b.ty(operands[0]);
    let tiles: Vec<_> = operands
        .iter()
        .map(|it| (b.ty(*it) == ty).then(|| b.variable(*it)))
        .collect();
    let (result, count) = (tiles[0].expect("the first is a tile"), length(b, ty));
    b.repeat(count, |b, index| {
        let element = |(tile, operand): (&Option<Value>, &Value)| {
            tile.map_or(*operand, |tile| {
                let place = b.element(tile, index);
                b.load(place)
            })
        };
        let elements: Vec<_> = tiles.iter().zip(operands).map(element).collect();
        let (value, place) = (compute(b, &elements), b.element(result, index));
        b.store(place, value);
    });
    b.load(result)
}
