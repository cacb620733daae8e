//! The pool of worker processes. Everything that can crash, hang or run out of memory runs in one.

mod child;
mod process;
mod protocol;
pub(crate) mod task;

use std::{
    io,
    num::NonZero,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use spvc_driver::{Job, Lookup, Query, Report};
use tokio::sync::{Semaphore, SemaphorePermit};

pub use self::child::{WORKER_ARGUMENT, run_worker};
pub(crate) use self::task::Task;
use self::{
    process::Worker,
    protocol::{FromWorker, Header},
    task::TaskKind,
};
use crate::{
    cache::RequestHash,
    compiler::COMPILER,
    config::WorkerConfig,
    failure::{Failure, Kind},
    metrics::{GaugeGuard, Metrics},
};

/// This many workers start with the server. The rest start when there is work for them, so that an idle
/// server is small on any machine.
const STARTED_AHEAD: usize = 4;
/// The other workers end after this long without work, since one that has run glslang is large.
const SPARE_LIFETIME: Duration = Duration::from_secs(60);
/// This is about what a worker's pipe holds. The rest of a larger job would reach it too late to help.
const READ_AHEAD_BYTES: usize = 64 << 10;
const UPKEEP_INTERVAL: Duration = Duration::from_millis(500);

pub(crate) struct Pool {
    config: WorkerConfig,
    /// A permit for each job that may be running or waiting.
    admitted: Semaphore,
    /// A permit for each job that may be running.
    running: Semaphore,
    /// The worker that was used last is taken first, since its caches are warm.
    idle: Mutex<Vec<Worker>>,
    metrics: Arc<Metrics>,
}

/// What becomes of a job when the server has too much to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WhenFull {
    Refuse,
    /// This is for callers that bound their own number of jobs, as a batch does.
    Wait,
}

/// Answers the cache lookups that a worker makes in the course of a task.
pub(crate) trait Responder: Send {
    fn look_up(&mut self, query: Query) -> impl Future<Output = Lookup> + Send;
}

/// A place in the queue.
pub(crate) struct Admitted<'a> {
    pool: &'a Pool,
    _permit: Option<SemaphorePermit<'a>>,
}

/// The right to use a worker.
pub(crate) struct Turn<'a> {
    _busy: GaugeGuard,
    _permit: Option<SemaphorePermit<'a>>,
    admitted: Admitted<'a>,
}

/// For the tasks that look nothing up.
struct NoCache;

pub(crate) fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

