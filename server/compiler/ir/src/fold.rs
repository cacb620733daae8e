//! Constant folding, for the operations on which every device would agree.

use crate::number::{Number, float_value};
use crate::{ConstantId, Constants, Math, Op, Type, TypeId, Types};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{FromPrimitive, One, Signed, ToPrimitive, Zero};
use smallvec::SmallVec;

/// The result of `op`, of type `ty`; `None` if only a device can tell.
pub fn fold(
    types: &Types,
    constants: &mut Constants,
    op: Op,
    ty: TypeId,
    operands: &[ConstantId],
) -> Option<ConstantId> {
    let mut folder = Folder { types, constants };
    match op {
        Op::Math(math) => folder.math(math.without_native(), ty, operands),
        Op::Make if types.lanes(ty) > 1 => {
            let lanes = folder.all_lanes(operands);
            Some(constants.composite(ty, &lanes))
        }
        Op::Make => Some(constants.composite(ty, operands)),
        Op::Extract(index) => Some(constants.part(types, operands[0], index)),
        Op::Shuffle => {
            let lanes = folder.all_lanes(&operands[..2]);
            let pick = |index: &ConstantId| Some(lanes[constants.bits(*index)? as usize]);
            let picked: Vec<_> = operands[2..].iter().map(pick).collect::<Option<_>>()?;
            Some(constants.composite(ty, &picked))
        }
        _ => None,
    }
}

struct Folder<'a> {
    types: &'a Types,
    constants: &'a mut Constants,
}

impl Folder<'_> {
    fn math(&mut self, math: Math, ty: TypeId, operands: &[ConstantId]) -> Option<ConstantId> {
        let first = operands[0];
        if let Some(step) = math.reduced() {
            let mut lanes = self.all_lanes(operands).into_iter();
            let lowest = lanes.next()?;
            return lanes.try_fold(lowest, |sum, lane| self.lane(step, ty, &[sum, lane]));
        }
        match math {
            Math::Splat => Some(self.constants.splat(self.types, ty, first)),
            Math::Select if self.constants.ty(first) == TypeId::BOOL => {
                self.lane(math, ty, operands)
            }
            Math::Bitcast => Some(self.bitcast(ty, first)),
            Math::Dot | Math::Cross | Math::Transpose | Math::MatMul => None,
            _ => match math.overflowing() {
                Some(wrapping) => {
                    let value = self.lane_by_lane(wrapping, self.types.part(ty, 0).ty, operands)?;
                    let flag = self.lane_by_lane(math, self.types.part(ty, 1).ty, operands)?;
                    Some(self.constants.composite(ty, &[value, flag]))
                }
                None => self.lane_by_lane(math, ty, operands),
            },
        }
    }

    fn lane_by_lane(&mut self, math: Math, ty: TypeId, all: &[ConstantId]) -> Option<ConstantId> {
        let Type::Vector { lanes, element } = self.types[ty] else {
            return self.lane(math, ty, all);
        };
        let one = |index| {
            let lane = |it: &ConstantId| self.constants.part(self.types, *it, index);
            let operands: SmallVec<[_; 3]> = all.iter().map(lane).collect();
            self.lane(math, element, &operands)
        };
        let results: Vec<_> = (0..lanes.into()).map(one).collect::<Option<_>>()?;
        Some(self.constants.composite(ty, &results))
    }

    fn lane(&mut self, math: Math, ty: TypeId, operands: &[ConstantId]) -> Option<ConstantId> {
        let source = self.constants.ty(operands[0]);
        let bits = self.types.bits(source);
        let result = if math == Math::Select {
            return Some(operands[1 + usize::from(self.constants.is_zero(operands[0]))]);
        } else if let Type::Float { .. } = self.types[source] {
            let value = |it: &ConstantId| Some(float_value(self.constants.bits(*it)?, bits));
            let values: SmallVec<[_; 3]> = operands.iter().map(value).collect::<Option<_>>()?;
            match self.types[ty] {
                Type::Float { bits } => Number::from(float(math, &values)?).round(bits).into(),
                Type::Bool => compare(math, values[0].partial_cmp(&values[1]))?,
                _ => truncate(values[0], Range::of(self.types, ty)),
            }
        } else {
            let value = |it: &ConstantId| self.constants.integer(self.types, *it);
            let mut values: SmallVec<[_; 3]> = operands.iter().map(value).collect();
            match self.types[ty] {
                Type::Float { bits } => Number::from(values.remove(0)).round(bits).into(),
                _ => integer(math, &values, &Range::of(self.types, source))?,
            }
        };
        Some(self.constants.wrapped(self.types, ty, &result))
    }

    fn bitcast(&mut self, ty: TypeId, operand: ConstantId) -> ConstantId {
        let from_bits = self.types.bits(self.constants.ty(operand));
        let lanes = self.all_lanes(&[operand]).into_iter().rev();
        let append = |high: BigInt, lane| high << from_bits | self.constants.pattern(lane);
        let mut rest = lanes.fold(BigInt::ZERO, append);
        let element = self.types.scalar(ty);
        let mut lanes = Vec::new();
        for _ in 0..self.types.lanes(ty) {
            lanes.push(self.constants.wrapped(self.types, element, &rest));
            rest >>= self.types.bits(ty);
        }
        match lanes[..] {
            [only] => only,
            _ => self.constants.composite(ty, &lanes),
        }
    }

    fn all_lanes(&mut self, operands: &[ConstantId]) -> Vec<ConstantId> {
        let mut lanes = Vec::new();
        for &operand in operands {
            for index in 0..self.types.lanes(self.constants.ty(operand)) {
                lanes.push(self.constants.part(self.types, operand, index.into()));
            }
        }
        lanes
    }
}

