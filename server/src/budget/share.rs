//! One stage's part of the budget, and the leases on it.

use std::time::Duration;

use tokio::time::timeout;

use super::{WhenFull, lane::Lane};
use crate::failure::{Failure, Kind};

/// How long a request that may be refused waits for memory.
const LONGEST_WAIT: Duration = Duration::from_millis(1500);

/// A share has lanes for small, medium and large leases. A lease may use a lane for larger ones, but
/// never one for smaller ones, so no number of large requests keeps a small one out.
pub(crate) struct Share {
    pub(crate) name: &'static str,
    lanes: Vec<Lane>,
}

/// Bytes of a share, until this is dropped.
pub(crate) struct Lease {
    share: &'static Share,
    lane: &'static Lane,
    bytes: usize,
}

impl Share {
    /// The largest lease of the smallest lane.
    pub(crate) const SMALL: usize = 32 << 10;
    pub(crate) const MEDIUM: usize = 512 << 10;

    pub(super) fn new(name: &'static str, bytes: usize) -> Self {
        let lanes = vec![
            Lane::new(Self::SMALL, bytes / 8),
            Lane::new(Self::MEDIUM, bytes / 8),
            Lane::new(usize::MAX, bytes / 8 * 6),
        ];
        Self { name, lanes }
    }

    pub(super) fn undivided(name: &'static str, bytes: usize) -> Self {
        let lanes = vec![Lane::new(usize::MAX, bytes)];
        Self { name, lanes }
    }

    pub(crate) fn try_take(&'static self, bytes: usize) -> Option<Lease> {
        let lane = self.lanes_for(bytes).find(|lane| lane.try_take(bytes))?;
        Some(self.lease(lane, bytes))
    }

    /// Waits for as long as it takes.
    pub(crate) async fn take(&'static self, bytes: usize) -> Lease {
        if let Some(lease) = self.try_take(bytes) {
            return lease;
        }
        let lane = self.own_lane(bytes);
        lane.take(bytes).await;
        self.lease(lane, bytes)
    }

    /// Takes the bytes whether or not they are free. This is for memory that is in use already, and that
    /// an earlier lease has kept within bounds.
    pub(crate) fn force(&'static self, bytes: usize) -> Lease {
        self.try_take(bytes).unwrap_or_else(|| {
            let lane = self.own_lane(bytes);
            lane.force(bytes);
            self.lease(lane, bytes)
        })
    }

    /// Takes bytes for a client's request.
    pub(crate) async fn admit(
        &'static self,
        bytes: usize,
        when_full: WhenFull,
    ) -> Result<Lease, Failure> {
        if let Some(lease) = self.try_admit(bytes, when_full) {
            return Ok(lease);
        }
        if when_full == WhenFull::Wait {
            let lane = self.own_lane(usize::MAX);
            lane.take_after_others(bytes).await;
            return Ok(self.lease(lane, bytes));
        }
        let waited = timeout(LONGEST_WAIT, self.take(bytes)).await;
        waited.map_err(|_| self.refusal())
    }

    pub(crate) fn try_admit(&'static self, bytes: usize, when_full: WhenFull) -> Option<Lease> {
        let is_open = |lane: &Lane| when_full == WhenFull::Refuse || lane.can_spare(bytes);
        let lane = (self.lanes_for(bytes)).find(|lane| is_open(lane) && lane.try_take(bytes))?;
        Some(self.lease(lane, bytes))
    }

    pub(crate) fn refusal(&self) -> Failure {
        Kind::Overloaded.because(format!("the server's memory for {} is full", self.name))
    }

    pub(crate) fn capacity(&self) -> usize {
        self.lanes.iter().map(|lane| lane.capacity).sum()
    }

    pub(crate) fn used(&self) -> usize {
        self.lanes.iter().map(Lane::used).sum()
    }

    pub(crate) fn waiters(&self) -> usize {
        self.lanes.iter().map(Lane::waiters).sum()
    }

    fn lanes_for(&self, bytes: usize) -> impl Iterator<Item = &Lane> {
        self.lanes.iter().filter(move |lane| bytes <= lane.largest)
    }

    fn own_lane(&self, bytes: usize) -> &Lane {
        (self.lanes_for(bytes).next()).expect("the last lane takes any size")
    }

    fn lease(&'static self, lane: &'static Lane, bytes: usize) -> Lease {
        let share = self;
        Lease { share, lane, bytes }
    }
}

impl Lease {
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn is_of(&self, share: &Share) -> bool {
        std::ptr::eq(self.share, share)
    }

    /// Whether anyone is waiting for the lane that this is in.
    pub(crate) fn is_wanted(&self) -> bool {
        self.lane.waiters() > 0
    }

    /// Changes the size, unless it is to grow by more than is free.
    pub(crate) fn try_resize(&mut self, bytes: usize) -> bool {
        if bytes <= self.bytes {
            self.lane.give_back(self.bytes - bytes);
        } else if bytes > self.lane.largest || !self.lane.try_take(bytes - self.bytes) {
            return (self.share.try_take(bytes).map(|larger| *self = larger)).is_some();
        }
        self.bytes = bytes;
        true
    }

    /// Changes the size, as [`Share::force`] would take it.
    pub(crate) fn resize(&mut self, bytes: usize) {
        if bytes != self.bytes && !self.try_resize(bytes) {
            *self = self.share.force(bytes);
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.lane.give_back(self.bytes);
    }
}
