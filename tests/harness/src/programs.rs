//! Starts real programs. Every process is killed when the value that owns it is dropped.

mod addresses;
pub mod kernels;
mod process;
mod redis;
mod run;
mod sandbox;
mod server;
mod wait;

pub use addresses::{free_address, free_port, unused_loopback_address};
pub use process::{Pid, Process, Signal, cpu_time, is_alive, signal};
pub use redis::Redis;
pub use run::Run;
pub use sandbox::Sandbox;
pub use server::{PausedWorkers, Server, client_of};
pub use wait::{WAIT_LIMIT, wait_until};
