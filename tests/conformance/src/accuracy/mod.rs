//! Runs each function of floats on drivers, and checks that they and the interpreter give the same bits, and
//! that those are within the function's bound of MPFR's value.

mod format;
mod functions;
mod inputs;
mod kernels;
mod setups;

use std::{fmt, num::NonZero, thread};

use anyhow::{Context, Result, ensure};
use spvc_drivers::{Driver, mpfr::Exact};

use self::format::Format;
pub use self::functions::{FUNCTIONS, Function};
use crate::{Features, Setup};

/// The interpreter gets about this many rows of a run: few where it runs the library's code, and many where
/// it has exact arithmetic of its own, which also checks the direction of ties.
const INTERPRETED_ROWS: [usize; 2] = [64, 100_000];

/// The bits of each operand. An integer has its own.
type Row = [u64; 3];

/// The largest error of a function, and where it is.
#[derive(Clone, Debug, Default)]
pub struct Worst {
    pub ulps: f64,
    operands: Vec<f64>,
    result: f64,
    /// Of all the results, so that runs on different machines can be compared.
    digest: u32,
}

/// Prints a line for each of the named functions, or for all, at each width. Fails if any check has.
pub fn report(
    names: &[String],
    widths: &[u32],
    choices: &[(Driver, Features)],
    check: impl Fn(&Function, u32, &[Setup]) -> Result<Worst>,
) -> Result<()> {
    let find = |name: &String| {
        FUNCTIONS
            .iter()
            .find(|it| it.name == name)
            .with_context(|| format!("there is no function `{name}`"))
    };
    let named = names.iter().map(find).collect::<Result<Vec<_>>>()?;
    ensure!(
        widths.iter().all(|it| [16, 32, 64].contains(it)),
        "the widths are 16, 32 and 64"
    );
    let mut failures = 0;
    for function in if names.is_empty() {
        FUNCTIONS.iter().collect()
    } else {
        named
    } {
        for &bits in widths {
            let (name, setups) = (function.name, function.setups(bits, choices)?);
            if setups.is_empty() {
                println!("{name:<10} f{bits}  is the device's own on these targets");
                continue;
            }
            match check(function, bits, &setups) {
                Ok(worst) => println!("{name:<10} f{bits}  {:08x}  {worst}", worst.digest),
                Err(error) => {
                    println!("{name:<10} f{bits}  FAILED: {error:#}");
                    failures += 1;
                }
            }
        }
    }
    ensure!(failures == 0, "{failures} checks failed");
    Ok(())
}

impl Function {
    /// Tries the hard cases and `count` others, or every input of a function of one `f16`.
    pub fn sample(&self, bits: u32, setups: &[Setup], count: usize, seed: u64) -> Result<Worst> {
        let format = Format::of(bits);
        let rows = match (bits, self.operands) {
            (16, 1) => (0..1 << 16).map(|it| [it, 0, 0]).collect(),
            _ => inputs::sample(self, format, count, seed),
        };
        self.check(format, setups, &rows)
    }

    /// Tries every input of a function of one `f32`.
    pub fn exhaust(&self, setups: &[Setup]) -> Result<Worst> {
        const AT_ONCE: usize = 1 << 21;
        const LANES: usize = 8;
        ensure!(self.operands == 1, "`{}` has several operands", self.name);
        // Several batches are under way at once, since each waits for its driver and for memory.
        let batches = |first: u64| {
            let starts = (first * AT_ONCE as u64..1 << 32).step_by(AT_ONCE * LANES);
            starts
                .into_iter()
                .try_fold(Worst::default(), |worst, start| {
                    let rows: Vec<_> = (start..).take(AT_ONCE).map(|it| [it, 0, 0]).collect();
                    anyhow::Ok(worst.or(self.check(Format::of(32), setups, &rows)?))
                })
        };
        thread::scope(|scope| {
            let threads =
                Vec::from_iter((0..LANES as u64).map(|it| scope.spawn(move || batches(it))));
            let mut results = threads.into_iter().map(|it| it.join().unwrap());
            results.try_fold(Worst::default(), |worst, it| Ok(worst.or(it?)))
        })
    }

