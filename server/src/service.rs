//! What the server does, whichever protocol asks.
//!
//! A compile takes the first of these that answers: the shortcut from the request's bytes; the job's key
//! in memory; the key's flight, which looks on disk and in the shared store, and then goes to a worker.

mod about;
mod accept;
mod compile;
mod devices;
mod disassembly;
mod dispatch;
mod includes;
mod inspect;
mod modules;
mod pipeline;
mod reply;
mod request_hash;
mod single_flight;
mod threads;

use std::{sync::Arc, time::Instant};

use anyhow::Context;
use spvc_driver::{CacheKey, Key};
use spvc_proto::v1::CompileRequest;

use self::{
    accept::Accepted, compile::NewRequest, devices::KnownDevices, dispatch::BuildResult,
    request_hash::request_hash, single_flight::SingleFlight, threads::Threads,
};
pub(crate) use self::{
    reply::{Form, REPLY_BYTES, Reply, Reservation},
    threads::Effort,
};
use crate::{
    activity::Activity,
    budget::{Budget, Lease, Share, WhenFull},
    cache::{Cache, Entry, Origin},
    compiler::fingerprint,
    config::{Config, Sizes},
    failure::{Failure, Kind},
    metrics::Metrics,
    wire::Request,
    workers::{Pool, Requester},
};

/// The largest request, in any encoding, once it is decompressed.
pub(crate) const REQUEST_BYTES: usize = 64 << 20;

pub(crate) struct Service {
    cache: Cache,
    devices: KnownDevices,
    /// By the key of a module or of a reduced source.
    builds: SingleFlight<BuildResult>,
    /// By the hash of a request whose key only a worker can compute.
    whole_jobs: SingleFlight<Reply>,
    disassemblies: SingleFlight<(Arc<Entry>, Arc<Lease>)>,
    pool: Arc<Pool>,
    pub(crate) budget: &'static Budget,
    pub(crate) threads: Threads,
    started: Instant,
    pub(crate) metrics: Arc<Metrics>,
}

/// Who is asking.
#[derive(Clone)]
pub(crate) struct Caller {
    pub(crate) request_id: Arc<str>,
    /// Of the connection, which stays open while the caller waits for the service.
    pub(crate) activity: Arc<Activity>,
    pub(crate) requester: Requester,
}

pub(crate) enum Admission {
    Hit(Reply),
    /// The server has room for the request, which [`Service::finish`] answers.
    Accepted(NewRequest),
}

impl Caller {
    pub(crate) fn when_full(&self) -> WhenFull {
        self.requester.when_full
    }

    pub(crate) async fn admit(
        &self,
        share: &'static Share,
        bytes: usize,
    ) -> Result<Lease, Failure> {
        if let Some(lease) = share.try_admit(bytes, self.when_full()) {
            return Ok(lease);
        }
        let _busy = self.activity.busy();
        // This is boxed, so that a hit does not have to move a timer's state around.
        Box::pin(share.admit(bytes, self.when_full())).await
    }
}

impl Service {
    pub(crate) fn start(config: &Config, sizes: Sizes) -> anyhow::Result<Arc<Self>> {
        let metrics = Arc::new(Metrics::new());
        let budget = Budget::new(usize::try_from(sizes.budget)?);
        Ok(Arc::new(Self {
            cache: Cache::open(&config.cache, sizes.cache, budget, metrics.clone())?,
            devices: KnownDevices::new(),
            builds: SingleFlight::new(),
            whole_jobs: SingleFlight::new(),
            disassemblies: SingleFlight::new(),
            pool: Pool::start(&config.workers, sizes, budget, metrics.clone())
                .context("cannot start the workers")?,
            budget,
            threads: Threads::new(&budget.scratch),
            started: Instant::now(),
            metrics,
        }))
    }

    pub(crate) async fn stop(&self) {
        self.cache.flush().await;
        self.pool.stop().await;
    }

    /// `lease` is for the request's memory.
    pub(crate) async fn compile(
        self: &Arc<Self>,
        request: Request,
        lease: Lease,
        form: Form,
        caller: &Caller,
    ) -> Result<Reply, Failure> {
        match self.admit(request, lease, form, caller).await? {
            Admission::Hit(reply) => Ok(reply),
            // Here and below, a future is boxed so that a hit does not have to move its state around.
            Admission::Accepted(request) => Box::pin(self.finish(&request, caller)).await,
        }
    }

