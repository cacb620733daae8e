//! The daemon's side of one compile on a worker: it answers the worker's lookups, and stores the result.
//!
//! The worker asks about each key that only it can compute. On a miss, its job leads that key's flight.
//! If another job leads it already, the worker must not wait, since that job may itself be queueing for
//! a worker. So the job is cancelled, and waits for the flight in the daemon.

use std::sync::Arc;

use spvc_driver::{BuildError, Built, CacheKey, CachedModule, Key, Lookup, Query, Remarks};

use super::{
    Accepted, Service,
    modules::Compiled,
    single_flight::{Follower, Leader, Role},
};
use crate::{
    budget::{Lease, WhenFull},
    cache::Origin,
    failure::Kind,
    workers::{Outcome, Requester, Responder, Task},
};

/// What the flight of a cache key gives. Each of its requests locates an error in its own source.
pub(super) type BuildResult = Result<Compiled, Arc<BuildError>>;

pub(super) struct Dispatch<'a> {
    service: &'a Service,
    /// A job that has been admitted once is not turned away after that.
    requester: Requester,
    optimizes: bool,
    /// The worker needs a hit's module, since it is the one that describes it. Otherwise a hit ends the job.
    sends_hits: bool,
    /// The keys that the cache lacks, each with its flight if this job started that.
    missed: Vec<(CacheKey, Option<Leader<BuildResult>>)>,
    /// The front end's remarks.
    remarks: Remarks,
    hit: Option<(CacheKey, Compiled, Origin)>,
    /// The flight for which the worker's job has been cancelled.
    awaited: Option<(CacheKey, Follower<BuildResult>)>,
    /// A job waits for at most one flight, and after that does the work itself.
    may_wait: bool,
    /// Whether a fresh compile is sure to end as this one did.
    is_repeatable: bool,
}

impl<'a> Dispatch<'a> {
    /// For a job whose key the daemon has computed and missed.
    pub(super) fn for_key(service: &'a Service, accepted: &Accepted, key: CacheKey) -> Self {
        Self {
            sends_hits: false,
            missed: vec![(key, None)],
            ..Self::for_whole_job(service, accepted)
        }
    }

    pub(super) fn for_whole_job(service: &'a Service, accepted: &Accepted) -> Self {
        Self {
            service,
            requester: accepted.requester,
            optimizes: accepted.job.options.optimize.is_some(),
            sends_hits: true,
            missed: Vec::new(),
            remarks: Remarks::default(),
            hit: None,
            awaited: None,
            may_wait: true,
            is_repeatable: true,
        }
    }

    /// The result is a failure if the job was cancelled for a [hit](Self::hit).
    pub(super) async fn run<T: Task>(&mut self, task: &T) -> Outcome<T> {
        let result = self.run_once(task).await;
        let Some((key, flight)) = self.awaited.take() else {
            return result;
        };
        self.may_wait = false;
        // Another job's failure is of no use here, since its positions are in another source.
        if let Some(Ok((Ok(compiled), origin))) = flight.wait().await {
            self.note_hit(key, compiled, origin);
            if !self.sends_hits {
                return result;
            }
        }
        self.run_once(task).await
    }

    /// The module that a lookup has found, if one has.
    pub(super) fn hit(&mut self) -> Option<(Compiled, Origin)> {
        let (key, mut compiled, origin) = self.hit.take()?;
        if let CacheKey::Module(_) = key {
            compiled.built.remarks = std::mem::take(&mut self.remarks);
        }
        Some((compiled, origin))
    }

    /// Stores the module that the worker has built.
    pub(super) fn store(
        &mut self,
        key: Key,
        module: CachedModule,
        disassembly: Option<String>,
        lease: Lease,
    ) -> (Compiled, Origin) {
        let built = Built {
            key,
            module,
            remarks: std::mem::take(&mut self.remarks),
        };
        let compiled = self.service.store_module(built, self.is_repeatable);
        (
            self.complete(compiled, disassembly, lease),
            Origin::Compiled,
        )
    }

