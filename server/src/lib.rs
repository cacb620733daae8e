//! The spvc daemon.
//!
//! A request comes in through `edge`, which knows HTTP and gRPC, and goes to `service`, which
//! answers from `cache` or hands a job to one of the `workers`. `pipeline` is what a job goes
//! through, and the only code here that decides the bytes of a module.

mod activity;
mod cache;
mod config;
mod daemon;
mod edge;
mod failure;
mod key;
#[doc(hidden)] // For the fuzzers.
pub mod kir_message;
mod metrics;
mod pipeline;
mod service;
mod workers;

pub use config::Config;
pub use daemon::run_daemon;
#[doc(hidden)]
pub use pipeline::fuzz_compile;
pub use workers::{WORKER_ARGUMENT, run_worker};
