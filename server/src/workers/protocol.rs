//! The messages between the daemon and a worker. Each is a length, and then that many bytes of postcard.
//!
//! The daemon sends a [`Header`] with its task. The worker then sends any number of queries, each of
//! which the daemon answers with a `Lookup`, and last its result. Both ends are the same program, so
//! the format needs no version.

use std::io;

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use spvc_driver::{Error, Query, Report};

use super::task::TaskKind;

pub(super) type Length = [u8; 4];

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

pub(super) fn encode(message: &impl Serialize) -> Vec<u8> {
    let mut frame = Vec::with_capacity(1024);
    frame.extend(Length::default());
    postcard::to_io(message, &mut frame).expect("a vector takes any bytes");
    let (length, body) = frame.split_at_mut(size_of::<Length>());
    length.copy_from_slice(&(body.len() as u32).to_le_bytes());
    frame
}

/// Decodes the start of a message's body, and also gives the rest.
pub(super) fn decode<T: DeserializeOwned>(body: &[u8]) -> io::Result<(T, &[u8])> {
    postcard::take_from_bytes(body).map_err(io::Error::other)
}

pub(super) fn buffer_for(length: Length) -> Vec<u8> {
    vec![0; u32::from_le_bytes(length) as usize]
}
