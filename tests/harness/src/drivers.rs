//! Runs modules on real drivers.

mod bindings;
mod launch;
mod pool;

use anyhow::Result;
use spvc_drivers::{Binding, Driver, Job, Stage, Work};

pub use launch::{Argument, Contents, Launch};
pub use pool::{describe, run_job, use_driver_processes};

/// Runs a compute stage once, with bindings that the test chose, and gives each binding's bytes
/// afterwards. Only OpenCL reads `workgroup`. To bind by reflection instead, use a [`Launch`].
pub fn dispatch(
    driver: Driver,
    stage: Stage,
    groups: u32,
    workgroup: [u32; 3],
    bindings: Vec<Binding>,
) -> Result<Vec<Vec<u8>>> {
    let job = Job {
        work: Work::Compute {
            stage,
            groups: [groups, 1, 1],
            workgroup,
        },
        bindings,
        specialization: Vec::new(),
        runs: 1,
    };
    let contents = run_job(driver, &job)?.contents;
    Ok(contents.into_iter().map(|it| it.into_vec()).collect())
}
