//! How a value lies in memory, and the code that converts between the two.

use crate::Builder;
use spvc_ir::build::Context;
use spvc_ir::{FunctionId, Op, Type, TypeId, Value};
use std::cell::Cell;
use std::rc::Rc;

pub(super) struct Form {
    /// The type that the memory is declared with.
    pub memory: TypeId,
    /// The type that the shader computes with.
    pub value: TypeId,
    pub shape: Shape,
    /// The functions that convert a struct or array, by [`Direction`], once they are built.
    converters: [Cell<Option<FunctionId>>; 2],
}

pub(super) enum Shape {
    /// The memory has the value's type.
    Same,
    /// Each element, column or lane has this form.
    Elements(Rc<Form>),
    /// For each of the value's fields: its position in memory, and its form.
    Fields(Vec<(u32, Rc<Form>)>),
    /// A matrix is an array of rows.
    Rows,
    /// Narrow numbers have 32 bits.
    Widened,
    /// 64-bit integers are one vector of words, or an array of two.
    Words,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    FromMemory,
    ToMemory,
}

impl Form {
    pub(super) fn same(ty: TypeId) -> Rc<Self> {
        Self::new(ty, ty, Shape::Same)
    }

    /// A shape that turns out to change nothing becomes [`Shape::Same`].
    pub(super) fn new(memory: TypeId, value: TypeId, shape: Shape) -> Rc<Self> {
        let is_unmoved = |(index, (position, form)): (u32, &(u32, Rc<Self>))| {
            index == *position && form.is_same()
        };
        let is_same = memory == value
            && match &shape {
                Shape::Elements(element) => element.is_same(),
                Shape::Fields(fields) => (0..).zip(fields).all(is_unmoved),
                _ => true,
            };
        Rc::new(Self {
            memory,
            value,
            shape: if is_same { Shape::Same } else { shape },
            converters: Default::default(),
        })
    }

    pub(super) fn is_same(&self) -> bool {
        matches!(self.shape, Shape::Same)
    }

    /// Converts what was loaded to a value, or a value to what is stored.
    pub(super) fn convert(&self, b: &mut Builder, x: Value, direction: Direction) -> Value {
        match b.types()[self.value] {
            _ if self.is_same() => x,
            // Inline code could be exponentially longer than the declaration of a nested type.
            Type::Struct(_) | Type::Array { .. } => {
                let converter = self.converter(b, direction);
                b.push_exactly(Op::Call(converter), self.result(direction), &[x])
            }
            _ => self.convert_inline(b, x, direction),
        }
    }

    fn result(&self, direction: Direction) -> TypeId {
        match direction {
            Direction::FromMemory => self.value,
            Direction::ToMemory => self.memory,
        }
    }

    fn converter(&self, b: &mut Builder, direction: Direction) -> FunctionId {
        let known = &self.converters[direction as usize];
        known.get().unwrap_or_else(|| {
            let (site, given) = match direction {
                Direction::FromMemory => (b.site, self.memory),
                Direction::ToMemory => (b.site, self.value),
            };
            let mut b = Builder::new(&mut **b, self.result(direction), site);
            let x = b.push_exactly(Op::Parameter, given, &[]);
            let converted = self.convert_inline(&mut b, x, direction);
            b.effect(Op::Return, &[converted]);
            let id = b.finish();
            known.set(Some(id));
            id
        })
    }

    fn convert_inline(&self, b: &mut Builder, x: Value, direction: Direction) -> Value {
        const MAX_UNROLLED: u32 = 4;
        let to = self.result(direction);
        let parts: Vec<_> = match (&self.shape, b.types().part_count(to)) {
            (Shape::Same, _) => return x,
            (Shape::Widened, _) => return b.cast(x, b.types().scalar(to)),
            (Shape::Words, _) => return self.convert_words(b, x, direction),
            (Shape::Elements(element), Some(count @ ..=MAX_UNROLLED)) => {
                let convert = |index| {
                    let part = b.extract(x, index);
                    element.convert(b, part, direction)
                };
                (0..count).map(convert).collect()
            }
            (Shape::Elements(element), _) => return convert_in_loop(b, x, to, element, direction),
            (Shape::Fields(fields), _) => {
                let mut parts = vec![x; fields.len()];
                for (index, (position, form)) in (0..).zip(fields) {
                    let (from, to) = match direction {
                        Direction::FromMemory => (*position, index),
                        Direction::ToMemory => (index, *position),
                    };
                    let part = b.extract(x, from);
                    parts[to as usize] = form.convert(b, part, direction);
                }
                parts
            }
            (Shape::Rows, count) => {
                let line = |index| crossing_line(b, x, index, b.types().part(to, index).ty);
                (0..count.unwrap_or(0)).map(line).collect()
            }
        };
        b.push(Op::Make, to, &parts)
    }

    fn convert_words(&self, b: &mut Builder, x: Value, direction: Direction) -> Value {
        if b.types().lanes(self.memory) > 1 {
            return b.bitcast(x, self.result(direction));
        }
        let lanes = u32::from(b.types().lanes(self.value));
        match direction {
            Direction::ToMemory => {
                let half = b.types().part(self.memory, 0).ty;
                // With three lanes, the last one is repeated.
                let halves = [[0, 1], [2, lanes - 1]].map(|pair| {
                    let pair = pair.map(|lane| b.extract(x, lane));
                    let pair = b.concatenate(&pair);
                    b.bitcast(pair, half)
                });
                b.push(Op::Make, self.memory, &halves)
            }
            Direction::FromMemory => {
                let halves = [0, 1].map(|index| b.extract(x, index));
                let integer = b.types().scalar(self.value);
                let lane = |lane: u32| {
                    let first = lane % 2 * 2;
                    let words = b.slice(halves[lane as usize / 2], first..first + 2);
                    b.bitcast(words, integer)
                };
                let lanes: Vec<_> = (0..lanes).map(lane).collect();
                b.concatenate(&lanes)
            }
        }
    }
}

/// One column of an array of rows, or one row of a matrix, as a `ty`.
fn crossing_line(b: &mut Builder, lines: Value, index: u32, ty: TypeId) -> Value {
    let count = b.types().part_count(ty).unwrap_or(0);
    let lane = |line| {
        let line = b.extract(lines, line);
        b.extract(line, index)
    };
    let lanes: Vec<_> = (0..count).map(lane).collect();
    b.push(Op::Make, ty, &lanes)
}

fn convert_in_loop(
    b: &mut Builder,
    array: Value,
    to: TypeId,
    element: &Form,
    direction: Direction,
) -> Value {
    let count = match b.types()[to] {
        Type::Array {
            length_from: Some(index),
            ..
        } => {
            let ty = b.constants().ty(b.specializations[index as usize].default);
            let length = b.push_exactly(Op::Specialization(index), ty, &[]);
            b.cast(length, TypeId::U32)
        }
        _ => b.word(b.types().part_count(to).unwrap_or(0)),
    };
    let (part, all) = (b.types().part(b.ty(array), 0).ty, b.undefined_variable(to));
    b.repeat(count, |b, index| {
        let part = b.push_exactly(Op::ExtractDynamic, part, &[array, index]);
        let (converted, place) = (element.convert(b, part, direction), b.element(all, index));
        b.store(place, converted);
    });
    b.load(all)
}
