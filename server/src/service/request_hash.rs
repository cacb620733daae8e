//! The hash by which a request that has been seen before finds its reply.
//!
//! It is HighwayHash under a secret key, which takes a small part of BLAKE3's time on a small request. It is never
//! stored or shown, so no client can learn what would collide.

use std::sync::LazyLock;

use highway::{HighwayHash, HighwayHasher};
use prost::Message;

use super::Form;
use crate::{
    cache::RequestHash,
    failure::Failure,
    wire::{self, Request},
};

static SECRET: LazyLock<highway::Key> = LazyLock::new(|| {
    highway::Key([(); 4].map(|()| getrandom::u64().expect("the system has random numbers")))
});

/// Hashes the request's encoding, so that no field can be forgotten. The source is kept out of that
/// to save copying it, and an include counts by its hash whether or not its content came too.
pub(super) fn request_hash(
    Request { message, kir }: &mut Request,
    form: Form,
) -> Result<RequestHash, Failure> {
    wire::fill_in_hashes(&mut message.includes)?;
    let source = std::mem::take(&mut message.source);
    let includes = message.includes.iter_mut();
    let contents: Vec<_> = includes.map(|it| std::mem::take(&mut it.content)).collect();
    let mut hasher = HighwayHasher::new(*SECRET);
    hasher.append(&[form as u8, kir.is_some().into()]);
    hasher.append(&message.encode_length_delimited_to_vec());
    if let Some(kir) = kir {
        hasher.append(&kir.len().to_le_bytes());
        hasher.append(kir);
    }
    hasher.append(&source);
    message.source = source;
    for (include, content) in message.includes.iter_mut().zip(contents) {
        include.content = content;
    }
    let words = hasher.finalize256().map(u64::to_le_bytes);
    Ok(RequestHash(
        words.as_flattened().try_into().expect("it has 32 bytes"),
    ))
}
