//! Runs generated kernels on the interpreter and on drivers, and compares the results.

mod failures;
mod report;

use std::{
    collections::HashSet,
    mem,
    path::PathBuf,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use fastrand::Rng;
use spvc_drivers::Driver;
use spvc_harness::{Contents, Launch};

use crate::{Features, Module, Setup, Source};
pub use report::{Report, Tally};

/// A generated kernel with its inputs.
pub trait Subject: Sized + Sync {
    /// A name that is also valid as a file name.
    fn name(&self) -> String;
    fn text(&self) -> String;
    /// The text that the interpreter runs, if that differs from what is compiled.
    fn reference_text(&self) -> String {
        self.text()
    }
    fn launch(&self) -> Launch;
    /// Whether the driver's API can launch it at all.
    fn suits(&self, _: Driver) -> bool {
        true
    }
    fn compare(&self, expected: &Contents, actual: &Contents, strict: bool) -> Tally;
    /// The smallest version of this subject that still fails, if it can be made smaller.
    fn narrow(&self, fails: &mut dyn FnMut(&Self) -> bool) -> Option<Self>;
}

pub struct Plan {
    pub drivers: Vec<Driver>,
    pub features: Vec<Features>,
    pub seed: u64,
    /// Also counts as wrong the float results that KIR lets drivers give.
    pub strict: bool,
    /// How long to spend on shrinking each kernel that fails.
    pub narrow: Duration,
    /// Where kernels that fail are saved, as case files.
    pub folder: Option<PathBuf>,
}

impl Plan {
    /// Prints each failure as it is found.
    pub fn run_all(
        &self,
        subjects: &[impl Subject],
        threads: usize,
        limit: Option<Duration>,
    ) -> Result<Report> {
        let (next, start, report) = (
            AtomicUsize::new(0),
            Instant::now(),
            Mutex::new(Report::default()),
        );
        let work = || {
            while limit.is_none_or(|limit| start.elapsed() < limit) {
                let Some(subject) = subjects.get(next.fetch_add(1, Ordering::Relaxed)) else {
                    break;
                };
                for (driver, tally) in self.run(subject)?.tallies {
                    tally
                        .failures
                        .iter()
                        .for_each(|failure| println!("{failure}"));
                    report
                        .lock()
                        .expect("no thread panics")
                        .tallies
                        .entry(driver)
                        .or_default()
                        .add(tally);
                }
            }
            Ok(())
        };
        thread::scope(|scope| {
            let builder = || thread::Builder::new().stack_size(spvc_ir::limits::STACK_BYTES);
            let workers = (0..threads)
                .map(|_| builder().spawn_scoped(scope, work))
                .collect::<Result<Vec<_>, _>>()?;
            workers
                .into_iter()
                .try_for_each(|worker| -> Result<()> { worker.join().expect("no thread panics") })
        })?;
        let left_out = subjects.len().saturating_sub(next.into_inner());
        Ok(Report {
            left_out,
            ..report.into_inner()?
        })
    }

    pub fn run(&self, subject: &impl Subject) -> Result<Report> {
        let trial = Trial::new(subject)
            .with_context(|| format!("{}:\n{}", subject.name(), subject.text()))?;
        let random = &mut Rng::with_seed(subject.name().bytes().fold(self.seed, |seed, byte| {
            seed.wrapping_mul(31) ^ u64::from(byte)
        }));
        let mut report = Report::default();
        for &driver in self.drivers.iter().filter(|it| subject.suits(**it)) {
            let (mut seen, mut has_failed) = (HashSet::new(), false);
            for choice in &self.features {
                for setup in Setup::choose(driver, choice, &[], random)? {
                    let module = trial.source.emit(&setup.target);
                    // Most features do not change a given module, so each distinct one runs once.
                    // Headers differ only in the version, and are ignored.
                    if module
                        .as_ref()
                        .is_ok_and(|module| !seen.insert(module.words[5..].to_vec()))
                    {
                        continue;
                    }
                    let mut tally = trial.judge(subject, module, driver, self.strict);
                    // Only the first failure on each driver is saved.
                    if !tally.failures.is_empty() && !mem::replace(&mut has_failed, true) {
                        self.keep_failure(subject, &setup, &tally)?;
                    }
                    for failure in &mut tally.failures {
                        *failure = format!("{setup} {}: {failure}", subject.name());
                    }
                    report.tallies.entry(driver).or_default().add(tally);
                }
            }
        }
        Ok(report)
    }
}

/// A subject that the interpreter has run.
struct Trial {
    source: Source,
    launch: Launch,
    expected: Contents,
}

impl Trial {
    fn new(subject: &impl Subject) -> Result<Self> {
        let (source, launch) = (Source::new(&subject.text(), None)?, subject.launch());
        Ok(Self {
            expected: Source::new(&subject.reference_text(), None)?.interpret(&launch)?,
            source,
            launch,
        })
    }

    fn judge(
        &self,
        subject: &impl Subject,
        module: Result<Module>,
        driver: Driver,
        strict: bool,
    ) -> Tally {
        let actual = module.and_then(|module| {
            module
                .validate()
                .and_then(|()| self.launch.run(&module.words, &module.reflection, driver))
        });
        match actual {
            Ok(actual) => Tally {
                modules: 1,
                ..subject.compare(&self.expected, &actual, strict)
            },
            Err(error) => Tally {
                modules: 1,
                failures: vec![format!("{error:#}")],
                ..Tally::default()
            },
        }
    }
}
