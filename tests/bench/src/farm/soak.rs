//! Many clients against three replicas and Redis, while those and the workers are killed.

use std::{
    collections::BTreeMap,
    fs,
    path::Path,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use fastrand::Rng;
use futures_util::{StreamExt, future::try_join_all};
use spvc_client::{Client, Result, proto::CompileResponse};
use spvc_harness::{Redis, Server, client_of, wait_until};

use super::{
    latency::percentile,
    workload::{Expected, Verdict, Workload},
};

const REQUESTS: usize = 100_000;
/// Each client has its own connections.
const CLIENTS: u64 = 256;
/// Far less than the workload's modules take, so that every tier evicts all the time.
const MEMORY_BOUND: &str = "8MiB";
const DISK_BOUND: &str = "8MiB";
const REQUESTS_PER_KEY: usize = 10;
const BATCH_SIZE: usize = 16;
/// The faults repeat this many times, paced by the requests and not by the clock.
const CYCLES: usize = 10;

struct Shared {
    workload: Workload,
    taken: AtomicUsize,
    tally: Mutex<Tally>,
}

#[derive(Default)]
struct Tally {
    /// The number of correct replies from each cache tier.
    right: BTreeMap<String, usize>,
    wrong: Vec<String>,
    missing: Vec<String>,
    latencies: Vec<Duration>,
}

struct Farm {
    /// The first replica is never restarted, so that a leak would show in it.
    replicas: [Server; 3],
    redis: Redis,
}

pub(crate) fn run() -> anyhow::Result<()> {
    let runtime = super::runtime()?;
    let shared = Arc::new(Shared {
        workload: Workload::new(REQUESTS / REQUESTS_PER_KEY),
        taken: AtomicUsize::new(0),
        tally: Mutex::default(),
    });
    let mut farm = Farm::start();
    println!("Soak: {REQUESTS} requests from {CLIENTS} clients, three replicas and Redis");
    println!("  caches bounded at {MEMORY_BOUND} of memory and {DISK_BOUND} of disk");

    let start = Instant::now();
    let spawn = |seed| {
        let client = Client::new(client_of(&farm.replicas)).unwrap();
        runtime.spawn(ask(client, Rng::with_seed(seed), shared.clone()))
    };
    let tasks: Vec<_> = (0..CLIENTS).map(spawn).collect();
    let faults = farm.suffer(&shared);
    runtime.block_on(try_join_all(tasks)).unwrap();
    let elapsed = start.elapsed();

    // The clients have disconnected, and an idle server frees the memory of their connections.
    std::thread::sleep(Duration::from_secs(3));
    print_footprint(&farm.replicas[0], "at rest");

    let tally = &mut *shared.tally.lock().unwrap();
    let right: usize = tally.right.values().sum();
    println!("  faults: {faults:?}");
    println!("  answers: {:?}", tally.right);
    let [median, tail] = [50, 99].map(|percent| percentile(&mut tally.latencies, percent));
    let rate = REQUESTS as f64 / elapsed.as_secs_f64();
    println!("  {elapsed:.1?}, {rate:.0} requests a second, p50 {median:.1?}, p99 {tail:.1?}");
    println!(
        "  right: {right}, wrong: {}, missing: {}",
        tally.wrong.len(),
        tally.missing.len()
    );
    for failure in tally.wrong.iter().chain(&tally.missing).take(10) {
        println!("    {failure}");
    }
    anyhow::ensure!(right == REQUESTS, "some results were wrong or missing");
    Ok(())
}

/// One client: mostly single calls, and now and then a batch.
async fn ask(client: Client, mut random: Rng, shared: Arc<Shared>) {
    loop {
        let wanted = if random.u32(..50) == 0 { BATCH_SIZE } else { 1 };
        let left = REQUESTS.saturating_sub(shared.taken.fetch_add(wanted, Relaxed));
        let jobs = (0..wanted.min(left)).map(|_| shared.workload.draw(&mut random));
        let (requests, expected): (Vec<_>, Vec<_>) = jobs.unzip();
        let start = Instant::now();
        match &requests[..] {
            [] => return,
            [request] => shared.record(&expected[0], client.compile(request.clone()).await, start),
            _ => {
                let mut results = client.compile_batch(requests);
                while let Some((position, result)) = results.next().await {
                    shared.record(&expected[position], result, start);
                }
            }
        }
    }
}

impl Shared {
    fn record(&self, expected: &Expected, result: Result<CompileResponse>, start: Instant) {
        let origin = result
            .as_ref()
            .map_or("refused", |reply| &reply.cache)
            .to_owned();
        let verdict = self.workload.judge(expected, result);
        let mut tally = self.tally.lock().unwrap();
        tally.latencies.push(start.elapsed());
        match verdict {
            Verdict::Right => *tally.right.entry(origin).or_default() += 1,
            Verdict::Wrong(what) => tally.wrong.push(what),
            Verdict::Missing(why) => tally.missing.push(why),
        }
    }
}

impl Farm {
    fn start() -> Self {
        let redis = Redis::start();
        let sizes = [
            "--cache-memory-size",
            MEMORY_BOUND,
            "--cache-disk-size",
            DISK_BOUND,
        ];
        let start =
            |()| Server::for_benchmark(&[&sizes[..], &["--shared-cache", &redis.url()]].concat());
        let replicas = [(); 3].map(start);
        Self { replicas, redis }
    }

    /// Causes faults until the last request has been made, and counts them.
    fn suffer(&mut self, shared: &Shared) -> BTreeMap<&'static str, usize> {
        const STEPS: usize = 10;
        let mut faults = BTreeMap::new();
        let mut count = |fault, times| *faults.entry(fault).or_default() += times;
        for step in 0..CYCLES * STEPS {
            let due = REQUESTS * (step + 1) / (CYCLES * STEPS);
            wait_until("requests go on", || {
                (shared.taken.load(Relaxed) >= due).then_some(())
            });
            let [steady, second, third] = &mut self.replicas;
            match step % STEPS {
                0 | 5 => {
                    let replicas = [steady, second, third].into_iter();
                    count(
                        "workers killed",
                        replicas.filter(|each| each.kill_worker()).count(),
                    );
                }
                1 => {
                    second.kill();
                    count("replicas killed", 1);
                }
                // For one step, a single replica is left.
                2 if (step / STEPS).is_multiple_of(2) => {
                    third.kill();
                    count("replicas killed", 1);
                }
                2 => {
                    third.terminate();
                    count("replicas drained", 1);
                }
                3 => second.restart(),
                4 => third.restart(),
                6 => {
                    self.redis.kill();
                    count("Redis killed", 1);
                }
                7 => self.redis.restart(),
                9 => print_footprint(steady, &format!("after {due}")),
                _ => {}
            }
        }
        faults
    }
}

fn print_footprint(server: &Server, when: &str) {
    let (daemon, workers) = server.resident_bytes();
    let disk = folder_bytes(&server.cache_folder());
    let [daemon, workers, disk] = [daemon, workers, disk].map(|bytes| bytes as f64 / 1048576.0);
    println!(
        "  {when:>12}: the steady replica has {daemon:.1} MiB resident, \
         its workers {workers:.1} MiB, its disk cache {disk:.1} MiB"
    );
}

fn folder_bytes(folder: &Path) -> u64 {
    let size = |entry: fs::DirEntry| match entry.metadata() {
        Ok(metadata) if metadata.is_dir() => folder_bytes(&entry.path()),
        // The entry may have been evicted since it was listed.
        metadata => metadata.map_or(0, |file| file.len()),
    };
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(size)
        .sum()
}