impl Pool {
    pub(crate) fn start(config: WorkerConfig, metrics: Arc<Metrics>) -> io::Result<Arc<Self>> {
        let size = (config.workers).map_or_else(cores, |count| count.get().into());
        let idle = (0..size.min(STARTED_AHEAD)).map(|_| Worker::spawn());
        metrics.workers.set(size as i64);
        for cause in [Kind::WorkerCrash, Kind::WorkerDeadline, Kind::WorkerMemory] {
            metrics.worker_restarts.expect(cause.name());
        }
        let pool = Arc::new(Self {
            admitted: Semaphore::new(size + config.queue_size as usize),
            running: Semaphore::new(size),
            idle: Mutex::new(idle.collect::<io::Result<_>>()?),
            config,
            metrics,
        });
        let upkeep = pool.clone();
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(UPKEEP_INTERVAL).await;
                upkeep.maintain_idle_workers();
            }
        });
        Ok(pool)
    }

    /// Queues and runs a task that makes no use of the cache.
    pub(crate) async fn run<T: Task>(
        &self,
        task: &T,
        when_full: WhenFull,
    ) -> Result<T::Output, Failure> {
        let turn = self.admit(when_full)?.wait_for_turn().await;
        turn.run(task, &mut NoCache).await
    }

    pub(crate) fn admit(&self, when_full: WhenFull) -> Result<Admitted<'_>, Failure> {
        let _permit = match when_full {
            WhenFull::Wait => None,
            WhenFull::Refuse => Some(self.admitted.try_acquire().map_err(|_| {
                Kind::Overloaded.because("too many compiles are waiting for a worker")
            })?),
        };
        Ok(Admitted {
            pool: self,
            _permit,
        })
    }

    /// Has the worker that is next in line, if one is idle, prepare a job while the daemon does. If
    /// the job then misses, that worker is awake and has done its first step.
    pub(crate) fn read_ahead(&self, job: &Job, request: RequestHash) {
        if job.size() < READ_AHEAD_BYTES
            && let Some(worker) = self.idle.lock().last_mut()
        {
            let header = Header {
                kind: TaskKind::ReadAhead,
                skip_optimizer: false,
            };
            worker.read_ahead(|| protocol::encode(&(header, request, job)));
        }
    }

    /// Kills the idle workers and waits for them. Busy ones die with their job's task.
    pub(crate) async fn stop(&self) {
        let idle = std::mem::take(&mut *self.idle.lock());
        for mut worker in idle {
            worker.kill().await;
        }
    }

    /// If a worker fails under the task, the task is run once more on a fresh one: the fault may have
    /// been an earlier task's, or nobody's.
    async fn try_twice<T: Task>(
        &self,
        task: &T,
        skip_optimizer: bool,
        responder: &mut impl Responder,
    ) -> Result<T::Output, Failure> {
        self.metrics.worker_jobs.inc();
        let header = Header {
            kind: T::KIND,
            skip_optimizer,
        };
        let message = protocol::encode(&(header, task));
        let result = match self
            .try_on::<T>(self.take_idle(), &message, responder)
            .await
        {
            Ok(result) => result,
            Err(_) => (self.try_on::<T>(None, &message, responder).await)
                .inspect_err(|_| self.add_idle_worker())?,
        };
        Ok(result?)
    }

    /// The outer failure is the worker's, and the inner one is the task's.
    async fn try_on<T: Task>(
        &self,
        worker: Option<Worker>,
        task: &[u8],
        responder: &mut impl Responder,
    ) -> Result<Result<T::Output, spvc_driver::Error>, Failure> {
        let mut worker = worker.map_or_else(Worker::spawn, Ok).map_err(|error| {
            Kind::Unavailable.because(format!("a worker could not be started: {error}"))
        })?;
        let mut reply = worker.exchange(task, &self.config).await;
        loop {
            match reply.inspect_err(|failure| self.note_loss(failure))? {
                FromWorker::Query(query) => {
                    let lookup = protocol::encode(&responder.look_up(query).await);
                    reply = worker.exchange(&lookup, &self.config).await;
                }
                FromWorker::Done(report, result) => {
                    self.idle.lock().push(worker);
                    self.note_report(report);
                    return Ok(result);
                }
            }
        }
    }

    fn note_report(&self, Report { timings, macros }: Report) {
        let stages = &self.metrics.stages;
        for (stage, time) in [
            (&stages.front_end, timings.front_end),
            (&stages.emit, timings.emit),
            (&stages.optimize, timings.optimize),
            (&stages.validate, timings.validate),
        ] {
            if let Some(time) = time {
                stage.took(time);
            }
        }
        (self.metrics.front_end_runs).inc_by(timings.front_end.is_some().into());
        COMPILER.remember(macros);
    }

    fn take_idle(&self) -> Option<Worker> {
        let mut worker = self.idle.lock().pop()?;
        match worker.exit_failure() {
            None => Some(worker),
            // This was no fault of the job's, so it keeps both of its tries.
            Some(failure) => {
                self.note_loss(&failure);
                None
            }
        }
    }

    fn maintain_idle_workers(&self) {
        let mut idle = self.idle.lock();
        if idle.len() > STARTED_AHEAD && idle[0].last_used.elapsed() > SPARE_LIFETIME {
            idle.remove(0);
        }
        for worker in idle.iter_mut() {
            if let Some(failure) = worker
                .exit_failure()
                .or_else(|| worker.memory_failure(&self.config))
                && let Ok(fresh) = Worker::spawn()
            {
                self.note_loss(&failure);
                *worker = fresh;
            }
        }
    }

    /// If this fails, the next job that finds no worker tries again and reports why.
    fn add_idle_worker(&self) {
        let fresh = Worker::spawn();
        self.idle.lock().extend(fresh);
    }

    fn note_loss(&self, failure: &Failure) {
        let cause = failure.kind.name();
        self.metrics.worker_restarts.count(cause);
        tracing::warn!(cause, detail = failure.detail, "worker replaced");
    }
}

impl<'a> Admitted<'a> {
    pub(crate) async fn wait_for_turn(self) -> Turn<'a> {
        let metrics = &self.pool.metrics;
        let (queued, start) = (GaugeGuard::new(&metrics.queued), Instant::now());
        let _permit = self.pool.running.acquire().await.ok();
        drop(queued);
        metrics.stages.queue.ran_since(start);
        Turn {
            _busy: GaugeGuard::new(&metrics.busy_workers),
            _permit,
            admitted: self,
        }
    }
}

impl Turn<'_> {
    pub(crate) async fn run<T: Task>(
        &self,
        task: &T,
        responder: &mut impl Responder,
    ) -> Result<T::Output, Failure> {
        self.admitted.pool.try_twice(task, false, responder).await
    }

    pub(crate) async fn run_without_optimizer<T: Task>(
        &self,
        task: &T,
        responder: &mut impl Responder,
    ) -> Result<T::Output, Failure> {
        self.admitted.pool.try_twice(task, true, responder).await
    }
}

impl Responder for NoCache {
    async fn look_up(&mut self, _: Query) -> Lookup {
        Lookup::Miss
    }
}
