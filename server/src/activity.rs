//! Tells when a connection, or the whole server, has had nothing to do for a while.

use std::{
    iter,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

/// Counts work instead of timing it, so that a request pays for no clock and no timer.
#[derive(Default)]
pub(crate) struct Activity {
    under_way: AtomicU64,
    finished: AtomicU64,
    whole: Option<Arc<Activity>>,
}

/// Work that is under way until this is dropped.
pub(crate) struct Busy<'a>(&'a Activity);

impl Activity {
    /// An activity whose work also counts as the work of `whole`.
    pub(crate) fn part_of(whole: Arc<Self>) -> Self {
        Self {
            whole: Some(whole),
            ..Self::default()
        }
    }

    pub(crate) fn busy(&self) -> Busy<'_> {
        for activity in self.and_whole() {
            activity.under_way.fetch_add(1, Relaxed);
        }
        Busy(self)
    }

    /// Notes a piece of work that is already done.
    pub(crate) fn progress(&self) {
        for activity in self.and_whole() {
            activity.finished.fetch_add(1, Relaxed);
        }
    }

    /// A number that changes whenever work ends. `None` while work is under way.
    pub(crate) fn mark(&self) -> Option<u64> {
        (self.under_way.load(Relaxed) == 0).then(|| self.finished.load(Relaxed))
    }

    /// Returns after `span` without work, or up to an eighth later.
    pub(crate) async fn idle_for(&self, span: Duration) {
        const LOOKS: u32 = 8;
        let mut seen = self.finished.load(Relaxed);
        let mut quiet_looks = 0;
        while quiet_looks < LOOKS {
            tokio::time::sleep(span / LOOKS).await;
            let finished = self.finished.load(Relaxed);
            let quiet = finished == seen && self.under_way.load(Relaxed) == 0;
            quiet_looks = if quiet { quiet_looks + 1 } else { 0 };
            seen = finished;
        }
    }

    fn and_whole(&self) -> impl Iterator<Item = &Self> {
        iter::once(self).chain(self.whole.as_deref())
    }
}

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.progress();
        for activity in self.0.and_whole() {
            activity.under_way.fetch_sub(1, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::{Instant, sleep};

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn the_wait_starts_over_after_work_in_any_part() {
        let whole = Arc::new(Activity::default());
        let part = Activity::part_of(whole.clone());
        let start = Instant::now();
        tokio::spawn(async move {
            sleep(Duration::from_millis(7500)).await;
            part.progress();
            sleep(Duration::from_secs(7)).await;
            let _busy = part.busy();
            sleep(Duration::from_secs(100)).await;
        });
        whole.idle_for(Duration::from_secs(8)).await;
        assert_eq!(start.elapsed(), Duration::from_secs(115 + 8));
    }
}