/// The numbers that an integer type holds.
pub(crate) struct Range {
    bits: u64,
    pub min: BigInt,
    pub max: BigInt,
}

impl Range {
    pub(crate) fn of(types: &Types, ty: TypeId) -> Self {
        let (bits, signed) = (u64::from(types.bits(ty)), types.is_signed(ty));
        let count = BigInt::one() << (bits - u64::from(signed));
        let min = if signed { -&count } else { BigInt::ZERO };
        let max = count - 1;
        Self { bits, min, max }
    }

    pub(crate) fn holds(&self, value: &BigInt) -> bool {
        (&self.min..=&self.max).contains(&value)
    }

    fn clamp(&self, value: BigInt) -> BigInt {
        value.clamp(self.min.clone(), self.max.clone())
    }
}

/// The exact result, which the caller wraps. An overflowing operation gives its flag.
fn integer(math: Math, operands: &[BigInt], range: &Range) -> Option<BigInt> {
    use Math::*;
    let (a, b) = (&operands[0], operands.get(1).unwrap_or(&operands[0]));
    let exact = |math| integer(math, operands, range);
    let bits = range.bits;
    let amount = || b.to_u64().unwrap_or(0);
    let pattern = || a & (&range.max - &range.min);
    let rotate_left = |by: u64| pattern() << by | pattern() >> (bits - by);
    // The bits, in groups of `width`, with the groups in reverse order.
    let reversed = |width: u64| {
        let (pattern, mask) = (pattern(), BigInt::from((1 << width) - 1));
        let groups = (0..bits / width).map(|index| &pattern >> (index * width) & &mask);
        groups.fold(BigInt::ZERO, |high, group| high << width | group)
    };
    Some(match math {
        Add => a + b,
        Sub => a - b,
        Mul => a * b,
        Neg => -a,
        Abs => a.abs(),
        AddSat => range.clamp(exact(Add)?),
        SubSat => range.clamp(exact(Sub)?),
        MulSat => range.clamp(exact(Mul)?),
        ShlSat => range.clamp(exact(Shl)?),
        AddOverflow | SubOverflow | MulOverflow | ShlOverflow => {
            (!range.holds(&exact(math.overflowing()?)?)).into()
        }
        MulHi => (a * b) >> bits,
        Div | DivUnchecked | DivFloor | DivFloorUnchecked if b.is_zero() => a.clone(),
        Rem | RemUnchecked | Mod | ModUnchecked if b.is_zero() => BigInt::ZERO,
        Div | DivUnchecked => a / b,
        Rem | RemUnchecked => a % b,
        DivFloor | DivFloorUnchecked => a.div_floor(b),
        Mod | ModUnchecked => a.mod_floor(b),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Not => !a,
        Shl | ShlUnchecked => a << amount().min(bits),
        Shr | ShrUnchecked => a >> amount().min(bits),
        Rotl => rotate_left(amount() % bits),
        Rotr => rotate_left(bits - amount() % bits),
        Clz => (bits - pattern().bits()).into(),
        Ctz => a.trailing_zeros().unwrap_or(bits).into(),
        Popcount => pattern().magnitude().count_ones().into(),
        BitReverse => reversed(1),
        ByteSwap => reversed(8),
        Min => a.min(b).clone(),
        Max => a.max(b).clone(),
        Clamp => a.max(b).min(&operands[2]).clone(),
        Cast => a.clone(),
        _ => compare(math, Some(a.cmp(b)))?,
    })
}

/// An `f64` has more than twice the digits of the narrower floats, so rounding its sum, product or
/// quotient again gives what rounding once would.
fn float(math: Math, operands: &[f64]) -> Option<f64> {
    let (a, b) = (operands[0], *operands.get(1).unwrap_or(&0.0));
    Some(match math {
        Math::Add => a + b,
        Math::Sub => a - b,
        Math::Mul => a * b,
        Math::Div | Math::DivUnchecked => a / b,
        Math::Neg => -a,
        Math::Abs => a.abs(),
        Math::Min => a.min(b),
        Math::Max => a.max(b),
        Math::Clamp => a.max(b).min(operands[2]),
        Math::Floor => a.floor(),
        Math::Ceil => a.ceil(),
        Math::Trunc => a.trunc(),
        Math::Round => a.round_ties_even(),
        Math::Sqrt => a.sqrt(),
        Math::Cast => a,
        _ => return None,
    })
}

fn compare(math: Math, order: Option<std::cmp::Ordering>) -> Option<BigInt> {
    let holds = match math {
        Math::Eq => order.is_some_and(|it| it.is_eq()),
        Math::Ne => order.is_none_or(|it| it.is_ne()),
        Math::Lt => order.is_some_and(|it| it.is_lt()),
        Math::Le => order.is_some_and(|it| it.is_le()),
        Math::Gt => order.is_some_and(|it| it.is_gt()),
        Math::Ge => order.is_some_and(|it| it.is_ge()),
        _ => return None,
    };
    Some(holds.into())
}

fn truncate(value: f64, range: Range) -> BigInt {
    match BigInt::from_f64(value) {
        Some(whole) => range.clamp(whole),
        None if value.is_nan() => BigInt::ZERO,
        None if value > 0.0 => range.max,
        None => range.min,
    }
}
