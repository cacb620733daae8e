//! The offset of an address in its allocation. It is kept as a sum for as long as it can be, so that
//! an index in words needs no division.

use crate::Builder;
use smallvec::SmallVec;
use spvc_import::{ImportedModule, with_sign};
use spvc_ir::{Math, TypeId, Value};

/// A longer sum is added up once, and not again at each use.
const MAX_TERMS: usize = 6;

/// A count of bytes, in 32 bits of two's complement.
#[derive(Clone, Default)]
pub(super) struct ByteOffset {
    constant: u32,
    /// Each is a `u32` index and its stride.
    terms: SmallVec<[(Value, u32); 2]>,
}

impl ByteOffset {
    /// Adds `index` times `stride`. The index is a signed integer of any width.
    pub(super) fn add(&mut self, b: &mut Builder, index: Value, stride: u32) {
        if let Some(index) = constant_index(b, index) {
            self.constant = self.constant.wrapping_add(index.wrapping_mul(stride));
            return;
        }
        let extended = match b.bits(index) {
            ..32 => with_sign(b, index, true),
            _ => index,
        };
        self.terms.push((b.cast(extended, TypeId::U32), stride));
        if self.terms.len() > MAX_TERMS {
            let unit = self.alignment();
            self.terms = smallvec::smallvec![(self.in_units(b, unit), unit)];
            self.constant = 0;
        }
    }

    /// What the sum is plainly a multiple of, up to a word.
    pub(super) fn alignment(&self) -> u32 {
        let bits = (self.terms.iter()).fold(self.constant | 4, |bits, term| bits | term.1);
        1 << bits.trailing_zeros()
    }

    /// The offset divided by `size`, which is 1, 2 or 4 and must divide it.
    pub(super) fn in_units(&self, b: &mut Builder, size: u32) -> Value {
        if self.alignment() < size {
            let bytes = self.in_units(b, 1);
            return b.math_by(Math::Shr, bytes, size.ilog2().into());
        }
        let mut sum = b.word(0);
        for &(index, stride) in &self.terms {
            let term = b.math_by(Math::Mul, index, (stride / size).into());
            sum = b.math(Math::Add, &[sum, term]);
        }
        b.math_by(
            Math::Add,
            sum,
            ((self.constant as i32 / size as i32) as u32).into(),
        )
    }
}

/// The low 32 bits of a constant index, with its sign extended.
pub(super) fn constant_index(module: &ImportedModule, index: Value) -> Option<u32> {
    let constant = index.as_constant()?;
    let spare = 32 - module.types.bits(module.constants.ty(constant)).min(32);
    Some(((module.constants.bits(constant)? as i32) << spare >> spare) as u32)
}