    /// Adds the rest of the worker's answer to its module.
    pub(super) fn complete(
        &self,
        mut compiled: Compiled,
        disassembly: Option<String>,
        mut lease: Lease,
    ) -> Compiled {
        let text = disassembly.map(|text| self.service.store_disassembly(&compiled, text));
        lease.resize(compiled.entry.size() + text.as_ref().map_or(0, |it| it.size()));
        (compiled.disassembly, compiled.lease) = (text, Some(Arc::new(lease)));
        compiled
    }

    /// Stores the record of the job's source, and passes the result to the flights that the job leads.
    pub(super) fn finish(self, compiled: &Compiled, origin: Origin) {
        for (key, leader) in self.missed {
            let mut shared = compiled.clone();
            match key {
                CacheKey::Source(key) => self.service.store_record(key, &compiled.built),
                // The remarks are about this job's source, which others of this key do not share.
                CacheKey::Module(_) => shared.built.remarks = Remarks::default(),
            }
            if let Some(leader) = leader {
                leader.finish(Ok((Ok(shared), origin)));
            }
        }
    }

    /// If the job brings down two workers in a row while it is to optimize, it is run without that.
    async fn run_once<T: Task>(&mut self, task: &T) -> Outcome<T> {
        let Service { pool, metrics, .. } = self.service;
        let builds = self.has_missed_module().into();
        let admitted = pool.admit(task, self.requester)?;
        metrics.misses.inc_by(builds);
        let turn = admitted.wait_for_turn().await?;
        self.requester.when_full = WhenFull::Wait;
        metrics.compiles.inc_by(builds);
        match turn.run(task, self).await {
            Err(loss)
                if loss.kind.is_worker_loss() && self.optimizes && self.has_missed_module() =>
            {
                // Time and memory depend on the machine, and the kernel sends SIGKILL when memory is short.
                self.is_repeatable =
                    loss.kind == Kind::WorkerCrash && !loss.detail.contains("SIGKILL");
                turn.run_without_optimizer(task, self).await
            }
            result => result,
        }
    }

    fn has_missed_module(&self) -> bool {
        (self.missed.iter()).any(|(key, _)| matches!(key, CacheKey::Module(_)))
    }

    /// If the worker goes on, its answer may need the very room that the module's lease has.
    fn note_hit(&mut self, key: CacheKey, mut compiled: Compiled, origin: Origin) {
        compiled.lease.take_if(|_| self.sends_hits);
        self.hit = Some((key, compiled, origin));
    }

    fn reply_to_hit(&self, compiled: &Compiled) -> Lookup {
        match self.sends_hits {
            true => Lookup::Hit(compiled.built.clone()),
            false => Lookup::Cancel,
        }
    }
}

impl Responder for Dispatch<'_> {
    async fn look_up(&mut self, Query { key, remarks }: Query) -> Lookup {
        self.remarks = remarks;
        // A job that is run again asks again, and gets the same answers.
        if self.missed.iter().any(|(missed, _)| *missed == key) {
            return Lookup::Miss;
        }
        if let Some((_, compiled, _)) = self.hit.as_ref().filter(|hit| hit.0 == key) {
            return self.reply_to_hit(compiled);
        }
        let leader = match self.service.builds.enter(key.key()) {
            Role::Leader(leader) => Some(leader),
            Role::Follower(flight) if self.may_wait => {
                self.awaited = Some((key, flight));
                return Lookup::Cancel;
            }
            Role::Follower(_) => None,
        };
        let Ok(Some((compiled, origin))) = self.service.find(key, WhenFull::Wait).await else {
            if let CacheKey::Module(_) = key {
                self.service.metrics.misses.inc();
                self.service.metrics.compiles.inc();
            }
            self.missed.push((key, leader));
            return Lookup::Miss;
        };
        if let Some(leader) = leader {
            leader.finish(Ok((Ok(compiled.clone()), origin)));
        }
        let reply = self.reply_to_hit(&compiled);
        self.note_hit(key, compiled, origin);
        reply
    }
}
