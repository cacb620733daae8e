//! A thin client of the spvc SPIR-V compile service. It holds no compiler.
//!
//! [`Client`] is async, on Tokio; [`blocking::Client`] suits `build.rs`. Both send the same source
//! to the same server, fail over, retry, and start a local daemon when no server is named.
//!
//! ```no_run
//! use spvc_client::{blocking::Client, proto::CompileRequest};
//!
//! let reply = Client::from_env()?.compile(CompileRequest {
//!     source: std::fs::read("saxpy.kir")?.into(),
//!     file_name: "saxpy.kir".into(),
//!     target: "vulkan1.2".into(),
//!     ..Default::default()
//! })?;
//! spvc_client::write_if_changed("saxpy.spv", &reply.module)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batch;
pub mod blocking;
mod client;
mod config;
mod connection;
mod daemon;
mod depfile;
mod error;
mod exchange;
mod failover;
mod gather;
mod includes;
mod output;
mod replica;
mod tls;

pub use client::{Client, ServerReply};
pub use config::{Config, parse_timeout, read_token};
pub use daemon::stop_local_daemon;
pub use depfile::{depfile_path, depfile_rule};
pub use error::{Error, Result};
pub use includes::Includes;
pub use output::{write_if_changed, write_whole};
/// The service's messages.
pub use spvc_proto::v1 as proto;
