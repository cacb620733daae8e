//! Random GLSL expressions of every width, each of which has exactly one right value.

use std::fmt;

use fastrand::Rng;

/// An integer or a vector of them.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Type {
    pub(super) bits: u32,
    pub(super) is_signed: bool,
    pub(super) lanes: u32,
}

pub(super) const UINT: Type = Type {
    bits: 32,
    is_signed: false,
    lanes: 1,
};
/// How many words at the start of the buffer `w` are only read.
pub(super) const INPUTS: usize = 8;

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self.lanes, self.is_signed) {
            (1, true) => write!(out, "int{}_t", self.bits),
            (1, false) => write!(out, "uint{}_t", self.bits),
            (lanes, true) => write!(out, "i{}vec{lanes}", self.bits),
            (lanes, false) => write!(out, "u{}vec{lanes}", self.bits),
        }
    }
}

impl Type {
    pub(super) fn with_lanes(self, lanes: u32) -> Self {
        Self { lanes, ..self }
    }

    /// The low bits of the number, as this type reads them.
    pub(super) fn wrap(self, number: i128) -> i128 {
        let top = number << (128 - self.bits);
        match self.is_signed {
            true => top >> (128 - self.bits),
            false => (top as u128 >> (128 - self.bits)) as i128,
        }
    }

    pub(super) fn literal(self, number: i128) -> String {
        format!("{self}({:#x}ul)", number as u64)
    }
}

/// The names that an expression can use.
pub(super) struct Scope {
    pub(super) random: Rng,
    /// Whether there are types other than `uint`.
    pub(super) is_mixed: bool,
    pub(super) values: Vec<(String, Type)>,
    /// Pure functions, each of which takes and returns its listed type.
    pub(super) functions: Vec<(String, Type)>,
    /// Declarations of variables that never change. The optimizer treats them as constants, but glslang
    /// does not.
    pub(super) constants: Vec<String>,
}

/// A multiple of `grain` that is at most `most` in size.
struct Float {
    text: String,
    most: f64,
    grain: f64,
}

