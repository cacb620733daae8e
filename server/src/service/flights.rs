//! Makes the requests for one key at one time share one lookup and one compile.

use std::{
    collections::{HashMap, hash_map},
    sync::Arc,
};

use parking_lot::Mutex;
use tokio::sync::SetOnce;

use crate::{
    cache::{Entry, Origin},
    failure::{Failure, Kind},
    key::Key,
    pipeline::Refusal,
};

pub(super) type Landing = Result<(Arc<Entry>, Origin), Unbuilt>;

#[derive(Clone)]
pub(super) enum Unbuilt {
    /// Each asker finds the places in its own source.
    Refused(Arc<[Refusal]>),
    Failed(Failure),
}

#[derive(Clone, Default)]
pub(super) struct Flights(Arc<Mutex<HashMap<Key, Arc<SetOnce<Landing>>>>>);

/// Ends a flight when its task does, however that comes about.
struct Ending(Flights, Key, Option<Landing>);

impl Flights {
    /// Waits for the key's flight, starting `flight` if there is none. It runs in its own task, so
    /// it goes on when its first asker hangs up.
    pub(super) async fn join(
        &self,
        key: Key,
        flight: impl Future<Output = Landing> + Send + 'static,
    ) -> Landing {
        let (landing, first) = match self.0.lock().entry(key) {
            hash_map::Entry::Occupied(under_way) => (under_way.get().clone(), false),
            hash_map::Entry::Vacant(none) => (none.insert(Arc::default()).clone(), true),
        };
        if !first {
            drop(flight);
            let (entry, _) = landing.wait().await.clone()?;
            return Ok((entry, Origin::InFlight));
        }
        let ending = Ending(self.clone(), key, None);
        tokio::spawn(async move { ending.with(flight.await) });
        landing.wait().await.clone()
    }
}

impl Ending {
    fn with(mut self, landing: Landing) {
        self.2 = Some(landing);
    }
}

impl Drop for Ending {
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

impl From<Failure> for Unbuilt {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}
