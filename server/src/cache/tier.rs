//! Makes any [`Store`] safe to depend on: checked reads with a time limit, and background writes.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow};
use async_trait::async_trait;
use bytes::Bytes;
use parking_lot::Mutex;
use spvc_driver::Key;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot},
    task::JoinSet,
    time::{self, sleep, timeout},
};

use super::{Entry, circuit_breaker::CircuitBreaker};
use crate::metrics::{Stage, TierMetrics};

/// The most bytes that may wait in memory to be written. Further writes are dropped.
const BACKLOG_BYTES: usize = 128 << 20;
const PARALLEL_WRITES: usize = 32;
const GATHERED_WRITES: usize = 64;
const WRITE_LIMIT: Duration = Duration::from_secs(15);
/// The time limit of probes, purges and the last flush, for which no compile waits.
const BACKGROUND_LIMIT: Duration = Duration::from_secs(5);
const PROBE_INTERVAL: Duration = Duration::from_millis(250);
const WARNING_INTERVAL: Duration = Duration::from_secs(10);

/// Somewhere to keep bytes. It may be slow, fail, or return anything.
#[async_trait]
pub(super) trait Store: Send + Sync + 'static {
    async fn get(&self, key: Key) -> Result<Option<Bytes>>;
    async fn put(&self, key: Key, stored: Bytes) -> Result<()>;
    /// Says whether the key was there.
    async fn remove(&self, key: Key) -> Result<bool>;

    /// How long changes are gathered for one [`Store::apply`], if that is quicker than each alone.
    fn gathering_time(&self) -> Option<Duration> {
        None
    }

    async fn apply(&self, changes: Vec<Change>) -> Result<()> {
        for change in changes {
            if let Change::Put(key, stored) = change {
                self.put(key, stored).await?;
            }
        }
        Ok(())
    }
}

pub(super) enum Change {
    Put(Key, Bytes),
    /// Notes a use of the key that a faster tier answered.
    Touch(Key),
}

pub(super) struct Tier {
    store: Arc<dyn Store>,
    writable: bool,
    breaker: CircuitBreaker,
    writes: mpsc::UnboundedSender<Write>,
    backlog: Arc<Semaphore>,
    last_warning: Mutex<Option<Instant>>,
    metrics: TierMetrics,
    stage: Stage,
}

enum Write {
    /// A change, with the permit for its bytes in the backlog.
    Change(Change, OwnedSemaphorePermit),
    /// Is answered when all earlier writes are done.
    Flush(oneshot::Sender<()>),
}

impl Tier {
    pub(super) fn start(
        store: Arc<dyn Store>,
        writable: bool,
        breaker: CircuitBreaker,
        metrics: TierMetrics,
        stage: Stage,
    ) -> Arc<Self> {
        let (writes, queue) = mpsc::unbounded_channel();
        metrics.up.set(1);
        let tier = Arc::new(Self {
            store,
            writable,
            breaker,
            writes,
            backlog: Arc::new(Semaphore::new(BACKLOG_BYTES)),
            last_warning: Mutex::new(None),
            metrics,
            stage,
        });
        tokio::spawn(tier.clone().write_in_background(queue));
        // Connects ahead of the first request, and shows a wrong address or password in the log.
        let connecting = tier.clone();
        tokio::spawn(async move {
            if let Err(error) = connecting.probe().await {
                connecting.leave_out(error);
            }
        });
        tier
    }

    pub(super) async fn get(self: &Arc<Self>, key: Key) -> Option<Entry> {
        let Some(limit) = self.breaker.limit() else {
            self.metrics.skipped.inc();
            return None;
        };
        let start = time::Instant::now();
        let result = within(limit, self.store.get(key)).await;
        let waited = start.elapsed();
        self.stage.took(waited);
        let stored = result.map_err(|error| self.leave_out(error)).ok()?;
        if !self.breaker.spend(waited) {
            self.leave_out(anyhow!("lookups are too slow"));
        }
        let entry = Entry::verify(key, &stored?);
        if entry.is_none() {
            self.report(anyhow!("the entry {key} is damaged"));
        }
        entry
    }

    pub(super) fn put(&self, key: Key, entry: &Entry) {
        let stored = entry.stored();
        self.enqueue(Change::Put(key, stored.clone()), stored.len());
    }

    pub(super) fn touch(&self, key: Key) {
        self.enqueue(Change::Touch(key), 0);
    }

