//! Every exact operation on integers, and on floats that are small enough to stay exact.

use spvc_interpreter::{Scalar, Type};

use super::Writer;
use crate::values;

/// Operations, grouped by signature. Each program picks a few from each group, so that the same pairs
/// occur together often.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Unary,
    Binary,
    Shift,
    Count,
    Overflow,
    Clamp,
    Reduction,
    Bitcast,
    Float,
}

#[rustfmt::skip]
pub(super) const OPERATIONS: [(Shape, &[&str]); 9] = [
    (Shape::Unary, &["not", "neg", "abs", "bit_reverse", "byte_swap"]),
    (Shape::Binary, &[
        "add", "add", "sub", "sub", "mul", "xor", "xor", "and", "or", "min", "max",
        "add_sat", "sub_sat", "mul_sat", "mul_hi", "div", "rem", "div_floor", "mod",
    ]),
    (Shape::Shift, &["shl", "shr", "shr", "rotl", "rotr", "shl_sat"]),
    (Shape::Count, &["clz", "ctz", "popcount"]),
    (Shape::Overflow, &["add_overflow", "sub_overflow", "mul_overflow"]),
    (Shape::Clamp, &["clamp"]),
    (Shape::Reduction, &["reduce_add", "reduce_xor", "reduce_min", "reduce_max"]),
    (Shape::Bitcast, &["bitcast"]),
    (Shape::Float, &["add", "sub", "mul", "min", "max"]),
];

pub(super) const COMPARISONS: [&str; 6] = ["eq", "ne", "lt", "le", "gt", "ge"];

impl Writer {
    /// One of this program's operations, giving an integer or a vector of them.
    pub(super) fn arithmetic(&mut self, ty: &Type, depth: usize) -> String {
        let (shape, name) = self.operations[self.random.usize(..self.operations.len())];
        let (lanes, scalar) = lanes_of(ty);
        match shape {
            Shape::Unary if name == "byte_swap" && scalar.bits() % 8 != 0 => {
                self.operation("not", &[ty], depth)
            }
            Shape::Unary => self.operation(name, &[ty], depth),
            Shape::Binary => self.operation(name, &[ty, ty], depth),
            Shape::Clamp => self.operation(name, &[ty, ty, ty], depth),
            Shape::Shift => {
                let value = self.expression(ty, depth);
                format!("{name}({value}, {})", self.amount(ty))
            }
            Shape::Count => {
                let counted = Type::lanes(lanes, self.any_integer(1));
                format!("cast<{ty}>({})", self.operation(name, &[&counted], depth))
            }
            Shape::Overflow => {
                let both = self.operation(name, &[ty, ty], depth);
                match self.random.bool() {
                    true => format!("{both}.value"),
                    false => format!("cast<{ty}>({both}.overflow)"),
                }
            }
            Shape::Reduction if lanes == 1 => {
                let vector = Type::Vector(self.random.usize(2..=4), scalar);
                self.operation(name, &[&vector], depth.min(1))
            }
            Shape::Reduction => self.lane_by_lane(ty, depth),
            Shape::Bitcast => {
                let source = self.of_equal_width(lanes as u32 * scalar.bits());
                self.operation(&format!("bitcast<{ty}>"), &[&source], depth)
            }
            Shape::Float => self.through_floats(name, ty, depth),
        }
    }

    /// An operation that exists only for vectors.
    pub(super) fn lane_by_lane(&mut self, ty: &Type, depth: usize) -> String {
        let (lanes, scalar) = lanes_of(ty);
        let (first, second) = (self.expression(ty, depth), self.leaf(ty));
        match self.random.u8(..4) {
            0 => {
                let lane = self.expression(&Type::Scalar(scalar), depth);
                format!("splat<{ty}>({lane})")
            }
            1 => {
                let indices = (0..lanes).map(|_| self.random.usize(..2 * lanes).to_string());
                let indices = indices.collect::<Vec<_>>().join(", ");
                format!("shuffle({first}, {second}, [{indices}])")
            }
            _ => {
                let name = COMPARISONS[self.random.usize(..COMPARISONS.len())];
                let flags = self.operation(name, &[ty, ty], 0);
                format!("select({flags}, {first}, {second})")
            }
        }
    }

    pub(super) fn operation(&mut self, name: &str, operands: &[&Type], depth: usize) -> String {
        let operands = operands.iter().map(|ty| self.expression(ty, depth));
        format!("{name}({})", operands.collect::<Vec<_>>().join(", "))
    }

    /// A shift amount: a constant, a value that is masked to about the type's width, or an arbitrary
    /// value.
    fn amount(&mut self, ty: &Type) -> String {
        let (lanes, scalar) = lanes_of(ty);
        let words = Type::lanes(lanes, Scalar::U32);
        match self.random.u8(..6) {
            0 | 1 => self.random.u32(..scalar.bits()).to_string(),
            2 => values::shift_amount(scalar.bits(), &mut self.random).to_string(),
            3 => self.leaf(&words),
            _ => {
                let mask = scalar.bits().next_power_of_two() * self.random.u32(1..=2) - 1;
                format!("and({}, {mask})", self.leaf(&words))
            }
        }
    }

    fn of_equal_width(&mut self, total: u32) -> Type {
        let counts = (1..=4).filter(|count| total.is_multiple_of(*count));
        let count = self.random.choice(counts.collect::<Vec<_>>()).unwrap_or(1);
        let scalar = match self.random.bool() {
            true => Scalar::Signed(total / count),
            false => Scalar::Unsigned(total / count),
        };
        Type::lanes(count as usize, scalar)
    }

    /// The operands are whole numbers of at most half the float's precision, so that nothing is rounded,
    /// and the sign of a zero is lost in the last cast.
    fn through_floats(&mut self, name: &str, ty: &Type, depth: usize) -> String {
        let lanes = lanes_of(ty).0;
        let floats = Type::lanes(lanes, self.float);
        let small = Type::lanes(lanes, Scalar::Signed(self.float.precision() / 2));
        let [first, second] = [depth, 0].map(|depth| {
            let integer = self.expression(ty, depth);
            format!("cast<{floats}>(cast<{small}>({integer}))")
        });
        let value = format!("{name}({first}, {second})");
        let value = match self.random.choice(["", "neg", "abs", "floor", "round"]) {
            Some(name @ ("neg" | "abs")) => format!("{name}({value})"),
            Some(name @ ("floor" | "round")) => format!("{name}(mul({value}, 0.25))"),
            _ => value,
        };
        format!("cast<{ty}>({value})")
    }
}

pub(super) fn lanes_of(ty: &Type) -> (usize, Scalar) {
    match *ty {
        Type::Scalar(scalar) => (1, scalar),
        Type::Vector(lanes, scalar) => (lanes, scalar),
        _ => unreachable!("{ty} has no lanes"),
    }
}
