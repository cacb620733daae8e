//! The results that Vulkan allows for a float function, from the tables under "Precision of
//! Individual Operations" in its specification.
//!
//! Many entries there are formulas, such as `exp2(y * log2(x))` for `pow`. Each step of a formula
//! is worked out here on the whole range of values that the step before may give.

mod range;

use std::f64::consts::{LOG10_2, PI};

use self::range::{Format, Range};

/// Whether a result is within the bound. `None` if Vulkan sets none: an operand or a step is not
/// finite, or is outside its function's domain.
///
/// # Panics
///
/// If the function is not in the table.
pub fn allows(function: &str, bits: u32, operands: &[f64], result: f64) -> Option<bool> {
    let table = Table {
        rounding: Format::of(bits),
        // Doubles need only be as precise as singles.
        errors: Format::of(bits.min(32)),
    };
    let operands = operands.iter().map(|&it| table.rounded(Range::of(it)));
    let range = table.call(function, &operands.collect::<Option<Vec<_>>>()?)?;
    Some(range.contains(result))
}

struct Table {
    rounding: Format,
    /// The format in whose units in the last place (ULP) errors are counted.
    errors: Format,
}

impl Table {
    fn call(&self, function: &str, operands: &[Range]) -> Option<Range> {
        let (one, half) = (Range::of(1.0), Range::of(0.5));
        let call = |function, operands: &[Range]| self.call(function, operands);
        let constant = |value| self.rounded(Range::of(value));
        let complement = |x| call("sqrt", &[self.add(one, -self.mul(x, x)?)?]);
        match (function, operands) {
            ("div", &[x, y]) => self.div(x, y),
            ("mad", &[x, y, z]) => self.add(self.mul(x, y)?, z),
            ("dot", _) => self.dot(operands),
            ("rsqrt", &[x]) => self.within_ulps(x.map(|it| it.sqrt().recip()), 2.0),
            ("sqrt", &[x]) if x.high == 0.0 => Some(Range::of(0.0)),
            ("sqrt", &[x]) if x.contains(0.0) => {
                Some(call("sqrt", &[Range::of(x.high)])?.with(0.0))
            }
            ("sqrt", &[x]) => self.div(one, call("rsqrt", &[x])?),

            ("exp", &[x]) => self.exponential(x, f64::exp),
            ("exp2", &[x]) => self.exponential(x, f64::exp2),
            ("log", &[x]) => self.logarithm(x, f64::ln),
            ("log2", &[x]) => self.logarithm(x, f64::log2),
            ("log10", &[x]) => self.mul(call("log2", &[x])?, constant(LOG10_2)?),
            ("pow", &[x, y]) => call("exp2", &[self.mul(y, call("log2", &[x])?)?]),

            ("sin", &[x]) => self.wave(x, f64::sin),
            ("cos", &[x]) => self.wave(x, f64::cos),
            ("tan", &[x]) => self.div(call("sin", &[x])?, call("cos", &[x])?),
            ("atan", &[x]) => call("atan2", &[x, one]),
            ("atan2", &[y, x]) if x.contains(0.0) && y.contains(0.0) => None,
            ("atan2", &[y, x]) => {
                self.within_ulps(y.combine(x, f64::atan2), self.by_width(5.0, 4096.0))
            }
            ("asin", &[x]) if x.magnitude() <= 1.0 => call("atan2", &[x, complement(x)?]),
            ("acos", &[x]) if x.magnitude() <= 1.0 => call("atan2", &[complement(x)?, x]),
            ("asin" | "acos", _) => None,

            ("sinh", &[x]) => self.mul(self.add(call("exp", &[x])?, -call("exp", &[-x])?)?, half),
            ("cosh", &[x]) => self.mul(self.add(call("exp", &[x])?, call("exp", &[-x])?)?, half),
            ("tanh", &[x]) => self.div(call("sinh", &[x])?, call("cosh", &[x])?),
            _ => panic!("the table has no {function} of {} operands", operands.len()),
        }
    }

    fn rounded(&self, exact: Range) -> Option<Range> {
        self.rounding.round_outwards(exact)
    }

    fn add(&self, x: Range, y: Range) -> Option<Range> {
        self.rounded(self.rounding.inexact(x.combine(y, |x, y| x + y)))
    }

    fn mul(&self, x: Range, y: Range) -> Option<Range> {
        self.rounded(self.rounding.inexact(x.combine(y, |x, y| x * y)))
    }

    fn div(&self, x: Range, y: Range) -> Option<Range> {
        if y.contains(0.0) || y.magnitude() > self.errors.smallest_normal().recip() {
            return None;
        }
        self.within_ulps(x.combine(y, |x, y| x / y), 2.5)
    }

    /// The operands are the lanes of one vector, and then those of the other. A driver may add in any
    /// order, so each step may be off by one ULP of the largest sum.
    fn dot(&self, lanes: &[Range]) -> Option<Range> {
        let (x, y) = lanes.split_at(lanes.len() / 2);
        let (mut sum, mut largest) = (Range::of(0.0), 0.0);
        for (x, y) in x.iter().zip(y) {
            let product = self.mul(*x, *y)?;
            sum = sum.combine(product, |sum, product| sum + product);
            largest += product.magnitude();
        }
        self.rounded(sum.widen(x.len() as f64 * self.rounding.ulp(largest)))
    }

    fn exponential(&self, x: Range, function: fn(f64) -> f64) -> Option<Range> {
        let ulps = self.by_width(1.0, 3.0) + 2.0 * x.magnitude();
        self.within_ulps(x.map(function), ulps)
    }

    fn logarithm(&self, x: Range, function: fn(f64) -> f64) -> Option<Range> {
        match x.map(function) {
            exact if x.high < 0.5 || x.low > 2.0 => self.within_ulps(exact, 3.0),
            exact => self.rounded(exact.widen(self.by_width(-7.0, -21.0).exp2())),
        }
    }

    /// Vulkan bounds these functions only from -π to π. Outside that range, this allows the error of
    /// reducing the operand by multiples of 2π in its own precision, and requires a result between -1
    /// and 1.
    fn wave(&self, x: Range, function: fn(f64) -> f64) -> Option<Range> {
        let error = self.by_width(-7.0, -11.0).exp2();
        let reduction = match x.magnitude() {
            size if size > PI => 4.0 * self.errors.ulp(size),
            _ => 0.0,
        };
        let range = x.map(function).widen(reduction);
        self.rounded(range.map(|it| it.clamp(-1.0, 1.0)).widen(error))
    }

    fn within_ulps(&self, exact: Range, ulps: f64) -> Option<Range> {
        self.rounded(exact.widen(ulps * self.errors.ulp(exact.magnitude())))
    }

    fn by_width(&self, half: f64, single: f64) -> f64 {
        if self.errors.bits == 16 { half } else { single }
    }
}
