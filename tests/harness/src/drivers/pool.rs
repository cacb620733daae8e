//! The open drivers, which all threads share.

use std::{
    collections::BTreeMap,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use anyhow::Result;
use spvc_drivers::{Description, Device, Driver, DriverProcess, Job, Outcome};

static USES_PROCESSES: AtomicBool = AtomicBool::new(false);

/// Call this first in `main`. From then on each driver runs in a copy of this program, so a crash or
/// a hang fails only one job, and jobs can run in parallel.
///
/// A test binary with no `main` of its own cannot call it. There drivers are loaded into the test's
/// process, which works for Vulkan and OpenGL but not for OpenCL.
pub fn use_driver_processes() {
    spvc_drivers::serve_if_asked();
    USES_PROCESSES.store(true, Relaxed);
}

pub fn run_job(driver: Driver, job: &Job) -> Result<Outcome> {
    with_device(driver, |device| device.run(job))
}

pub fn describe(driver: Driver) -> Result<Description> {
    static DESCRIPTIONS: Mutex<BTreeMap<Driver, Description>> = Mutex::new(BTreeMap::new());
    let mut descriptions = lock(&DESCRIPTIONS);
    if let Some(description) = descriptions.get(&driver) {
        return Ok(description.clone());
    }
    let description = with_device(driver, |device| Ok(device.description().clone()))?;
    descriptions.insert(driver, description.clone());
    Ok(description)
}

fn with_device<T>(driver: Driver, work: impl FnOnce(&mut dyn Device) -> Result<T>) -> Result<T> {
    static IDLE: Mutex<Vec<(Driver, DriverProcess)>> = Mutex::new(Vec::new());
    // Some drivers cannot be opened and closed by several threads at once.
    static IN_THIS_PROCESS: Mutex<()> = Mutex::new(());

    if !USES_PROCESSES.load(Relaxed) {
        let _guard = lock(&IN_THIS_PROCESS);
        let mut device = driver.open()?;
        return work(&mut *device);
    }
    let idle = lock(&IDLE).extract_if(.., |(it, _)| *it == driver).next();
    let mut process = match idle {
        Some((_, process)) => process,
        None => DriverProcess::start(driver)?,
    };
    let result = work(&mut process);
    lock(&IDLE).push((driver, process));
    result
}

/// Ignores poisoning, so that one test's panic does not fail the others.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
