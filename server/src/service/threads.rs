//! Runs the daemon's own heavy work where it holds up no hit.

use std::sync::Arc;

use spvc_driver::catch_panic;
use tokio::sync::Semaphore;

use crate::{budget::Share, failure::Failure, workers};

/// Work on this much input takes less time than a trip to another thread would add.
const INLINE_BYTES: usize = 8 << 10;

pub(crate) struct Threads {
    /// A permit for each piece of work that may run at once.
    cores: Arc<Semaphore>,
    scratch: &'static Share,
}

/// What a piece of work takes.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    /// Its time, as the bytes of source that take as long to parse.
    pub(crate) time: usize,
    /// The bytes that it needs while it runs, beyond those that its caller has a lease for.
    pub(crate) memory: usize,
}

impl Effort {
    /// Stands for work that can take long however small its input is, such as preprocessing.
    pub(crate) const UNKNOWN_TIME: usize = usize::MAX;

    pub(crate) fn time(time: usize) -> Self {
        Self { time, memory: 0 }
    }
}

impl Threads {
    pub(super) fn new(scratch: &'static Share) -> Self {
        let cores = Arc::new(Semaphore::new(workers::cores()));
        Self { cores, scratch }
    }

    /// Runs small work on the spot, and large work on another thread.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        effort: Effort,
        work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
    ) -> Result<T, Failure> {
        if effort.time <= INLINE_BYTES {
            return catch_panic(work);
        }
        // This is boxed, so that small work does not have to move its state around.
        Box::pin(async move {
            let memory = self.scratch.take(effort.memory).await;
            let core = self.cores.clone().acquire_owned().await;
            let work = move || {
                let _held = (memory, core);
                catch_panic(work)
            };
            tokio::task::spawn_blocking(work).await?
        })
        .await
    }
}
