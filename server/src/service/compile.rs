//! Answers a compile request whose bytes the server has not seen before.
//!
//! The daemon prepares the job, which gives its key, and sends a worker only what it misses. A job that
//! is over the daemon's budget goes to a worker whole, which then asks for the keys.

use std::{
    ops::ControlFlow::{Break, Continue},
    sync::Arc,
    time::Instant,
};

use bytes::Bytes;
use spvc_driver::{Answer, CacheKey, Key, Prepared};

use super::{
    Accepted, Form, Reply, Service,
    budget::UNKNOWN_SIZE,
    dispatch::{BuildResult, Dispatch},
    modules::Compiled,
    single_flight::FlightResult,
};
use crate::{
    cache::{Origin, RequestHash, Shortcut},
    compiler::COMPILER,
    failure::{Failure, Kind},
    wire,
    workers::{WhenFull, task},
};

/// A compile request that no shortcut has answered.
pub(super) struct NewRequest {
    pub(super) accepted: Accepted,
    pub(super) hash: RequestHash,
    pub(super) form: Form,
}

impl Service {
    pub(super) async fn compile_new(
        self: &Arc<Self>,
        request: Arc<NewRequest>,
    ) -> Result<Reply, Failure> {
        let start = Instant::now();
        let (service, shared) = (self.clone(), request.clone());
        let prepare = move || {
            let NewRequest { accepted, hash, .. } = &*shared;
            // The same bytes may have been answered while this request waited for a core.
            if let Some(reply) = service.reply_by_shortcut(*hash) {
                return Ok(Break(reply));
            }
            if !accepted.traits.has_front_end {
                service.pool.read_ahead(&accepted.job, *hash);
            }
            let Some(prepared) = COMPILER.prepare(&accepted.job)? else {
                return Ok(Continue(None));
            };
            Ok(Continue(Some((prepared.key(&COMPILER)?, prepared))))
        };
        let work = request.accepted.work_to_prepare();
        match self.budget.work_on(work, prepare).await? {
            Break(reply) => Ok(reply),
            Continue(Some((key, prepared))) => {
                self.metrics.stages.check.ran_since(start);
                self.compile_prepared(request, prepared, key).await
            }
            Continue(None) => {
                let (flight, when_full) = (Key(request.hash.0), request.accepted.when_full);
                let compile = || self.clone().compile_whole(request);
                let (mut reply, origin) = self.whole_jobs.run(flight, when_full, compile).await?;
                reply.origin = origin;
                Ok(reply)
            }
        }
    }

    async fn compile_prepared(
        self: &Arc<Self>,
        request: Arc<NewRequest>,
        prepared: Prepared,
        key: CacheKey,
    ) -> Result<Reply, Failure> {
        let accepted = &request.accepted;
        let (result, origin) = match self.find_in_memory(key) {
            Some(compiled) => (Ok(compiled), Origin::Memory),
            None => {
                let build = || {
                    let task = task::Build {
                        unit: prepared.unit().clone(),
                        key,
                        request: request.hash,
                        disassemble: accepted.job.disassemble,
                    };
                    self.clone().find_or_build(task, request.clone())
                };
                (self.builds.run(key.key(), accepted.when_full, build)).await?
            }
        };
        let compiled = match result {
            Ok(compiled) => compiled,
            Err(error) => {
                let locate = move || Err(prepared.error(&error).into());
                return self
                    .budget
                    .work_on(accepted.work_to_prepare(), locate)
                    .await;
            }
        };
        if request.form == Form::ModuleOnly {
            return Ok(self.reply(&request, &compiled, origin, Bytes::new()));
        }
        let disassembly = match accepted.job.disassemble {
            true => Some(self.disassembly(&compiled, accepted.when_full).await?),
            false => None,
        };
        let built = compiled.built.clone();
        let work = match accepted.traits.has_front_end {
            // The reflection is stored with the module, and only has to be converted.
            true if built.warnings.is_empty() => built.module.stored().len() / 8,
            // Finding a warning's column reads its line, which can be the whole source.
            true => UNKNOWN_SIZE,
            false => accepted.size,
        };
        let work = work.saturating_add(disassembly.as_ref().map_or(0, |text| text.len() / 16));
        let describe = move || {
            Ok(wire::details(Answer {
                disassembly: disassembly.as_deref().map(String::from),
                ..prepared.answer(built)?
            }))
        };
        let details = self.budget.work_on(work, describe).await?;
        Ok(self.reply(&request, &compiled, origin, details))
    }

    async fn find_or_build(
        self: Arc<Self>,
        mut task: task::Build,
        request: Arc<NewRequest>,
    ) -> FlightResult<BuildResult> {
        // This tries memory again too, since the key's last flight may have ended in the meantime.
        if let Some((compiled, origin)) = self.find(task.key).await {
            return Ok((Ok(compiled), origin));
        }
        let Accepted { job, when_full, .. } = &request.accepted;
        let mut dispatch = Dispatch::for_key(&self, task.key);
        let optimizes = job.options.optimize.is_some();
        let mut result = dispatch.run(&task, optimizes, *when_full).await;
        // If the disassembly is what took the memory, the flight's other requests must not fail with it.
        if task.disassemble
            && result
                .as_ref()
                .is_err_and(|it| it.kind == Kind::WorkerMemory)
        {
            task.disassemble = false;
            result = dispatch.run(&task, optimizes, WhenFull::Wait).await;
        }
        let (compiled, origin) = match dispatch.hit() {
            Some(hit) => hit,
            None => match result? {
                Ok((built, text)) => dispatch.store(built.key, built.module, text.as_deref()),
                Err(error) => return Ok((Err(error.into()), Origin::Compiled)),
            },
        };
        dispatch.finish(&compiled, origin);
        Ok((Ok(compiled), origin))
    }

    async fn compile_whole(self: Arc<Self>, request: Arc<NewRequest>) -> FlightResult<Reply> {
        let Accepted { job, when_full, .. } = &request.accepted;
        let mut dispatch = Dispatch::for_whole_job(&self);
        let (task, optimizes) = (task::Compile(job.clone()), job.options.optimize.is_some());
        let answer = dispatch.run(&task, optimizes, *when_full).await?;
        let disassembly = answer.disassembly.as_deref();
        let (compiled, origin) = (dispatch.hit())
            .unwrap_or_else(|| dispatch.store(answer.key, answer.module.clone(), disassembly));
        dispatch.finish(&compiled, origin);
        let details = match request.form {
            Form::ModuleOnly => Bytes::new(),
            Form::Full => {
                (self
                    .budget
                    .work_on(UNKNOWN_SIZE, || Ok(wire::details(answer))))
                .await?
            }
        };
        Ok((self.reply(&request, &compiled, origin, details), origin))
    }

    /// Also leaves a shortcut for the next request that has the same bytes.
    fn reply(
        &self,
        request: &NewRequest,
        compiled: &Compiled,
        origin: Origin,
        details: Bytes,
    ) -> Reply {
        let shortcut = Shortcut {
            key: compiled.built.key,
            checksum: compiled.checksum,
            details,
        };
        self.cache.add_shortcut(request.hash, shortcut.clone());
        Reply::new(shortcut, &compiled.built.module, origin)
    }
}
