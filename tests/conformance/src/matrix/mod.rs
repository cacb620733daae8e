//! The matrix, which compares every operation on every numeric type with the interpreter.

mod cells;
mod floats;
mod inputs;
mod kernel;

use fastrand::Rng;
use spvc_interpreter::{Scalar, Type};

pub use floats::Difference;
pub use kernel::Kernel;

/// The vector lengths of the full sweep: native ones, and ones that split evenly and unevenly.
const LENGTHS: [usize; 10] = [2, 3, 4, 5, 7, 8, 16, 19, 33, 256];
/// The widths that are tried at every length: native ones and their neighbours.
const KEY_WIDTHS: [u32; 10] = [1, 7, 8, 16, 24, 32, 33, 64, 65, 128];
/// The most 32-bit words in a vector of the full sweep, since drivers take minutes over longer ones.
const MOST_WORDS: usize = 256;

/// The type of an operation's operands.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub scalar: Scalar,
    pub lanes: usize,
}

impl Shape {
    /// `bool`, the floats, and integers of these widths.
    pub fn scalars(widths: impl IntoIterator<Item = u32>) -> Vec<Scalar> {
        let integers = widths
            .into_iter()
            .flat_map(|bits| [Scalar::Unsigned(bits), Scalar::Signed(bits)]);
        [
            Scalar::Bool,
            Scalar::Float(16),
            Scalar::Float(32),
            Scalar::Float(64),
        ]
        .into_iter()
        .chain(integers)
        .collect()
    }

    /// The shapes that the full sweep gives a scalar: itself, and one vector or all of them.
    pub fn usual(scalar: Scalar, seed: u64) -> Vec<Self> {
        let mut vectors = LENGTHS.map(|lanes| Self { scalar, lanes }).to_vec();
        if !KEY_WIDTHS.contains(&scalar.bits()) {
            vectors.retain(|shape| shape.words() <= 32);
            vectors = Self { scalar, lanes: 1 }
                .random(seed)
                .choice(vectors)
                .into_iter()
                .collect();
        }
        vectors.retain(|shape| shape.words() <= MOST_WORDS);
        vectors.insert(0, Self { scalar, lanes: 1 });
        vectors
    }

    /// Kernels that together cover the named operations, or all operations if none is named.
    pub fn kernels(self, operations: &[String], seed: u64) -> Vec<Kernel> {
        let random = &mut self.random(seed);
        let mut cells = cells::all(self, random);
        cells.retain(|cell| {
            operations.is_empty() || operations.iter().any(|name| name == cell.operation())
        });
        // Emulated doubles take far more code, so those cells get smaller kernels.
        let (doubles, others): (Vec<_>, Vec<_>) =
            cells.into_iter().partition(|cell| has_doubles(self, cell));
        // A driver's compile time grows faster than the module's size, so kernels of wide types get few
        // cells.
        let (most, seed) = ((160 / self.words()).clamp(3, 48), random.u64(..));
        others
            .chunks(most)
            .chain(doubles.chunks(most.div_ceil(2)))
            .map(|cells| Kernel::new(self, cells.to_vec(), seed))
            .collect()
    }

    fn ty(self) -> Type {
        self.of(self.scalar)
    }

    /// The type that has this shape's number of lanes, of another scalar.
    fn of(self, scalar: Scalar) -> Type {
        Type::lanes(self.lanes, scalar)
    }

    fn words(self) -> usize {
        self.lanes * self.scalar.bits().div_ceil(32) as usize
    }

    fn random(self, seed: u64) -> Rng {
        let kind = u64::from(self.scalar.is_signed()) + 2 * u64::from(self.scalar.is_float());
        Rng::with_seed(
            seed << 32 ^ kind << 24 ^ u64::from(self.scalar.bits()) << 12 ^ self.lanes as u64,
        )
    }
}

fn has_doubles(shape: Shape, cell: &cells::Cell) -> bool {
    let double = Scalar::Float(64);
    shape.scalar == double
        || matches!(cell.result, Type::Scalar(scalar) | Type::Vector(_, scalar) if scalar == double)
}
