//! How long to wait for a store, so that a slow one costs a request little on average.

use std::time::Duration;

use parking_lot::Mutex;

/// How many lookups' allowances can be saved up for one slow lookup.
const SAVED_LOOKUPS: u32 = 6;

/// Each lookup earns an allowance of time and spends what it waits. When the savings are gone, the
/// store is given up on, until it is seen to answer within the allowance again.
pub(super) struct Patience {
    allowance: Duration,
    /// `None` while the store is given up on.
    savings: Mutex<Option<Duration>>,
}

impl Patience {
    pub(super) fn new(allowance: Duration) -> Self {
        Self {
            allowance,
            savings: Mutex::new(Some(allowance * SAVED_LOOKUPS)),
        }
    }

    pub(super) fn allowance(&self) -> Duration {
        self.allowance
    }

    /// How long a lookup may wait, if it should be made at all.
    pub(super) fn limit(&self) -> Option<Duration> {
        Some((*self.savings.lock())? + self.allowance)
    }

    /// Notes a lookup's wait. False if there was not that much time to spend.
    pub(super) fn spend(&self, waited: Duration) -> bool {
        let mut savings = self.savings.lock();
        let Some(savings) = savings.as_mut() else {
            return true;
        };
        let left = (*savings + self.allowance).checked_sub(waited);
        *savings = (left.unwrap_or_default()).min(self.allowance * SAVED_LOOKUPS);
        left.is_some()
    }

    /// True for the one caller that ended the store's use.
    pub(super) fn give_up(&self) -> bool {
        self.savings.lock().take().is_some()
    }

    pub(super) fn restore(&self) {
        *self.savings.lock() = Some(self.allowance * SAVED_LOOKUPS);
    }
}
