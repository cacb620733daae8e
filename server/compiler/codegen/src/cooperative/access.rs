//! A matrix in memory, read and written element by element.

use super::Builder;
use super::layout::Span;
use super::loops::only_if;
use spvc_ir::{Op, Order, Type, TypeId, Value, formula};

/// A *line* is a row of a row-major matrix, or a column of a column-major one. The array's elements,
/// which need not have the type of the matrix's, are called *units*.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub array: Value,
    pub unit: TypeId,
    pub start: Value,
    pub stride: Value,
    pub order: Order,
    pub element: TypeId,
    pub window: Option<Window>,
    /// An instruction that makes two `f32`s of a word. With it, a block of `f16`s may be read as those.
    pub unpack: Option<Op>,
}

/// What a `tensor_layout` adds, by axis.
#[derive(Clone, Copy)]
pub(super) struct Window {
    /// The tensor's size.
    pub size: [Value; 2],
    /// Where the matrix starts in it. A negative number has wrapped, and so lies past the size.
    pub origin: [Value; 2],
}

impl Access {
    /// From the first three operands of a load, a store or a product with a vector.
    pub(super) fn new(b: &mut Builder, operands: &[Value], order: Order, element: TypeId) -> Self {
        let (array, start, mut stride) = (operands[0], operands[1], operands[2]);
        let window = (b.ty(stride) != TypeId::U32).then(|| {
            let [rows, columns, own_stride, row, column] = [0, 1, 2, 3, 4].map(|field| {
                let field = b.extract(stride, field);
                b.cast(field, TypeId::U32)
            });
            stride = own_stride;
            Window {
                size: [rows, columns],
                origin: [row, column],
            }
        });
        let unit = b.types.part(b.pointee(array), 0).ty;
        Self {
            array,
            unit,
            start,
            stride,
            order,
            element,
            window,
            unpack: None,
        }
    }

    /// The axis along which a line runs.
    pub(super) fn minor_axis(&self) -> usize {
        usize::from(self.order == Order::RowMajor)
    }

    /// The first unit of an element's line, and the element's position in that line.
    pub(super) fn locate(&self, b: &mut Builder, at: [Value; 2]) -> (Value, Value) {
        let (at, minor) = (self.in_tensor(b, at), self.minor_axis());
        (
            formula!(
                b,
                Add({ self.start }, Mul({ at[1 - minor] }, { self.stride }))
            ),
            at[minor],
        )
    }

    /// Whether the tensor has all of the block of this size that starts at `at`.
    pub(super) fn holds(&self, b: &mut Builder, at: [Value; 2], size: [u16; 2]) -> Value {
        let Some(window) = self.window else {
            return b.constant(TypeId::BOOL, 1);
        };
        let at = self.in_tensor(b, at);
        let [rows, columns] = [0, 1].map(|axis| {
            let (first, end) = (at[axis], window.size[axis]);
            match size[axis] {
                1 => formula!(b, Lt(first, end)),
                count => formula!(b, And(Lt(first, end), Ge(Sub(end, first), count))),
            }
        });
        formula!(b, And(rows, columns))
    }

    /// Gives zero outside the tensor.
    pub(super) fn read(&self, b: &mut Builder, at: [Value; 2]) -> Value {
        let read = |b: &mut Builder| {
            let pieces: Vec<_> = self
                .pieces(b, at)
                .into_iter()
                .map(|it| b.load(it))
                .collect();
            let whole = b.concatenate(&pieces);
            b.bitcast(whole, self.element)
        };
        if self.window.is_none() {
            return read(b);
        }
        let (is_inside, zero) = (self.holds(b, at, [1; 2]), b.zero(self.element));
        let result = b.variable(zero);
        only_if(b, is_inside, |b| {
            let value = read(b);
            b.store(result, value);
        });
        b.load(result)
    }

    /// Does nothing outside the tensor.
    pub(super) fn write(&self, b: &mut Builder, at: [Value; 2], value: Value) {
        let is_inside = self.holds(b, at, [1; 2]);
        only_if(b, is_inside, |b| {
            let pieces = self.pieces(b, at);
            let piece = b.pointee(pieces[0]);
            let (lanes, scalar) = (b.types.lanes(piece), b.types.scalar(piece));
            let all = b.types.vector(lanes * pieces.len() as u16, scalar);
            let (all, lanes) = (b.bitcast(value, all), u32::from(lanes));
            for (index, place) in (0..).zip(pieces) {
                let part = b.slice(all, index * lanes..(index + 1) * lanes);
                b.store(place, part);
            }
        });
    }

