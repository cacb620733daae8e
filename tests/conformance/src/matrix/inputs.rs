//! The operands that a kernel reads. Cells share them, since loads cost drivers as much time to compile as operations.

use fastrand::Rng;
use spvc_interpreter::{Number, Scalar, Type, Value};

use super::Shape;
use crate::values::{self, EDGES};

/// What kind of values an operand takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    First,
    Second,
    Third,
    /// Never 0 or -1.
    Divisor,
    Amount,
    /// Less than the width.
    SmallAmount,
    Flags,
    /// A single `bool`, even if the operation is on vectors.
    Flag,
    /// A single scalar, even if the operation is on vectors.
    Lane,
    /// Floats near 1. Operands with different numbers get independent values.
    Tame(u8),
    ToCast(Scalar),
    InRange(Scalar),
}

impl Role {
    pub(super) fn ty(self, shape: Shape) -> Type {
        match self {
            Self::Amount | Self::SmallAmount => shape.of(Scalar::U32),
            Self::Flags => shape.of(Scalar::Bool),
            Self::Flag => Type::Scalar(Scalar::Bool),
            Self::Lane => Type::Scalar(shape.scalar),
            _ => shape.ty(),
        }
    }

    /// Chooses this operand's value for a lane, given the values of the first two operands in that
    /// lane.
    pub(super) fn draw(self, [first, second]: &[Number; 2], random: &mut Rng) -> Number {
        let scalar = first.scalar();
        match self {
            Self::First => first.clone(),
            Self::Second | Self::Lane => second.clone(),
            Self::Third if scalar.is_float() => values::addend(first, second, random),
            Self::Third => values::partner(first, random),
            Self::Divisor if second.is_true() && *second.value() != (-1).into() => second.clone(),
            Self::Divisor => scalar.wrap(1),
            Self::Amount => values::shift_amount(scalar.bits(), random),
            Self::SmallAmount => random.u32(..scalar.bits()).into(),
            Self::Flags | Self::Flag => random.bool().into(),
            Self::Tame(_) => values::tame(scalar, random),
            Self::ToCast(to) => values::to_cast(scalar, to, random),
            Self::InRange(to) => values::in_range(scalar, to, random),
        }
    }
}

/// The operands of one invocation. The first rows hold every pair of edge values.
///
/// The values depend only on the arguments, so a cell gets the same ones whatever else is in its
/// kernel.
pub(super) fn row(shape: Shape, roles: &[Role], seed: u64, row: usize) -> Value {
    let random = &mut Rng::with_seed(seed ^ (row as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let pair = |lane| match row * shape.lanes + lane {
        index if index < EDGES * EDGES => {
            [index / EDGES, index % EDGES].map(|edge| values::edge(shape.scalar, edge))
        }
        _ => {
            let first = values::any(shape.scalar, random);
            [first.clone(), values::partner(&first, random)]
        }
    };
    let pairs: Vec<_> = (0..shape.lanes).map(pair).collect();
    let operand = |role: &Role| {
        let salt = if let Role::Tame(index) = role {
            u64::from(*index)
        } else {
            0
        };
        let (mut pairs, mut random) = (
            pairs.iter(),
            Rng::with_seed(random.get_seed().wrapping_add(salt)),
        );
        role.ty(shape)
            .fill(&mut |_| role.draw(pairs.next().expect("one for each lane"), &mut random))
    };
    Value::List(roles.iter().map(operand).collect())
}