    /// The first half of [`Self::compile`].
    pub(crate) async fn admit(
        self: &Arc<Self>,
        mut request: Request,
        lease: Lease,
        form: Form,
        caller: &Caller,
    ) -> Result<Admission, Failure> {
        /// Hashing more than this would hold up the other connections of this thread.
        const INLINE_BYTES: usize = 512 << 10;
        let arrival = Instant::now();
        self.metrics.requests.inc();
        let result = async {
            check_compiler(&request.message)?;
            let hash;
            if lease.bytes() <= INLINE_BYTES {
                hash = request_hash(&mut request, form)?;
            } else {
                let work = move || Ok((request_hash(&mut request, form)?, request));
                (hash, request) =
                    Box::pin(self.threads.run(Effort::time(lease.bytes()), work)).await?;
            }
            if let Some(reply) = self.reply_by_shortcut(hash) {
                return Ok(Admission::Hit(reply));
            }
            let _busy = caller.activity.busy();
            Ok(Admission::Accepted(NewRequest {
                accepted: Arc::new(Box::pin(self.accept(request, lease, caller)).await?),
                hash,
                form,
                arrival,
            }))
        }
        .await;
        match &result {
            Ok(Admission::Hit(reply)) => self.record(Ok(reply), arrival, caller),
            Ok(Admission::Accepted(_)) => {}
            Err(failure) => self.record(Err(failure), arrival, caller),
        }
        result
    }

    pub(crate) async fn finish(
        self: &Arc<Self>,
        request: &NewRequest,
        caller: &Caller,
    ) -> Result<Reply, Failure> {
        let _busy = caller.activity.busy();
        let result = self.compile_new(request).await;
        let result = result.map_err(|failure| request.accepted.name_source_in(failure));
        self.record(result.as_ref(), request.arrival, caller);
        result
    }

    /// Counts a compile request that the edge has turned away for load, before it could be read.
    pub(crate) fn note_unread(&self, failure: &Failure, caller: &Caller) {
        if failure.kind == Kind::Overloaded {
            self.metrics.requests.inc();
            self.record(Err(failure), Instant::now(), caller);
        }
    }

    pub(crate) async fn module(&self, key: &str, caller: &Caller) -> Result<Reply, Failure> {
        let key = parse_key(key)?;
        let (compiled, origin) = (self.find(CacheKey::Module(key), caller.when_full()).await?)
            .ok_or_else(|| Kind::NotFound.because(format!("no module is cached under {key}")))?;
        Ok(compiled.reply(origin))
    }

    /// Says whether any tier had the module.
    pub(crate) async fn purge(
        self: &Arc<Self>,
        key: &str,
        caller: &Caller,
    ) -> Result<bool, Failure> {
        let (service, key) = (self.clone(), parse_key(key)?);
        let _busy = caller.activity.busy();
        // The purge has its own task, so that it does not stop halfway if the caller hangs up.
        let purged = tokio::spawn(async move { service.cache.purge(key).await }).await?;
        let found = purged.map_err(|error| {
            Kind::Unavailable.because(format!("the module may still be in {error:#}"))
        })?;
        tracing::info!(request_id = &*caller.request_id, %key, found, "purged");
        Ok(found)
    }

    fn record(&self, result: Result<&Reply, &Failure>, start: Instant, caller: &Caller) {
        let (metrics, time) = (&self.metrics, start.elapsed());
        metrics.stages.request.took(time);
        let (request_id, micros) = (&*caller.request_id, time.as_micros() as u64);
        match result {
            Ok(Reply { key, origin, .. }) => {
                let cache = origin.as_str();
                let tier = match origin {
                    Origin::Memory => &metrics.memory,
                    Origin::Disk => &metrics.disk,
                    Origin::Shared => &metrics.shared,
                    Origin::InFlight => &metrics.in_flight,
                    Origin::Compiled => {
                        return tracing::info!(request_id, %key, cache, micros, "compiled");
                    }
                };
                tier.hits.inc();
                tracing::debug!(request_id, %key, cache, micros, "served");
            }
            Err(Failure { kind, detail, .. }) => {
                let cause = kind.name();
                metrics.failures.count(cause);
                match kind {
                    Kind::Internal => tracing::error!(request_id, cause, detail, micros, "failed"),
                    _ => tracing::info!(request_id, cause, detail, micros, "refused"),
                }
            }
        }
    }
}

fn parse_key(text: &str) -> Result<Key, Failure> {
    Key::from_hex(text).ok_or_else(|| Kind::Malformed.because("a key is 64 hexadecimal digits"))
}

fn check_compiler(request: &CompileRequest) -> Result<(), Failure> {
    let (required, ours) = (&request.require_compiler, fingerprint());
    if required.is_empty() || required.eq_ignore_ascii_case(ours) {
        return Ok(());
    }
    Err(Kind::OtherCompiler.because(format!(
        "this server's compiler is {ours}, and the request requires {required:?}"
    )))
}
