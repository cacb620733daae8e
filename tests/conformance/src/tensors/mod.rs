//! Random kernels with cooperative matrices and vectors: shapes, types, orders, strides and memories.
//!
//! Most of their floats are small whole numbers, whose sums are exact in any order, so results must be equal.

mod matrices;
mod memory;
mod rounding;
mod vectors;

use std::ops::RangeInclusive;

use fastrand::Rng;
use spvc_drivers::Driver;
use spvc_harness::{Contents, Launch};
use spvc_interpreter::{Scalar, Type};

use crate::sweep::{Subject, Tally};

pub struct TensorKernel {
    seed: u64,
    text: String,
    launch: Launch,
    /// Each buffer that it writes, with the type of the numbers there.
    outputs: Vec<(&'static str, Scalar)>,
    /// If its sums round: where each number of its one output must lie.
    ranges: Vec<RangeInclusive<f64>>,
}

impl TensorKernel {
    pub fn new(seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed);
        let mut kernel = match seed % 16 {
            7 | 15 => vectors::kernel(random),
            3 => rounding::kernel(random),
            _ => matrices::kernel(random),
        };
        kernel.seed = seed;
        kernel
    }
}

impl Subject for TensorKernel {
    fn name(&self) -> String {
        format!("tensor-{}", self.seed)
    }

    fn text(&self) -> String {
        self.text.clone()
    }

    fn launch(&self) -> Launch {
        self.launch.clone()
    }

    /// Clover has no call that sets a specialization constant.
    fn suits(&self, driver: Driver) -> bool {
        driver != Driver::Clover || !self.text.contains("@id")
    }

    fn compare(&self, expected: &Contents, actual: &Contents, _: bool) -> Tally {
        let mut tally = Tally::default();
        if let (&[(name, scalar)], [_, ..]) = (&self.outputs[..], &self.ranges[..]) {
            let load = |bytes| Type::Scalar(scalar).load(bytes).number().to_f64();
            let found = actual[name].chunks(scalar.size()).map(load);
            let mut outside = found
                .zip(&self.ranges)
                .filter(|(found, range)| !range.contains(found));
            tally.cells += 1;
            tally.failures.extend(
                outside
                    .next()
                    .map(|(found, range)| format!("{found} is not in {range:?}")),
            );
            return tally;
        }
        for (name, wanted) in expected {
            let scalar = self
                .outputs
                .iter()
                .find(|it| it.0 == name)
                .map_or(Scalar::Unsigned(8), |it| it.1);
            let is_zero = |bytes: &[u8]| {
                bytes
                    .split_last()
                    .is_some_and(|(top, rest)| top & 0x7f == 0 && rest.iter().all(|it| *it == 0))
            };
            // The sign of a sum that is zero depends on the order.
            let differs = |(a, b): &(&[u8], &[u8])| {
                a != b && !(scalar.is_float() && is_zero(a) && is_zero(b))
            };
            let pairs = wanted
                .chunks(scalar.size())
                .zip(actual[name].chunks(scalar.size()));
            tally.cells += 1;
            if let Some((index, (wanted, found))) = pairs.enumerate().find(|it| differs(&it.1)) {
                tally.failures.push(format!(
                    "{scalar} {index} of `{name}` is {found:02x?}, not {wanted:02x?}"
                ));
            }
        }
        tally
    }

    fn narrow(&self, _: &mut dyn FnMut(&Self) -> bool) -> Option<Self> {
        None
    }
}

fn pick<T: Copy>(random: &mut Rng, all: &[T]) -> T {
    all[random.usize(..all.len())]
}

/// The types of A, B and the accumulator. Those that devices have are the most likely.
fn elements(random: &mut Rng) -> [Scalar; 3] {
    use Scalar::{Float, Signed, Unsigned};
    let usual = [
        [Float(16), Float(16), Float(32)],
        [Float(16), Float(16), Float(32)],
        [Float(16), Float(16), Float(16)],
        [Signed(8), Signed(8), Signed(32)],
        [Unsigned(8), Unsigned(8), Unsigned(32)],
    ];
    let others = [
        [Float(32); 3],
        [Signed(8), Unsigned(8), Signed(32)],
        [Unsigned(8), Signed(8), Unsigned(32)],
        [Signed(16), Signed(8), Signed(64)],
    ];
    let all: &[_] = if random.u8(..5) > 0 { &usual } else { &others };
    pick(random, all)
}
