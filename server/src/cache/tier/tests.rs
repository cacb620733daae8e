use std::collections::HashMap;

use async_trait::async_trait;

use super::*;
use crate::{budget::Budget, metrics::Metrics};

const KEY: Key = Key([7; 32]);
const ALLOWANCE: Duration = Duration::from_millis(40);

/// A store whose reads and writes take a set time.
#[derive(Default)]
struct Slow {
    delay: Mutex<Duration>,
    entries: Mutex<HashMap<Key, Bytes>>,
}

impl Slow {
    async fn wait(&self) {
        let delay = *self.delay.lock();
        sleep(delay).await;
    }
}

#[async_trait]
impl Store for Slow {
    async fn get(&self, key: Key, _: Room) -> Result<Option<Bytes>> {
        self.wait().await;
        Ok(self.entries.lock().get(&key).cloned())
    }

    async fn put(&self, key: Key, stored: Bytes) -> Result<()> {
        self.wait().await;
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
    let budget = Budget::new(320 << 20);
    let (reads, writes) = (&budget.replies, Some(&budget.shared_writes));
    let tier = Tier::start(store.clone(), reads, writes, breaker, counters, stage);
    tier.put(KEY, &Entry::new(KEY, b"module").into());
    tier.flush().await;
    *store.delay.lock() = Duration::from_millis(delay_ms);
    (tier, store)
}

async fn has_key(tier: &Arc<Tier>) -> bool {
    tier.get(KEY, WhenFull::Wait).await.unwrap().is_some()
}

#[tokio::test(start_paused = true)]
async fn no_store_costs_a_request_50_ms_on_average() {
    for delay_ms in [0, 39, 45, 60, 200, 279, 1000, 3_600_000] {
        for pause in [Duration::ZERO, Duration::from_secs(10)] {
            let (tier, _) = tier(delay_ms).await;
            let (mut waited, mut hits) = (Duration::ZERO, 0);
            for _ in 0..30 {
                let start = time::Instant::now();
                hits += u32::from(has_key(&tier).await);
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
        assert!(has_key(&tier).await);
    }
}

#[tokio::test(start_paused = true)]
async fn a_store_that_recovers_is_used_again() {
    let (tier, store) = tier(3_600_000).await;
    assert!(!has_key(&tier).await);
    assert!(!has_key(&tier).await);
    let metrics = &tier.metrics;
    assert_eq!((metrics.errors.get(), metrics.skipped.get()), (1, 1));
    assert_eq!(metrics.up.get(), 0);
    *store.delay.lock() = Duration::ZERO;
    sleep(2 * PROBE_INTERVAL).await;
    assert!(has_key(&tier).await);
    assert_eq!(metrics.up.get(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_purge_outlasts_a_write_that_is_on_its_way() {
    let (tier, store) = tier(500).await;
    tier.put(KEY, &Entry::new(KEY, b"module").into());
    assert!(tier.remove(KEY).await.unwrap());
    sleep(BACKGROUND_LIMIT).await;
    assert!(store.entries.lock().is_empty());
}

#[tokio::test(start_paused = true)]
async fn writes_past_the_budget_are_made_only_of_what_is_still_cached() {
    let (tier, store) = tier(100).await;
    let mut cached = Vec::new();
    for number in 10..210 {
        let entry = Arc::new(Entry::new(KEY, &vec![0; 1 << 20]));
        tier.put(Key([number; 32]), &entry);
        cached.extend((number >= 150).then_some(entry));
    }
    tier.flush().await;
    assert_eq!(store.entries.lock().len(), 1 + 7 + 60);
    assert_eq!(tier.metrics.skipped.get(), 200 - 7 - 60);
}

#[tokio::test(start_paused = true)]
async fn a_read_waits_for_room_and_the_store_is_not_blamed() {
    let (tier, _) = tier(1).await;
    let others: Vec<_> = [Share::SMALL, 1]
        .map(|bytes| std::iter::from_fn(|| tier.reads.try_take(bytes)).collect::<Vec<_>>())
        .into();
    assert!(tier.get(KEY, WhenFull::Refuse).await.is_err());
    tokio::spawn(async {
        sleep(Duration::from_secs(60)).await;
        drop(others);
    });
    assert!(has_key(&tier).await);
    assert_eq!((tier.metrics.errors.get(), tier.metrics.up.get()), (0, 1));
}
