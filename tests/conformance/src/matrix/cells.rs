//! The operations that are tried on each type.

use fastrand::Rng;
use spvc_interpreter::{Number, Scalar, Type};

use super::{Shape, inputs::Role};
use crate::values;

/// One operation on one type.
#[derive(Clone)]
pub(super) struct Cell {
    /// The operation's name, with its type argument if it has one.
    pub(super) callee: String,
    pub(super) operands: Vec<Operand>,
    pub(super) result: Type,
    /// Whether the API, and not KIR, decides how precise the result is.
    pub(super) is_approximate: bool,
}

#[derive(Clone)]
pub(super) enum Operand {
    Input(Role),
    /// Constants take other paths through the compiler: it folds them, and shifts and divides by them specially.
    /// A constant's text, and the value of each lane.
    Constant(String, Vec<Number>),
}

const BINARY: [&str; 12] = [
    "add", "sub", "mul", "add_sat", "sub_sat", "mul_sat", "mul_hi", "and", "or", "xor", "min",
    "max",
];
const DIVISIONS: [&str; 4] = ["div", "rem", "div_floor", "mod"];
const SHIFTS: [&str; 5] = ["shl", "shr", "rotl", "rotr", "shl_sat"];
const COMPARISONS: [&str; 6] = ["eq", "ne", "lt", "le", "gt", "ge"];
const FLOATS: [Scalar; 3] = [Scalar::Float(16), Scalar::Float(32), Scalar::Float(64)];

pub(super) fn all(shape: Shape, random: &mut Rng) -> Vec<Cell> {
    let mut list = List {
        shape,
        cells: Vec::new(),
        random,
    };
    match shape.scalar {
        Scalar::Bool => list.logic(),
        Scalar::Float(_) => list.floats(),
        Scalar::Signed(_) | Scalar::Unsigned(_) => list.integers(),
    }
    list.add(
        &["select"],
        &[Role::Flags, Role::First, Role::Second],
        shape.ty(),
    );
    if shape.lanes > 1 {
        list.vectors();
    }
    list.casts();
    list.with_constants();
    list.cells
}

impl Cell {
    pub(super) fn operation(&self) -> &str {
        self.callee.split('<').next().unwrap_or_default()
    }

    pub(super) fn roles(&self) -> impl Iterator<Item = Role> {
        self.operands.iter().filter_map(|operand| {
            if let Operand::Input(role) = operand {
                Some(*role)
            } else {
                None
            }
        })
    }
}

struct List<'a> {
    shape: Shape,
    cells: Vec<Cell>,
    random: &'a mut Rng,
}

