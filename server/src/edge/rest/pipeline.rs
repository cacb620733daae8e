//! `POST /v1/pipeline`.

use axum::{Extension, extract::Request, response::Response};
use bytes::Bytes;
use prost::Message;

use super::{JSON, Shared, read_body, reserved, to_json};
use crate::{
    edge::{
        Call, query,
        unpack::{Decode, unpack},
    },
    failure::{Failure, Kind},
    service::{Effort, REPLY_BYTES},
    wire::{self, MAX_FIELDS, PipelineRequest},
};

/// A `CompilePipelineRequest` in JSON.
struct Json(PipelineRequest);

pub(super) async fn compile(
    state: Shared,
    Extension(call): Extension<Call>,
    request: Request,
) -> Result<Response, Failure> {
    let (service, caller, uri) = (&state.service, &call.caller, request.uri().clone());
    let (upload, compression) = read_body(&state, &call, request).await?;
    let (Json(mut request), mut lease) = unpack(upload, compression, service, caller).await?;
    let query = uri.query().unwrap_or_default();
    for stage in &mut request.0 {
        query::apply(query, &mut stage.message)?;
    }
    // A parameter of a few bytes becomes a string.
    lease.resize(lease.bytes() + 8 * query.len() * request.0.len());
    let (response, mut lease) = service.pipeline(request, lease, caller).await?;
    let length = response.encoded_len();
    let write = move || Ok(to_json(&response, 2 * length));
    let text = service
        .threads
        .run(Effort::time(length / 16), write)
        .await?;
    lease.resize(REPLY_BYTES + text.capacity());
    Ok(reserved(JSON, text.into(), lease.into(), &call))
}

impl Decode for Json {
    const SPEED: usize = 1;

    fn cost(text: &Bytes) -> Result<usize, Failure> {
        wire::json_cost(text).ok_or_else(|| {
            Kind::OverLimit.because(format!(
                "the request has too many values: the limit is {MAX_FIELDS}"
            ))
        })
    }

    fn decode(text: Bytes) -> Result<Self, Failure> {
        Ok(Self(PipelineRequest::read_json(&text)?))
    }
}
