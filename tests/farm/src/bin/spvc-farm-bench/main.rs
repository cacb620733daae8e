//! How the service holds up under a build farm's load and faults. Everything runs on loopback.

mod herd;
mod latency;
mod soak;
mod workload;

use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use rustix::process::{Resource, getrlimit, setrlimit};
use tokio::runtime::Runtime;

/// Exits with 1 if any result is wrong or missing. Times are reported, never judged.
#[derive(Parser)]
struct Arguments {
    /// Run only this part
    part: Option<Part>,
    /// The soak's requests
    #[arg(long, default_value_t = 100_000)]
    requests: usize,
    /// The soak's clients, each with connections of its own
    #[arg(long, default_value_t = 256)]
    clients: usize,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Three replicas and Redis, while they and the workers are killed
    Soak,
    /// 1,000 simultaneous requests for one key
    Herd,
    /// The latency of hits, with the workers idle and busy
    Latency,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let mut open_files = getrlimit(Resource::Nofile);
    open_files.current = open_files.maximum;
    setrlimit(Resource::Nofile, open_files).unwrap();

    let runtime = Runtime::new().unwrap();
    let wanted = |part| arguments.part.is_none_or(|only| only == part);
    let mut sound = true;
    if wanted(Part::Soak) {
        sound &= soak::run(&runtime, arguments.requests, arguments.clients);
    }
    if wanted(Part::Herd) {
        sound &= herd::run(&runtime);
    }
    if wanted(Part::Latency) {
        latency::run(&runtime);
    }
    ExitCode::from(u8::from(!sound))
}