impl List<'_> {
    fn logic(&mut self) {
        self.add(
            &["and", "or", "xor", "eq", "ne"],
            &[Role::First, Role::Second],
            self.shape.ty(),
        );
        self.add(&["not"], &[Role::First], self.shape.ty());
    }

    fn integers(&mut self) {
        use Role::{Amount, Divisor, First, Second, SmallAmount, Third};
        let (same, flags) = (self.shape.ty(), self.shape.of(Scalar::Bool));
        let flagged = Type::structure([same.clone(), flags.clone()]);
        self.add(&BINARY, &[First, Second], same.clone());
        self.add(
            &["add_overflow", "sub_overflow", "mul_overflow"],
            &[First, Second],
            flagged.clone(),
        );
        self.add(&COMPARISONS, &[First, Second], flags);
        self.add(&["clamp"], &[First, Second, Third], same.clone());
        self.add(
            &["neg", "abs", "not", "bit_reverse"],
            &[First],
            same.clone(),
        );
        if self.shape.scalar.bits().is_multiple_of(8) {
            self.add(&["byte_swap"], &[First], same.clone());
        }
        self.add(
            &["clz", "ctz", "popcount"],
            &[First],
            self.shape.of(Scalar::U32),
        );
        self.add(&SHIFTS, &[First, Amount], same.clone());
        self.add(&["shl_overflow"], &[First, Amount], flagged);
        self.add(
            &["shl_unchecked", "shr_unchecked"],
            &[First, SmallAmount],
            same.clone(),
        );
        self.add(&DIVISIONS, &[First, Second], same.clone());
        // An `i1` has no divisor that is safe for every dividend.
        if self.shape.scalar != Scalar::Signed(1) {
            self.add(
                &[
                    "div_unchecked",
                    "rem_unchecked",
                    "div_floor_unchecked",
                    "mod_unchecked",
                ],
                &[First, Divisor],
                same,
            );
        }
    }

    fn floats(&mut self) {
        use Role::{First, Second, Tame, Third};
        let same = self.shape.ty();
        self.add(
            &["add", "sub", "mul", "min", "max"],
            &[First, Second],
            same.clone(),
        );
        self.add(&COMPARISONS, &[First, Second], self.shape.of(Scalar::Bool));
        self.add(
            &["neg", "abs", "floor", "ceil", "trunc", "round"],
            &[First],
            same.clone(),
        );
        self.add(&["fma", "clamp"], &[First, Second, Third], same.clone());
        self.add(&["div", "mod", "div_floor"], &[First, Second], same.clone());
        self.add(&["sqrt"], &[First], same.clone());
        let (lane, tame) = (Type::Scalar(self.shape.scalar), [Tame(0), Tame(1)]);
        if self.shape.lanes > 1 {
            self.add(&["dot"], &tame, lane.clone());
        }
        let exact = self.cells.len();
        self.add(&["mad"], &[Tame(0), Tame(1), Tame(0)], same.clone());
        self.add(&["native_div"], &tame, same.clone());
        self.add(&["native_sqrt", "native_rsqrt"], &[Tame(0)], same.clone());
        // The shader APIs have these only up to 32 bits.
        if self.shape.scalar.bits() < 64 {
            for name in [
                "sin", "cos", "tan", "atan", "exp", "exp2", "log", "log2", "log10", "tanh",
            ] {
                self.add(&[&format!("native_{name}")], &[Tame(0)], same.clone());
            }
            self.add(&["native_pow", "native_atan2"], &tame, same);
        }
        if self.shape.lanes > 1 {
            self.add(&["native_dot"], &tame, lane);
        }
        self.cells[exact..]
            .iter_mut()
            .for_each(|cell| cell.is_approximate = true);
    }

    fn vectors(&mut self) {
        let (Shape { lanes, scalar }, same) = (self.shape, self.shape.ty());
        let lane = Type::Scalar(scalar);
        self.add(
            &["select"],
            &[Role::Flag, Role::First, Role::Second],
            same.clone(),
        );
        self.add(&[&format!("splat<{same}>")], &[Role::Lane], same);
        if scalar != Scalar::Bool {
            let operand = if scalar.is_float() {
                Role::Tame(0)
            } else {
                Role::First
            };
            self.add(&["reduce_add", "reduce_mul"], &[operand], lane.clone());
            self.add(&["reduce_min", "reduce_max"], &[Role::First], lane.clone());
        }
        if !scalar.is_float() {
            self.add(
                &["reduce_and", "reduce_or", "reduce_xor"],
                &[Role::First],
                lane,
            );
        }
        for length in [lanes, self.random.usize(2..=9)] {
            let indices: Vec<_> = (0..length)
                .map(|_| self.random.usize(..2 * lanes))
                .collect();
            self.add(
                &["shuffle"],
                &[Role::First, Role::Second],
                Type::Vector(length, scalar),
            );
            self.cells
                .last_mut()
                .expect("just added")
                .operands
                .push(Operand::Constant(format!("{indices:?}"), Vec::new()));
        }
    }

    fn casts(&mut self) {
        let Shape {
            lanes,
            scalar: from,
        } = self.shape;
        let mut widths = vec![
            8,
            32,
            64,
            from.bits(),
            self.random.u32(1..32),
            self.random.u32(33..=130),
        ];
        if from.is_float() {
            widths.extend([1, 16, 32, 64, 128]);
        }
        if lanes <= 4 {
            widths.push(self.random.u32(131..=1024));
        }
        let mut targets: Vec<_> = widths.into_iter().map(|bits| self.integer(bits)).collect();
        if from != Scalar::Bool {
            targets.extend(FLOATS);
        }
        for to in targets {
            let result = self.shape.of(to);
            self.add(
                &[&format!("cast<{result}>")],
                &[Role::ToCast(to)],
                result.clone(),
            );
            if from.is_float() && !to.is_float() {
                self.add(
                    &[&format!("cast_unchecked<{result}>")],
                    &[Role::InRange(to)],
                    result,
                );
            }
        }

        let total = from.bits() * lanes as u32;
        let fits = |&count: &u32| total.is_multiple_of(count) && total / count <= 1024;
        let counts: Vec<_> = (1..=64)
            .filter(|count| fits(count) && from != Scalar::Bool)
            .collect();
        let mut results: Vec<_> = [
            counts.first().copied(),
            self.random.choice(counts.iter().copied()),
            self.random.choice(counts.iter().copied()),
        ]
        .into_iter()
        .flatten()
        .map(|count| Type::lanes(count as usize, self.integer(total / count)))
        .collect();
        let floats = FLOATS.into_iter().filter(|float| {
            counts.contains(&(total / float.bits())) && total.is_multiple_of(float.bits())
        });
        results.extend(floats.map(|float| Type::lanes((total / float.bits()) as usize, float)));
        for result in results {
            self.add(&[&format!("bitcast<{result}>")], &[Role::First], result);
        }
    }

    /// Repeats each shift and division by a constant, and a few other cells with one or all operands constant.
    fn with_constants(&mut self) {
        for mut cell in self.cells.clone() {
            let is_special = [&SHIFTS[..], &DIVISIONS, &["mul"]]
                .concat()
                .contains(&cell.operation());
            let count = cell.operands.len();
            let constant = match self.random.u8(..12) {
                _ if is_special => count - 1..count,
                0 => 0..count,
                1 => 0..1,
                2 => count - 1..count,
                _ => continue,
            };
            let mut changed = false;
            for operand in &mut cell.operands[constant] {
                if let Operand::Input(role) = *operand
                    && let Some(constant) = self.constant(role)
                {
                    (*operand, changed) = (constant, true);
                }
            }
            self.cells.extend(changed.then_some(cell));
        }
    }

    fn constant(&mut self, role: Role) -> Option<Operand> {
        let (scalar, ty) = (self.shape.scalar, role.ty(self.shape));
        let distinct = if self.random.bool() {
            1
        } else {
            ty.count().max(1)
        };
        let draw = |_| {
            let pair = [
                values::any(scalar, self.random),
                values::any(scalar, self.random),
            ];
            role.draw(&pair, self.random)
        };
        let lanes: Vec<Number> = (0..distinct).map(draw).collect();
        // KIR has no literal for an infinity or a NaN. A subnormal would survive constant folding, but
        // a driver may flush it.
        let is_spellable = |lane: &Number| {
            !lane.scalar().is_float() || (lane.to_f64().is_finite() && !values::is_subnormal(lane))
        };
        let lanes: Vec<_> = lanes.into_iter().cycle().take(ty.count().max(1)).collect();
        let texts: Vec<_> = lanes.iter().map(Number::to_string).collect();
        let text = match ty {
            Type::Scalar(Scalar::Bool) => lanes[0].to_string(),
            Type::Scalar(_) => format!("{ty}({})", lanes[0]),
            _ => format!("make<{ty}>({})", texts.join(", ")),
        };
        let can_be_spelled = lanes.iter().all(is_spellable);
        can_be_spelled.then_some(Operand::Constant(text, lanes))
    }

    fn integer(&mut self, bits: u32) -> Scalar {
        if self.random.bool() {
            Scalar::Signed(bits)
        } else {
            Scalar::Unsigned(bits)
        }
    }

    fn add(&mut self, callees: &[&str], roles: &[Role], result: Type) {
        let operands: Vec<_> = roles.iter().copied().map(Operand::Input).collect();
        let cell = |callee: &&str| Cell {
            callee: (*callee).to_owned(),
            operands: operands.clone(),
            result: result.clone(),
            is_approximate: false,
        };
        self.cells.extend(callees.iter().map(cell));
    }
}
