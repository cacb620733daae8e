//! A number of bytes, which are given out in the order that they are asked for.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tokio::sync::{Mutex, Notify, Semaphore};

pub(super) struct Lane {
    /// The largest lease that belongs here.
    pub(super) largest: usize,
    pub(super) capacity: usize,
    free: Semaphore,
    /// What has been given out beyond the capacity. Bytes that come back pay this off first.
    debt: AtomicUsize,
    waiters: AtomicUsize,
    /// The queue of those who let others go first. Its head waits for `freed`.
    deferring: Mutex<()>,
    freed: Notify,
}

/// Counts as one of a lane's waiters until it is dropped.
struct Waiter<'a>(&'a AtomicUsize);

impl Lane {
    pub(super) fn new(largest: usize, capacity: usize) -> Self {
        Self {
            largest,
            capacity,
            free: Semaphore::new(capacity),
            debt: AtomicUsize::new(0),
            waiters: AtomicUsize::new(0),
            deferring: Mutex::new(()),
            freed: Notify::new(),
        }
    }

    pub(super) fn try_take(&self, bytes: usize) -> bool {
        let permits = self.permits_for(bytes);
        let Ok(permit) = self.free.try_acquire_many(permits) else {
            return false;
        };
        permit.forget();
        self.force(bytes - permits as usize);
        true
    }

    pub(super) async fn take(&self, bytes: usize) {
        self.waiters.fetch_add(1, Relaxed);
        let (_waiter, permits) = (Waiter(&self.waiters), self.permits_for(bytes));
        let permit = self.free.acquire_many(permits).await;
        permit.expect("a lane is never closed").forget();
        self.force(bytes - permits as usize);
    }

    /// Requests that can wait leave part of each lane to those that cannot.
    pub(super) fn can_spare(&self, bytes: usize) -> bool {
        self.used() + bytes <= self.most_to_spare()
    }

    /// Waits until the lane can spare the bytes, without holding up those who [take](Self::take).
    pub(super) async fn take_after_others(&self, bytes: usize) {
        if bytes > self.most_to_spare() / 2 {
            // This much might never be spare.
            return self.take(bytes).await;
        }
        self.waiters.fetch_add(1, Relaxed);
        let _waiter = Waiter(&self.waiters);
        let _head = self.deferring.lock().await;
        while !(self.can_spare(bytes) && self.try_take(bytes)) {
            self.freed.notified().await;
        }
    }

    fn most_to_spare(&self) -> usize {
        match self.largest {
            usize::MAX => self.capacity / 4 * 3,
            _ => self.capacity / 2,
        }
    }

    /// Takes the bytes whether or not they are free.
    pub(super) fn force(&self, bytes: usize) {
        if bytes > 0 {
            (self.debt).fetch_add(bytes - self.free.forget_permits(bytes), Relaxed);
        }
    }

    pub(super) fn give_back(&self, bytes: usize) {
        let pay = |debt: usize| (debt > 0).then(|| debt.saturating_sub(bytes));
        let debt = self.debt.try_update(Relaxed, Relaxed, pay).unwrap_or(0);
        self.free.add_permits(bytes.saturating_sub(debt));
        self.freed.notify_one();
    }

    /// Includes what has been put aside for the first waiter.
    pub(super) fn used(&self) -> usize {
        (self.capacity + self.debt.load(Relaxed)).saturating_sub(self.free.available_permits())
    }

    pub(super) fn waiters(&self) -> usize {
        self.waiters.load(Relaxed)
    }

    /// Whoever wants more than the lane has gets it alone, so that the largest request can always run.
    fn permits_for(&self, bytes: usize) -> u32 {
        u32::try_from(bytes.min(self.capacity)).unwrap_or(u32::MAX)
    }
}

impl Drop for Waiter<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}
