//! Keeps the content of includes in the memory tier, so that a client can send a hash in its place.

use std::sync::Arc;

use spvc_driver::{Include, Key};

use super::{REQUEST_BYTES, Service};
use crate::{cache::Entry, failure::Failure};

/// Starts an include's entry, so that it cannot be taken for a module.
const TAG: &[u8] = b"text";

impl Service {
    /// Stores the content that the request has, and fills in from the cache the content that it lacks.
    /// Gives how many bytes came from the cache.
    pub(super) fn exchange_includes(&self, includes: &mut [Include]) -> Result<usize, Failure> {
        let (mut size, mut cached) = (0, 0);
        for include in includes {
            let key = Key::of(&[("include", Key(include.hash).to_string())]);
            match self.cache.get_from_memory(key) {
                Some(entry) => {
                    include.content = entry.payload().slice(TAG.len()..);
                    cached += include.content.len();
                }
                None if include.lacks_content() => {}
                None => {
                    let entry = Entry::tagged(key, TAG, &include.content);
                    self.cache.put_in_memory(key, &Arc::new(entry));
                }
            }
            size += include.content.len();
        }
        Failure::check_size("the content of the includes", size, REQUEST_BYTES)?;
        Ok(cached)
    }
}
