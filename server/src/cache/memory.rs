//! The memory tier: modules, and shortcuts to them from raw requests, under one bound in bytes.

use std::sync::Arc;

use bytes::Bytes;
use moka::{policy::EvictionPolicy, sync::Cache};
use serde::{Deserialize, Serialize};
use spvc_driver::Key;

use super::Entry;

/// What moka and the allocator take for one item, beyond its payload.
const OVERHEAD_BYTES: usize = 512;

pub(super) struct Memory(Cache<Name, Item>);

/// The hash of a whole request, as it was sent.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct RequestHash(pub(crate) [u8; 32]);

/// A request's whole reply, except its module and its disassembly. It holds only their keys, so it
/// stops working when they are purged or evicted.
#[derive(Clone)]
pub(crate) struct Shortcut {
    pub(crate) key: Key,
    /// The checksum of the entry that the details describe.
    pub(crate) checksum: [u8; 32],
    pub(crate) details: Bytes,
    /// The key of the disassembly's entry, if the request asks for one.
    pub(crate) disassembly: Option<Key>,
}

#[derive(PartialEq, Eq, Hash)]
enum Name {
    Module(Key),
    Request(RequestHash),
}

#[derive(Clone)]
enum Item {
    Module(Arc<Entry>),
    Request(Shortcut),
}

impl Memory {
    pub(super) fn new(capacity: u64) -> Self {
        let weigh = |_: &Name, item: &Item| {
            let payload = match item {
                Item::Module(entry) => entry.stored().len(),
                Item::Request(shortcut) => shortcut.details.len(),
            };
            u32::try_from(payload + OVERHEAD_BYTES).unwrap_or(u32::MAX)
        };
        // moka's default policy would keep often used old results in place of a new one.
        let builder = Cache::builder().eviction_policy(EvictionPolicy::lru());
        Self(builder.max_capacity(capacity).weigher(weigh).build())
    }

    pub(super) fn get(&self, key: Key) -> Option<Arc<Entry>> {
        match self.0.get(&Name::Module(key))? {
            Item::Module(entry) => Some(entry),
            Item::Request(_) => None,
        }
    }

    pub(super) fn shortcut(&self, request: RequestHash) -> Option<Shortcut> {
        match self.0.get(&Name::Request(request))? {
            Item::Request(shortcut) => Some(shortcut),
            Item::Module(_) => None,
        }
    }

    pub(super) fn insert(&self, key: Key, entry: Arc<Entry>) {
        self.0.insert(Name::Module(key), Item::Module(entry));
        // Left alone, moka evicts in batches, and dozens of large modules could pass the bound.
        self.0.run_pending_tasks();
    }

    pub(super) fn insert_shortcut(&self, request: RequestHash, shortcut: Shortcut) {
        let is_large = shortcut.details.len() > 64 << 10;
        (self.0).insert(Name::Request(request), Item::Request(shortcut));
        if is_large {
            self.0.run_pending_tasks();
        }
    }

    pub(super) fn remove(&self, key: Key) -> bool {
        self.0.remove(&Name::Module(key)).is_some()
    }

    pub(super) fn size(&self) -> u64 {
        self.0.run_pending_tasks();
        self.0.weighted_size()
    }

    pub(super) fn capacity(&self) -> Option<u64> {
        self.0.policy().max_capacity()
    }
}
