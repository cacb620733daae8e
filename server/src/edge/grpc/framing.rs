//! gRPC's messages in the body of a request and of a response.
//!
//! tonic's own codec is not used for the compiler's calls. It takes a message's memory before anyone can
//! refuse it, and copies each reply into a buffer that lasts as long as the client leaves it unread.

use std::{convert::Infallible, io::Write};

use axum::{
    body::Body,
    http::{HeaderMap, HeaderValue, Request, header::CONTENT_TYPE},
    response::Response,
};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, stream};
use http_body_util::StreamBody;
use hyper::body::Frame;
use tonic::Status;

use crate::{
    budget::Lease,
    edge::{
        Call,
        peer::{Sending, keeping},
        unpack::{Compression, Decode, unpack},
        upload::{Reader, Upload},
    },
    failure::{Failure, Kind},
    service::{Effort, REQUEST_BYTES, Reservation, Service},
    wire::Rope,
};

/// A flag for compression, and a length.
const PREFIX_BYTES: usize = 5;
/// A smaller reply is sent as it is, even to a client that takes compression.
const COMPRESSED_BYTES: usize = 16 << 10;
/// The most that the compressor takes for its own tables and window.
const COMPRESSOR_BYTES: usize = 4 << 20;

pub(super) struct Inbox {
    pub(super) reader: Reader,
    compression: Option<Compression>,
}

/// A message that has been read, and is still packed.
pub(super) struct Received(Upload, Option<Compression>);

/// How replies are sent to one caller.
#[derive(Clone, Copy)]
pub(super) struct Outbox {
    takes_zstd: bool,
}

/// A reply with its prefix, and the hold on its memory.
pub(super) struct Framed(Rope, Sending);

pub(super) fn open(request: Request<Body>) -> Result<(Inbox, Outbox), Status> {
    let header = |name| request.headers().get(name).map(HeaderValue::as_bytes);
    let mut accepted = (header("grpc-accept-encoding").unwrap_or_default()).split(|&it| it == b',');
    let takes_zstd = accepted.any(|name| name.trim_ascii() == b"zstd");
    let name = header("grpc-encoding").unwrap_or(b"identity");
    let compression = Compression::named(name).map_err(|()| {
        let name = name.escape_ascii();
        let mut status =
            Status::unimplemented(format!("the encodings are gzip and zstd, not {name}"));
        let known = "gzip,zstd,identity".parse().expect("it is ASCII");
        status.metadata_mut().insert("grpc-accept-encoding", known);
        status
    })?;
    let reader = Reader::new(request);
    Ok((
        Inbox {
            reader,
            compression,
        },
        Outbox { takes_zstd },
    ))
}

impl Inbox {
    /// `None` at the end of the stream.
    pub(super) async fn next(
        &mut self,
        service: &Service,
        call: &Call,
    ) -> Result<Option<Received>, Failure> {
        let mut prefix = Vec::with_capacity(PREFIX_BYTES);
        self.reader.fill(&mut prefix, PREFIX_BYTES).await?;
        let (compression, length) = match prefix[..] {
            [] => return Ok(None),
            [0, a, b, c, d] => (None, [a, b, c, d]),
            [1, a, b, c, d] if self.compression.is_some() => (self.compression, [a, b, c, d]),
            _ => return Err(Kind::Malformed.because("a message's prefix is not gRPC's")),
        };
        let length = u32::from_be_bytes(length) as usize;
        Failure::check_size("the message", length, REQUEST_BYTES)?;
        let upload = (self.reader.exactly(length, &service.budget.uploads, call)).await?;
        Ok(Some(Received(upload, compression)))
    }

    /// The message of a call that takes one.
    pub(super) async fn only<T: Decode>(
        &mut self,
        service: &Service,
        call: &Call,
    ) -> Result<(T, Lease), Failure> {
        let wrong_count = || Kind::Malformed.because("this call takes one message");
        let received = self.next(service, call).await?.ok_or_else(wrong_count)?;
        let receiving = call.peer.receiving(received.0.bytes.len());
        if !self.reader.is_at_end().await? {
            return Err(wrong_count());
        }
        drop(receiving);
        received.unpack(service, call).await
    }
}

