//! Compresses a large reply for a client that takes it, if the budget has room for the compressor.

use std::{convert::Infallible, future::ready};

use axum::{
    body::{Body, HttpBody},
    extract::Request,
    http::{self, header::ACCEPT_ENCODING},
    response::Response,
};
use futures_util::FutureExt;
use http_body_util::BodyExt;
use tower::{ServiceExt, service_fn};
use tower_http::{
    CompressionLevel,
    compression::{Compression, predicate::SizeAbove},
};

use crate::edge::{Call, State};

const COMPRESSED_BYTES: u16 = 16 << 10;
/// What the compressor takes, with its output that waits to be written.
const COMPRESSOR_BYTES: usize = 2 << 20;

/// A request with only the encodings that this one accepts. `None` if it names none.
pub(in crate::edge) fn accepted_encodings(request: &Request) -> Option<Box<http::Request<()>>> {
    request.headers().get(ACCEPT_ENCODING)?;
    let mut accepted = Box::new(http::Request::new(()));
    for value in request.headers().get_all(ACCEPT_ENCODING) {
        accepted
            .headers_mut()
            .append(ACCEPT_ENCODING, value.clone());
    }
    Some(accepted)
}

#[expect(clippy::boxed_local, reason = "it is kept over the whole request")]
pub(in crate::edge) fn compress(
    response: Response,
    accepted: Box<http::Request<()>>,
    state: &State,
    call: &Call,
) -> Response {
    let stated = response.headers().get(http::header::CONTENT_LENGTH);
    let stated = stated.and_then(|length| length.to_str().ok()?.parse().ok());
    let length = response.body().size_hint().exact().or(stated).unwrap_or(0);
    if length < COMPRESSED_BYTES.into() {
        return response;
    }
    let Some(lease) = state.service.budget.replies.try_take(COMPRESSOR_BYTES) else {
        return response;
    };
    let mut response = Some(response);
    let answer = service_fn(|_| ready(Ok::<_, Infallible>(response.take().unwrap_or_default())));
    let compression = Compression::new(answer)
        .quality(CompressionLevel::Fastest)
        .compress_when(SizeAbove::new(COMPRESSED_BYTES));
    let compressed = compression.oneshot(*accepted).now_or_never();
    let Ok(compressed) = compressed.expect("the response is ready");
    if !compressed
        .headers()
        .contains_key(http::header::CONTENT_ENCODING)
    {
        return compressed.map(Body::new);
    }
    let sending = call.peer.sending(COMPRESSED_BYTES.into(), lease);
    let hold = move |frame| {
        let _held = &sending;
        frame
    };
    compressed.map(|body| Body::new(body.map_frame(hold)))
}
