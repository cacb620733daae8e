//! Times two things in turns, so that whatever else the machine does falls on both.

use anyhow::Result;
use std::fmt;
use std::time::{Duration, Instant};

const LEAST_ROUNDS: usize = 15;
const LEAST_TIME: Duration = Duration::from_secs(3);

/// Sorted.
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
    Ok(times.map(|mut times| {
        times.sort();
        Times(times)
    }))
}

impl Times {
    /// This median over another.
    pub(crate) fn over(&self, other: &Self) -> f64 {
        self.quartile(2) / other.quartile(2)
    }

    fn quartile(&self, which: usize) -> f64 {
        self.0[self.0.len() * which / 4].as_secs_f64()
    }
}

/// The median, and half the distance between the quartiles beside it.
impl fmt::Display for Times {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let median = self.quartile(2);
        let spread = (self.quartile(3) - self.quartile(1)) / median * 50.0;
        write!(f, "{:>9.3} ms ±{spread:>3.0}%", median * 1e3)
    }
}
