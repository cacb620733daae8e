//! Turns a request into a job that the server has room for.

use std::sync::Arc;

use parking_lot::Mutex;
use spvc_driver::{Compiler, Job, LanguageTraits, Prepared, Source};
use spvc_proto::v1::Diagnostic;

use super::{Caller, Effort, Service, devices::time_to_read};
use crate::{
    budget::Lease,
    compiler::COMPILER,
    failure::Failure,
    wire::{self, Request},
    workers::Requester,
};

/// What a job takes besides its files: its options, its tasks and its flight.
pub(super) const JOB_BYTES: usize = 8 << 10;

pub(super) struct Accepted {
    pub(super) job: Job,
    pub(super) traits: LanguageTraits,
    /// The job's bytes, with the content of its includes.
    pub(super) size: usize,
    pub(super) requester: Requester,
    /// A flight that outlasts the request keeps this.
    lease: Mutex<Lease>,
}

impl Service {
    /// Nothing past this point sees the request's message. `lease` is for the request's memory.
    pub(super) async fn accept(
        self: &Arc<Self>,
        request: Request,
        mut lease: Lease,
        caller: &Caller,
    ) -> Result<Accepted, Failure> {
        let service = self.clone();
        let effort = Effort::time(lease.bytes() / 64 + time_to_read(&request.message.devices));
        let convert = move || {
            let devices = service.devices.find(&request.message.devices)?;
            let (mut job, traits) = wire::job(request, devices)?;
            let cached = service.exchange_includes(&mut job.includes)?;
            Ok((job, traits, cached))
        };
        let (job, traits, cached) = self.threads.run(effort, convert).await?;
        // Includes from the cache take memory only if it evicts them, and many jobs share them.
        let bytes = JOB_BYTES + lease.bytes() + cached / 8;
        match lease.is_of(&self.budget.jobs) {
            true => lease.resize(bytes),
            false => lease = caller.admit(&self.budget.jobs, bytes).await?,
        }
        Ok(Accepted {
            size: job.size(),
            job,
            traits,
            requester: caller.requester,
            lease: Mutex::new(lease),
        })
    }

    /// Gives `work` the prepared job, or `None` if only a worker can prepare it. `shortcut` runs first, on
    /// the same thread, and may give the result instead.
    pub(super) async fn prepare<T: Send + 'static>(
        &self,
        accepted: &Arc<Accepted>,
        shortcut: impl Fn() -> Option<T> + Send + Sync + 'static,
        work: impl Fn(Prepared) -> Result<Option<T>, Failure> + Send + Sync + 'static,
    ) -> Result<Option<T>, Failure> {
        let steps = Arc::new((shortcut, work));
        for (preprocessed, effort) in accepted.attempts() {
            let (accepted, steps) = (accepted.clone(), steps.clone());
            let attempt = move || {
                let (shortcut, work) = &*steps;
                if let Some(result) = shortcut() {
                    return Ok(Some(Some(result)));
                }
                let prepared = COMPILER.prepare_within(&accepted.job, preprocessed)?;
                prepared.map(work).transpose()
            };
            if let Some(result) = self.threads.run(effort, attempt).await? {
                return Ok(result);
            }
        }
        Ok(None)
    }
}

impl Accepted {
    /// Adds memory to the job's lease, if there is room.
    pub(super) fn try_grow(&self, bytes: usize) -> bool {
        let mut lease = self.lease.lock();
        let total = lease.bytes() + bytes;
        lease.try_resize(total)
    }

    /// Names a shader's file in the failure of its worker, since a build shows only the diagnostics.
    pub(super) fn name_source_in(&self, mut failure: Failure) -> Failure {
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

    /// For each try at preparing the job, how much its preprocessor may do, and what that takes.
    ///
    /// A preprocessor can read a small input many times, but few sources make it. So that a small one
    /// does not need the memory for the worst case, its first try has a limit in proportion.
    fn attempts(&self) -> Vec<(usize, Effort)> {
        let most = Compiler::PREPROCESSED_BYTES;
        if !self.traits.has_front_end {
            let growth = match self.job.source {
                Source::File(_) => 32,
                Source::Tree(_) => 64,
            };
            let (time, memory) = (self.size, growth * self.size.min(1 << 20));
            return vec![(most, Effort { time, memory })];
        }
        let mut limits = vec![most.min((64 << 10) + 4 * self.size), most];
        limits.dedup();
        let effort = |limit| Effort {
            time: Effort::UNKNOWN_TIME,
            memory: 2 * limit,
        };
        limits.into_iter().map(|it| (it, effort(it))).collect()
    }
}
