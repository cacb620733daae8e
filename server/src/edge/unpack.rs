//! Decompresses and decodes an upload, within memory that the budget has room for.
//!
//! Only a whole upload is unpacked, so one that stalls holds no more than was sent. How much that takes
//! is not known beforehand. So each try has a lease, and one that needs more gives up all that it has
//! made and starts again with a larger one.

use std::io::{self, Read};

use bytes::Bytes;
use flate2::bufread::MultiGzDecoder;

use super::upload::Upload;
use crate::{
    budget::Lease,
    failure::{Failure, Kind},
    service::{Caller, Effort, REQUEST_BYTES, Service},
};

/// What a decoded message may take beyond a quarter of its size, and still need no lease of its own.
const FREE_BYTES: usize = 16 << 10;
/// A large upload's first try at decompressing has room for this much more, and each further try for twice
/// as much as the last.
const FIRST_GAIN_BYTES: usize = 4 << 20;

#[derive(Clone, Copy)]
pub(super) enum Compression {
    Gzip,
    Zstd,
}

/// A kind of message.
pub(super) trait Decode: Sized + Send + 'static {
    /// Decoding this many bytes takes as long as parsing one of a source.
    const SPEED: usize = 64;

    /// The memory that [`Self::decode`] takes, besides `bytes`.
    fn cost(bytes: &Bytes) -> Result<usize, Failure>;

    fn decode(bytes: Bytes) -> Result<Self, Failure>;
}

/// The bytes as they are.
impl Decode for Bytes {
    const SPEED: usize = usize::MAX;

    fn cost(_: &Bytes) -> Result<usize, Failure> {
        Ok(0)
    }

    fn decode(bytes: Bytes) -> Result<Self, Failure> {
        Ok(bytes)
    }
}

enum Attempt<T> {
    /// The message, and the memory that it holds.
    Done(T, usize),
    Needs(usize),
}

impl Compression {
    /// `Ok(None)` for no compression.
    pub(super) fn named(name: &[u8]) -> Result<Option<Self>, ()> {
        match name {
            b"identity" => Ok(None),
            b"gzip" => Ok(Some(Self::Gzip)),
            b"zstd" => Ok(Some(Self::Zstd)),
            _ => Err(()),
        }
    }

    /// `None` if there is more than `limit`.
    fn decompress(self, packed: &[u8], limit: usize) -> io::Result<Option<Vec<u8>>> {
        let reader: Box<dyn Read> = match self {
            Self::Gzip => Box::new(MultiGzDecoder::new(packed)),
            Self::Zstd => Box::new(zstd::Decoder::with_buffer(packed)?),
        };
        let mut plain = Vec::with_capacity(limit + 1);
        if reader.take(limit as u64 + 1).read_to_end(&mut plain)? > limit {
            return Ok(None);
        }
        plain.shrink_to_fit();
        Ok(Some(plain))
    }
}

/// Gives the message, with a lease on the memory that it holds.
pub(super) async fn unpack<T: Decode>(
    upload: Upload,
    compression: Option<Compression>,
    service: &Service,
    caller: &Caller,
) -> Result<(T, Lease), Failure> {
    let (size, budget) = (upload.bytes.len(), service.budget);
    let (mut room, mut is_free) = match compression {
        None => (size + size / 4 + FREE_BYTES, true),
        Some(_) => {
            let guess = size + FIRST_GAIN_BYTES.min(7 * size);
            (2 * guess.clamp(FREE_BYTES, REQUEST_BYTES), false)
        }
    };
    loop {
        let lease = match (!is_free).then(|| budget.uploads.try_admit(room, caller.when_full())) {
            None => None,
            Some(Some(lease)) => Some(lease),
            // To wait for more of a share that is held already could be to wait for ever.
            Some(None) => Some(caller.admit(&budget.jobs, room).await?),
        };
        let time = compression.map_or(size / T::SPEED, |_| room / T::SPEED.min(32));
        let bytes = upload.bytes.clone();
        let attempt = move || attempt(bytes, compression, room);
        match service.threads.run(Effort::time(time), attempt).await? {
            Attempt::Done(message, bytes) => {
                let mut lease = lease.unwrap_or(upload.lease);
                lease.resize(bytes);
                return Ok((message, lease));
            }
            Attempt::Needs(bytes) => (room, is_free) = (bytes, false),
        }
    }
}

fn attempt<T: Decode>(
    mut bytes: Bytes,
    compression: Option<Compression>,
    room: usize,
) -> Result<Attempt<T>, Failure> {
    let mut least = 0;
    if let Some(compression) = compression {
        // The decoder's window can be as large as its output.
        let limit = REQUEST_BYTES.min(room / 2);
        let plain = compression.decompress(&bytes, limit).map_err(|error| {
            Kind::Malformed.because(format!("the request cannot be decompressed: {error}"))
        })?;
        bytes = match plain {
            Some(plain) => plain.into(),
            None if limit == REQUEST_BYTES => {
                return Err(Failure::over_limit("the request", limit));
            }
            None => return Ok(Attempt::Needs(2 * REQUEST_BYTES.min(2 * limit))),
        };
        least = 2 * bytes.len();
    }
    match bytes.len() + T::cost(&bytes)? {
        needed if needed > room => Ok(Attempt::Needs(needed.max(least))),
        needed => Ok(Attempt::Done(T::decode(bytes)?, needed)),
    }
}
