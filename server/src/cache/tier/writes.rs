//! Writes to a store, in the background.
//!
//! A write holds its entry while the tier's share of the budget has room. Past that it only refers to the
//! entry, and is dropped if the memory tier evicts that before its turn.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use spvc_driver::Key;
use tokio::{
    sync::{mpsc, oneshot},
    task::JoinSet,
    time::sleep,
};

use super::{Tier, within};
use crate::{
    budget::{Lease, Share},
    cache::{Entry, store::Change},
};

/// The most writes that wait. Further ones are dropped.
const BACKLOG: usize = 16 << 10;
const PARALLEL_WRITES: usize = 32;
const GATHERED_WRITES: usize = 64;
const WRITE_LIMIT: Duration = Duration::from_secs(15);

pub(super) struct Writes {
    queue: mpsc::Sender<Write>,
    share: &'static Share,
}

pub(super) struct Writer {
    queue: mpsc::Receiver<Write>,
    share: &'static Share,
    running: JoinSet<()>,
}

enum Write {
    Held(Change, Lease),
    Referred(Key, Weak<Entry>, usize),
    /// Is answered when all earlier writes are done.
    Flush(oneshot::Sender<()>),
}

impl Writes {
    pub(super) fn new(share: &'static Share) -> (Self, Writer) {
        let (sender, queue) = mpsc::channel(BACKLOG);
        let running = JoinSet::new();
        let writer = Writer {
            queue,
            share,
            running,
        };
        let queue = sender;
        (Self { queue, share }, writer)
    }

    /// Says whether the write has been queued.
    pub(super) fn put(&self, key: Key, entry: &Arc<Entry>) -> bool {
        let write = match self.share.try_take(entry.size()) {
            Some(lease) => Write::Held(Change::Put(key, entry.stored().clone()), lease),
            None => Write::Referred(key, Arc::downgrade(entry), entry.size()),
        };
        self.queue.try_send(write).is_ok()
    }

    pub(super) fn touch(&self, key: Key) -> bool {
        let write = Write::Held(Change::Touch(key), self.share.force(0));
        self.queue.try_send(write).is_ok()
    }

    pub(super) async fn flush(&self) {
        let (done, wait) = oneshot::channel();
        let _ = self.queue.send(Write::Flush(done)).await;
        let _ = wait.await;
    }
}

impl Writer {
    pub(super) async fn run(mut self, tier: Arc<Tier>) {
        while let Some(first) = self.queue.recv().await {
            let mut writes = vec![first];
            if let Some(time) = tier.store.gathering_time() {
                if self.queue.len() < GATHERED_WRITES {
                    sleep(time).await;
                }
                writes.extend((1..GATHERED_WRITES).map_while(|_| self.queue.try_recv().ok()));
            }
            let (mut held, mut referred, mut flushes) = (Vec::new(), Vec::new(), Vec::new());
            for write in writes {
                match write {
                    Write::Held(change, lease) => held.push((change, lease)),
                    Write::Referred(key, entry, size) => referred.push((key, entry, size)),
                    Write::Flush(done) => flushes.push(done),
                }
            }
            if !held.is_empty() {
                self.start(&tier, held).await;
            }
            for (key, entry, size) in referred {
                let lease = self.make_room(size).await;
                match entry
                    .upgrade()
                    .map(|it| Change::Put(key, it.stored().clone()))
                {
                    Some(change) => self.start(&tier, vec![(change, lease)]).await,
                    None => drop(tier.metrics.skipped.inc()),
                }
            }
            for done in flushes {
                while self.running.join_next().await.is_some() {}
                let _ = done.send(());
            }
        }
    }

    /// The share may be held by writes that are further back in the queue. Then this one runs alone.
    async fn make_room(&mut self, bytes: usize) -> Lease {
        loop {
            if let Some(lease) = self.share.try_take(bytes) {
                return lease;
            }
            if self.running.join_next().await.is_none() {
                return self.share.force(bytes);
            }
        }
    }

    async fn start(&mut self, tier: &Arc<Tier>, changes: Vec<(Change, Lease)>) {
        if self.running.len() >= PARALLEL_WRITES {
            self.running.join_next().await;
        }
        let tier = tier.clone();
        self.running.spawn(async move {
            let (changes, _leases): (_, Vec<_>) = changes.into_iter().unzip();
            if let Err(error) = within(WRITE_LIMIT, tier.store.apply(changes)).await {
                tier.report(error.context("a write failed"));
            }
        });
    }
}
