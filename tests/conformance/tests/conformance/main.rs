//! Every case file, the manual's examples, and a seeded slice of the sweep, on the CPU drivers.

mod accuracy;
mod examples;
mod generated;
mod images;
mod interface;
mod ir;
mod manual;
mod output;
mod slice;
mod verdicts;

use std::path::Path;

use anyhow::{Result, ensure};
use libtest_mimic::{Arguments, Trial};
use spvc_conformance::cases::{self, Case};
use spvc_drivers::Driver;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/examples");

/// A trial for each function, named after it.
macro_rules! trials_of {
    ($group:literal: $($test:ident),*) => {
        vec![$($crate::trial(format!("{}::{}", $group, stringify!($test)), $test)),*]
    };
}
use trials_of;

fn main() -> Result<()> {
    spvc_harness::use_driver_processes();
    spvc_drivers::newest_validator::turn_on();
    let files = cases::load(Path::new(cases::FOLDER))?
        .into_iter()
        .map(|case| case_trial("cases", case));
    let trials = files
        .chain(accuracy::trials())
        .chain(examples::trials()?)
        .chain(manual::trials()?)
        .chain(generated::trials())
        .chain(images::trials())
        .chain(interface::trials())
        .chain(ir::trials())
        .chain(output::trials())
        .chain(verdicts::trials())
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
