//! Bounds the memory and the cores that requests take in the daemon itself.

use std::sync::Arc;

use spvc_driver::catch_panic;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{Caller, REQUEST_BYTES};
use crate::{
    failure::{Failure, Kind},
    workers::{self, WhenFull},
};

/// The most bytes that the server holds for requests that no shortcut has answered.
const MAX_HELD_BYTES: usize = 4 * REQUEST_BYTES;
/// A request counts as at least this many bytes, which also bounds the number of requests.
const MIN_HELD_BYTES: usize = 16 << 10;
/// Work on this much input takes less time than a trip to another thread would add.
const INLINE_BYTES: usize = 8 << 10;
/// Stands for work that can take long however small its input is, such as preprocessing.
pub(super) const UNKNOWN_SIZE: usize = usize::MAX;

pub(crate) struct Budget {
    held_bytes: Arc<Semaphore>,
    /// A permit for each large input that may be worked on at once.
    cores: Arc<Semaphore>,
}

impl Budget {
    pub(super) fn new() -> Self {
        Self {
            held_bytes: Arc::new(Semaphore::new(MAX_HELD_BYTES)),
            cores: Arc::new(Semaphore::new(workers::cores())),
        }
    }

    /// Like [`Self::work_on`], for input that the server has yet to accept.
    pub(crate) async fn work_for<T: Send + 'static>(
        &self,
        caller: &Caller,
        size: usize,
        work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        if size <= INLINE_BYTES {
            return catch_panic(work);
        }
        let _busy = caller.activity.busy();
        let _held = self.hold(size, WhenFull::Refuse).await?;
        self.work_on(size, work).await
    }

    /// Runs work whose time grows with `size`. Large work goes to another thread, so that it holds up
    /// no hit.
    pub(crate) async fn work_on<T: Send + 'static>(
        &self,
        size: usize,
        work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        if size <= INLINE_BYTES {
            return catch_panic(work);
        }
        let core = self.cores.clone().acquire_owned().await;
        let work = move || {
            let _core = core;
            catch_panic(work)
        };
        tokio::task::spawn_blocking(work).await?
    }

    pub(super) async fn hold(
        &self,
        size: usize,
        when_full: WhenFull,
    ) -> Result<OwnedSemaphorePermit, Failure> {
        let size = size.clamp(MIN_HELD_BYTES, REQUEST_BYTES) as u32;
        let held_bytes = self.held_bytes.clone();
        let permit = match when_full {
            WhenFull::Refuse => held_bytes.try_acquire_many_owned(size).ok(),
            WhenFull::Wait => held_bytes.acquire_many_owned(size).await.ok(),
        };
        permit.ok_or_else(|| Kind::Overloaded.because("too much source is waiting to be compiled"))
    }
}
