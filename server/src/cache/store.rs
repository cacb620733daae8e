//! What a disk or a shared store has to offer.

use std::{sync::Arc, time::Duration};

use anyhow::Result;
use async_trait::async_trait;
use bytes::Bytes;
use parking_lot::Mutex;
use spvc_driver::Key;

use crate::budget::Lease;

/// Somewhere to keep bytes. It may be slow, fail, or return anything.
#[async_trait]
pub(super) trait Store: Send + Sync + 'static {
    /// A store that learns an entry's size before its bytes asks [`Room::fits`], and gives `None` if it
    /// does not.
    async fn get(&self, key: Key, room: Room) -> Result<Option<Bytes>>;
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

/// The memory for one read. It holds a lease, or else the bytes that a lease would have needed.
#[derive(Clone)]
pub(super) struct Room(Arc<Mutex<Result<Lease, usize>>>);

impl Room {
    pub(super) fn new(lease: Lease) -> Self {
        Self(Arc::new(Mutex::new(Ok(lease))))
    }

    pub(super) fn fits(&self, entry_bytes: usize) -> bool {
        // An entry is copied as it is verified.
        let (needed, mut state) = (2 * entry_bytes, self.0.lock());
        if state.as_mut().is_ok_and(|lease| !lease.try_resize(needed)) {
            *state = Err(needed);
        }
        state.is_ok()
    }

    pub(super) fn into_lease(self) -> Result<Lease, usize> {
        std::mem::replace(&mut self.0.lock(), Err(0))
    }
}