    fn check(&self, format: Format, setups: &[Setup], rows: &[Row]) -> Result<Worst> {
        let (first, others) = setups.split_first().context("no driver can run it")?;
        let run = |setup: &Setup| {
            kernels::run(self, format, setup, rows).with_context(|| setup.to_string())
        };
        let results = run(first)?;
        let agree = |who: &dyn fmt::Display, others: Vec<u64>, step| {
            for ((row, &ours), theirs) in rows.iter().zip(&results).step_by(step).zip(others) {
                let (operands, both) = (
                    self.values(format, row),
                    [ours, theirs].map(|it| format.value(it)),
                );
                let is_same = ours == theirs || both.iter().all(|it| it.is_nan());
                ensure!(
                    is_same,
                    "{}{operands:?} is {:?} on {first}, and {:?} on {who}",
                    self.name,
                    both[0],
                    both[1]
                );
            }
            Ok(())
        };
        for setup in others {
            agree(setup, run(setup)?, 1)?;
        }
        let is_exact = self.is_arithmetic() || matches!(self.name, "div" | "fma" | "sqrt");
        let step = (rows.len() / INTERPRETED_ROWS[usize::from(is_exact)]) | 1;
        let some: Vec<_> = rows.iter().step_by(step).copied().collect();
        agree(
            &"the interpreter",
            kernels::interpret(self, format, first, &some)?,
            step,
        )?;

        let worst = self.worst(format, rows, &results);
        let bound = self.bound(format.bits);
        ensure!(
            worst.ulps <= bound,
            "`{}` is {worst}, and its bound is {bound}",
            self.name
        );
        let numbers = results.iter().filter(|it| !format.value(**it).is_nan());
        let digest = numbers.fold(0_u64, |sum, it| {
            (sum.rotate_left(5) ^ it).wrapping_mul(0x517c_c1b7_2722_0a95)
        });
        Ok(Worst {
            digest: (digest >> 32) as u32,
            ..worst
        })
    }

    fn worst(&self, format: Format, rows: &[Row], results: &[u64]) -> Worst {
        let share = rows
            .len()
            .div_ceil(thread::available_parallelism().map_or(1, NonZero::get));
        let in_doubles = self.in_doubles().filter(|_| format.bits < 64);
        let one = |worst: Worst, (row, &result): (&Row, &u64)| {
            let result = format.value(result);
            let near = in_doubles.map(|function| function(format.value(row[0])));
            if near.is_some_and(|near| format.is_surely_within(near, result, worst.ulps)) {
                return worst;
            }
            let operands = self.values(format, row);
            let ulps = self.error(format, &operands, result);
            worst.or(Worst {
                ulps,
                operands,
                result,
                digest: 0,
            })
        };
        thread::scope(|scope| {
            let shares = rows.chunks(share).zip(results.chunks(share));
            let start = |(rows, results): (_, _)| {
                scope.spawn(move || std::iter::zip(rows, results).fold(Worst::default(), one))
            };
            let threads: Vec<_> = shares.map(start).collect();
            threads
                .into_iter()
                .map(|it| it.join().unwrap())
                .fold(Worst::default(), Worst::or)
        })
    }

    /// The host's function of doubles. It is far quicker than MPFR, and close enough to show that a
    /// narrower result is not the worst.
    fn in_doubles(&self) -> Option<fn(f64) -> f64> {
        Some(match self.name {
            "sqrt" => f64::sqrt,
            "cbrt" => f64::cbrt,
            "exp" => f64::exp,
            "exp2" => f64::exp2,
            "expm1" => f64::exp_m1,
            "log" => f64::ln,
            "log2" => f64::log2,
            "log10" => f64::log10,
            "log1p" => f64::ln_1p,
            "sin" => f64::sin,
            "cos" => f64::cos,
            "tan" => f64::tan,
            "asin" => f64::asin,
            "acos" => f64::acos,
            "atan" => f64::atan,
            "sinh" => f64::sinh,
            "cosh" => f64::cosh,
            "tanh" => f64::tanh,
            _ => return None,
        })
    }

    fn error(&self, format: Format, operands: &[f64], result: f64) -> f64 {
        let exact = match (self.name, operands) {
            // MPFR gives this one the wrong sign.
            ("rsqrt", &[0.0]) => Exact::of(operands[0].recip()),
            // MPFR gives 1 here, where OpenCL and IEEE 754 have a NaN.
            ("powr", &[1.0, y]) if y.is_nan() => Exact::of(y),
            _ => Exact::apply(self.in_mpfr, operands),
        };
        // No method keeps the relative error small at the zeros that `lgamma` has below 0.
        let least = f64::from(self.name == "lgamma" && operands[0] < 0.0) * 4.0;
        format.ulps_between(&exact, result, least)
    }

    fn values(&self, format: Format, row: &Row) -> Vec<f64> {
        let value = |index: usize| match index == 1 && self.takes_integer() {
            true => f64::from(row[1] as i32),
            false => format.value(row[index]),
        };
        (0..self.operands).map(value).collect()
    }
}

impl Worst {
    fn or(self, other: Self) -> Self {
        let digest = self.digest.wrapping_add(other.digest);
        let worse = if other.ulps > self.ulps { other } else { self };
        Self { digest, ..worse }
    }
}

impl fmt::Display for Worst {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            ulps,
            operands,
            result,
            ..
        } = self;
        if operands.is_empty() {
            return write!(formatter, "exact");
        }
        write!(
            formatter,
            "{ulps:.2} ulps off at {operands:?}, which gives {result:?}"
        )
    }
}
