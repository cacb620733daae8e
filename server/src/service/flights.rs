//! Makes the requests for one key at one time share one lookup and one compile.

use std::{
    collections::{HashMap, hash_map},
    sync::Arc,
};

use parking_lot::Mutex;
use tokio::sync::SetOnce;

use crate::{
    cache::Origin,
    failure::{Failure, Kind},
    key::Key,
    pipeline::{Note, Outcome, Refusal},
    workers::WhenFull,
};

pub(super) type Landing<T> = Result<(T, Origin), Unbuilt>;

/// Each asker finds the places of refusals and notes in its own source.
#[derive(Clone)]
pub(super) enum Unbuilt {
    Refused(Arc<[Refusal]>),
    Untranslated(Arc<[Note]>),
    Failed(Failure),
}

#[derive(Clone)]
pub(super) struct Flights<T>(Arc<Mutex<HashMap<Key, Awaited<T>>>>);

type Awaited<T> = Arc<SetOnce<Landing<T>>>;

/// Ends a flight when its task does, however that comes about.
struct Ending<T>(Flights<T>, Key, Option<Landing<T>>);

impl<T: Clone + Send + Sync + 'static> Flights<T> {
    pub(super) fn new() -> Self {
        Self(Arc::default())
    }

    /// Waits for the key's flight, starting `flight` if there is none. It runs in its own task, so
    /// it goes on when its first asker hangs up.
    pub(super) async fn join<F: Future<Output = Landing<T>> + Send + 'static>(
        &self,
        key: Key,
        when_full: WhenFull,
        flight: impl Fn() -> F,
    ) -> Landing<T> {
        loop {
            match self.join_once(key, flight()).await {
                // It was the flight of another asker, who would not wait.
                Err(Unbuilt::Failed(failure))
                    if failure.kind == Kind::Overloaded && when_full == WhenFull::Wait => {}
                landing => return landing,
            }
        }
    }

    async fn join_once(
        &self,
        key: Key,
        flight: impl Future<Output = Landing<T>> + Send + 'static,
    ) -> Landing<T> {
        let (landing, first) = match self.0.lock().entry(key) {
            hash_map::Entry::Occupied(under_way) => (under_way.get().clone(), false),
            hash_map::Entry::Vacant(none) => (none.insert(Arc::default()).clone(), true),
        };
        if !first {
            drop(flight);
            let (found, _) = landing.wait().await.clone()?;
            return Ok((found, Origin::InFlight));
        }
        let ending = Ending(self.clone(), key, None);
        tokio::spawn(async move { ending.with(flight.await) });
        landing.wait().await.clone()
    }
}

impl<T> Ending<T> {
    fn with(mut self, landing: Landing<T>) {
        self.2 = Some(landing);
    }
}

impl<T> Drop for Ending<T> {
    fn drop(&mut self) {
        let Self(Flights(flights), key, landing) = self;
        let landing = (landing.take())
            .unwrap_or_else(|| Err(Kind::Internal.because("a compile's task was lost").into()));
        // Removed first, so that whoever hears of a failure and asks again gets a new try.
        let waiting = flights.lock().remove(key);
        if let Some(waiting) = waiting {
            let _ = waiting.set(landing);
        }
    }
}

impl Unbuilt {
    /// What a worker's outcome means when it is not the one that was wanted.
    pub(super) fn of(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Refused(refusals) => Self::Refused(refusals.into()),
            Outcome::Translated { notes, .. } => Self::Untranslated(notes.into()),
            Outcome::Failed(kind, detail) => kind.because(detail).into(),
            Outcome::Validated(..) => Kind::Internal.because("a worker did the wrong job").into(),
        }
    }

    /// For an asker who has dealt with the kinds that have places in its language.
    pub(super) fn into_failure(self) -> Failure {
        match self {
            Self::Failed(failure) => failure,
            _ => Kind::Internal.because("a compile was refused in another language's terms"),
        }
    }
}

impl From<Failure> for Unbuilt {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}
