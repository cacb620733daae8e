//! Makes the requests that need one key at the same time share one lookup and one compile.

use std::{
    collections::{HashMap, hash_map},
    sync::Arc,
};

use parking_lot::Mutex;
use spvc_driver::Key;
use tokio::sync::SetOnce;

use crate::{
    budget::WhenFull,
    cache::Origin,
    failure::{Failure, Kind},
};

/// The work that is under way, by key. Each piece of it is a flight, with one leader that does the work
/// and any number of followers that wait for it.
pub(super) struct SingleFlight<T>(Arc<Mutex<HashMap<Key, Slot<T>>>>);

pub(super) type FlightResult<T> = Result<(T, Origin), Failure>;

/// Holds `None` if the leader has given up.
type Slot<T> = Arc<SetOnce<Option<FlightResult<T>>>>;

pub(super) enum Role<T> {
    Leader(Leader<T>),
    Follower(Follower<T>),
}

/// Ends its flight when it is dropped. Without a result, the followers have to start over.
pub(super) struct Leader<T> {
    flights: SingleFlight<T>,
    key: Key,
    result: Option<FlightResult<T>>,
}

pub(super) struct Follower<T>(Slot<T>);

impl<T: Clone + Send + Sync + 'static> SingleFlight<T> {
    pub(super) fn new() -> Self {
        Self(Arc::default())
    }

    /// Joins the key's flight, or starts one.
    pub(super) fn enter(&self, key: Key) -> Role<T> {
        match self.0.lock().entry(key) {
            hash_map::Entry::Occupied(flight) => Role::Follower(Follower(flight.get().clone())),
            hash_map::Entry::Vacant(vacant) => {
                vacant.insert(Arc::default());
                Role::Leader(Leader {
                    flights: Self(self.0.clone()),
                    key,
                    result: None,
                })
            }
        }
    }

    /// Waits for the key's flight, and starts one with `work` if there is none. The work runs in its
    /// own task, so it goes on if the client that started it hangs up.
    pub(super) async fn run<F: Future<Output = FlightResult<T>> + Send + 'static>(
        &self,
        key: Key,
        when_full: WhenFull,
        work: impl FnOnce() -> F,
    ) -> FlightResult<T> {
        let leader = loop {
            match self.enter(key) {
                Role::Leader(leader) => break leader,
                Role::Follower(follower) => match follower.wait().await {
                    // The leader was refused a place in the queue, but this request may wait for one.
                    Some(Err(failure))
                        if failure.kind == Kind::Overloaded && when_full == WhenFull::Wait => {}
                    Some(result) => return result,
                    None => {}
                },
            }
        };
        let work = work();
        let task = tokio::spawn(async move {
            let result = work.await;
            leader.finish(result.clone());
            result
        });
        task.await?
    }
}

impl<T> Leader<T> {
    pub(super) fn finish(mut self, result: FlightResult<T>) {
        self.result = Some(result);
    }
}

impl<T> Drop for Leader<T> {
    fn drop(&mut self) {
        // The flight is removed first, so that whoever hears of a failure and asks again gets a new try.
        let slot = self.flights.0.lock().remove(&self.key);
        if let Some(slot) = slot {
            let _ = slot.set(self.result.take());
        }
    }
}

impl<T: Clone> Follower<T> {
    /// `None` if the leader has given up.
    pub(super) async fn wait(self) -> Option<FlightResult<T>> {
        let result = self.0.wait().await.clone()?;
        Some(result.map(|(value, _)| (value, Origin::InFlight)))
    }
}
