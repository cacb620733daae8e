//! The spvc daemon, and its workers.
//!
//! A request comes in through `edge`, which knows HTTP and gRPC. `service` has `wire` convert it to a
//! job of `spvc_driver`, and answers it from `cache` or hands it to one of the `workers`. All of them take
//! their memory from one `budget`. Nothing here decides the bytes of a module, except `kir_message`.

mod activity;
mod budget;
mod cache;
mod clang;
mod compiler;
mod config;
mod daemon;
mod edge;
mod failure;
#[doc(hidden)] // For the fuzzers.
pub mod kir_message;
mod metrics;
mod service;
mod slang;
mod wire;
mod workers;

#[doc(hidden)]
pub use compiler::fuzz_compile;
pub use config::Config;
pub use daemon::run_daemon;
pub use workers::{WORKER_ARGUMENT, run_worker};
