//! Real servers for tests and benchmarks, on loopback, which die with their owner.
//!
//! The programs are those beside the running one, so build the workspace first.

pub mod kernels;
mod process;
mod redis;
mod server;

pub use process::{Process, cpu_time, program, unused_loopback_address, wait_until};
pub use redis::Redis;
pub use server::{Server, client_of};
