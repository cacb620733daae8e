//! The hash by which a request that has been seen before finds its reply.
//!
//! It is HighwayHash under a secret key, which takes a small part of BLAKE3's time on a small request. It is never
//! stored or shown, so no client can learn what would collide.

use std::sync::LazyLock;

use bytes::Bytes;
use highway::{HighwayHash, HighwayHasher};
use prost::Message;
use spvc_proto::v1::CompileRequest;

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
/// to save copying it, and an include or a device counts by its hash whether or not its content came too.
pub(super) fn request_hash(
    Request { message, kir }: &mut Request,
    form: Form,
) -> Result<RequestHash, Failure> {
    wire::fill_in_hashes(message)?;
    let source = std::mem::take(&mut message.source);
    let contents: Vec<_> = hashed_files(message).map(std::mem::take).collect();
    let mut hasher = HighwayHasher::new(*SECRET);
    hasher.append(&[form as u8, kir.is_some().into()]);
    hasher.append(&message.encode_length_delimited_to_vec());
    if let Some(kir) = kir {
        hasher.append(&kir.len().to_le_bytes());
        hasher.append(kir);
    }
    hasher.append(&source);
    message.source = source;
    for (place, content) in hashed_files(message).zip(contents) {
        *place = content;
    }
    let words = hasher.finalize256().map(u64::to_le_bytes);
    Ok(RequestHash(
        words.as_flattened().try_into().expect("it has 32 bytes"),
    ))
}

fn hashed_files(request: &mut CompileRequest) -> impl Iterator<Item = &mut Bytes> {
    let includes = request.includes.iter_mut().map(|it| &mut it.content);
    includes.chain(request.devices.iter_mut().map(|it| &mut it.description))
}