    pub(super) async fn remove(&self, key: Key) -> Result<bool> {
        if !self.writable {
            return Ok(false);
        }
        // A write that is still on its way would bring the entry back.
        let removal = async {
            self.earlier_writes().await;
            self.store.remove(key).await
        };
        (within(BACKGROUND_LIMIT, removal).await)
            .inspect_err(|error| self.report(anyhow!("a purge failed: {error:#}")))
            .with_context(|| format!("the {} cache", self.metrics.name))
    }

    pub(super) async fn flush(&self) {
        if timeout(BACKGROUND_LIMIT, self.earlier_writes())
            .await
            .is_err()
        {
            self.report(anyhow!("some results were not written"));
        }
    }

    fn enqueue(&self, change: Change, bytes: usize) {
        if !self.writable {
            return;
        }
        let size = u32::try_from(size_of::<Write>() + bytes).unwrap_or(u32::MAX);
        match self.backlog.clone().try_acquire_many_owned(size) {
            Ok(room) => drop(self.writes.send(Write::Change(change, room))),
            Err(_) => drop(self.metrics.skipped.inc()),
        }
    }

    async fn earlier_writes(&self) {
        let (done, wait) = oneshot::channel();
        let _ = self.writes.send(Write::Flush(done));
        let _ = wait.await;
    }

    async fn write_in_background(self: Arc<Self>, mut queue: mpsc::UnboundedReceiver<Write>) {
        let mut running = JoinSet::new();
        while let Some(first) = queue.recv().await {
            let mut writes = vec![first];
            if let Some(time) = self.store.gathering_time() {
                if queue.len() < GATHERED_WRITES {
                    sleep(time).await;
                }
                writes.extend((1..GATHERED_WRITES).map_while(|_| queue.try_recv().ok()));
            }
            let (mut changes, mut flushes) = (Vec::new(), Vec::new());
            for write in writes {
                match write {
                    Write::Change(change, room) => changes.push((change, room)),
                    Write::Flush(done) => flushes.push(done),
                }
            }
            if !changes.is_empty() {
                if running.len() >= PARALLEL_WRITES {
                    running.join_next().await;
                }
                running.spawn(self.clone().write(changes));
            }
            for done in flushes {
                while running.join_next().await.is_some() {}
                let _ = done.send(());
            }
        }
    }

    async fn write(self: Arc<Self>, changes: Vec<(Change, OwnedSemaphorePermit)>) {
        let (changes, _room): (_, Vec<_>) = changes.into_iter().unzip();
        if let Err(error) = within(WRITE_LIMIT, self.store.apply(changes)).await {
            self.report(error.context("a write failed"));
        }
    }

    /// Leaves the store out of lookups until it answers in time again. A background task probes
    /// it meanwhile, so no request has to.
    fn leave_out(self: &Arc<Self>, error: anyhow::Error) {
        self.report(error.context("lookups leave this tier out until it recovers"));
        if !self.breaker.trip() {
            return;
        }
        self.metrics.up.set(0);
        let tier = self.clone();
        tokio::spawn(async move {
            loop {
                sleep(PROBE_INTERVAL).await;
                if (tier.probe().await).is_ok_and(|took| took <= tier.breaker.allowance()) {
                    break;
                }
            }
            tier.metrics.up.set(1);
            tier.breaker.reset();
            tracing::info!(tier = tier.metrics.name, "cache tier recovered");
        });
    }

    async fn probe(&self) -> Result<Duration> {
        let start = time::Instant::now();
        within(BACKGROUND_LIMIT, self.store.get(Key([0; 32]))).await?;
        Ok(start.elapsed())
    }

    /// Counts every error, but logs few: a full disk fails each write in the same way.
    fn report(&self, error: anyhow::Error) {
        self.metrics.errors.inc();
        let mut last_warning = self.last_warning.lock();
        if last_warning.is_none_or(|last| last.elapsed() > WARNING_INTERVAL) {
            *last_warning = Some(Instant::now());
            let (tier, error) = (self.metrics.name, format!("{error:#}"));
            tracing::warn!(tier, error, "cache tier in trouble");
        }
    }
}

async fn within<T>(limit: Duration, call: impl Future<Output = Result<T>>) -> Result<T> {
    (timeout(limit, call).await).unwrap_or_else(|_| Err(anyhow!("no answer within {limit:.0?}")))
}

#[cfg(test)]
mod tests;
