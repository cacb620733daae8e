//! The cache: memory, then disk, then a store that replicas share.
//!
//! No tier can fail a lookup or hold up a write. A tier in trouble only misses.

mod circuit_breaker;
mod disk;
mod entry;
mod memory;
mod redis;
mod s3;
mod store;
mod tier;

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use anyhow::{Context, bail};
use parking_lot::Mutex;
use spvc_driver::Key;
use spvc_proto::v1::TierStats;
use url::Url;

use self::{circuit_breaker::CircuitBreaker, disk::Disk, memory::Memory, store::Store, tier::Tier};
pub(crate) use self::{
    entry::Entry,
    memory::{RequestHash, Shortcut},
};
use crate::{
    budget::{Budget, Lease, WhenFull},
    config::CacheConfig,
    failure::Failure,
    metrics::{Metrics, TierMetrics},
};

/// A disk whose lookups take longer than this on average is taken for a hung network mount.
const DISK_WAIT: Duration = Duration::from_millis(250);

pub(crate) struct Cache {
    memory: Memory,
    disk: Option<Arc<Tier>>,
    shared: Option<Arc<Tier>>,
    disk_capacity: u64,
    /// The bytes that this server has written to disk so far. An entry's age is measured in these.
    disk_written: AtomicU64,
    /// Changes when a purge has cleared a tier, so that a lookup which raced with it does not copy
    /// the purged entry into the faster tiers.
    purges: Mutex<u64>,
    metrics: Arc<Metrics>,
}

pub(crate) struct Found {
    pub(crate) entry: Arc<Entry>,
    pub(crate) origin: Origin,
    /// For an entry that has been read from a store.
    pub(crate) lease: Option<Lease>,
}

/// Where a reply's module came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Memory,
    Disk,
    Shared,
    InFlight,
    Compiled,
}

impl Origin {
    /// The value of the `spvc-cache` header.
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Memory => "hit; memory",
            Self::Disk => "hit; disk",
            Self::Shared => "hit; shared",
            Self::InFlight => "hit; in-flight",
            Self::Compiled => "miss",
        }
    }
}

impl Cache {
    /// Checks the configuration, but waits for no disk and no store.
    pub(crate) fn open(
        config: &CacheConfig,
        memory_bytes: u64,
        budget: &'static Budget,
        metrics: Arc<Metrics>,
    ) -> anyhow::Result<Self> {
        let shared = match &config.shared_cache {
            Some(url) => Some(Tier::start(
                shared_store(url, config).context("--shared-cache")?,
                &budget.replies,
                (!config.shared_cache_read_only).then_some(&budget.shared_writes),
                CircuitBreaker::new(config.shared_cache_wait),
                metrics.shared.clone(),
                metrics.stages.shared.clone(),
            )),
            None => None,
        };
        let disk_capacity = config.cache_disk_size.as_u64();
        let folder = (config.cache_dir.clone()).or_else(|| Some(dirs::cache_dir()?.join("spvc")));
        let disk = match folder {
            _ if disk_capacity == 0 => None,
            Some(folder) => Some(Tier::start(
                Disk::open(&folder, disk_capacity, metrics.disk.bytes.clone()),
                &budget.replies,
                Some(&budget.disk_writes),
                CircuitBreaker::new(DISK_WAIT),
                metrics.disk.clone(),
                metrics.stages.disk.clone(),
            )),
            None => {
                tracing::warn!(
                    "no disk cache: this user has no home directory, so set --cache-dir"
                );
                None
            }
        };
        metrics.memory.up.set(1);
        metrics.in_flight.up.set(1);
        Ok(Self {
            memory: Memory::new(memory_bytes),
            disk,
            shared,
            disk_capacity,
            disk_written: AtomicU64::new(0),
            purges: Mutex::new(0),
            metrics,
        })
    }

    /// Finds the reply to an earlier request with the same bytes, if its module is still in memory.
    pub(crate) fn follow_shortcut(&self, request: RequestHash) -> Option<(Shortcut, Arc<Entry>)> {
        let shortcut = self.memory.shortcut(request)?;
        let entry = self.get_from_memory(shortcut.key)?;
        (entry.checksum() == shortcut.checksum).then_some((shortcut, entry))
    }

    pub(crate) fn add_shortcut(&self, request: RequestHash, shortcut: Shortcut) {
        self.memory.insert_shortcut(request, shortcut);
    }

    pub(crate) fn get_from_memory(&self, key: Key) -> Option<Arc<Entry>> {
        let entry = self.memory.get(key)?;
        // The disk never sees these hits, and would evict the most used entries first. So a hit
        // touches the entry's file, at most once while a sixteenth of the disk cache is written.
        if let Some(disk) = &self.disk {
            let now = self.disk_written.load(Relaxed);
            if now.saturating_sub(entry.touched_at.load(Relaxed)) > self.disk_capacity / 16 {
                entry.touched_at.store(now, Relaxed);
                disk.touch(key);
            }
        }
        Some(entry)
    }

