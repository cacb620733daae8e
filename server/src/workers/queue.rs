//! The queue for the workers, which shares them fairly between clients.

#[cfg(test)]
mod tests;
mod tree;

use std::collections::HashMap;

use parking_lot::Mutex;
use prometheus_client::metrics::gauge::Gauge;
use tokio::{sync::oneshot, time::Instant};

use self::tree::{Group, Waiting};
use crate::{
    budget::WhenFull,
    failure::{Failure, Kind},
};

/// Any job costs as much as this many bytes of source.
const BASE_COST: usize = 4 << 10;

/// Tells clients apart: by their tokens first, then by their addresses, and last by their connections.
pub(crate) type ClientId = [u128; 3];

/// Whom a job is for, and whether it may be refused.
#[derive(Clone, Copy)]
pub(crate) struct Requester {
    pub(crate) client: ClientId,
    pub(crate) when_full: WhenFull,
}

pub(super) struct Queue(Mutex<State>);

struct State {
    tree: Group,
    /// For each waiting job, tells it whether it may run or has lost its place.
    verdicts: HashMap<u64, oneshot::Sender<bool>>,
    free_workers: usize,
    /// How many more jobs that may be refused can be running or waiting.
    free_places: usize,
    next_id: u64,
    /// What recent jobs took for each unit of their cost.
    seconds_per_cost: f64,
    length: Gauge,
}

/// A job's place in the queue, and then its right to a worker, until this is dropped.
pub(super) struct Ticket<'a> {
    queue: &'a Queue,
    job: Waiting,
    verdict: oneshot::Receiver<bool>,
    started: Option<Instant>,
}

impl Queue {
    pub(super) fn new(workers: usize, most_waiting: usize, length: Gauge) -> Self {
        Self(Mutex::new(State {
            tree: Group::default(),
            verdicts: HashMap::new(),
            free_workers: workers,
            free_places: workers + most_waiting,
            next_id: 0,
            seconds_per_cost: 0.0,
            length,
        }))
    }

    /// Queues a job of `bytes`. In a full queue it can take the place of another client's.
    pub(super) fn join(&self, requester: Requester, bytes: usize) -> Result<Ticket<'_>, Failure> {
        let state = &mut *self.0.lock();
        state.next_id += 1;
        let job = Waiting {
            id: state.next_id,
            client: requester.client,
            cost: BASE_COST + bytes,
            is_refusable: requester.when_full == WhenFull::Refuse,
        };
        if job.is_refusable {
            if state.free_places == 0 {
                let displaced = state.tree.displaced_by(&job).ok_or_else(refusal)?;
                state.withdraw(&displaced);
            }
            state.free_places -= 1;
        }
        let (sender, verdict) = oneshot::channel();
        state.verdicts.insert(job.id, sender);
        state.tree.add(job);
        state.start_jobs();
        Ok(Ticket {
            queue: self,
            job,
            verdict,
            started: None,
        })
    }
}

impl State {
    fn start_jobs(&mut self) {
        while self.free_workers > 0
            && let Some(job) = self.tree.start_next(self.seconds_per_cost)
        {
            self.free_workers -= 1;
            self.tell(&job, true);
        }
        self.length.set(self.verdicts.len() as i64);
    }

    fn withdraw(&mut self, job: &Waiting) {
        self.tree.remove(job);
        self.free_places += usize::from(job.is_refusable);
        self.tell(job, false);
    }

    fn finish(&mut self, job: &Waiting, seconds: f64) {
        self.tree.finish(job, seconds);
        self.seconds_per_cost += (seconds / job.cost as f64 - self.seconds_per_cost) / 4.0;
        self.free_places += usize::from(job.is_refusable);
        self.free_workers += 1;
    }

    fn tell(&mut self, job: &Waiting, may_run: bool) {
        if let Some(verdict) = self.verdicts.remove(&job.id) {
            let _ = verdict.send(may_run);
        }
    }
}

impl Ticket<'_> {
    /// Returns when the job may run. Fails if another has taken its place.
    pub(super) async fn wait(mut self) -> Result<Self, Failure> {
        if (&mut self.verdict).await != Ok(true) {
            return Err(refusal());
        }
        self.started = Some(Instant::now());
        Ok(self)
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        let mut state = self.queue.0.lock();
        if state.verdicts.contains_key(&self.job.id) {
            state.withdraw(&self.job);
        } else if self.started.is_some() || self.verdict.try_recv() == Ok(true) {
            let time = self.started.map(|it| it.elapsed()).unwrap_or_default();
            state.finish(&self.job, time.as_secs_f64());
        }
        state.start_jobs();
    }
}

fn refusal() -> Failure {
    Kind::Overloaded.because("too many compiles are waiting for a worker")
}
