//! From a key to its module: out of a tier, or from a worker.

use std::{
    ops::ControlFlow::{Break, Continue},
    sync::Arc,
    time::Instant,
};

use prost::Message;
use spvc_proto::v1::{CompileRequest, CompileResponse};
use tokio::sync::OwnedSemaphorePermit;

use super::{
    Form, Reply, Service,
    flights::{Landing, Unbuilt},
    reflection, reply,
};
use crate::{
    cache::{Entry, Origin, RequestHash, Shortcut},
    failure::Failure,
    key::Key,
    pipeline::{Checked, Outcome, Step, Times, guarded},
    workers::WhenFull,
};

/// A request that the shortcut did not answer, and that the server has room for.
#[derive(Clone)]
pub(super) struct Asked {
    hash: RequestHash,
    form: Form,
    disassemble: bool,
    size: usize,
    pub(super) when_full: WhenFull,
    /// Goes with the request's flight, which may outlast the request.
    _held: Arc<OwnedSemaphorePermit>,
}

impl Service {
    pub(super) async fn accept(
        &self,
        request: &mut CompileRequest,
        hash: RequestHash,
        form: Form,
        when_full: WhenFull,
    ) -> Result<Asked, Failure> {
        self.exchange_includes(&mut request.includes)?;
        let size = request.encoded_len();
        Ok(Asked {
            hash,
            form,
            disassemble: request.disassemble,
            size,
            when_full,
            _held: Arc::new(self.budget.hold(size, when_full).await?),
        })
    }

    pub(super) async fn compile_kir(
        self: &Arc<Self>,
        request: CompileRequest,
        asked: Asked,
    ) -> Result<Reply, Failure> {
        let start = Instant::now();
        let (service, hash) = (self.clone(), asked.hash);
        let check = move || {
            // In a herd, the same bytes may have been answered while these waited for a core.
            if let Some((shortcut, entry)) = service.cache.follow(hash) {
                return Ok(Break(Reply::new(shortcut, &entry, Origin::Memory)));
            }
            service.pool.read_ahead(&request);
            let checked = Checked::new(&request)?;
            Ok(Continue((Key::of(&checked.key_parts()), checked, request)))
        };
        let (key, checked, request) = match self.budget.work_on(asked.size, check).await? {
            Break(reply) => return Ok(reply),
            Continue(checked) => checked,
        };
        self.metrics.stages.check.ran_since(start);

        let (entry, origin) = match self.module_of(key, Step::BuildKir, request, &asked).await {
            Ok(found) => found,
            Err(Unbuilt::Refused(refusals)) => return guarded(|| Err(checked.locate(&refusals))),
            Err(unbuilt) => return Err(unbuilt.into_failure()),
        };
        let describe = move |words: &[u32]| CompileResponse {
            reflection: Some(reflection::to_message(checked.reflect(words))),
            warnings: checked.warnings(),
            ..CompileResponse::default()
        };
        self.reply(&asked, key, &entry, origin, asked.size, describe)
            .await
    }

    /// The module that is cached under `key`, or else what a worker makes of `job`.
    pub(super) async fn module_of(
        self: &Arc<Self>,
        key: Key,
        step: Step,
        job: CompileRequest,
        asked: &Asked,
    ) -> Landing<Arc<Entry>> {
        if let Some(entry) = self.cache.get_from_memory(key) {
            return Ok((entry, Origin::Memory));
        }
        let job = Arc::new(job);
        let flight = || {
            let (service, job, asked) = (self.clone(), job.clone(), asked.clone());
            async move { service.find_or_build(key, step, &job, &asked).await }
        };
        self.flights.join(key, asked.when_full, flight).await
    }

    /// Also leaves the shortcut for the next request with the same bytes. `describe` takes as long
    /// as parsing `size` bytes does.
    pub(super) async fn reply(
        &self,
        asked: &Asked,
        key: Key,
        entry: &Entry,
        origin: Origin,
        size: usize,
        describe: impl FnOnce(&[u32]) -> CompileResponse + Send + 'static,
    ) -> Result<Reply, Failure> {
        let mut shortcut = Shortcut {
            key,
            checksum: entry.checksum(),
            details: Default::default(),
        };
        if asked.form == Form::Full {
            let (module, disassemble) = (entry.module(), asked.disassemble);
            let size = size + if disassemble { module.len() } else { 0 };
            let details = move || reply::details(&module, disassemble, describe);
            shortcut.details = self.budget.work_on(size, details).await?;
        }
        self.cache.remember(asked.hash, shortcut.clone());
        Ok(Reply::new(shortcut, entry, origin))
    }

    async fn find_or_build(
        &self,
        key: Key,
        step: Step,
        job: &CompileRequest,
        asked: &Asked,
    ) -> Landing<Arc<Entry>> {
        // Memory again too: the last flight for this key may have landed since the caller looked.
        if let Some(found) = self.cache.get(key).await {
            return Ok(found);
        }
        let (outcome, repeats) = self.pool.build(step, job, asked.when_full).await?;
        match outcome {
            Outcome::Validated(module, times) => {
                self.note_times(&times);
                let entry = Arc::new(Entry::new(key, &module));
                // A hit must be what a fresh compile gives.
                if repeats {
                    self.cache.put(key, &entry);
                }
                Ok((entry, Origin::Compiled))
            }
            outcome => Err(Unbuilt::of(outcome)),
        }
    }

    fn note_times(&self, times: &Times) {
        let stages = &self.metrics.stages;
        if !times.emit.is_zero() {
            stages.emit.took(times.emit);
        }
        stages.validate.took(times.validate);
        if let Some(time) = times.optimize {
            stages.optimize.took(time);
        }
    }
}