    /// Looks in every tier, and copies what it finds into the faster ones. Fails if the budget has no
    /// room for an entry that a store has.
    pub(crate) async fn get(
        &self,
        key: Key,
        when_full: WhenFull,
    ) -> Result<Option<Found>, Failure> {
        if let Some(entry) = self.get_from_memory(key) {
            let (origin, lease) = (Origin::Memory, None);
            return Ok(Some(Found {
                entry,
                origin,
                lease,
            }));
        }
        let purges_before = *self.purges.lock();
        for (tier, origin) in [(&self.disk, Origin::Disk), (&self.shared, Origin::Shared)] {
            let Some(tier) = tier else { continue };
            let Some((entry, lease)) = tier.get(key, when_full).await? else {
                continue;
            };
            let (entry, lease) = (Arc::new(entry), Some(lease));
            let purges = self.purges.lock();
            if *purges == purges_before {
                if origin == Origin::Shared {
                    self.put_on_disk(key, &entry);
                }
                self.put_in_memory(key, &entry);
            }
            return Ok(Some(Found {
                entry,
                origin,
                lease,
            }));
        }
        Ok(None)
    }

    /// Stores in memory now, and in the other tiers in the background.
    pub(crate) fn put(&self, key: Key, entry: &Arc<Entry>) {
        self.put_on_disk(key, entry);
        self.put_in_memory(key, entry);
        if let Some(shared) = &self.shared {
            shared.put(key, entry);
        }
    }

    /// Removes a key from every tier that it can, and says whether any had it.
    pub(crate) async fn purge(&self, key: Key) -> anyhow::Result<bool> {
        let mut results = Vec::new();
        for tier in [&self.shared, &self.disk].into_iter().flatten() {
            results.push(tier.remove(key).await);
            *self.purges.lock() += 1;
        }
        let in_memory = self.memory.remove(key);
        (results.into_iter()).try_fold(in_memory, |found, result| Ok(result? || found))
    }

    /// Waits for the background writes, but no longer than a working store would need.
    pub(crate) async fn flush(&self) {
        let tiers = [&self.disk, &self.shared].into_iter().flatten();
        futures_util::future::join_all(tiers.map(|tier| tier.flush())).await;
    }

    /// Also brings the gauge of the memory tier's size up to date.
    pub(crate) fn stats(&self) -> Vec<TierStats> {
        let counters = |tier: &TierMetrics| TierStats {
            name: tier.name.into(),
            hits: tier.hits.get(),
            errors: tier.errors.get(),
            ..TierStats::default()
        };
        let metrics = &self.metrics;
        let memory_size = self.memory.size();
        metrics.memory.bytes.set(memory_size as i64);
        let memory = TierStats {
            size_bytes: Some(memory_size),
            capacity_bytes: self.memory.capacity(),
            ..counters(&metrics.memory)
        };
        let disk = self.disk.as_ref().map(|_| TierStats {
            size_bytes: Some(metrics.disk.bytes.get() as u64),
            capacity_bytes: Some(self.disk_capacity),
            ..counters(&metrics.disk)
        });
        let shared = self.shared.as_ref().map(|_| counters(&metrics.shared));
        let tiers = [memory, counters(&metrics.in_flight)].into_iter();
        tiers.chain(disk).chain(shared).collect()
    }

    pub(crate) fn put_in_memory(&self, key: Key, entry: &Arc<Entry>) {
        (entry.touched_at).store(self.disk_written.load(Relaxed), Relaxed);
        self.memory.insert(key, entry.clone());
    }

    fn put_on_disk(&self, key: Key, entry: &Arc<Entry>) {
        if let Some(disk) = &self.disk {
            let space = disk::space_for(entry.stored().len() as u64);
            self.disk_written.fetch_add(space, Relaxed);
            disk.put(key, entry);
        }
    }
}

/// No error here quotes the URL, which may hold a password.
fn shared_store(url: &str, config: &CacheConfig) -> anyhow::Result<Arc<dyn Store>> {
    const FORMS: &str = "write redis://HOST, rediss://HOST or s3://BUCKET/PREFIX";
    let url = Url::parse(url).context(FORMS)?;
    let lifetime = config.shared_cache_ttl;
    Ok(match url.scheme() {
        "redis" | "rediss" | "valkey" | "valkeys" => Arc::new(redis::Redis::new(url, lifetime)?),
        "s3" => Arc::new(s3::S3::new(&url, config.s3_endpoint.as_deref(), lifetime)?),
        _ => bail!(FORMS),
    })
}
