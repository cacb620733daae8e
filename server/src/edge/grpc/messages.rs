//! The messages that hold a `CompileRequest`, decoded so that their memory is known beforehand.

use bytes::Bytes;
use prost::Message;

use crate::{
    edge::unpack::Decode,
    failure::{Failure, Kind},
    wire::{PipelineRequest, Request, undecodable},
};

/// An `ExplainKeyRequest`, a `PreprocessRequest` or an `ImportRequest`.
pub(super) struct Wrapped(pub(super) Request);

/// A `CompileBatchRequest`. A fault in its request is the job's, and does not end the stream.
pub(super) struct BatchJob {
    pub(super) id: String,
    pub(super) request: Result<Request, Failure>,
}

/// A message that holds no more than a few strings.
pub(super) struct Plain<M>(pub(super) M);

#[derive(Message)]
struct WrapperFields {
    #[prost(bytes = "bytes", optional, tag = 1)]
    request: Option<Bytes>,
}

#[derive(Message)]
struct BatchFields {
    #[prost(bytes = "bytes", tag = 1)]
    id: Bytes,
    #[prost(bytes = "bytes", optional, tag = 2)]
    request: Option<Bytes>,
}

impl Decode for Request {
    fn cost(bytes: &Bytes) -> Result<usize, Failure> {
        Ok(Self::cost(bytes)?)
    }

    fn decode(bytes: Bytes) -> Result<Self, Failure> {
        Ok(Self::decode(bytes).map_err(undecodable)?)
    }
}

impl Decode for PipelineRequest {
    fn cost(bytes: &Bytes) -> Result<usize, Failure> {
        Ok(Self::cost(bytes)?)
    }

    fn decode(bytes: Bytes) -> Result<Self, Failure> {
        Ok(Self::decode(bytes)?)
    }
}

impl Decode for Wrapped {
    fn cost(bytes: &Bytes) -> Result<usize, Failure> {
        let WrapperFields { request } = decode(bytes.clone())?;
        <Request as Decode>::cost(&required(request)?)
    }

    fn decode(bytes: Bytes) -> Result<Self, Failure> {
        let WrapperFields { request } = decode(bytes)?;
        Decode::decode(required(request)?).map(Self)
    }
}

impl Decode for BatchJob {
    fn cost(bytes: &Bytes) -> Result<usize, Failure> {
        let BatchFields { id, request } = decode(bytes.clone())?;
        Ok(id.len() + Request::cost(&request.unwrap_or_default()).unwrap_or(0))
    }

    fn decode(bytes: Bytes) -> Result<Self, Failure> {
        let BatchFields { id, request } = decode(bytes)?;
        let id =
            str::from_utf8(&id).map_err(|_| Kind::Malformed.because("a job's id is not UTF-8"))?;
        let request = required(request).and_then(|request| {
            Request::cost(&request)?;
            Decode::decode(request)
        });
        let id = id.into();
        Ok(Self { id, request })
    }
}

impl<M: Message + Default + 'static> Decode for Plain<M> {
    fn cost(bytes: &Bytes) -> Result<usize, Failure> {
        Ok(bytes.len())
    }

    fn decode(bytes: Bytes) -> Result<Self, Failure> {
        decode(bytes).map(Self)
    }
}

fn decode<M: Message + Default>(bytes: Bytes) -> Result<M, Failure> {
    Ok(M::decode(bytes).map_err(undecodable)?)
}

fn required(request: Option<Bytes>) -> Result<Bytes, Failure> {
    request.ok_or_else(|| Kind::Malformed.because("the message has no `request`"))
}
