//! Times several things in turns, so that other load on the machine affects all alike.
//!
//! Each round runs every side. A ratio is the median of the rounds' ratios, so a slow spell cancels out.

use anyhow::Result;
use std::fmt;
use std::time::{Duration, Instant};

const LEAST_ROUNDS: usize = 15;
const LEAST_TIME: Duration = Duration::from_secs(3);

/// One side's time in each round, in order.
#[derive(Clone, Default)]
pub struct Times(Vec<Duration>);

/// Each round runs each side `burst` times in a row, as a busy service would.
pub fn in_turns(
    burst: usize,
    mut sides: [&mut dyn FnMut() -> Result<()>; 2],
) -> Result<[Times; 2]> {
    let (mut times, start) = (<[Times; 2]>::default(), Instant::now());
    while times[0].0.len() < LEAST_ROUNDS || start.elapsed() < LEAST_TIME {
        for (side, times) in sides.iter_mut().zip(&mut times) {
            times.add_round(&repeated(burst, &mut || timed(&mut **side))?);
        }
    }
    Ok(times)
}

/// Like [`in_turns`], but for a given number of rounds, and each side returns its own time.
pub fn self_timed_in_turns<const N: usize>(
    rounds: usize,
    burst: usize,
    mut sides: [&mut dyn FnMut() -> Result<Duration>; N],
) -> Result<[Times; N]> {
    let mut times = [const { Times(Vec::new()) }; N];
    for _ in 0..rounds {
        for (side, times) in sides.iter_mut().zip(&mut times) {
            times.add_round(&repeated(burst, side)?);
        }
    }
    Ok(times)
}

pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<Duration> {
    let start = Instant::now();
    work().map(|_| start.elapsed())
}

fn repeated(count: usize, run: &mut dyn FnMut() -> Result<Duration>) -> Result<Vec<Duration>> {
    (0..count).map(|_| run()).collect()
}

impl Times {
    /// A round counts by the median of its runs.
    pub fn add_round(&mut self, runs: &[Duration]) {
        self.0
            .push(Duration::from_secs_f64(Self(runs.into()).seconds()));
    }

    /// The median.
    pub fn seconds(&self) -> f64 {
        self.quartiles()[1]
    }

    /// The median of the ratios to another side, round by round.
    pub fn over(&self, other: &Self) -> f64 {
        let pairs = self.0.iter().zip(&other.0);
        quartiles(pairs.map(|(ours, theirs)| ours.div_duration_f64(*theirs)))[1]
    }

    /// The rate per second, padded to the same width as a displayed time.
    pub fn per_second(&self) -> String {
        format!("{:>9.0} /s ±{:>3.0}%", 1.0 / self.seconds(), self.spread())
    }

    /// Half the distance between the quartiles, in percent of the median.
    fn spread(&self) -> f64 {
        let [low, median, high] = self.quartiles();
        (high - low) / median * 50.0
    }

    fn quartiles(&self) -> [f64; 3] {
        quartiles(self.0.iter().map(Duration::as_secs_f64))
    }
}

fn quartiles(numbers: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut sorted = Vec::from_iter(numbers);
    sorted.sort_by(f64::total_cmp);
    [1, 2, 3].map(|which| sorted[sorted.len() * which / 4])
}

impl FromIterator<Duration> for Times {
    fn from_iter<I: IntoIterator<Item = Duration>>(rounds: I) -> Self {
        Self(Vec::from_iter(rounds))
    }
}

/// The median, and the spread beside it.
impl fmt::Display for Times {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:>9.3} ms ±{:>3.0}%",
            self.seconds() * 1e3,
            self.spread()
        )
    }
}
