//! Nested operations, written much as KIR writes them.

use super::{Builder, Context};
use crate::{Math, Op, TypeId, Value};
use num_bigint::BigInt;
use smallvec::SmallVec;

/// Builds `formula!(b, Lt(And(x, {mask + 1}), 0))`, where each call is a [`Math`], and a leaf is a
/// name, a literal, or Rust in braces. As in KIR, a number takes the type that its place requires.
/// A cast's second operand is the scalar type of its result.
#[macro_export]
macro_rules! formula {
    ($b:ident, $math:ident($($head:tt $(($($inner:tt)*))?),* $(,)?)) => {{
        let operands = [$(
            $crate::build::Term::from($crate::formula!($b, $head $(($($inner)*))?))
        ),*];
        $b.apply($crate::Math::$math, &operands)
    }};
    ($b:ident, { $rust:expr }) => { $rust };
    ($b:ident, $leaf:tt) => { $leaf };
}

/// An operand in a [`formula!`].
pub enum Term {
    Value(Value),
    Type(TypeId),
    Integer(i128),
    Wide(BigInt),
    Float(f64),
}

macro_rules! terms {
    ($($variant:ident($($ty:ty),*))*) => {$($(
        impl From<$ty> for Term {
            fn from(it: $ty) -> Self {
                Self::$variant(it.into())
            }
        }
    )*)*};
}
terms!(Value(Value) Type(TypeId) Integer(u16, i32, u32, u64) Wide(BigInt) Float(f64));

/// 2 to the power of `exponent`.
pub fn power_of_two(exponent: u16) -> BigInt {
    BigInt::from(1) << exponent
}

/// The number whose lowest `count` bits are set.
pub fn ones(count: u16) -> BigInt {
    power_of_two(count) - 1
}

impl<C: Context> Builder<'_, C> {
    /// One call of a formula.
    pub fn apply(&mut self, math: Math, terms: &[Term]) -> Value {
        use Math::*;
        let typed = |term: &Term| match term {
            Term::Value(value) => Some(self.ty(*value)),
            _ => None,
        };
        let main = terms.iter().skip((math == Select).into()).find_map(typed);
        let main = main.expect("a formula's call has an operand that is a value");
        let element = match (math, terms) {
            (_, [_, Term::Type(element)]) => *element,
            (Eq | Ne | Lt | Le | Gt | Ge, _) => TypeId::BOOL,
            (Clz | Ctz | Popcount, _) => TypeId::U32,
            _ => self.types().scalar(main),
        };
        let result = self.types_mut().with_element(main, element);
        let mut operands = SmallVec::<[Value; 3]>::new();
        for term in terms {
            let is_shift = matches!(math, Shl | Shr | ShlUnchecked | ShrUnchecked);
            operands.push(match term {
                Term::Value(value) => *value,
                Term::Type(_) if result == main => return operands[0],
                Term::Type(_) => break,
                _ if is_shift && !operands.is_empty() => self.number_like(main, TypeId::U32, term),
                _ => self.number_like(main, self.types().scalar(main), term),
            });
        }
        self.push(Op::Math(math), result, &operands)
    }

    /// A constant of a scalar or vector type. An integer wraps, and a float rounds.
    pub fn number(&mut self, ty: TypeId, number: impl Into<Term>) -> Value {
        self.number_like(ty, self.types().scalar(ty), &number.into())
    }

    /// The same bits, as unsigned integers.
    pub fn unsigned(&mut self, value: Value) -> Value {
        self.as_integer(value, false)
    }

    /// The same bits, as signed integers.
    pub fn signed(&mut self, value: Value) -> Value {
        self.as_integer(value, true)
    }

    /// Casts each lane to an unsigned integer of this width.
    pub fn resize(&mut self, value: Value, bits: u16) -> Value {
        let element = self.types_mut().int(bits, false);
        self.cast(value, element)
    }

    pub fn bits(&self, value: Value) -> u16 {
        self.types().bits(self.ty(value))
    }

    pub fn lanes(&self, value: Value) -> u16 {
        self.types().lanes(self.ty(value))
    }

    pub fn element_type(&self, value: Value) -> TypeId {
        self.types().scalar(self.ty(value))
    }

    /// A struct of two values.
    pub fn pair(&mut self, first: Value, second: Value) -> Value {
        let fields = [self.ty(first), self.ty(second)];
        let ty = self.types_mut().structure(&fields);
        self.push(Op::Make, ty, &[first, second])
    }

    pub fn unpair(&mut self, pair: Value) -> (Value, Value) {
        (self.extract(pair, 0), self.extract(pair, 1))
    }

    /// Applies `each` to the lanes of a vector in turn.
    pub fn map_lanes(
        &mut self,
        vector: Value,
        mut each: impl FnMut(&mut Self, Value) -> Value,
    ) -> Value {
        let mut lanes = SmallVec::<[Value; 4]>::new();
        for index in 0..self.lanes(vector) {
            let lane = self.extract(vector, index.into());
            lanes.push(each(self, lane));
        }
        self.concatenate(&lanes)
    }

    /// As [`Self::call_helper`], but builds `body` in place if it will fold to a constant.
    pub fn call_or_fold(
        &mut self,
        name: &'static str,
        arguments: &[Value],
        result: TypeId,
        body: impl FnOnce(&mut Builder<'_, C>, &[Value]) -> Value,
    ) -> Value {
        match arguments.iter().all(|it| it.as_constant().is_some()) {
            true => body(self, arguments),
            false => self.call_helper(name, arguments, result, body),
        }
    }

    fn as_integer(&mut self, value: Value, signed: bool) -> Value {
        let bits = self.bits(value);
        let element = self.types_mut().int(bits, signed);
        formula!(self, Bitcast(value, element))
    }

    fn number_like(&mut self, shape: TypeId, element: TypeId, number: &Term) -> Value {
        let ty = self.types_mut().with_element(shape, element);
        match *number {
            Term::Integer(it) if self.types().is_float(ty) => self.number(ty, it as f64),
            Term::Integer(it) if it >= 0 || self.types().bits(ty) <= 64 => {
                self.constant(ty, it as u64)
            }
            Term::Integer(it) => self.wide_constant(ty, &it.into()),
            Term::Wide(ref it) => self.wide_constant(ty, it),
            Term::Float(it) => {
                let double = self.types_mut().float(64);
                let exact = self.constant(double, it.to_bits());
                let lane = self.cast(exact, element);
                self.splat(lane, self.types().lanes(ty))
            }
            Term::Value(_) | Term::Type(_) => unreachable!("this term is no number"),
        }
    }
}
