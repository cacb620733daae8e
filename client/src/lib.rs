//! A thin client of the spvc SPIR-V compile service. It holds no compiler.
//!
//! [`Client`] is async, on Tokio; [`blocking::Client`] suits `build.rs`. Both send the same source
//! to the same server, fail over, retry, and start a local daemon when no server is named.
//!
//! ```
//! # let server = spvc_harness::Server::start(&[]);
//! # unsafe { std::env::set_var("SPVC_SERVER", &server.url) };
//! # let out_dir = tempfile::tempdir()?;
//! # let out_dir = out_dir.path();
//! use spvc_client::{blocking::Client, proto::CompileRequest};
//!
//! let reply = Client::from_env()?.compile(CompileRequest {
//!     source: "kernel fill(x: buffer<u64>) workgroup(64) { x[global_id(0)] = 7 }".into(),
//!     target: "vulkan1.2".into(),
//!     features: vec!["Int64".into()],
//!     ..Default::default()
//! })?;
//! spvc_client::write_if_changed(out_dir.join("fill.spv"), &reply.module)?;
//! assert_eq!(reply.reflection.unwrap().capabilities, ["Shader", "Int64"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A batch gives each result when it is ready, with the position of its request:
//!
//! ```
//! # let server = spvc_harness::Server::start(&[]);
//! # unsafe { std::env::set_var("SPVC_SERVER", &server.url) };
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! use futures_util::StreamExt;
//! use spvc_client::{Client, proto::CompileRequest};
//!
//! let targets = ["vulkan1.2", "opengl4.5", "no-such-target"];
//! let client = Client::from_env()?;
//! let mut results = client.compile_batch(targets.map(|target| CompileRequest {
//!     source: "kernel fill(x: buffer<u8>) workgroup(64) { x[global_id(0)] = 7 }".into(),
//!     target: target.into(),
//!     ..Default::default()
//! }));
//! while let Some((position, result)) = results.next().await {
//!     assert_eq!(result.is_err(), targets[position] == "no-such-target");
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod archive;
mod batch;
pub mod blocking;
mod client;
mod config;
mod connection;
#[cfg_attr(windows, path = "no_daemon.rs")]
mod daemon;
mod depfile;
mod deployment;
mod device;
#[cfg(feature = "cli")]
#[doc(hidden)] // For this crate's own programs.
pub mod drop_in;
mod endpoint;
mod error;
mod exchange;
mod failover;
mod file_id;
mod gather;
mod includes;
mod names;
mod output;
mod replica;
mod resolver;
#[cfg(feature = "cli")]
mod response_files;
mod route;
mod tls;

pub use client::{Client, ServerReply};
pub use config::{Config, parse_timeout, read_token};
pub use daemon::stop_local_daemon;
pub use depfile::{depfile_path, depfile_rule};
pub use device::{hash_device, read_device, split_fragment};
pub use error::{Error, Result};
pub use includes::Includes;
pub use names::{name_to_path, path_to_name};
pub use output::{Clash, OutputGuard, write_if_changed, write_whole};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use response_files::command_line;
/// The service's messages.
pub use spvc_proto::v1 as proto;
