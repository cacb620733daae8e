//! Keeps the content of includes in the memory tier, so that a hash can stand in for it.

use std::sync::Arc;

use spvc_proto::v1::Include;

use super::{REQUEST_BYTES, Service};
use crate::{
    cache::Entry,
    failure::{Failure, Kind},
    key::Key,
    pipeline::is_only_hash,
};

const MAX_NAME_BYTES: usize = 4096;
/// Keeps an include from passing for a module.
const TAG: &[u8] = b"text";

/// Gives every include its hash, and checks those that came with their content.
pub(super) fn fill_in_hashes(includes: &mut [Include]) -> Result<(), Failure> {
    for Include {
        name,
        content,
        blake3,
        ..
    } in includes
    {
        let wrong =
            |what| Kind::Malformed.because(format!("the hash of the include {name:?} {what}"));
        let stated = (!blake3.is_empty())
            .then(|| blake3::Hash::from_hex(&blake3))
            .transpose();
        let hash = match stated.map_err(|_| wrong("is not 64 hexadecimal digits"))? {
            Some(stated) if content.is_empty() => stated,
            Some(stated) if stated != blake3::hash(content) => {
                return Err(wrong("is not that of its content"));
            }
            stated => stated.unwrap_or_else(|| blake3::hash(content)),
        };
        blake3.replace_range(.., &hash.to_hex());
        Failure::if_over("an include's name", name.len(), MAX_NAME_BYTES)?;
        if name.contains('\0') {
            return Err(Kind::Malformed.because("an include's name cannot hold a NUL character"));
        }
    }
    Ok(())
}

impl Service {
    /// Remembers the content that came, and fills in what it can of the rest.
    pub(super) fn exchange_includes(&self, includes: &mut [Include]) -> Result<(), Failure> {
        let mut size = 0;
        for include in includes {
            let key = Key::of(&[("include", include.blake3.clone())]);
            match self.cache.get_from_memory(key) {
                Some(entry) => include.content = entry.module().slice(TAG.len()..),
                None if is_only_hash(include) => {}
                None => {
                    let entry = Entry::new(key, &[TAG, &include.content].concat());
                    self.cache.put_in_memory(key, &Arc::new(entry));
                }
            }
            size += include.content.len();
        }
        Failure::if_over("the content of the includes", size, REQUEST_BYTES)
    }
}
