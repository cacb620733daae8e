//! Reads a request's body into memory that the budget has room for.

use axum::{
    body::{Body, HttpBody},
    http::{Request, header},
};
use bytes::{Buf, Bytes};
use http_body_util::{BodyExt, Limited};
use tokio::time::timeout;

use super::Call;
use crate::{
    budget::{Lease, Share},
    failure::{Failure, Kind},
    service::REQUEST_BYTES,
};

/// A body of unknown length gets each of these sizes in turn.
const STEPS: [usize; 5] = [16 << 10, 256 << 10, 2 << 20, 16 << 20, REQUEST_BYTES];

/// A message as it was sent.
pub(super) struct Upload {
    pub(super) bytes: Bytes,
    pub(super) lease: Lease,
}

pub(super) struct Reader {
    body: Body,
    /// What is left of the last frame.
    rest: Bytes,
    /// A client that sent `Expect` sends no body until it is told to, which reading the body does.
    awaits_word: bool,
}

impl Reader {
    pub(super) fn new(request: Request<Body>) -> Self {
        Self {
            awaits_word: request.headers().contains_key(header::EXPECT),
            body: request.into_body(),
            rest: Bytes::new(),
        }
    }

    pub(super) async fn whole(
        &mut self,
        uploads: &'static Share,
        call: &Call,
    ) -> Result<Upload, Failure> {
        if let Some(length) = self.body.size_hint().exact() {
            let length = usize::try_from(length).unwrap_or(usize::MAX);
            Failure::check_size("the request", length, REQUEST_BYTES)?;
            return self.exactly(length, uploads, call).await;
        }
        let (mut bytes, mut earlier) = (Vec::new(), None::<Lease>);
        for size in STEPS {
            // A large lease is given back first, since the next may need the very same room.
            earlier.take_if(|it| it.bytes() > Share::MEDIUM);
            let mut lease = call.caller.admit(uploads, size).await?;
            drop(earlier);
            let _receiving = call.peer.receiving(size);
            bytes.reserve_exact(size - bytes.len());
            self.fill_steadily(&mut bytes, size, call).await?;
            if self.is_at_end().await? {
                bytes.shrink_to_fit();
                lease.resize(bytes.len());
                let bytes = bytes.into();
                return Ok(Upload { bytes, lease });
            }
            earlier = Some(lease);
        }
        Err(Failure::over_limit("the request", REQUEST_BYTES))
    }

    /// The memory is taken before any of it is read, so an upload that has begun can always end.
    pub(super) async fn exactly(
        &mut self,
        length: usize,
        uploads: &'static Share,
        call: &Call,
    ) -> Result<Upload, Failure> {
        let lease = call.caller.admit(uploads, length).await?;
        let _receiving = call.peer.receiving(length);
        let mut bytes = Vec::with_capacity(length);
        self.fill_steadily(&mut bytes, length, call).await?;
        if bytes.len() < length {
            return Err(Kind::Malformed.because("the body ends in the middle of a message"));
        }
        let bytes = bytes.into();
        Ok(Upload { bytes, lease })
    }

    /// As [`Self::fill`], but fails if nothing comes for long. The reaper cannot see that on a connection
    /// whose other streams are busy, such as a proxy's.
    async fn fill_steadily(
        &mut self,
        bytes: &mut Vec<u8>,
        length: usize,
        call: &Call,
    ) -> Result<(), Failure> {
        loop {
            let before = bytes.len();
            match timeout(2 * call.peer.idle_timeout, self.fill(bytes, length)).await {
                Ok(result) => return result,
                Err(_) if bytes.len() > before => {}
                Err(_) => return Err(Kind::Unavailable.because("the upload has stalled")),
            }
        }
    }

    /// Reads until `bytes` has this length, or the body ends.
    pub(super) async fn fill(&mut self, bytes: &mut Vec<u8>, length: usize) -> Result<(), Failure> {
        while bytes.len() < length && !self.is_at_end().await? {
            let count = self.rest.len().min(length - bytes.len());
            bytes.extend_from_slice(&self.rest[..count]);
            self.rest.advance(count);
        }
        if self.rest.is_empty() {
            // Even an empty slice would keep the connection from using its buffer again.
            self.rest = Bytes::new();
        }
        Ok(())
    }

    pub(super) async fn is_at_end(&mut self) -> Result<bool, Failure> {
        self.awaits_word = false;
        while self.rest.is_empty() {
            let Some(frame) = self.body.frame().await else {
                return Ok(true);
            };
            let unreadable =
                |error| Kind::Malformed.because(format!("the body cannot be read: {error}"));
            self.rest = frame.map_err(unreadable)?.into_data().unwrap_or_default();
        }
        Ok(false)
    }

    /// Reads and drops what is left of a refused request. Closing the connection under a client that is
    /// still sending would reset it, and the client would never see why.
    pub(super) fn discard(self) {
        if !self.awaits_word && !self.body.is_end_stream() {
            let mut body = Limited::new(self.body, 4 * REQUEST_BYTES);
            tokio::spawn(async move {
                while let Some(Ok(_)) = body.frame().await {
                    tokio::task::coop::consume_budget().await;
                }
            });
        }
    }
}
