//! The daemon's peak memory under loads that would take all of it, with its default settings.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use spvc_client::blocking::Client;
use spvc_harness::{Server, client_of, kernels, loads::ALL_LOADS};

const LOAD_TIME: Duration = Duration::from_secs(8);

pub(crate) fn run() -> Result<()> {
    println!("{:<76}{:>8}{:>14}  endings", "Loads", "peak", "slowest hit");
    for load in ALL_LOADS {
        let server = Server::for_benchmark(&[]);
        let compile =
            || Client::new(client_of([&server]))?.compile(kernels::request(kernels::hash(0, 3)));
        compile()?;
        let mut running = load.start(&server);
        let (start, mut slowest) = (Instant::now(), Duration::ZERO);
        while !running.wait(Duration::from_millis(100)) && start.elapsed() < LOAD_TIME {
            let asked = Instant::now();
            ensure!(compile()?.cache == "hit; memory");
            slowest = slowest.max(asked.elapsed());
        }
        let (name, endings) = (load.name, running.end());
        let (peak, slowest) = (server.peak_bytes() / 1_000_000, slowest.as_millis());
        println!("  {name:<74}{peak:>5} MB{slowest:>11} ms  {endings:?}");
    }
    Ok(())
}
