//! Times several things in turns, so that other load on the machine affects all alike.

use anyhow::Result;
use std::fmt;
use std::time::{Duration, Instant};

const LEAST_ROUNDS: usize = 15;
const LEAST_TIME: Duration = Duration::from_secs(3);

/// Measured times, in ascending order.
pub(crate) struct Times(Vec<Duration>);

/// Each round runs each side `burst` times in a row, as a busy service would.
pub(crate) fn in_turns(
    burst: usize,
    mut sides: [&mut dyn FnMut() -> Result<()>; 2],
) -> Result<[Times; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    let start = Instant::now();
    while times[0].len() < LEAST_ROUNDS * burst || start.elapsed() < LEAST_TIME {
        for (side, times) in sides.iter_mut().zip(&mut times) {
            for _ in 0..burst {
                let start = Instant::now();
                side()?;
                times.push(start.elapsed());
            }
        }
    }
    Ok(times.map(Times::of))
}

/// Like [`in_turns`], but for a given number of rounds, and each side returns its own time.
pub(crate) fn self_timed_in_turns<const N: usize>(
    rounds: usize,
    burst: usize,
    mut sides: [&mut dyn FnMut() -> Result<Duration>; N],
) -> Result<[Times; N]> {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (side, times) in sides.iter_mut().zip(&mut times) {
            for _ in 0..burst {
                times.push(side()?);
            }
        }
    }
    Ok(times.map(Times::of))
}

pub(crate) fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<Duration> {
    let start = Instant::now();
    work().map(|_| start.elapsed())
}

impl Times {
    pub(crate) fn of(mut times: Vec<Duration>) -> Self {
        times.sort();
        Self(times)
    }

    /// The rate per second, padded to the same width as a displayed time.
    pub(crate) fn per_second(&self) -> String {
        format!(
            "{:>9.0} /s ±{:>3.0}%",
            1.0 / self.quartile(2),
            self.spread()
        )
    }

    /// This median divided by another.
    pub(crate) fn over(&self, other: &Self) -> f64 {
        self.quartile(2) / other.quartile(2)
    }

    /// Half the distance between the quartiles, in percent of the median.
    fn spread(&self) -> f64 {
        (self.quartile(3) - self.quartile(1)) / self.quartile(2) * 50.0
    }

    fn quartile(&self, which: usize) -> f64 {
        self.0[self.0.len() * which / 4].as_secs_f64()
    }
}

/// The median, and the spread beside it.
impl fmt::Display for Times {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (median, spread) = (self.quartile(2), self.spread());
        write!(f, "{:>9.3} ms ±{spread:>3.0}%", median * 1e3)
    }
}