impl Scope {
    pub(super) fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())].clone()
    }

    pub(super) fn any_type(&mut self) -> Type {
        let ty = Type {
            bits: self.pick(&[8, 16, 32, 64]),
            is_signed: self.random.bool(),
            lanes: self.pick(&[1, 1, 1, 2, 2, 3, 4]),
        };
        if self.is_mixed { ty } else { UINT }
    }

    pub(super) fn number(&mut self, ty: Type) -> i128 {
        let (half, any) = (1 << (ty.bits - 1), self.random.u64(..).into());
        let small = self.random.i128(-4..12);
        ty.wrap(self.pick(&[0, 1, -1, half, half - 1, small, small, small, any, any]))
    }

    /// The literal itself, or a variable that holds it.
    pub(super) fn constant(&mut self, ty: impl fmt::Display, literal: String) -> String {
        if self.random.u32(..4) == 0 {
            return literal;
        }
        let name = format!("k{}", self.constants.len());
        self.constants.push(format!("{ty} {name} = {literal};"));
        name
    }

    fn constant_where(&mut self, ty: Type, adjust: impl Fn(i128) -> i128) -> String {
        let lane = |_| ty.with_lanes(1).literal(adjust(self.number(ty)));
        let lanes: Vec<_> = (0..ty.lanes).map(lane).collect();
        self.constant(ty, format!("{ty}({})", lanes.join(", ")))
    }

    fn leaf(&mut self, ty: Type) -> String {
        match self.random.u32(..12) {
            0..5 => self.constant_where(ty, |it| it),
            5 => format!("{ty}(w[{}])", self.random.usize(..INPUTS)),
            6 if self.is_mixed => format!("{ty}(SPECIAL{})", self.pick(&[8, 16, 32, 64])),
            _ => match self.random.choice(&self.values) {
                Some((name, from)) if from.lanes == 1 => format!("{ty}({name})"),
                Some((name, from)) => {
                    let lane = |_| ['x', 'y', 'z', 'w'][self.random.usize(..from.lanes as usize)];
                    let lanes: String = (0..ty.lanes).map(lane).collect();
                    format!("{ty}({name}.{lanes})")
                }
                None => self.constant_where(ty, |it| it),
            },
        }
    }

    pub(super) fn integer(&mut self, ty: Type, depth: u32) -> String {
        if depth == 0 || self.random.u32(..8) == 0 {
            return self.leaf(ty);
        }
        let (depth, greatest) = (depth - 1, i128::MAX >> (128 - ty.bits));
        let choice = self.random.u32(..if self.is_mixed { 24 } else { 14 });
        let text = match choice {
            0..14 => {
                let a = self.integer(ty, depth);
                match choice {
                    0..6 => {
                        let operator = self.pick(&["+", "+", "-", "-", "*", "*", "&", "|", "^"]);
                        match (self.integer(ty, depth), self.random.bool()) {
                            (b, true) => format!("{a} {operator} {b}"),
                            (b, false) => format!("{b} {operator} {a}"),
                        }
                    }
                    6 | 7 => format!("{}{a}", self.pick(&["-", "-", "~"])),
                    8 => {
                        let of_count = self.any_type().with_lanes(ty.lanes);
                        let count = self.constant_where(of_count, |it| it & (ty.bits as i128 - 1));
                        format!("{a} {} {count}", self.pick(&["<<", ">>"]))
                    }
                    9 => {
                        let allowed = |it| if it == 0 || it == -1 { 1 } else { it };
                        format!("{a} / {}", self.constant_where(ty, allowed))
                    }
                    10 => {
                        let divisor = self.constant_where(ty, |it| (it & greatest).max(1));
                        format!("{ty}({a} & {}) % {divisor}", ty.literal(greatest))
                    }
                    11 => format!(
                        "{}({a}, {})",
                        self.pick(&["min", "max"]),
                        self.integer(ty, depth)
                    ),
                    12 => format!(
                        "{} ? {a} : {}",
                        self.condition(depth),
                        self.integer(ty, depth)
                    ),
                    _ => self.call(ty, a),
                }
            }
            14 | 15 => {
                let from = self.any_type().with_lanes(ty.lanes);
                self.integer(from, depth)
            }
            16..19 => self.regrouped(ty, depth),
            19 => {
                let lanes = (0..ty.lanes).map(|_| self.integer(ty.with_lanes(1), depth / 2));
                lanes.collect::<Vec<_>>().join(", ")
            }
            20 if ty.lanes > 1 => {
                let test = self.pick(&["lessThan", "greaterThanEqual", "equal"]);
                let [a, b, c, d] = [(); 4].map(|()| self.integer(ty, depth / 2));
                format!("mix({a}, {b}, {test}({c}, {d}))")
            }
            _ => self.through_floats(ty, depth),
        };
        format!("{ty}({text})")
    }

    pub(super) fn condition(&mut self, depth: u32) -> String {
        let ty = self.any_type().with_lanes(1);
        match self.random.u32(..8) {
            0 => {
                let literal = self.random.bool().to_string();
                self.constant("bool", literal)
            }
            1 if depth > 0 => {
                let [a, b] = [(); 2].map(|()| self.condition(depth - 1));
                format!("({a} {} !{b})", self.pick(&["&&", "||"]))
            }
            2..5 => format!("((uint({}) & 1u) == 0u)", self.integer(ty, depth)),
            _ => {
                let [a, b] = [(); 2].map(|()| self.integer(ty, depth));
                format!(
                    "({a} {} {b})",
                    self.pick(&["<", "<=", ">", ">=", "==", "!="])
                )
            }
        }
    }

    fn call(&mut self, ty: Type, argument: String) -> String {
        match self.random.choice(&self.functions) {
            Some((name, of)) if of.lanes == ty.lanes => format!("{name}({of}({argument}))"),
            _ => argument,
        }
    }

    /// A bit cast from lanes of another width.
    fn regrouped(&mut self, ty: Type, depth: u32) -> String {
        let (wide, narrow) = self.pick(&[(16, 8), (32, 8), (32, 16), (64, 16), (64, 32)]);
        let (is_signed, lanes) = (self.random.bool(), wide / narrow);
        let of = |bits, lanes| Type {
            bits,
            is_signed,
            lanes,
        };
        match self.random.bool() {
            true => format!("pack{wide}({})", self.integer(of(narrow, lanes), depth)),
            false => {
                let whole = self.integer(of(wide, 1), depth);
                format!("unpack{narrow}({whole}).{}", &"yxyx"[..ty.lanes as usize])
            }
        }
    }

    fn through_floats(&mut self, ty: Type, depth: u32) -> String {
        let (bits, lanes) = (self.pick(&[16, 16, 32, 64]), ty.lanes);
        let Float { text, grain, .. } = self.float(bits, lanes, depth + 1);
        // Neither form reveals the sign of a zero, which an optimizer need not keep.
        match (self.random.bool(), bits) {
            (true, 16) => format!("float16BitsToUint16(abs({text}))"),
            (true, 32) => format!("floatBitsToUint(abs({text}))"),
            _ => {
                let whole = format!("{}({text}) * {:?}", float_type(32, lanes), 1.0 / grain);
                let is_signed = true;
                format!(
                    "{}({whole})",
                    Type {
                        is_signed,
                        ..UINT.with_lanes(lanes)
                    }
                )
            }
        }
    }

    /// Every step is exact even in an `f16`, in whatever order the optimizer takes them.
    fn float(&mut self, bits: u32, lanes: u32, depth: u32) -> Float {
        let ty = float_type(bits, lanes);
        let new = |text, most, grain| Float {
            text: format!("{ty}({text})"),
            most,
            grain,
        };
        if depth == 0 || self.random.u32(..6) == 0 {
            if self.random.bool() {
                let small = format!("{} & 7u", self.leaf(UINT.with_lanes(lanes)));
                return new(small, 7.0, 1.0);
            }
            let value: f64 = self.pick(&[0.0, 1.0, -1.0, 0.5, 2.0, -3.0, 5.0]);
            let text = self.constant(&ty, format!("{ty}({value:?})"));
            return new(
                text,
                value.abs().max(1.0),
                if value == 0.5 { 0.5 } else { 1.0 },
            );
        }
        let a = self.float(bits, lanes, depth - 1);
        let (x, choice) = (&a.text, self.random.u32(..10));
        let made = match choice {
            0 | 1 => new(format!("-{x}"), a.most, a.grain),
            2 | 3 => {
                let by: f64 = self.pick(&[2.0, -2.0, 0.5, 1.0]);
                let divisor = self.constant(&ty, format!("{ty}({by:?})"));
                new(
                    format!("{x} / {divisor}"),
                    a.most / by.abs(),
                    a.grain / by.abs(),
                )
            }
            4 => {
                let other = float_type(self.pick(&[16, 32, 64]), lanes);
                new(format!("{other}({x})"), a.most, a.grain)
            }
            _ => {
                let b = self.float(bits, lanes, depth / 2);
                let (y, most, grain) = (&b.text, a.most + b.most, a.grain.min(b.grain));
                match choice {
                    5 => new(format!("{x} * {y}"), a.most * b.most, a.grain * b.grain),
                    6 => new(
                        format!("{}({x}, {y})", self.pick(&["min", "max"])),
                        most,
                        grain,
                    ),
                    7 => {
                        let literal = format!("{ty}({:?})", self.pick(&[0.0, 1.0, 0.5]));
                        let weight = self.constant(&ty, literal);
                        new(format!("mix({x}, {y}, {weight})"), most, grain / 2.0)
                    }
                    _ => new(format!("{x} {} {y}", self.pick(&["+", "-"])), most, grain),
                }
            }
        };
        let fits = made.most / made.grain <= 1024.0 && made.grain >= 1.0 / 256.0;
        if fits && made.most <= 1024.0 { made } else { a }
    }
}

fn float_type(bits: u32, lanes: u32) -> String {
    match lanes {
        1 => format!("float{bits}_t"),
        _ => format!("f{bits}vec{lanes}"),
    }
}
