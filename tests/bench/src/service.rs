//! Benchmarks of the real server over loopback, with its default caches and log.

pub(crate) mod entries;
pub(crate) mod hits;
pub(crate) mod misses;
mod nginx;
pub(crate) mod start;

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::StreamExt;
use spvc_client::Client;
use spvc_client::proto::{CompileRequest, CompileResponse};
use spvc_harness::{Server, client_of, kernels};
use tokio::runtime::{Builder, Runtime};

/// A gRPC client that runs on the calling thread, as `spvc-client` does.
struct TimedClient {
    runtime: Runtime,
    client: Client,
}

impl TimedClient {
    fn of(server: &Server) -> Result<Self> {
        Ok(Self {
            runtime: Builder::new_current_thread().enable_all().build()?,
            client: Client::new(client_of([server]))?,
        })
    }

    /// The reply, which must come from `origin`, and how long it took.
    fn compile(
        &self,
        request: CompileRequest,
        origin: &str,
    ) -> Result<(CompileResponse, Duration)> {
        let start = Instant::now();
        let reply = self.runtime.block_on(self.client.compile(request))?;
        let time = start.elapsed();
        Ok((from(origin, reply)?, time))
    }

    /// Times one batch, whose replies must all come from `origin`.
    fn compile_batch(&self, requests: Vec<CompileRequest>, origin: &str) -> Result<Duration> {
        let start = Instant::now();
        self.runtime.block_on(async {
            let mut replies = self.client.compile_batch(requests);
            while let Some((_, reply)) = replies.next().await {
                from(origin, reply?)?;
            }
            Ok(start.elapsed())
        })
    }
}

fn from(origin: &str, reply: CompileResponse) -> Result<CompileResponse> {
    ensure!(reply.cache == origin, "{:?} is not {origin:?}", reply.cache);
    Ok(reply)
}

/// A request that no server has cached. It renames the entry point, whose name is part of the key.
fn unseen(source: &str) -> CompileRequest {
    let renamed = format!("kernel k{:016x}_", fastrand::u64(..));
    kernels::request(source.replace("kernel ", &renamed))
}

fn megabytes(bytes: u64) -> f64 {
    bytes as f64 / 1e6
}
