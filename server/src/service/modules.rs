//! Modules and source records in the cache.

use std::sync::Arc;

use spvc_driver::{Built, CacheKey, CachedModule, Key, Note, SourceRecord};

use super::Service;
use crate::cache::{Entry, Origin};

/// A module that has been found in the cache, or built.
#[derive(Clone)]
pub(super) struct Compiled {
    pub(super) built: Built,
    /// The checksum of the module's entry.
    pub(super) checksum: [u8; 32],
    /// Only if the worker that built the module has disassembled it too.
    pub(super) disassembly: Option<Arc<str>>,
}

impl Compiled {
    /// `None` if the entry is not a module's.
    fn of(key: Key, entry: &Entry, warnings: Vec<Note>) -> Option<Self> {
        let module = CachedModule::from_stored(entry.payload())?;
        Some(Self {
            built: Built {
                key,
                module,
                warnings,
            },
            checksum: entry.checksum(),
            disassembly: None,
        })
    }
}

impl Service {
    pub(super) fn find_in_memory(&self, key: CacheKey) -> Option<Compiled> {
        let record = match key {
            CacheKey::Module(key) => direct(key),
            CacheKey::Source(key) => record_in(&*self.cache.get_from_memory(key)?)?,
        };
        let entry = self.cache.get_from_memory(record.module)?;
        Compiled::of(record.module, &entry, record.warnings)
    }

    /// Looks in every tier. The origin is the module's, wherever its record was.
    pub(super) async fn find(&self, key: CacheKey) -> Option<(Compiled, Origin)> {
        let record = match key {
            CacheKey::Module(key) => direct(key),
            CacheKey::Source(key) => record_in(&self.cache.get(key).await?.0)?,
        };
        let (entry, origin) = self.cache.get(record.module).await?;
        Some((
            Compiled::of(record.module, &entry, record.warnings)?,
            origin,
        ))
    }

    /// Stores the module only if a fresh compile is sure to give the same one.
    pub(super) fn store_module(&self, built: Built, is_repeatable: bool) -> Compiled {
        let entry = Arc::new(Entry::new(built.key, built.module.stored()));
        if is_repeatable {
            self.cache.put(built.key, &entry);
        }
        Compiled {
            built,
            checksum: entry.checksum(),
            disassembly: None,
        }
    }

    pub(super) fn store_record(&self, source: Key, built: &Built) {
        let record = SourceRecord {
            module: built.key,
            warnings: built.warnings.clone(),
        };
        (self.cache).put(source, &Arc::new(Entry::new(source, &record.to_stored())));
    }
}

/// The record that a module's own key stands for.
fn direct(module: Key) -> SourceRecord {
    let warnings = Vec::new();
    SourceRecord { module, warnings }
}

fn record_in(entry: &Entry) -> Option<SourceRecord> {
    SourceRecord::from_stored(&entry.payload())
}
