//! Interned constants: one value of one type has one [`ConstantId`].

use crate::{IndexSet, Type, TypeId, Types};
use num_bigint::{BigInt, BigUint, Sign};
use num_traits::{One, ToPrimitive};
use std::ops::Index;

/// Indexes [`Constants`]. Its number depends on what else was interned, so nothing may depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConstantId(pub(crate) u32);

impl ConstantId {
    /// For side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A scalar is its bit pattern, with zeros above its width whatever its sign.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// A scalar whose pattern fits 64 bits, or a physical pointer.
    Bits(u64),
    /// Any other integer.
    WideBits(BigUint),
    /// A composite whose every bit is zero.
    Zero,
    /// Any other composite.
    Parts(Box<[ConstantId]>),
}

#[derive(Clone, Debug)]
pub struct Constants {
    constants: IndexSet<(TypeId, Constant)>,
}

impl Constants {
    pub fn count(&self) -> usize {
        self.constants.len()
    }

    #[inline]
    pub fn ty(&self, constant: ConstantId) -> TypeId {
        self.constants[constant.index()].0
    }

    /// A scalar from its pattern, which must have no bits above the type's width.
    pub fn scalar(&mut self, ty: TypeId, bits: u64) -> ConstantId {
        self.intern(ty, Constant::Bits(bits))
    }

    /// A scalar whose pattern is the low bits of `value` in two's complement.
    pub fn wrapped(&mut self, types: &Types, ty: TypeId, value: &BigInt) -> ConstantId {
        let mask = (BigInt::one() << types.bits(ty)) - 1;
        let bits: BigInt = value & &mask;
        match bits.to_u64() {
            Some(bits) => self.scalar(ty, bits),
            None => self.intern(ty, Constant::WideBits(bits.into_parts().1)),
        }
    }

    pub fn zero(&mut self, types: &Types, ty: TypeId) -> ConstantId {
        match types.part_count(ty) {
            Some(_) => self.intern(ty, Constant::Zero),
            None => self.scalar(ty, 0),
        }
    }

    pub fn composite(&mut self, ty: TypeId, parts: &[ConstantId]) -> ConstantId {
        if parts.iter().all(|part| self.is_zero(*part)) {
            self.intern(ty, Constant::Zero)
        } else {
            self.intern(ty, Constant::Parts(parts.into()))
        }
    }

    /// A vector of `lane` in every lane; for a scalar type, `lane` itself.
    pub fn splat(&mut self, types: &Types, ty: TypeId, lane: ConstantId) -> ConstantId {
        match types.lanes(ty) {
            1 => lane,
            lanes => self.composite(ty, &vec![lane; lanes.into()]),
        }
    }

    /// One part of a composite. A scalar is its own every lane.
    pub fn part(&mut self, types: &Types, constant: ConstantId, index: u32) -> ConstantId {
        match &self[constant] {
            Constant::Parts(parts) => parts[index as usize],
            Constant::Zero => self.zero(types, types.part(self.ty(constant), index).ty),
            _ => constant,
        }
    }

    pub fn is_zero(&self, constant: ConstantId) -> bool {
        matches!(self[constant], Constant::Zero | Constant::Bits(0))
    }

    /// The pattern of a scalar, or of every lane of a vector if they agree, when it fits 64 bits.
    pub fn bits(&self, constant: ConstantId) -> Option<u64> {
        match &self[constant] {
            Constant::Bits(bits) => Some(*bits),
            Constant::Zero => Some(0),
            Constant::Parts(parts) if parts.iter().all(|it| *it == parts[0]) => self.bits(parts[0]),
            _ => None,
        }
    }

    /// A scalar's pattern, at any width.
    pub fn pattern(&self, constant: ConstantId) -> BigInt {
        match &self[constant] {
            Constant::Bits(bits) => BigInt::from(*bits),
            Constant::WideBits(bits) => BigInt::from_biguint(Sign::Plus, bits.clone()),
            _ => BigInt::ZERO,
        }
    }

    /// The number that an integer scalar stands for.
    pub fn integer(&self, types: &Types, constant: ConstantId) -> BigInt {
        let pattern = self.pattern(constant);
        match types[self.ty(constant)] {
            Type::Int { bits, signed: true } if pattern.bit(u64::from(bits) - 1) => {
                pattern - (BigInt::one() << bits)
            }
            _ => pattern,
        }
    }

    pub(crate) fn has(&self, constant: ConstantId) -> bool {
        constant.index() < self.constants.len()
    }

    fn intern(&mut self, ty: TypeId, constant: Constant) -> ConstantId {
        ConstantId(self.constants.insert_full((ty, constant)).0 as u32)
    }
}

impl Default for Constants {
    /// With room for a small kernel's.
    fn default() -> Self {
        let constants = IndexSet::with_capacity_and_hasher(14, Default::default());
        Self { constants }
    }
}

impl Index<ConstantId> for Constants {
    type Output = Constant;

    #[inline]
    fn index(&self, constant: ConstantId) -> &Constant {
        &self.constants[constant.index()].1
    }
}
