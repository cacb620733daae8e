//! Loads, stores and products of matrices whose cells are single elements.

use super::Builder;
use super::access::Access;
use super::layout::{Share, Span};
use super::loops::{MOST_CELLS, each, each_cell};
use spvc_ir::{Math, Op, TypeId, Value, formula};

/// The most multiplications that are written out to keep a factor in registers.
const MOST_TERMS: u32 = 1024;

/// A member's part of a matrix.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub share: Share,
    pub source: Source,
}

#[derive(Clone, Copy)]
pub(super) enum Source {
    /// A pointer to the array of its cells.
    Held(Value),
    Memory(Access),
}

pub(super) fn load(b: &mut Builder, access: &Access, share: &Share, storage: Value) {
    if share.has_at_most(b, MOST_CELLS) {
        let values = access.read_block(b, share.spans);
        return store_all(b, storage, &values);
    }
    each_cell(b, share, 1, |b, own| {
        let (at, slot) = (share.place(b, own), share.slot(b, storage, own));
        let value = access.read(b, at);
        b.store(slot, value);
    });
}

pub(super) fn store(b: &mut Builder, access: &Access, share: &Share, storage: Value) {
    if share.has_at_most(b, MOST_CELLS) {
        let values = load_all(b, storage, share);
        return access.write_block(b, share.spans, &values);
    }
    each_cell(b, share, 1, |b, own| {
        let (at, slot) = (share.place(b, own), share.slot(b, storage, own));
        let value = b.load(slot);
        access.write(b, at, value);
    });
}

/// Adds the product of two factors to the cells in `sums`.
pub(super) fn mul_add(b: &mut Builder, factors: [Part; 2], share: &Share, sums: Value) {
    let depth = factors[0].share.spans[1].count;
    if share.has_at_most(b, MOST_CELLS)
        && let Some(depth) = b.known(depth)
    {
        return mul_add_in_registers(b, factors, share, sums, depth as u32);
    }
    let element = b.types.part(b.pointee(sums), 0).ty;
    each_cell(b, share, 1, |b, [row, column]| {
        let slot = share.slot(b, sums, [row, column]);
        let first = b.load(slot);
        let first = widened(b, first, element);
        let sum = b.variable(first);
        b.repeat(depth, |b, k| {
            let [x, y] = [factors[0].at(b, [row, k]), factors[1].at(b, [k, column])]
                .map(|it| widened(b, it, element));
            let earlier = b.load(sum);
            let later = add_product(b, earlier, x, y);
            b.store(sum, later);
        });
        let total = b.load(sum);
        let total = b.cast(total, element);
        b.store(slot, total);
    });
}

/// Each step along K takes a column of A and a row of B, and adds to every cell.
fn mul_add_in_registers(
    b: &mut Builder,
    factors: [Part; 2],
    share: &Share,
    storage: Value,
    depth: u32,
) {
    let [rows, columns] = share.known(b).unwrap_or_default();
    let element = b.types.part(b.pointee(storage), 0).ty;
    let first: Vec<_> = load_all(b, storage, share)
        .into_iter()
        .map(|it| widened(b, it, element))
        .collect();
    let sums: Vec<_> = first.into_iter().map(|it| b.variable(it)).collect();

    // One turn takes as many steps as one load gives elements along K.
    let steps = |(part, axis): (&Part, usize)| match part.source {
        Source::Memory(access) if access.minor_axis() == axis => access.run_length(b),
        _ => 1,
    };
    let steps = factors
        .iter()
        .zip([1, 0])
        .map(steps)
        .max()
        .filter(|it| depth.is_multiple_of(*it))
        .unwrap_or(1);
    let is_held = factors
        .iter()
        .any(|it| matches!(it.source, Source::Held(_)));
    let most_turns = if is_held {
        MOST_TERMS / (rows * columns * steps).max(1)
    } else {
        1
    };
    let (turns, zero) = (b.word(depth / steps), b.word(0));
    each(b, turns, most_turns, |b, turn| {
        let k = formula!(b, Mul(turn, steps));
        let left = factors[0].block(b, [zero, k], [rows, steps]);
        let right = factors[1].block(b, [k, zero], [steps, columns]);
        let mut totals: Vec<_> = sums.iter().map(|it| b.load(*it)).collect();
        let (steps, columns) = (steps as usize, columns as usize);
        for step in 0..steps {
            let row: Vec<_> = right[step * columns..][..columns]
                .iter()
                .map(|it| widened(b, *it, element))
                .collect();
            for (x, totals) in left[step..]
                .iter()
                .step_by(steps)
                .zip(totals.chunks_mut(columns))
            {
                let x = widened(b, *x, element);
                (totals.iter_mut().zip(&row))
                    .for_each(|(total, y)| *total = add_product(b, *total, x, *y));
            }
        }
        sums.iter()
            .zip(totals)
            .for_each(|(sum, total)| _ = b.store(*sum, total));
    });
    let totals: Vec<_> = sums.iter().map(|it| b.load(*it)).collect();
    let totals: Vec<_> = totals.into_iter().map(|it| b.cast(it, element)).collect();
    store_all(b, storage, &totals);
}

/// A number in the type in which sums for this element are kept. Halves add up in `f32`, and are
/// rounded once.
pub(super) fn widened(b: &mut Builder, value: Value, element: TypeId) -> Value {
    let is_half = b.types.is_float(element) && b.types.bits(element) == 16;
    b.cast(value, if is_half { TypeId::F32 } else { element })
}

pub(super) fn add_product(b: &mut Builder, sum: Value, x: Value, y: Value) -> Value {
    match b.types.is_float(b.ty(sum)) {
        true => b.push(Op::Math(Math::Mad), b.ty(sum), &[x, y, sum]),
        false => formula!(b, Add(sum, Mul(x, y))),
    }
}

impl Part {
    fn at(&self, b: &mut Builder, own: [Value; 2]) -> Value {
        match self.source {
            Source::Held(storage) => {
                let slot = self.share.slot(b, storage, own);
                b.load(slot)
            }
            Source::Memory(access) => {
                let at = self.share.place(b, own);
                access.read(b, at)
            }
        }
    }

    /// So many rows and columns of its own cells, from `first` on, row by row.
    fn block(&self, b: &mut Builder, first: [Value; 2], counts: [u32; 2]) -> Vec<Value> {
        if let Source::Memory(access) = self.source {
            let spans = [0, 1].map(|axis| {
                let span = self.share.spans[axis];
                Span {
                    first: span.at(b, first[axis]),
                    count: b.word(counts[axis]),
                    ..span
                }
            });
            return access.read_block(b, spans);
        }
        let cell = |index: u32| {
            let own = [
                formula!(b, Add({ first[0] }, { index / counts[1] })),
                formula!(b, Add({ first[1] }, { index % counts[1] })),
            ];
            self.at(b, own)
        };
        (0..counts[0] * counts[1]).map(cell).collect()
    }
}

fn load_all(b: &mut Builder, storage: Value, share: &Share) -> Vec<Value> {
    let mut values = Vec::new();
    each_cell(b, share, MOST_CELLS, |b, own| {
        let slot = share.slot(b, storage, own);
        values.push(b.load(slot));
    });
    values
}

fn store_all(b: &mut Builder, storage: Value, values: &[Value]) {
    for (index, value) in (0..).zip(values) {
        let index = b.word(index);
        let slot = b.element(storage, index);
        b.store(slot, *value);
    }
}