impl Received {
    pub(super) async fn unpack<T: Decode>(
        self,
        service: &Service,
        call: &Call,
    ) -> Result<(T, Lease), Failure> {
        unpack(self.0, self.1, service, &call.caller).await
    }
}

impl Outbox {
    /// A reply is compressed only if the budget has room for the copy.
    pub(super) async fn frame(
        self,
        mut message: Rope,
        mut memory: Reservation,
        service: &Service,
        call: &Call,
    ) -> Result<Framed, Failure> {
        let length = message.len();
        let is_worth_it = self.takes_zstd && length >= COMPRESSED_BYTES;
        let room = is_worth_it.then(|| {
            service
                .budget
                .replies
                .try_admit(length, call.caller.when_full())
        });
        let room = room.flatten();
        let is_compressed = room.is_some();
        if let Some(mut lease) = room {
            let effort = Effort {
                time: length / 8,
                memory: COMPRESSOR_BYTES.min(16 * length),
            };
            let compress = || compress(message).map_err(|error| Kind::Internal.because(error));
            message = service.threads.run(effort, compress).await?.into();
            lease.resize(message.len());
            memory = lease.into();
        }
        let mut framed = Rope::for_bytes(message.len());
        framed.put_slice(&[is_compressed.into()]);
        framed.put_slice(&(message.len() as u32).to_be_bytes());
        framed.append(message);
        let sending = call.peer.sending(framed.len(), memory);
        Ok(Framed(framed, sending))
    }

    /// Sends each group of replies together, and ends with the first error, or else with success.
    pub(super) fn respond(
        self,
        groups: impl Stream<Item = Result<Vec<Framed>, Status>> + Send + 'static,
    ) -> Response {
        let ended = groups.chain(stream::iter([Err(Status::ok(""))]));
        let frames = ended.scan(false, |has_ended, group| {
            let frames = (!*has_ended).then(|| match group {
                Ok(replies) => data(replies),
                Err(status) => {
                    *has_ended = true;
                    vec![trailers(&status)]
                }
            });
            std::future::ready(frames)
        });
        let frames = frames.flat_map(stream::iter).map(Ok::<_, Infallible>);
        let mut response = Response::new(Body::new(StreamBody::new(frames)));
        let headers = response.headers_mut();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/grpc"));
        if self.takes_zstd {
            headers.insert("grpc-encoding", HeaderValue::from_static("zstd"));
        }
        response
    }
}

fn compress(message: Rope) -> std::io::Result<Bytes> {
    let packed = Vec::with_capacity(zstd::zstd_safe::compress_bound(message.len()));
    let mut encoder = zstd::Encoder::new(packed, zstd::DEFAULT_COMPRESSION_LEVEL)?;
    encoder.set_pledged_src_size(Some(message.len() as u64))?;
    (message.into_parts()).try_for_each(|part| encoder.write_all(&part))?;
    Ok(encoder.finish()?.into_boxed_slice().into())
}

/// The last frame holds the memory of them all, since frames are written in order.
fn data(replies: Vec<Framed>) -> Vec<Frame<Bytes>> {
    let (ropes, holds): (Vec<_>, Vec<_>) = replies.into_iter().map(|it| (it.0, it.1)).unzip();
    let whole = ropes.into_iter().reduce(|mut whole, next| {
        whole.append(next);
        whole
    });
    let mut parts: Vec<_> = whole.unwrap_or_default().into_parts().collect();
    let last = parts.pop().map(|last| keeping(last, holds));
    parts.into_iter().chain(last).map(Frame::data).collect()
}

fn trailers(status: &Status) -> Frame<Bytes> {
    let mut trailers = HeaderMap::new();
    (status.add_header(&mut trailers)).expect("a status's text is percent-encoded");
    Frame::trailers(trailers)
}
