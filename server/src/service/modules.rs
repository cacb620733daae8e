//! Modules and source records in the cache.

use std::sync::Arc;

use spvc_driver::{Built, CacheKey, CachedModule, Key, Remarks, SourceRecord};

use super::{Reply, Service};
use crate::{
    budget::{Lease, WhenFull},
    cache::{Entry, Origin},
    failure::Failure,
};

/// A module that has been found in the cache, or built.
#[derive(Clone)]
pub(super) struct Compiled {
    pub(super) built: Built,
    /// Holds the bytes of `built.module`.
    pub(super) entry: Arc<Entry>,
    /// Only if the worker that built the module has disassembled it too.
    pub(super) disassembly: Option<Arc<Entry>>,
    /// For what has just come from a worker or a store, and may not stay in the cache.
    pub(super) lease: Option<Arc<Lease>>,
}

impl Compiled {
    /// `None` if the entry is not a module's.
    fn of(key: Key, entry: Arc<Entry>, remarks: Remarks) -> Option<Self> {
        let module = CachedModule::from_stored(entry.payload())?;
        Some(Self {
            built: Built {
                key,
                module,
                remarks,
            },
            entry,
            disassembly: None,
            lease: None,
        })
    }

    /// A reply with only the module.
    pub(super) fn reply(&self, origin: Origin) -> Reply {
        let reply = Reply::new(self.built.key, self.entry.clone(), origin);
        let mut reply = reply.expect("the entry is a module's");
        reply.lease = self.lease.clone();
        reply
    }
}

impl Service {
    pub(super) fn find_in_memory(&self, key: CacheKey) -> Option<Compiled> {
        let record = match key {
            CacheKey::Module(key) => direct(key),
            CacheKey::Source(key) => record_in(&*self.cache.get_from_memory(key)?)?,
        };
        let entry = self.cache.get_from_memory(record.module)?;
        Compiled::of(record.module, entry, record.remarks)
    }

    /// Looks in every tier. The origin is the module's, wherever its record was.
    pub(super) async fn find(
        &self,
        key: CacheKey,
        when_full: WhenFull,
    ) -> Result<Option<(Compiled, Origin)>, Failure> {
        let record = match key {
            CacheKey::Module(key) => Some(direct(key)),
            CacheKey::Source(key) => {
                (self.cache.get(key, when_full).await?).and_then(|found| record_in(&found.entry))
            }
        };
        let Some(record) = record else {
            return Ok(None);
        };
        let found = self.cache.get(record.module, when_full).await?;
        Ok(found.and_then(|found| {
            let mut compiled = Compiled::of(record.module, found.entry, record.remarks)?;
            compiled.lease = found.lease.map(Arc::new);
            Some((compiled, found.origin))
        }))
    }

    /// Stores the module only if a fresh compile is sure to give the same one.
    pub(super) fn store_module(&self, built: Built, is_repeatable: bool) -> Compiled {
        let entry = Arc::new(Entry::new(built.key, built.module.stored()));
        if is_repeatable {
            self.cache.put(built.key, &entry);
        }
        Compiled::of(built.key, entry, built.remarks).expect("a worker has built the module")
    }

    pub(super) fn store_record(&self, source: Key, built: &Built) {
        let record = SourceRecord {
            module: built.key,
            remarks: built.remarks.clone(),
        };
        (self.cache).put(source, &Arc::new(Entry::new(source, &record.to_stored())));
    }
}

/// The record that a module's own key stands for.
fn direct(module: Key) -> SourceRecord {
    let remarks = Remarks::default();
    SourceRecord { module, remarks }
}

fn record_in(entry: &Entry) -> Option<SourceRecord> {
    SourceRecord::from_stored(&entry.payload())
}