    /// The elements of a block whose counts are constants, row by row.
    pub(super) fn read_block(&self, b: &mut Builder, spans: [Span; 2]) -> Vec<Value> {
        let mut values = Vec::new();
        self.each_run(b, spans, |b, at, positions| {
            let run = match positions.len() {
                1 => self.read(b, at),
                count => {
                    let (unit, ty) = (
                        self.unit_at(b, at),
                        b.types.vector(count as u16, self.element),
                    );
                    let unit = b.load(unit);
                    self.unpacked(b, unit)
                        .unwrap_or_else(|| b.bitcast(unit, ty))
                }
            };
            values.extend(
                (0..)
                    .zip(positions)
                    .map(|(lane, position)| (*position, b.extract(run, lane))),
            );
        });
        values.sort_unstable_by_key(|it| it.0);
        values.into_iter().map(|it| it.1).collect()
    }

    fn unpacked(&self, b: &mut Builder, unit: Value) -> Option<Value> {
        let unpack = self
            .unpack
            .filter(|_| b.types.scalar(self.unit) == TypeId::U32)?;
        let pair = b.types.vector(2, TypeId::F32);
        let pairs = (0..b.lanes(unit).into()).map(|lane| {
            let word = b.extract(unit, lane);
            b.push_exactly(unpack, pair, &[word])
        });
        let pairs: Vec<_> = pairs.collect();
        Some(b.concatenate(&pairs))
    }

    pub(super) fn write_block(&self, b: &mut Builder, spans: [Span; 2], values: &[Value]) {
        self.each_run(b, spans, |b, at, positions| match positions {
            [only] => self.write(b, at, values[*only]),
            _ => {
                let run = b.concatenate(&Vec::from_iter(positions.iter().map(|it| values[*it])));
                let (place, unit) = (self.unit_at(b, at), b.bitcast(run, self.unit));
                b.store(place, unit);
            }
        });
    }

    /// How many elements one access can take, if the block has them in a row.
    pub(super) fn run_length(&self, b: &Builder) -> u32 {
        match self.window {
            Some(_) => 1,
            None => (b.types.size(self.unit) / b.types.size(self.element)).max(1),
        }
    }

    /// The same memory as an array of another type.
    pub(super) fn viewed_as(&self, b: &mut Builder, element: TypeId) -> Value {
        let stride = b.types.size(element);
        let array = b.types.intern(Type::RuntimeArray { element, stride });
        let pointer = b.pointer_like(self.array, array);
        b.push_exactly(Op::View, pointer, &[self.array])
    }

    /// Cuts a block into whole units, or else single elements. `visit` gets the place of each, and the
    /// positions of its elements in the block.
    fn each_run(
        &self,
        b: &mut Builder,
        spans: [Span; 2],
        mut visit: impl FnMut(&mut Builder, [Value; 2], &[usize]),
    ) {
        let (minor, counts) = (
            self.minor_axis(),
            spans.map(|it| b.known(it.count).unwrap_or(0) as usize),
        );
        let length = self.run_length(b) as usize;
        let is_whole =
            b.known(spans[minor].step) == Some(1) && counts[minor].is_multiple_of(length);
        let length = if is_whole { length } else { 1 };
        for line in 0..counts[1 - minor] {
            for first in (0..counts[minor]).step_by(length) {
                let own = |along: usize| {
                    if minor == 1 {
                        [line, along]
                    } else {
                        [along, line]
                    }
                };
                let at = [0, 1].map(|axis| {
                    let index = b.word(own(first)[axis] as u32);
                    spans[axis].at(b, index)
                });
                let positions = (first..first + length)
                    .map(own)
                    .map(|[row, column]| row * counts[1] + column);
                visit(b, at, &Vec::from_iter(positions));
            }
        }
    }

    fn in_tensor(&self, b: &mut Builder, at: [Value; 2]) -> [Value; 2] {
        (self.window).map_or(at, |it| {
            [0, 1].map(|axis| formula!(b, Add({ at[axis] }, { it.origin[axis] })))
        })
    }

    /// A pointer to the unit that holds an element, and more.
    fn unit_at(&self, b: &mut Builder, at: [Value; 2]) -> Value {
        let (line, along) = self.locate(b, at);
        let bits = (b.types.size(self.unit) / b.types.size(self.element)).ilog2();
        let index = formula!(b, Add(line, Shr(along, bits)));
        b.element(self.array, index)
    }

    /// Pointers to the bytes of one element, in order.
    fn pieces(&self, b: &mut Builder, at: [Value; 2]) -> Vec<Value> {
        let ([unit, element], lanes) = (
            [self.unit, self.element].map(|it| b.types.size(it)),
            b.types.lanes(self.unit),
        );
        let (line, along) = self.locate(b, at);
        if unit <= element {
            let first = formula!(b, Add(line, Mul(along, { element / unit })));
            let piece = |piece| {
                let index = formula!(b, Add(first, { piece }));
                b.element(self.array, index)
            };
            (0..element / unit).map(piece).collect()
        } else if unit / element == lanes.into() && lanes <= 4 {
            let (whole, lane) = (self.unit_at(b, at), formula!(b, And(along, { lanes - 1 })));
            vec![b.element(whole, lane)]
        } else {
            let (elements, index) = (
                self.viewed_as(b, self.element),
                formula!(b, Add(Mul(line, { unit / element }), along)),
            );
            vec![b.element(elements, index)]
        }
    }
}
