//! The pool of worker processes. Everything that can crash, hang or run out of memory runs in one.

mod child;
mod process;
mod protocol;
mod queue;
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

pub use self::child::{WORKER_ARGUMENT, run_worker};
pub(crate) use self::{
    child::limit_child,
    protocol::MAX_ANSWER_BYTES,
    queue::{ClientId, Requester},
    task::Task,
};
use self::{
    process::{Limits, Worker},
    protocol::{FromWorker, Header},
    queue::{Queue, Ticket},
    task::TaskKind,
};
use crate::{
    budget::{Budget, Lease},
    cache::RequestHash,
    compiler::COMPILER,
    config::{Sizes, WorkerConfig},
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
    limits: Limits,
    queue: Queue,
    /// The worker that was used last is taken first, since its caches are warm.
    idle: Mutex<Vec<Worker>>,
    metrics: Arc<Metrics>,
}

/// What a task gave, with the lease on the memory that it takes.
pub(crate) type Outcome<T> = Result<(<T as Task>::Output, Lease), Failure>;

/// Answers the cache lookups that a worker makes in the course of a task.
pub(crate) trait Responder: Send {
    fn look_up(&mut self, query: Query) -> impl Future<Output = Lookup> + Send;
}

/// A place in the queue.
pub(crate) struct Admitted<'a> {
    pool: &'a Pool,
    ticket: Ticket<'a>,
}

/// The right to use a worker.
pub(crate) struct Turn<'a> {
    _busy: GaugeGuard,
    _ticket: Ticket<'a>,
    pool: &'a Pool,
}

/// For the tasks that look nothing up.
struct NoCache;

pub(crate) fn cores() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get)
}

impl Pool {
    pub(crate) fn start(
        config: &WorkerConfig,
        sizes: Sizes,
        budget: &'static Budget,
        metrics: Arc<Metrics>,
    ) -> io::Result<Arc<Self>> {
        let size = sizes.workers;
        let limits = Limits {
            time: config.compile_timeout,
            memory: sizes.worker_memory,
            budget,
        };
        let idle = (0..size.min(STARTED_AHEAD))
            .map(|_| Worker::spawn(&limits))
            .collect::<io::Result<_>>()?;
        metrics.workers.set(size as i64);
        for cause in [Kind::WorkerCrash, Kind::WorkerDeadline, Kind::WorkerMemory] {
            metrics.worker_restarts.expect(cause.name());
        }
        let pool = Arc::new(Self {
            limits,
            queue: Queue::new(size, config.queue_size as usize, metrics.queued.clone()),
            idle: Mutex::new(idle),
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
    pub(crate) async fn run<T: Task>(&self, task: &T, requester: Requester) -> Outcome<T> {
        let turn = self.admit(task, requester)?.wait_for_turn().await?;
        turn.run(task, &mut NoCache).await
    }

    pub(crate) fn admit(
        &self,
        task: &impl Task,
        requester: Requester,
    ) -> Result<Admitted<'_>, Failure> {
        let ticket = self.queue.join(requester, protocol::size_of(task))?;
        Ok(Admitted { pool: self, ticket })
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
    ) -> Outcome<T> {
        self.metrics.worker_jobs.inc();
        let header = Header {
            kind: T::KIND,
            skip_optimizer,
        };
        let message = (header, task);
        let (result, lease) = match self.try_on(self.take_idle(), &message, responder).await {
            Ok(result) => result,
            Err(_) => (self.try_on(None, &message, responder).await)
                .inspect_err(|_| self.add_idle_worker())?,
        };
        Ok((result?, lease))
    }

    /// The outer failure is the worker's, and the inner one is the task's.
    async fn try_on<T: Task>(
        &self,
        worker: Option<Worker>,
        task: &(Header, &T),
        responder: &mut impl Responder,
    ) -> Result<(Result<T::Output, spvc_driver::Error>, Lease), Failure> {
        let mut worker = worker
            .map_or_else(|| Worker::spawn(&self.limits), Ok)
            .map_err(|error| {
                Kind::Unavailable.because(format!("a worker could not be started: {error}"))
            })?;
        let mut reply = worker.exchange(task, &self.limits).await;
        loop {
            match reply.inspect_err(|failure| self.note_loss(failure))? {
                (FromWorker::Query(query), lease) => {
                    drop(lease);
                    let lookup = responder.look_up(query).await;
                    reply = worker.exchange(&lookup, &self.limits).await;
                }
                (FromWorker::Done(report, result), lease) => {
                    self.idle.lock().push(worker);
                    self.note_report(report);
                    return Ok((result, lease));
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
                .or_else(|| worker.memory_failure(&self.limits))
                && let Ok(fresh) = Worker::spawn(&self.limits)
            {
                self.note_loss(&failure);
                *worker = fresh;
            }
        }
    }

    /// If this fails, the next job that finds no worker tries again and reports why.
    fn add_idle_worker(&self) {
        let fresh = Worker::spawn(&self.limits);
        self.idle.lock().extend(fresh);
    }

    fn note_loss(&self, failure: &Failure) {
        let cause = failure.kind.name();
        self.metrics.worker_restarts.count(cause);
        tracing::warn!(cause, detail = failure.detail, "worker replaced");
    }
}

impl<'a> Admitted<'a> {
    /// Fails if another client's job has taken the place.
    pub(crate) async fn wait_for_turn(self) -> Result<Turn<'a>, Failure> {
        let (pool, start) = (self.pool, Instant::now());
        let _ticket = self.ticket.wait().await?;
        pool.metrics.stages.queue.ran_since(start);
        Ok(Turn {
            _busy: GaugeGuard::new(&pool.metrics.busy_workers),
            _ticket,
            pool,
        })
    }
}

impl Turn<'_> {
    pub(crate) async fn run<T: Task>(
        &self,
        task: &T,
        responder: &mut impl Responder,
    ) -> Outcome<T> {
        self.pool.try_twice(task, false, responder).await
    }

    pub(crate) async fn run_without_optimizer<T: Task>(
        &self,
        task: &T,
        responder: &mut impl Responder,
    ) -> Outcome<T> {
        self.pool.try_twice(task, true, responder).await
    }
}

impl Responder for NoCache {
    async fn look_up(&mut self, _: Query) -> Lookup {
        Lookup::Miss
    }
}
