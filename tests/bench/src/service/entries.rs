//! Measures the time and memory that it costs to have ten times as many entries in the cache.

use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;
use spvc_harness::{Server, timing::Times};

use super::{TimedClient, megabytes, unseen};
use crate::kernels::SAXPY;

const SIZES: [usize; 2] = [1000, 10_000];
const ROUNDS: usize = 5;
const STEPS: [&str; 3] = ["compile them", "hit them in memory", "hit them on disk"];

struct Costs {
    steps: [Duration; 3],
    /// How much the daemon's resident memory grew.
    resident_bytes: u64,
}

pub(crate) fn growth() -> Result<()> {
    let mut costs = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (costs, entries) in costs.iter_mut().zip(SIZES) {
            costs.push(costs_of(entries)?);
        }
    }
    println!(
        "{:<28}{:>18}{:>18}  ratio",
        "Entries in the cache", SIZES[0], SIZES[1]
    );
    for (step, name) in STEPS.iter().enumerate() {
        let times = |costs: &Vec<Costs>| Times::from_iter(costs.iter().map(|it| it.steps[step]));
        let [once, tenfold] = costs.each_ref().map(times);
        println!("  {name:<26}{once}{tenfold}  {:.1}", tenfold.over(&once));
    }
    let [once, tenfold] = costs.map(|mut costs| {
        costs.sort_by_key(|it| it.resident_bytes);
        megabytes(costs[ROUNDS / 2].resident_bytes)
    });
    println!(
        "  {:<26}{once:>9.1} MB{tenfold:>15.1} MB{:>8}{:.1}",
        "the daemon's growth",
        "",
        tenfold / once
    );
    Ok(())
}

fn costs_of(entries: usize) -> Result<Costs> {
    let requests: Vec<_> = (0..entries).map(|_| unseen(SAXPY)).collect();
    let mut server = Server::for_benchmark(&[]);
    let client = TimedClient::of(&server)?;
    client.compile(unseen(SAXPY), "miss")?;
    let empty = server.resident_bytes().0;
    let compile = client.compile_batch(requests.clone(), "miss")?;
    let memory = client.compile_batch(requests.clone(), "hit; memory")?;
    // An idle server frees the memory that the requests themselves used.
    sleep(Duration::from_secs(2));
    let resident_bytes = server.resident_bytes().0.saturating_sub(empty);
    drop(client);
    server.terminate();
    server.restart();
    let disk = TimedClient::of(&server)?.compile_batch(requests, "hit; disk")?;
    Ok(Costs {
        steps: [compile, memory, disk],
        resident_bytes,
    })
}
