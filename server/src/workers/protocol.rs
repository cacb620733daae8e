//! The messages between the daemon and a worker. Each is a length, and then that many bytes of postcard.
//!
//! The daemon sends a [`Header`] with its task. The worker then sends any number of queries, each of
//! which the daemon answers with a `Lookup`, and last its result. Both ends are the same program, so
//! the format needs no version.

use std::io;

use postcard::ser_flavors::Size;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use spvc_driver::{Error, Query, Report};

use super::task::TaskKind;

/// The most that a worker sends back for one task: a module with its reflection, or a text.
pub(crate) const MAX_ANSWER_BYTES: usize = 64 << 20;

const LENGTH_BYTES: usize = 4;
pub(super) type Length = [u8; LENGTH_BYTES];

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub(super) kind: TaskKind,
    pub(super) skip_optimizer: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) enum FromWorker<T> {
    Query(Query),
    Done(Report, Result<T, Error>),
}

/// The bytes of a message's body. Finding that out copies nothing.
pub(super) fn size_of(message: &impl Serialize) -> usize {
    postcard::serialize_with_flavor(message, Size::default()).expect("counting cannot fail")
}

pub(super) fn encode(message: &impl Serialize) -> Vec<u8> {
    let mut frame = Vec::with_capacity(LENGTH_BYTES + size_of(message));
    frame.extend(Length::default());
    postcard::to_io(message, &mut frame).expect("a vector takes any bytes");
    let (length, body) = frame.split_at_mut(LENGTH_BYTES);
    length.copy_from_slice(&(body.len() as u32).to_le_bytes());
    frame
}

/// Decodes the start of a message's body, and also gives the rest.
pub(super) fn decode<T: DeserializeOwned>(body: &[u8]) -> io::Result<(T, &[u8])> {
    postcard::take_from_bytes(body).map_err(io::Error::other)
}

pub(super) fn body_bytes(length: Length) -> usize {
    u32::from_le_bytes(length) as usize
}
