//! Closes the connections that hold memory and get nowhere.
//!
//! One task looks at all connections, so that a request pays for no timer.

use std::{
    cmp::Reverse,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::task::AbortHandle;
use tokio_util::sync::CancellationToken;

use super::peer::{Peer, Transfer};
use crate::{budget::Budget, metrics::CounterByCause};

pub(super) const LOOK_INTERVAL: Duration = Duration::from_millis(250);
/// How long a transfer may be stalled while others wait for memory.
const STALL_WHEN_SHORT: Duration = Duration::from_secs(3);
/// How long a connection may be idle while there is no room for new ones.
const IDLE_WHEN_CROWDED: Duration = Duration::from_secs(1);

/// A batch's replies can queue faster than any link takes them, so only this much has to be read in time.
const MOST_DUE_BYTES: usize = 2 << 20;

pub(super) struct Reaper {
    connections: Mutex<Vec<Watched>>,
    budget: &'static Budget,
    timeout: Duration,
}

struct Watched {
    peer: Arc<Peer>,
    /// Asks the connection to close once its requests are answered.
    leave: CancellationToken,
    task: AbortHandle,
    mark: Option<u64>,
    idle: Duration,
    stalled: Duration,
    is_evicted: bool,
}

impl Reaper {
    pub(super) fn new(budget: &'static Budget, timeout: Duration, drops: &CounterByCause) -> Self {
        drops.expect("stalled");
        drops.expect("crowded");
        Self {
            connections: Mutex::default(),
            budget,
            timeout: timeout.max(STALL_WHEN_SHORT),
        }
    }

    pub(super) fn watch(&self, peer: Arc<Peer>, leave: CancellationToken, task: AbortHandle) {
        self.connections.lock().push(Watched {
            peer,
            leave,
            task,
            mark: None,
            idle: Duration::ZERO,
            stalled: Duration::ZERO,
            is_evicted: false,
        });
    }

    /// To be called after each [`LOOK_INTERVAL`]. `is_full` says that no more connections are allowed.
    pub(super) fn look(&self, is_full: bool, drops: &CounterByCause) {
        let is_short = self.budget.shares().iter().any(|it| it.waiters() > 0);
        let longest_stall = match is_short {
            true => STALL_WHEN_SHORT,
            false => self.timeout,
        };
        let mut connections = self.connections.lock();
        connections.retain_mut(|it| {
            it.update(self.timeout);
            if it.stalled >= longest_stall && !it.task.is_finished() {
                drops.count("stalled");
            } else if !it.is_evicted || it.idle.is_zero() {
                return !it.task.is_finished();
            }
            it.task.abort();
            false
        });
        // This keeps some of the share free, since a new stream does not wait for room.
        let share = &self.budget.connections;
        if is_full || share.used() > share.capacity() / 8 * 7 {
            connections.sort_by_key(|it| Reverse(it.idle));
            let has_idled = |it: &Watched| it.idle >= IDLE_WHEN_CROWDED;
            // If all are at work, a few take turns with those that wait to be accepted.
            let count = match connections.partition_point(has_idled) {
                0 if is_full && connections.iter().all(|it| it.idle.is_zero()) => {
                    connections.len() / 32
                }
                idlers => idlers.min(connections.len().div_ceil(4)),
            };
            for it in connections
                .iter_mut()
                .filter(|it| !it.is_evicted)
                .take(count)
            {
                drops.count("crowded");
                it.is_evicted = true;
                it.leave.cancel();
            }
        }
    }
}

impl Watched {
    /// A transfer is stalled if at its present rate it would not end within `timeout`.
    fn update(&mut self, timeout: Duration) {
        let looks = timeout.div_duration_f64(LOOK_INTERVAL);
        let [upload, download] = [&self.peer.upload, &self.peer.download];
        let is_stalled = |it: &Transfer, most_due: usize| {
            let due = it.held.load(Relaxed).min(most_due);
            it.moved.swap(0, Relaxed) as f64 * looks < due as f64
        };
        self.stalled = match is_stalled(upload, usize::MAX) | is_stalled(download, MOST_DUE_BYTES) {
            true => self.stalled + LOOK_INTERVAL,
            false => Duration::ZERO,
        };
        let is_transferring = upload.held.load(Relaxed) + download.held.load(Relaxed) > 0;
        let mark = self.peer.activity.mark().filter(|_| !is_transferring);
        self.idle = match mark.is_some() && mark == self.mark {
            true => self.idle + LOOK_INTERVAL,
            false => Duration::ZERO,
        };
        self.mark = mark;
    }
}
