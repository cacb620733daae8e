//! An entry as every tier stores it: a tag with the format's version, a checksum, and the payload.

use std::sync::{Weak, atomic::AtomicU64};

use bytes::Bytes;
use parking_lot::Mutex;
use spvc_driver::Key;

use crate::budget::Lease;

/// The format's version is part of every folder's and key's name, so that formats never mix.
pub(super) const FORMAT: &str = "v1";
/// No server writes a larger entry, so no more than this is read from a store.
pub(super) const MAX_ENTRY_BYTES: u64 = 256 << 20;

const TAG: &[u8] = b"spvc\x01\0\0\0";
const HEADER_BYTES: usize = TAG.len() + blake3::OUT_LEN;

pub(crate) struct Entry {
    stored: Bytes,
    /// The value of `Cache::disk_written` when this entry's file was last touched.
    pub(super) touched_at: AtomicU64,
    /// The replies that send a large entry share its bytes, and so they share one lease on them.
    pub(crate) lease: Mutex<Weak<Lease>>,
}

impl Entry {
    pub(crate) fn new(key: Key, payload: &[u8]) -> Self {
        Self::tagged(key, &[], payload)
    }

    /// An entry whose payload is `tag` and then `content`.
    pub(crate) fn tagged(key: Key, tag: &[u8], content: &[u8]) -> Self {
        let mut stored = [TAG, &[0; blake3::OUT_LEN], tag, content].concat();
        // The hash is keyed, so that an entry which is copied to another key counts as damaged.
        let checksum = blake3::keyed_hash(&key.0, &stored[HEADER_BYTES..]);
        stored[TAG.len()..HEADER_BYTES].copy_from_slice(checksum.as_bytes());
        Self {
            stored: stored.into(),
            touched_at: AtomicU64::new(0),
            lease: Mutex::default(),
        }
    }

    /// `None` unless `stored` is exactly what was written for this key.
    pub(super) fn verify(key: Key, stored: &[u8]) -> Option<Self> {
        let entry = Self::new(key, stored.get(HEADER_BYTES..)?);
        (entry.stored[..HEADER_BYTES] == stored[..HEADER_BYTES]).then_some(entry)
    }

    pub(crate) fn payload(&self) -> Bytes {
        self.stored.slice(HEADER_BYTES..)
    }

    pub(crate) fn checksum(&self) -> [u8; blake3::OUT_LEN] {
        let checksum = &self.stored[TAG.len()..HEADER_BYTES];
        checksum.try_into().expect("the header ends with a hash")
    }

    pub(crate) fn size(&self) -> usize {
        self.stored.len()
    }

    pub(super) fn stored(&self) -> &Bytes {
        &self.stored
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_damage_and_any_other_key_is_noticed() {
        let key = Key([1; 32]);
        let stored = Entry::new(key, b"a module").stored().to_vec();
        assert_eq!(Entry::verify(key, &stored).unwrap().payload(), "a module");
        assert!(Entry::verify(Key([2; 32]), &stored).is_none());
        for at in 0..stored.len() {
            let mut flipped = stored.clone();
            flipped[at] ^= 1;
            assert!(Entry::verify(key, &flipped).is_none());
            assert!(Entry::verify(key, &stored[..at]).is_none());
        }
    }
}
