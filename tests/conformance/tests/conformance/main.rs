//! Every case file, the manual's examples, and a seeded slice of the sweep, on the CPU drivers.

mod examples;
mod generated;
mod manual;
mod slice;

use std::path::Path;

use anyhow::{Result, ensure};
use libtest_mimic::{Arguments, Trial};
use spvc_conformance::cases::{self, Case};
use spvc_drivers::Driver;

fn main() -> Result<()> {
    spvc_drivers::serve_if_asked();
    let files = cases::load(Path::new(cases::FOLDER))?
        .into_iter()
        .map(|case| case_trial("cases", case));
    let trials = files
        .chain(examples::trials()?)
        .chain(manual::trials()?)
        .chain(generated::trials())
        .chain(slice::trials());
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit()
}

fn trial(name: String, test: impl FnOnce() -> Result<()> + Send + 'static) -> Trial {
    Trial::test(name, || test().map_err(|error| format!("{error:#}").into()))
}

fn case_trial(group: &str, case: Case) -> Trial {
    trial(format!("{group}::{}", case.name), move || {
        ensure!(
            case.check(&Driver::CPU)? > 0 || !case.has_runs(),
            "no driver has what it needs"
        );
        Ok(())
    })
}
