//! What the server does, whichever protocol asks.
//!
//! A compile takes the first of these that answers: the shortcut from the request's bytes; the job's key
//! in memory; the key's flight, which looks on disk and in the shared store, and then goes to a worker.

mod about;
mod budget;
mod compile;
mod disassembly;
mod dispatch;
mod includes;
mod inspect;
mod modules;
mod reply;
mod single_flight;

use std::{sync::Arc, time::Instant};

use anyhow::Context;
use bytes::Bytes;
use prost::Message;
use spvc_driver::{CacheKey, CachedModule, Job, Key, LanguageTraits};
use spvc_proto::v1::{CompileRequest, Diagnostic};
use tokio::sync::OwnedSemaphorePermit;

pub(crate) use self::reply::{Form, Reply, WireReply};
use self::{
    budget::{Budget, UNKNOWN_SIZE},
    compile::NewRequest,
    dispatch::BuildResult,
    single_flight::SingleFlight,
};
use crate::{
    activity::Activity,
    cache::{Cache, Origin, RequestHash},
    compiler::fingerprint,
    config::Config,
    failure::{Failure, Kind},
    metrics::Metrics,
    wire,
    workers::{Pool, WhenFull},
};

/// The largest request, in any encoding, once it is decompressed.
pub(crate) const REQUEST_BYTES: usize = 64 << 20;

pub(crate) struct Service {
    cache: Cache,
    /// By the key of a module or of a reduced source.
    builds: SingleFlight<BuildResult>,
    /// By the hash of a request whose key only a worker can compute.
    whole_jobs: SingleFlight<Reply>,
    disassemblies: SingleFlight<Arc<str>>,
    pool: Arc<Pool>,
    pub(crate) budget: Budget,
    started: Instant,
    pub(crate) metrics: Arc<Metrics>,
}

/// Who is asking.
#[derive(Clone)]
pub(crate) struct Caller {
    pub(crate) request_id: Arc<str>,
    /// Of the connection, which stays open while the caller waits for the service.
    pub(crate) activity: Arc<Activity>,
}

/// A job that the server has room for.
struct Accepted {
    job: Job,
    traits: LanguageTraits,
    /// The job's bytes, with the content of its includes.
    size: usize,
    when_full: WhenFull,
    /// The job's share of the budget. A flight that outlasts the request keeps it.
    _held: OwnedSemaphorePermit,
}

impl Service {
    pub(crate) fn start(config: &Config) -> anyhow::Result<Arc<Self>> {
        let metrics = Arc::new(Metrics::new());
        Ok(Arc::new(Self {
            cache: Cache::open(&config.cache, metrics.clone())?,
            builds: SingleFlight::new(),
            whole_jobs: SingleFlight::new(),
            disassemblies: SingleFlight::new(),
            pool: Pool::start(config.workers.clone(), metrics.clone())
                .context("cannot start the workers")?,
            budget: Budget::new(),
            started: Instant::now(),
            metrics,
        }))
    }

    pub(crate) async fn stop(&self) {
        self.cache.flush().await;
        self.pool.stop().await;
    }

    pub(crate) async fn compile(
        self: &Arc<Self>,
        mut request: CompileRequest,
        form: Form,
        when_full: WhenFull,
        caller: &Caller,
    ) -> Result<Reply, Failure> {
        let start = Instant::now();
        self.metrics.requests.inc();
        let result = async {
            check_compiler(&request)?;
            wire::fill_in_hashes(&mut request.includes)?;
            let hash = request_hash(&mut request, form);
            if let Some(reply) = self.reply_by_shortcut(hash) {
                return Ok(reply);
            }
            let _busy = caller.activity.busy();
            // This future is boxed, so that a hit does not have to move its state around.
            Box::pin(async {
                let request = Arc::new(NewRequest {
                    accepted: self.accept(request, when_full).await?,
                    hash,
                    form,
                });
                let result = self.compile_new(request.clone()).await;
                result.map_err(|failure| request.accepted.name_source_in(failure))
            })
            .await
        }
        .await;
        self.record(&result, start, caller);
        result
    }

    pub(crate) async fn module(&self, key: &str) -> Result<(Key, Bytes, Origin), Failure> {
        let key = parse_key(key)?;
        let (compiled, origin) = (self.find(CacheKey::Module(key)).await)
            .ok_or_else(|| Kind::NotFound.because(format!("no module is cached under {key}")))?;
        Ok((key, compiled.built.module.spirv(), origin))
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

    fn reply_by_shortcut(&self, request: RequestHash) -> Option<Reply> {
        let (shortcut, entry) = self.cache.follow_shortcut(request)?;
        let module = CachedModule::from_stored(entry.payload())?;
        Some(Reply::new(shortcut, &module, Origin::Memory))
    }

    /// Converts a request to a job. Nothing past this point sees the request's message.
    async fn accept(
        &self,
        request: CompileRequest,
        when_full: WhenFull,
    ) -> Result<Accepted, Failure> {
        let (mut job, traits) = wire::job(request)?;
        self.exchange_includes(&mut job.includes)?;
        let size = job.size();
        Ok(Accepted {
            job,
            traits,
            size,
            when_full,
            _held: self.budget.hold(size, when_full).await?,
        })
    }

    fn record(&self, result: &Result<Reply, Failure>, start: Instant, caller: &Caller) {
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

impl Accepted {
    /// The size to give to [`Budget::work_on`]. A preprocessor can read a small input many times.
    fn work_to_prepare(&self) -> usize {
        match self.traits.has_front_end {
            true => UNKNOWN_SIZE,
            false => self.size,
        }
    }

    /// Names a shader's file in the failure of its worker, since a build shows only the diagnostics.
    fn name_source_in(&self, mut failure: Failure) -> Failure {
        if failure.kind.is_worker_loss() && self.traits.has_front_end {
            failure.diagnostics = vec![Diagnostic {
                severity: "error".into(),
                message: failure.detail.clone(),
                file: self.job.file_name.clone(),
                ..Diagnostic::default()
            }];
        }
        failure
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

/// Hashes the request's encoding, so that no field can be forgotten. The source is kept out of that
/// to save copying it, and an include counts by its hash whether or not its content came too.
fn request_hash(request: &mut CompileRequest, form: Form) -> RequestHash {
    let source = std::mem::take(&mut request.source);
    let includes = request.includes.iter_mut();
    let contents: Vec<_> = includes.map(|it| std::mem::take(&mut it.content)).collect();
    let mut hasher = blake3::Hasher::new();
    hasher.update(&[form as u8]);
    hasher.update(&request.encode_length_delimited_to_vec());
    hasher.update(&source);
    request.source = source;
    for (include, content) in request.includes.iter_mut().zip(contents) {
        include.content = content;
    }
    RequestHash(hasher.finalize().into())
}
