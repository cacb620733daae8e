//! A circuit breaker that bounds the average time for which lookups wait for a store.

use std::time::Duration;

use parking_lot::Mutex;

/// How many lookups' allowances can be saved up for one slow lookup.
const SAVED_LOOKUPS: u32 = 6;

/// Each lookup earns an allowance of time and spends what it waits. When the savings are gone, the
/// breaker trips, and the store is left out until it answers within the allowance again.
pub(super) struct CircuitBreaker {
    allowance: Duration,
    /// `None` while the breaker is tripped.
    savings: Mutex<Option<Duration>>,
}

impl CircuitBreaker {
    pub(super) fn new(allowance: Duration) -> Self {
        Self {
            allowance,
            savings: Mutex::new(Some(allowance * SAVED_LOOKUPS)),
        }
    }

    pub(super) fn allowance(&self) -> Duration {
        self.allowance
    }

    /// How long a lookup may wait, or `None` if the breaker is tripped.
    pub(super) fn limit(&self) -> Option<Duration> {
        Some((*self.savings.lock())? + self.allowance)
    }

    /// Takes a lookup's wait from the savings. Returns false if they did not cover it.
    pub(super) fn spend(&self, waited: Duration) -> bool {
        let mut savings = self.savings.lock();
        let Some(savings) = savings.as_mut() else {
            return true;
        };
        let left = (*savings + self.allowance).checked_sub(waited);
        *savings = (left.unwrap_or_default()).min(self.allowance * SAVED_LOOKUPS);
        left.is_some()
    }

    /// Returns false if the breaker was tripped already.
    pub(super) fn trip(&self) -> bool {
        self.savings.lock().take().is_some()
    }

    pub(super) fn reset(&self) {
        *self.savings.lock() = Some(self.allowance * SAVED_LOOKUPS);
    }
}
