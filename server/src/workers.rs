//! The pool of worker processes, in which everything that can crash, hang or swell runs.

mod child;
mod frame;
mod process;

use std::{
    io,
    num::NonZero,
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use prost::Message;
use spvc_proto::v1::CompileRequest;
use tokio::sync::Semaphore;

pub use self::child::{WORKER_ARGUMENT, run_worker};
use self::process::Worker;
use crate::{
    config::WorkerConfig,
    failure::{Failure, Kind},
    metrics::{Counted, Metrics},
    pipeline::{Outcome, Step, without_optimizing},
};

/// The rest start when there is work for them, so that an idle server is small on any machine.
const STARTED_AHEAD: usize = 4;
/// Those beyond that number end after this long without work. One that has run glslang is large.
const SPARE_LIFETIME: Duration = Duration::from_secs(60);
/// About what a worker's pipe holds. The rest of a larger job would reach it too late to help.
const READ_AHEAD_BYTES: usize = 64 << 10;
const UPKEEP_INTERVAL: Duration = Duration::from_millis(500);

pub(crate) struct Pool {
    config: WorkerConfig,
    /// A permit for each job that may be running or waiting.
    admitted: Semaphore,
    /// A permit for each job that may be running.
    running: Semaphore,
    /// The last one used is the first one taken, as its caches are warm.
    idle: Mutex<Vec<Worker>>,
    metrics: Arc<Metrics>,
}

/// What becomes of a job when the server has too much to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WhenFull {
    Refuse,
    /// For callers that bound their own number of jobs, as a batch does.
    Wait,
}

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
                upkeep.replace_unfit();
            }
        });
        Ok(pool)
    }

    /// Runs a job, and once more on a fresh worker if the first fails under it: the fault may have
    /// been an earlier job's, or nobody's.
    pub(crate) async fn run(
        &self,
        step: Step,
        job: &CompileRequest,
        when_full: WhenFull,
    ) -> Result<Outcome, Failure> {
        self.in_turn(step, when_full, self.try_twice(step, job))
            .await
    }

    /// Runs a job that makes a module. If it brings down both workers while it is to optimize, the
    /// module is made without that. Also tells whether the same job would always end the same way.
    pub(crate) async fn build(
        &self,
        step: Step,
        job: &CompileRequest,
        when_full: WhenFull,
    ) -> Result<(Outcome, bool), Failure> {
        let tries = async {
            let failure = match self.try_twice(step, job).await {
                Ok(outcome) => return Ok((outcome, true)),
                Err(failure) => failure,
            };
            let Some(plain) = without_optimizing(job) else {
                return Err(failure);
            };
            // Time and memory depend on the machine, and it is the kernel that kills for memory.
            let repeats = failure.kind == Kind::WorkerCrash && !failure.detail.contains("SIGKILL");
            Ok((self.try_twice(step, &plain).await?, repeats))
        };
        self.in_turn(step, when_full, tries).await
    }

    async fn in_turn<T>(
        &self,
        step: Step,
        when_full: WhenFull,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let _admitted = match when_full {
            WhenFull::Wait => None,
            WhenFull::Refuse => Some(self.admitted.try_acquire().map_err(|_| {
                Kind::Overloaded.because("too many compiles are waiting for a worker")
            })?),
        };
        let metrics = &self.metrics;
        let builds = matches!(step, Step::BuildKir | Step::Finish);
        metrics.misses.inc_by(builds.into());
        let (queued, start) = (Counted::within(&metrics.queued), Instant::now());
        let _running = self.running.acquire().await;
        drop(queued);
        metrics.stages.queue.ran_since(start);

        let _busy = Counted::within(&metrics.busy_workers);
        metrics.compiles.inc_by(builds.into());
        metrics
            .front_end_runs
            .inc_by((step == Step::Translate).into());
        work.await
    }

    async fn try_twice(&self, step: Step, job: &CompileRequest) -> Result<Outcome, Failure> {
        let job = frame::of_job(step, job);
        match self.try_on(self.take_idle(), &job).await {
            Err(_) => (self.try_on(None, &job).await).inspect_err(|_| self.add_fresh()),
            outcome => outcome,
        }
    }

    /// Has the worker that is next in line, if one is idle, check KIR while the daemon does. If the
    /// key then turns out to be new, that worker is awake and has done its first step.
    pub(crate) fn read_ahead(&self, request: &CompileRequest) {
        if request.encoded_len() < READ_AHEAD_BYTES
            && let Some(worker) = self.idle.lock().last_mut()
        {
            worker.read_ahead(|| frame::of_job(Step::ReadAhead, request));
        }
    }

    /// Kills the idle workers and waits for them. Busy ones die with their job's task.
    pub(crate) async fn stop(&self) {
        let idle = std::mem::take(&mut *self.idle.lock());
        for mut worker in idle {
            worker.kill().await;
        }
    }

    async fn try_on(&self, worker: Option<Worker>, job: &[u8]) -> Result<Outcome, Failure> {
        let mut worker = worker.map_or_else(Worker::spawn, Ok).map_err(|error| {
            Kind::Unavailable.because(format!("a worker could not be started: {error}"))
        })?;
        let result = worker.run(job, &self.config).await;
        match &result {
            Ok(_) => self.idle.lock().push(worker),
            Err(failure) => self.note_loss(failure),
        }
        result
    }

    fn take_idle(&self) -> Option<Worker> {
        let mut worker = self.idle.lock().pop()?;
        match worker.death() {
            None => Some(worker),
            // This was no fault of the job's, so it keeps both of its tries.
            Some(failure) => {
                self.note_loss(&failure);
                None
            }
        }
    }

    fn replace_unfit(&self) {
        let mut idle = self.idle.lock();
        if idle.len() > STARTED_AHEAD && idle[0].last_used.elapsed() > SPARE_LIFETIME {
            idle.remove(0);
        }
        for worker in idle.iter_mut() {
            if let Some(failure) = worker.death().or_else(|| worker.leak(&self.config))
                && let Ok(fresh) = Worker::spawn()
            {
                self.note_loss(&failure);
                *worker = fresh;
            }
        }
    }

    /// If this fails, the next job that finds no worker tries again and reports why.
    fn add_fresh(&self) {
        let fresh = Worker::spawn();
        self.idle.lock().extend(fresh);
    }

    fn note_loss(&self, failure: &Failure) {
        let cause = failure.kind.name();
        self.metrics.worker_restarts.count(cause);
        tracing::warn!(cause, detail = failure.detail, "worker replaced");
    }
}
