//! Makes any [`Store`] safe to depend on: checked reads with a time limit, and background writes.

mod writes;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow};
use bytes::Bytes;
use parking_lot::Mutex;
use spvc_driver::Key;
use tokio::time::{self, sleep, timeout};

use self::writes::Writes;
use super::{
    Entry,
    circuit_breaker::CircuitBreaker,
    store::{Room, Store},
};
use crate::{
    budget::{Lease, Share, WhenFull},
    failure::Failure,
    metrics::{Stage, TierMetrics},
};

/// The time limit of probes, purges and the last flush, for which no compile waits.
const BACKGROUND_LIMIT: Duration = Duration::from_secs(5);
const PROBE_INTERVAL: Duration = Duration::from_millis(250);
const WARNING_INTERVAL: Duration = Duration::from_secs(10);

pub(super) struct Tier {
    store: Arc<dyn Store>,
    breaker: CircuitBreaker,
    reads: &'static Share,
    /// `None` if the store is only read.
    writes: Option<Writes>,
    last_warning: Mutex<Option<Instant>>,
    metrics: TierMetrics,
    stage: Stage,
}

impl Tier {
    pub(super) fn start(
        store: Arc<dyn Store>,
        reads: &'static Share,
        writes: Option<&'static Share>,
        breaker: CircuitBreaker,
        metrics: TierMetrics,
        stage: Stage,
    ) -> Arc<Self> {
        let (writes, writer) = writes.map(Writes::new).unzip();
        metrics.up.set(1);
        let tier = Arc::new(Self {
            store,
            breaker,
            reads,
            writes,
            last_warning: Mutex::new(None),
            metrics,
            stage,
        });
        if let Some(writer) = writer {
            tokio::spawn(writer.run(tier.clone()));
        }
        // Connects ahead of the first request, and shows a wrong address or password in the log.
        let connecting = tier.clone();
        tokio::spawn(async move {
            if let Err(error) = connecting.probe().await {
                connecting.leave_out(error);
            }
        });
        tier
    }

    /// If there is no room for the entry, this waits for some and then reads it again. So the wait does
    /// not count against the store.
    pub(super) async fn get(
        self: &Arc<Self>,
        key: Key,
        when_full: WhenFull,
    ) -> Result<Option<(Entry, Lease)>, Failure> {
        let mut lease = self.reads.force(0);
        let (stored, mut lease) = loop {
            let room = Room::new(lease);
            let stored = self.read(key, room.clone()).await;
            let stored = stored.filter(|it| room.fits(it.len()));
            match (stored, room.into_lease()) {
                (Some(stored), Ok(lease)) => break (stored, lease),
                (None, Ok(_)) => return Ok(None),
                (_, Err(needed)) => lease = self.reads.admit(needed, when_full).await?,
            }
        };
        let entry = Entry::verify(key, &stored);
        if entry.is_none() {
            self.report(anyhow!("the entry {key} is damaged"));
        }
        lease.resize(stored.len());
        Ok(entry.map(|entry| (entry, lease)))
    }

    async fn read(self: &Arc<Self>, key: Key, room: Room) -> Option<Bytes> {
        let Some(limit) = self.breaker.limit() else {
            self.metrics.skipped.inc();
            return None;
        };
        let start = time::Instant::now();
        let result = within(limit, self.store.get(key, room)).await;
        let waited = start.elapsed();
        self.stage.took(waited);
        let stored = result.map_err(|error| self.leave_out(error)).ok()?;
        if !self.breaker.spend(waited) {
            self.leave_out(anyhow!("lookups are too slow"));
        }
        stored
    }

    pub(super) fn put(&self, key: Key, entry: &Arc<Entry>) {
        if self.writes.as_ref().is_some_and(|it| !it.put(key, entry)) {
            self.metrics.skipped.inc();
        }
    }

    pub(super) fn touch(&self, key: Key) {
        if self.writes.as_ref().is_some_and(|it| !it.touch(key)) {
            self.metrics.skipped.inc();
        }
    }

    pub(super) async fn remove(&self, key: Key) -> Result<bool> {
        let Some(writes) = &self.writes else {
            return Ok(false);
        };
        // A write that is still on its way would bring the entry back.
        let removal = async {
            writes.flush().await;
            self.store.remove(key).await
        };
        (within(BACKGROUND_LIMIT, removal).await)
            .inspect_err(|error| self.report(anyhow!("a purge failed: {error:#}")))
            .with_context(|| format!("the {} cache", self.metrics.name))
    }

    pub(super) async fn flush(&self) {
        if let Some(writes) = &self.writes
            && timeout(BACKGROUND_LIMIT, writes.flush()).await.is_err()
        {
            self.report(anyhow!("some results were not written"));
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
        let room = Room::new(self.reads.force(0));
        within(BACKGROUND_LIMIT, self.store.get(Key([0; 32]), room)).await?;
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
