use std::time::Duration;

use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::time::sleep;

use super::*;

const SLOW: Duration = Duration::from_secs(1);
const QUICK: Duration = Duration::from_millis(1);

fn queue(workers: usize, most_waiting: usize) -> &'static Queue {
    Box::leak(Box::new(Queue::new(
        workers,
        most_waiting,
        Gauge::default(),
    )))
}

fn single(client: ClientId) -> Requester {
    let when_full = WhenFull::Refuse;
    Requester { client, when_full }
}

/// Runs a job that takes `time`, and gives how long it waited.
async fn run(
    queue: &Queue,
    requester: Requester,
    bytes: usize,
    time: Duration,
) -> Result<Duration, Failure> {
    let start = Instant::now();
    let _turn = queue.join(requester, bytes)?.wait().await?;
    let waited = start.elapsed();
    sleep(time).await;
    Ok(waited)
}

fn flood(queue: &'static Queue, bytes: usize, client: fn(u128) -> ClientId) {
    for number in 0..1000 {
        tokio::spawn(run(queue, single(client(number)), bytes, SLOW));
    }
}

#[tokio::test(start_paused = true)]
async fn a_thousand_slow_jobs_hold_up_another_clients_for_one_job_at_most() {
    let floods: [(_, fn(u128) -> _); _] = [
        (100, |number| [1, number, number]),
        (100, |number| [0, 1, number + 1]),
        (100, |_| [0, 0, 1]),
        // Only the size tells these from the other client's.
        (30_000, |number| [0, 0, number + 1]),
    ];
    for (bytes, client) in floods {
        for workers in [1, 4] {
            let queue = queue(workers, 512);
            flood(queue, bytes, client);
            for _ in 0..5 {
                sleep(SLOW * 3 / 2).await;
                flood(queue, bytes, client);
                sleep(QUICK).await;
                let waited = run(queue, single([0, 0, 0]), 1000, QUICK).await.unwrap();
                assert!(waited <= SLOW, "{:?} {workers}: {waited:?}", client(7));
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn clients_share_the_time_and_not_the_number_of_jobs() {
    for workers in [1, 4] {
        let (queue, start) = (queue(workers, 5000), Instant::now());
        flood(queue, 100, |_| [0, 0, 1]);
        let job = |_| run(queue, single([0, 0, 2]), 100, 20 * QUICK);
        let quick: FuturesUnordered<_> = (0..1000).map(job).collect();
        assert!(quick.all(async |it| it.is_ok()).await);
        let fair = 2 * 1000 * 20 * QUICK / workers as u32;
        assert!(
            start.elapsed().abs_diff(fair) < fair / 5,
            "{:?}",
            start.elapsed()
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_large_job_is_not_starved_by_small_ones() {
    let queue = queue(1, 512);
    for connection in 0..4 {
        tokio::spawn(async move {
            for number in 0.. {
                let client = [0, 0, 4 * number + connection + 1];
                run(queue, single(client), 100, QUICK).await.unwrap();
            }
        });
    }
    sleep(SLOW).await;
    let waited = run(queue, single([0, 0, 0]), 400_000, QUICK).await.unwrap();
    assert!(waited < 2 * SLOW, "{waited:?}");
}

#[tokio::test]
async fn a_ticket_frees_its_place_however_it_ends() {
    let (queue, mut random) = (queue(2, 3), fastrand::Rng::with_seed(1));
    let mut tickets = Vec::new();
    for _ in 0..5000 {
        let requester = Requester {
            client: [(); 3].map(|()| random.u128(..2)),
            when_full: random.choice([WhenFull::Refuse, WhenFull::Wait]).unwrap(),
        };
        tickets.extend(queue.join(requester, random.usize(..50_000)));
        if tickets.len() > random.usize(..20) {
            tickets.swap_remove(random.usize(..tickets.len()));
        }
    }
    drop(tickets);
    let state = queue.0.lock();
    assert_eq!((state.free_workers, state.free_places), (2, 5));
    assert_eq!(state.length.get(), 0);
}
