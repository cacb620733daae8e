//! Answers a compile request whose bytes the server has not seen before.
//!
//! The daemon prepares the job, which gives its key, and sends a worker only what it misses. A job that
//! the daemon cannot prepare, or has no room to keep prepared, goes to a worker whole, which then asks
//! for the keys.

use std::{
    ops::ControlFlow::{Break, Continue},
    sync::Arc,
    time::Instant,
};

use bytes::Bytes;
use spvc_driver::{CacheKey, Key, Prepared};

use super::{
    Accepted, Effort, Form, Reply, Service, disassembly,
    dispatch::{BuildResult, Dispatch},
    modules::Compiled,
    single_flight::FlightResult,
};
use crate::{
    cache::{Origin, RequestHash, Shortcut},
    compiler::COMPILER,
    failure::{Failure, Kind},
    workers::task,
};

/// A compile request that no shortcut has answered.
#[derive(Clone)]
pub(crate) struct NewRequest {
    pub(super) accepted: Arc<Accepted>,
    pub(super) hash: RequestHash,
    pub(super) form: Form,
    pub(super) arrival: Instant,
}

impl Service {
    pub(super) async fn compile_new(
        self: &Arc<Self>,
        request: &NewRequest,
    ) -> Result<Reply, Failure> {
        let (start, hash) = (Instant::now(), request.hash);
        let (service, accepted) = (self.clone(), request.accepted.clone());
        let shortcut = move || {
            // The same bytes may have been answered while this request waited for a core.
            let reply = service.reply_by_shortcut(hash);
            if reply.is_none() && !accepted.traits.has_front_end {
                service.pool.read_ahead(&accepted.job, hash);
            }
            reply.map(Break)
        };
        let (service, accepted) = (self.clone(), request.accepted.clone());
        let keep = move |prepared: Prepared| {
            let key = prepared.key(&COMPILER)?;
            let is_brief = || !accepted.job.disassemble && service.find_in_memory(key).is_some();
            let is_kept = accepted.try_grow(prepared.size()) || is_brief();
            Ok(is_kept.then_some(Continue((key, prepared))))
        };
        match self.prepare(&request.accepted, shortcut, keep).await? {
            Some(Break(reply)) => Ok(reply),
            Some(Continue((key, prepared))) => {
                self.metrics.stages.check.ran_since(start);
                self.compile_prepared(request, prepared, key).await
            }
            None => {
                let (flight, when_full) = (Key(hash.0), request.accepted.requester.when_full);
                let compile = || self.clone().compile_whole(request.clone());
                let (mut reply, origin) = self.whole_jobs.run(flight, when_full, compile).await?;
                reply.origin = origin;
                Ok(reply)
            }
        }
    }

    async fn compile_prepared(
        self: &Arc<Self>,
        request: &NewRequest,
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
                    self.clone().find_or_build(task, accepted.clone())
                };
                let when_full = accepted.requester.when_full;
                self.builds.run(key.key(), when_full, build).await?
            }
        };
        // Finding a diagnostic's column reads its line, which can be the whole source.
        let time_to_locate = match accepted.traits.has_front_end {
            true => Effort::UNKNOWN_TIME,
            false => accepted.size,
        };
        let mut compiled = match result {
            Ok(compiled) => compiled,
            Err(error) => {
                let locate = move || Err(prepared.error(&error).into());
                return self.threads.run(Effort::time(time_to_locate), locate).await;
            }
        };
        // A device's limits are checked when the module is described.
        let (form, has_devices) = (request.form, !accepted.job.devices.is_empty());
        if form == Form::ModuleOnly && !has_devices {
            return Ok(self.reply(request, &compiled, origin, Bytes::new()));
        }
        if accepted.job.disassemble && form != Form::ModuleOnly {
            compiled = self.disassemble(compiled, accepted.requester).await?;
        }
        let (built, module_bytes) = (compiled.built.clone(), compiled.entry.size());
        let effort = Effort {
            // A shader's reflection is stored with its module, and only has to be converted.
            time: match accepted.traits.has_front_end && !built.remarks.has_warnings() {
                // A refusal by a device searches the source for its line.
                true if has_devices => (module_bytes / 8).max(accepted.size),
                true => module_bytes / 8,
                false => time_to_locate.max(module_bytes / 64),
            },
            memory: 2 * module_bytes,
        };
        let describe = move || Ok(form.encode(prepared.answer(built)?));
        let details = self.threads.run(effort, describe).await?;
        Ok(self.reply(request, &compiled, origin, details))
    }

    async fn find_or_build(
        self: Arc<Self>,
        mut task: task::Build,
        accepted: Arc<Accepted>,
    ) -> FlightResult<BuildResult> {
        // This tries memory again too, since the key's last flight may have ended in the meantime.
        if let Some((compiled, origin)) = self.find(task.key, accepted.requester.when_full).await? {
            return Ok((Ok(compiled), origin));
        }
        let mut dispatch = Dispatch::for_key(&self, &accepted, task.key);
        let mut result = dispatch.run(&task).await;
        // If the disassembly is what took the memory, the flight's other requests must not fail with it.
        if task.disassemble && (result.as_ref()).is_err_and(|it| it.kind == Kind::WorkerMemory) {
            task.disassemble = false;
            result = dispatch.run(&task).await;
        }
        let (compiled, origin) = match dispatch.hit() {
            Some(hit) => hit,
            None => match result? {
                (Ok((built, text)), lease) => dispatch.store(built.key, built.module, text, lease),
                (Err(error), _) => return Ok((Err(error.into()), Origin::Compiled)),
            },
        };
        dispatch.finish(&compiled, origin);
        Ok((Ok(compiled), origin))
    }

    async fn compile_whole(self: Arc<Self>, request: NewRequest) -> FlightResult<Reply> {
        let mut dispatch = Dispatch::for_whole_job(&self, &request.accepted);
        let task = task::Compile(request.accepted.job.clone());
        let (mut answer, lease) = dispatch.run(&task).await?;
        let text = answer.disassembly.take();
        let (compiled, origin) = match dispatch.hit() {
            Some((compiled, origin)) => (dispatch.complete(compiled, text, lease), origin),
            None => dispatch.store(answer.key, answer.module.clone(), text, lease),
        };
        dispatch.finish(&compiled, origin);
        answer.module = compiled.built.module.clone();
        let details = match request.form {
            Form::ModuleOnly => Bytes::new(),
            form => {
                let effort = Effort::time(Effort::UNKNOWN_TIME);
                (self.threads.run(effort, move || Ok(form.encode(answer)))).await?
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
        let is_wanted = request.form != Form::ModuleOnly && request.accepted.job.disassemble;
        let text = compiled.disassembly.as_deref().filter(|_| is_wanted);
        let mut reply = compiled.reply(origin);
        reply.details = details.clone();
        reply.disassembly = text.map(disassembly::text_of).unwrap_or_default();
        let shortcut = Shortcut {
            key: compiled.built.key,
            checksum: compiled.entry.checksum(),
            details,
            disassembly: is_wanted.then(|| disassembly::key_of(compiled)),
        };
        self.cache.add_shortcut(request.hash, shortcut);
        reply
    }

    pub(super) fn reply_by_shortcut(&self, request: RequestHash) -> Option<Reply> {
        let (shortcut, entry) = self.cache.follow_shortcut(request)?;
        let mut reply = Reply::new(shortcut.key, entry, Origin::Memory)?;
        reply.details = shortcut.details;
        if let Some(key) = shortcut.disassembly {
            reply.disassembly = disassembly::text_of(&*self.cache.get_from_memory(key)?);
        }
        Some(reply)
    }
}
