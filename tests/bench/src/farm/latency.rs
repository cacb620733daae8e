//! Measures whether hits wait behind compiles. Idle and busy rounds alternate, so that noise affects
//! both alike.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
    time::{Duration, Instant},
};

use anyhow::Result;
use spvc_client::Client;
use spvc_harness::{Server, client_of, kernels, timing::Times, wait_until};
use tokio::runtime::Builder;

const ROUNDS: usize = 9;
const HITS_PER_ROUND: usize = 4000;

pub(crate) fn run() -> Result<()> {
    let cores = std::thread::available_parallelism()?.get();
    // One core is left free, so that a hit does not wait for the scheduler to preempt a worker.
    for workers in [cores, cores - 1].into_iter().filter(|&count| count > 0) {
        with_workers(workers)?;
    }
    Ok(())
}

fn with_workers(workers: usize) -> Result<()> {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let load_runtime = super::runtime()?;
    let server = Server::for_benchmark(&["--workers", &workers.to_string()]);
    let connect = || Client::new(client_of([&server])).unwrap();
    let (client, seeds) = (connect(), Arc::new(AtomicU32::new(0)));
    let hit = kernels::request(kernels::hash(0, 12));
    let time_hit = async || {
        let start = Instant::now();
        client.compile(hit.clone()).await.unwrap();
        start.elapsed()
    };
    let round = || (0..HITS_PER_ROUND).map(|_| runtime.block_on(time_hit()));
    runtime.block_on(time_hit());

    let (mut idle, mut busy) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        wait_until("the workers are idle", || {
            (server.stats().busy_workers == 0).then_some(())
        });
        idle.push(Vec::from_iter(round()));

        // There are twice as many clients as workers, so that the queue is never empty.
        let spawn = |_| load_runtime.spawn(keep_compiling(connect(), seeds.clone()));
        let load: Vec<_> = (0..2 * workers).map(spawn).collect();
        wait_until("jobs are queued", || {
            (server.stats().queued > 0).then_some(())
        });
        busy.push(Vec::from_iter(round()));
        for task in load {
            assert!(!task.is_finished(), "a slow compile failed");
            task.abort();
        }
    }

    println!("Hit latency: {ROUNDS} rounds of {HITS_PER_ROUND} hits each way, {workers} workers");
    for percent in [50, 99] {
        let [idle, busy] = [&mut idle, &mut busy]
            .map(|rounds| Times::from_iter(rounds.iter_mut().map(|it| percentile(it, percent))));
        let ratio = busy.over(&idle);
        println!("  p{percent}: idle{idle}   every worker busy{busy}   ratio {ratio:.2}");
    }
    Ok(())
}

async fn keep_compiling(client: Client, seeds: Arc<AtomicU32>) {
    loop {
        let source = kernels::slow(seeds.fetch_add(1, Ordering::Relaxed));
        client.compile(kernels::request(source)).await.unwrap();
    }
}

pub(crate) fn percentile(times: &mut [Duration], percent: usize) -> Duration {
    *times.select_nth_unstable(times.len() * percent / 100).1
}
