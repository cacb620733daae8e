use std::collections::HashMap;

use super::*;
use crate::metrics::Metrics;

const KEY: Key = Key([7; 32]);
const ALLOWANCE: Duration = Duration::from_millis(40);

/// A store whose reads and writes take a set time.
#[derive(Default)]
struct Slow {
    delay: Mutex<Duration>,
    entries: Mutex<HashMap<Key, Bytes>>,
}

#[async_trait]
impl Store for Slow {
    async fn get(&self, key: Key) -> Result<Option<Bytes>> {
        let delay = *self.delay.lock();
        sleep(delay).await;
        Ok(self.entries.lock().get(&key).cloned())
    }

    async fn put(&self, key: Key, stored: Bytes) -> Result<()> {
        self.get(key).await?;
        self.entries.lock().insert(key, stored);
        Ok(())
    }

    async fn remove(&self, key: Key) -> Result<bool> {
        Ok(self.entries.lock().remove(&key).is_some())
    }
}

/// A tier that holds `KEY`, and whose store has then become this slow.
async fn tier(delay_ms: u64) -> (Arc<Tier>, Arc<Slow>) {
    let (store, metrics) = (Arc::new(Slow::default()), Metrics::new());
    let breaker = CircuitBreaker::new(ALLOWANCE);
    let (counters, stage) = (metrics.shared, metrics.stages.shared);
    let tier = Tier::start(store.clone(), true, breaker, counters, stage);
    tier.put(KEY, &Entry::new(KEY, b"module"));
    tier.flush().await;
    *store.delay.lock() = Duration::from_millis(delay_ms);
    (tier, store)
}

#[tokio::test(start_paused = true)]
async fn no_store_costs_a_request_50_ms_on_average() {
    for delay_ms in [0, 39, 45, 60, 200, 279, 1000, 3_600_000] {
        for pause in [Duration::ZERO, Duration::from_secs(10)] {
            let (tier, _) = tier(delay_ms).await;
            let (mut waited, mut hits) = (Duration::ZERO, 0);
            for _ in 0..30 {
                let start = time::Instant::now();
                hits += u32::from(tier.get(KEY).await.is_some());
                waited += start.elapsed();
                sleep(pause).await;
            }
            assert!(waited / 30 < Duration::from_millis(50), "{delay_ms} ms");
            assert_eq!(hits == 30, delay_ms <= 45, "{delay_ms} ms");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn one_slow_lookup_is_waited_for() {
    let (tier, store) = tier(0).await;
    for delay_ms in [250, 1, 1, 1, 1, 1, 1, 250] {
        *store.delay.lock() = Duration::from_millis(delay_ms);
        assert!(tier.get(KEY).await.is_some());
    }
}

#[tokio::test(start_paused = true)]
async fn a_store_that_recovers_is_used_again() {
    let (tier, store) = tier(3_600_000).await;
    assert!(tier.get(KEY).await.is_none());
    assert!(tier.get(KEY).await.is_none());
    let metrics = &tier.metrics;
    assert_eq!((metrics.errors.get(), metrics.skipped.get()), (1, 1));
    assert_eq!(metrics.up.get(), 0);
    *store.delay.lock() = Duration::ZERO;
    sleep(2 * PROBE_INTERVAL).await;
    assert!(tier.get(KEY).await.is_some());
    assert_eq!(metrics.up.get(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_purge_outlasts_a_write_that_is_on_its_way() {
    let (tier, store) = tier(500).await;
    tier.put(KEY, &Entry::new(KEY, b"module"));
    assert!(tier.remove(KEY).await.unwrap());
    sleep(BACKGROUND_LIMIT).await;
    assert!(store.entries.lock().is_empty());
}

#[tokio::test(start_paused = true)]
async fn writes_to_a_hung_store_do_not_pile_up() {
    let (tier, _) = tier(3_600_000).await;
    let entry = Entry::new(KEY, &vec![0; 1 << 20]);
    for _ in 0..200 {
        tier.put(KEY, &entry);
    }
    assert_eq!(tier.metrics.skipped.get(), 200 - 127);
}
