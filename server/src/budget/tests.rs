use futures_util::FutureExt;

use super::*;
use crate::failure::Kind;

const MIB: usize = 1 << 20;

/// Its lanes have 1, 1 and 6 MiB.
fn share() -> &'static Share {
    &Budget::new(40 * MIB).jobs
}

#[tokio::test(start_paused = true)]
async fn large_leases_leave_room_for_small_ones() {
    let share = share();
    let _large = share.try_take(6 * MIB).unwrap();
    let refused = share.admit(MIB, WhenFull::Refuse).await;
    assert_eq!(refused.err().unwrap().kind, Kind::Overloaded);
    let medium: Vec<_> = std::iter::from_fn(|| share.try_take(MIB / 4)).collect();
    assert_eq!(medium.len(), 4);
    assert!(share.try_take(1000).is_some());
}

#[tokio::test]
async fn a_lease_larger_than_its_lane_runs_alone_and_is_not_overtaken() {
    let share = share();
    let earlier = share.try_take(MIB).unwrap();
    let mut huge = Box::pin(share.take(100 * MIB));
    assert!(huge.as_mut().now_or_never().is_none());
    assert!(earlier.is_wanted() && share.try_take(MIB).is_none());
    drop(earlier);
    let mut huge = huge.await;
    assert_eq!((share.used(), share.waiters()), (100 * MIB, 0));
    huge.resize(6 * MIB);
    assert!(share.try_take(MIB).is_none());
    huge.resize(5 * MIB);
    assert!(share.try_take(MIB).is_some());
}

#[test]
fn batches_leave_part_of_each_lane() {
    let share = share();
    let batches: Vec<_> = std::iter::from_fn(|| share.try_admit(1024, WhenFull::Wait)).collect();
    assert_eq!(batches.len(), 512 + 512 + 4608);
    let mut waiting = Box::pin(share.admit(MIB, WhenFull::Wait));
    assert!(waiting.as_mut().now_or_never().is_none());
    assert!(share.try_admit(MIB, WhenFull::Refuse).is_some());
    assert!(share.try_admit(1024, WhenFull::Refuse).is_some());
    drop(batches);
    assert!(waiting.now_or_never().is_some_and(|lease| lease.is_ok()));
}

#[test]
fn every_byte_comes_back() {
    let (share, mut random) = (share(), fastrand::Rng::with_seed(1));
    let (mut leases, mut waiting) = (Vec::<Lease>::new(), Vec::new());
    for _ in 0..20_000 {
        let limit = 1 << random.u32(..24);
        let (bytes, some) = (random.usize(..limit), random.usize(..30));
        match (random.u8(..8), leases.get_mut(some)) {
            (0, _) => leases.extend(share.try_take(bytes)),
            (1, _) => leases.push(share.force(bytes)),
            (2, Some(lease)) => lease.resize(bytes),
            (3, Some(lease)) => assert!(!lease.try_resize(bytes) || lease.bytes() == bytes),
            (4, _) => {
                let mut wait = Box::pin(share.take(bytes));
                match wait.as_mut().now_or_never() {
                    Some(lease) => leases.push(lease),
                    None => waiting.push(wait),
                }
            }
            (5, _) => waiting.clear(),
            (_, Some(_)) => drop(leases.swap_remove(some)),
            (_, None) => {}
        }
        if waiting.is_empty() {
            assert_eq!(share.used(), leases.iter().map(Lease::bytes).sum::<usize>());
        }
    }
    drop((leases, waiting));
    assert_eq!((share.used(), share.waiters()), (0, 0));
    assert!(share.try_take(6 * MIB).is_some());
}
