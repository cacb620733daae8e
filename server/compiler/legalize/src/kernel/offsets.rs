//! The offset of an address in its allocation. It is kept as a sum for as long as it can be, so that
//! an index in wider units needs no division.

use crate::Builder;
use smallvec::SmallVec;
use spvc_import::{ImportedModule, with_sign};
use spvc_ir::{Function, Math, Op, TypeId, Value};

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
        let (index, stride) = without_factor(b, &b.function, index, stride);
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

    /// What the sum is plainly a multiple of, up to 16.
    fn alignment(&self) -> u32 {
        let bits = (self.terms.iter()).fold(self.constant | 16, |bits, term| bits | term.1);
        1 << bits.trailing_zeros()
    }

    /// The offset divided by `size`, which is a power of two up to 16 and must divide it.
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

/// The same term, with a constant factor of the index moved to the stride. LLVM writes many an index as
/// a count of bytes. A narrower index than a pointer may have wrapped, and stays as it is.
pub(super) fn without_factor(
    module: &ImportedModule,
    function: &Function,
    index: Value,
    stride: u32,
) -> (Value, u32) {
    let is_wide =
        |it: &&spvc_ir::Instruction| module.types.size(it.ty) >= module.kernel.pointer_bytes;
    let term = function.definition(index).filter(is_wide).and_then(|it| {
        let &[inner, constant] = function.operands(it) else {
            return None;
        };
        let constant = u32::try_from(module.constants.bits(constant.as_constant()?)?).ok()?;
        let factor = match it.op {
            Op::Math(Math::Mul) => constant,
            Op::Math(Math::ShlUnchecked) => 1_u32.checked_shl(constant)?,
            _ => return None,
        };
        Some((inner, stride.checked_mul(factor)?))
    });
    term.unwrap_or((index, stride))
}
