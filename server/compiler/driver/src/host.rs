//! How a job that is under way consults the cache.
//!
//! Two sources often differ only in what their front end drops, such as a function that nothing calls.
//! They then share the optimizer and the validator, which take most of the time. But that is known only
//! in the middle of the job, once the front end has run. So the session stops there and asks its host.
//! The module stays in the worker meanwhile, and the job queues for a worker only once.

use serde::{Deserialize, Serialize};

use crate::{Built, CacheKey, Remarks};

/// Whoever runs a [`Session`](crate::Session), and owns the cache.
pub trait Host {
    fn look_up(&mut self, query: Query) -> Lookup;
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Query {
    pub key: CacheKey,
    /// The front end's remarks, if it has run. With a module's key, they are all that the host needs
    /// to finish a [`Session::build`](crate::Session::build) from its cache.
    pub remarks: Remarks,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Lookup {
    Hit(Built),
    Miss,
    /// The host has no more use for the job, which fails with
    /// [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled).
    Cancel,
}
