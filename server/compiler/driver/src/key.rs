//! Cache keys.

use std::{fmt, ops::Deref};

use serde::{Deserialize, Serialize};

/// A BLAKE3 hash of everything that decides the bytes of one cache entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Key(pub [u8; 32]);

/// One input of a key: its name and its value, in canonical form.
pub type KeyPart = (&'static str, String);

/// Where a job's result is cached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CacheKey {
    /// The key of a [`CachedModule`](crate::CachedModule). KIR and binary SPIR-V have one at once.
    /// The other languages have one only after their front end has run.
    Module(Key),
    /// The key of a reduced source, under which a [`SourceRecord`](crate::SourceRecord) is cached.
    Source(Key),
}

impl Key {
    pub fn of(parts: &[KeyPart]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for text in parts.iter().flat_map(|(name, value)| [*name, value]) {
            hasher.update(&(text.len() as u64).to_le_bytes());
            hasher.update(text.as_bytes());
        }
        Self(hasher.finalize().into())
    }

    /// Reads 64 hexadecimal digits.
    pub fn from_hex(text: &str) -> Option<Self> {
        Some(Self(blake3::Hash::from_hex(text).ok()?.into()))
    }

    /// The same text as `to_string` gives, with no allocation.
    pub fn hex(self) -> impl Deref<Target = str> {
        blake3::Hash::from(self.0).to_hex()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        blake3::Hash::from(self.0).fmt(formatter)
    }
}

impl CacheKey {
    pub fn key(self) -> Key {
        let (Self::Module(key) | Self::Source(key)) = self;
        key
    }
}
