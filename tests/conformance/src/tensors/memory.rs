//! Where a random matrix lies.

use fastrand::Rng;
use spvc_interpreter::Scalar;

use super::pick;

/// The types of an array's elements, by size.
#[rustfmt::skip]
const UNITS: [(&str, usize); 12] = [
    ("u8", 1), ("i16", 2), ("f16", 2), ("u32", 4), ("f32", 4), ("vec<2, f16>", 4), ("vec<4, i8>", 4),
    ("u64", 8), ("vec<4, f16>", 8), ("vec<4, u32>", 16), ("vec<8, f16>", 16), ("vec<4, f32>", 16),
];

/// A buffer with some matrices of one shape, one after another.
pub(super) struct Memory {
    pub name: &'static str,
    pub unit: String,
    pub units: usize,
    pub element: Scalar,
    unit_size: usize,
    start: usize,
    /// From one matrix to the next.
    pitch: usize,
    stride: usize,
    order: &'static str,
    /// The tensor's size, and the matrix's place in it.
    window: Option<([usize; 2], [i32; 2])>,
    /// Whether the compiler cannot tell the start and the stride.
    is_hidden: bool,
}

impl Memory {
    pub(super) fn new(
        random: &mut Rng,
        name: &'static str,
        element: Scalar,
        size: [usize; 2],
        copies: usize,
    ) -> Self {
        let (unit, unit_size) = match random.bool() {
            true => (element.to_string(), element.size()),
            false => Some(pick(random, &UNITS))
                .map(|it| (it.0.to_owned(), it.1))
                .unwrap_or_default(),
        };
        let window = (random.u8(..4) == 0 && copies > 1).then(|| {
            let places = [0, 0, 8, 16, 3, -5];
            (
                size.map(|it| {
                    it + pick(random, &[0, 16, 16, 1]) - usize::from(it > 4) * pick(random, &[0, 3])
                }),
                [(); 2].map(|()| pick(random, &places)),
            )
        });
        let is_row_major = random.bool();
        let [rows, columns] = window.map_or(size, |it| it.0);
        let (lines, length) = if is_row_major {
            (rows, columns)
        } else {
            (columns, rows)
        };
        // A float that is cut in two would be read as another number, which may be large.
        let least = if element.is_float() {
            element.size()
        } else {
            1
        };
        let step = (pick(random, &[16, 16, least]) / unit_size).max(1);
        let stride = (length * element.size())
            .div_ceil(unit_size)
            .next_multiple_of(step)
            + step * random.usize(..3);
        let (start, pitch) = (step * pick(random, &[0, 0, 1, 4]), lines * stride);
        Self {
            name,
            unit,
            units: (start + pitch * copies).next_multiple_of(16),
            element,
            unit_size,
            start,
            pitch,
            stride,
            order: if is_row_major {
                "row_major"
            } else {
                "column_major"
            },
            window,
            is_hidden: random.u8(..3) == 0,
        }
    }

    /// The start, stride and order of the matrix that the variable `job` numbers. `nought` is 0.
    pub(super) fn operands(&self) -> String {
        let number = |it: usize| {
            if self.is_hidden {
                format!("add(nought, {it})")
            } else {
                it.to_string()
            }
        };
        let mut stride = number(self.stride);
        if let Some(([rows, columns], [row, column])) = self.window {
            stride = format!(
                "make<tensor_layout>({}, {columns}, {stride}, {row}, {column})",
                number(rows)
            );
        }
        format!(
            "add({}, mul(job, {})), {stride}, {}",
            number(self.start),
            self.pitch,
            self.order
        )
    }

    /// Floats are whole numbers from -2 to 2, and integers have any value.
    pub(super) fn contents(&self, random: &mut Rng) -> Vec<u8> {
        let number = |_| match self.element.is_float() {
            true => self.element.nearest(random.i8(-2..=2).into()).to_bytes(),
            false => self.element.wrap(random.u64(..)).to_bytes(),
        };
        (0..self.units * self.unit_size / self.element.size())
            .flat_map(number)
            .collect()
    }
}
