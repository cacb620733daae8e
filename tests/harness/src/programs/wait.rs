//! Waits for something that another process does.

use std::{
    thread,
    time::{Duration, Instant},
};

/// How long a test waits before it fails. This catches hangs, so it is long enough for a busy machine.
pub const WAIT_LIMIT: Duration = Duration::from_secs(60);

/// Calls `ready` until it gives a value. `what` completes the message "gave up waiting until".
pub fn wait_until<T>(what: &str, mut ready: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = ready() {
            return value;
        }
        assert!(start.elapsed() < WAIT_LIMIT, "gave up waiting until {what}");
        // The first pauses are short, so that a benchmark can time a short wait.
        thread::sleep((start.elapsed() / 20).min(Duration::from_millis(10)));
    }
}
