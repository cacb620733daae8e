//! The daemon's memory budget, on which everything in flight draws.
//!
//! The budget is divided into shares, one for each stage of a request, so that a flood at one stage leaves
//! the others working. A request holds a [`Lease`] on a share for as long as it holds the memory.
//!
//! A request may wait without a time limit only for a share that comes after all those that it holds, in the
//! order of [`Budget`]'s fields. So no two requests wait for each other.

mod lane;
mod share;
#[cfg(test)]
mod tests;

pub(crate) use self::share::{Lease, Share};

pub(crate) struct Budget {
    /// Each connection's buffers, and each of its streams.
    pub(crate) connections: Share,
    /// Requests, from their first byte until they hit or become a job.
    pub(crate) uploads: Share,
    /// Jobs and their parsed sources, until they are answered.
    pub(crate) jobs: Share,
    /// Modules and texts, from when a worker or a store gives them until the client has read them.
    pub(crate) replies: Share,
    /// What is needed only while a thread works, or a job is written to a worker.
    pub(crate) scratch: Share,
    /// Entries on their way to the disk, and to the shared store. Nothing waits for these two.
    pub(crate) disk_writes: Share,
    pub(crate) shared_writes: Share,
}

/// What becomes of a request when the server has too much to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WhenFull {
    Refuse,
    /// This is for callers that bound their own number of jobs, as a batch does.
    Wait,
}

impl Budget {
    /// The budget lasts as long as the process, so that a lease needs no reference count.
    pub(crate) fn new(bytes: usize) -> &'static Self {
        let fortieths = |count: usize| bytes / 40 * count;
        Box::leak(Box::new(Self {
            connections: Share::undivided("connections", fortieths(12)),
            uploads: Share::new("uploads", fortieths(7)),
            jobs: Share::new("jobs", fortieths(8)),
            replies: Share::new("replies", fortieths(6)),
            scratch: Share::new("scratch", fortieths(5)),
            disk_writes: Share::undivided("disk_writes", fortieths(1)),
            shared_writes: Share::undivided("shared_writes", fortieths(1)),
        }))
    }

    pub(crate) fn shares(&self) -> [&Share; 7] {
        [
            &self.connections,
            &self.uploads,
            &self.jobs,
            &self.replies,
            &self.scratch,
            &self.disk_writes,
            &self.shared_writes,
        ]
    }
}
