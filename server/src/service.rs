//! What the server does, whichever protocol asks.
//!
//! A compile takes the first of these that answers: the shortcut from its raw bytes; after parsing,
//! its key in memory; a flight for its key, which looks on disk and in the shared store and then
//! goes to a worker. `shaders` has the further steps of the languages other than KIR.

mod about;
mod budget;
mod flights;
mod includes;
mod modules;
mod reflection;
mod reply;
mod shaders;

use std::{sync::Arc, time::Instant};

use anyhow::Context;
use prost::Message;
use spvc_proto::v1::{
    CompileRequest, ConvertKirRequest, ConvertKirResponse, ExplainKeyResponse, KeyPart,
};

pub(crate) use self::reply::{Form, Reply, WireReply};
use self::{budget::Budget, flights::Flights, shaders::Built};
use crate::{
    activity::Activity,
    cache::{Cache, Entry, Origin, RequestHash},
    config::Config,
    failure::{Failure, Kind},
    key::{Key, fingerprint},
    metrics::Metrics,
    pipeline::{self, Checked, Language, Predefined},
    workers::{Pool, WhenFull},
};

/// The largest request, in any encoding, once it is decompressed.
pub(crate) const REQUEST_BYTES: usize = 64 << 20;

pub(crate) struct Service {
    cache: Cache,
    /// By the module's key.
    flights: Flights<Arc<Entry>>,
    /// By the key of the front end's job.
    translations: Flights<Built>,
    predefined: Arc<Predefined>,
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

impl Service {
    pub(crate) fn start(config: &Config) -> anyhow::Result<Arc<Self>> {
        let metrics = Arc::new(Metrics::new());
        Ok(Arc::new(Self {
            cache: Cache::open(&config.cache, metrics.clone())?,
            flights: Flights::new(),
            translations: Flights::new(),
            predefined: Arc::new(Predefined::new()),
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
            includes::fill_in_hashes(&mut request.includes)?;
            let hash = request_hash(&mut request, form);
            if let Some((shortcut, entry)) = self.cache.follow(hash) {
                return Ok(Reply::new(shortcut, &entry, Origin::Memory));
            }
            let _busy = caller.activity.busy();
            // Boxed, so that a hit does not carry the state of all this around.
            Box::pin(async {
                let asked = self.accept(&mut request, hash, form, when_full).await?;
                match Language::of(&request)? {
                    Language::Kir => self.compile_kir(request, asked).await,
                    _ => self.compile_shader(request, asked).await,
                }
            })
            .await
        }
        .await;
        self.record(&result, start, caller);
        result
    }

    pub(crate) async fn module(&self, key: &str) -> Result<(Key, Arc<Entry>, Origin), Failure> {
        let key = key.parse()?;
        // The tiers also hold records and includes, which start otherwise.
        let (entry, origin) = (self.cache.get(key).await)
            .filter(|(entry, _)| spvc_spirv::is_binary(&entry.module()))
            .ok_or_else(|| Kind::NotFound.because(format!("no module is cached under {key}")))?;
        Ok((key, entry, origin))
    }

    /// Says whether any tier had the module.
    pub(crate) async fn purge(
        self: &Arc<Self>,
        key: &str,
        caller: &Caller,
    ) -> Result<bool, Failure> {
        let (service, key) = (self.clone(), key.parse()?);
        let _busy = caller.activity.busy();
        // In its own task, so that it does not stop halfway if the caller hangs up.
        let purged = tokio::spawn(async move { service.cache.purge(key).await }).await?;
        let found = purged.map_err(|error| {
            Kind::Unavailable.because(format!("the module may still be in {error:#}"))
        })?;
        tracing::info!(request_id = &*caller.request_id, %key, found, "purged");
        Ok(found)
    }

    pub(crate) async fn explain(
        &self,
        request: CompileRequest,
        caller: &Caller,
    ) -> Result<ExplainKeyResponse, Failure> {
        check_compiler(&request)?;
        let parts = if Language::of(&request)? == Language::Kir {
            let size = request.encoded_len();
            let check = move || Ok(Checked::new(&request)?.key_parts());
            self.budget.work_for(caller, size, check).await?
        } else {
            self.shader_key_parts(request, caller).await?
        };
        let key = Key::of(&parts).to_string();
        let parts = parts.into_iter().map(|(name, value)| KeyPart {
            name: name.into(),
            value,
        });
        Ok(ExplainKeyResponse {
            key,
            parts: parts.collect(),
        })
    }

    pub(crate) async fn convert(
        &self,
        request: ConvertKirRequest,
        caller: &Caller,
    ) -> Result<ConvertKirResponse, Failure> {
        let size = request.encoded_len();
        let convert = move || pipeline::convert(&request);
        self.budget.work_for(caller, size, convert).await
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
