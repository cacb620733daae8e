//! HTTP and gRPC. Every request is given an id and has its access checked, and then goes to the routes
//! of its protocol.

mod access;
mod connection;
mod grpc;
mod listener;
mod openapi;
mod peer;
mod playground;
mod query;
mod reaper;
mod rest;
mod socket;
mod streams;
mod tls;
mod tokens;
mod unpack;
mod upload;

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use axum::{
    Router,
    body::Body,
    http::{
        HeaderMap, HeaderName, HeaderValue, Request,
        header::{CONTENT_LENGTH, CONTENT_TYPE},
    },
    response::{IntoResponse, Response},
};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use tokio_util::sync::CancellationToken;
use tonic_health::{ServingStatus, server::HealthReporter};
use tower::ServiceExt;

pub(crate) use self::{
    access::Access,
    listener::Listener,
    rest::greeting,
    tls::{cryptography, tls},
};
use self::{
    peer::{Peer, keeping},
    upload::Reader,
};
use crate::{
    budget::WhenFull,
    compiler::fingerprint,
    failure::Failure,
    service::{Caller, REPLY_BYTES, Service},
    workers::{ClientId, Requester},
};

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const COMPILER: HeaderName = HeaderName::from_static("spvc-compiler");

pub(crate) struct Edge {
    access: Access,
    rest: Router,
    /// The health and reflection services.
    grpc: Router,
    health: HealthReporter,
    state: Arc<State>,
    compiler: HeaderValue,
}

/// What the handlers share.
struct State {
    service: Arc<Service>,
    needs_token: bool,
    ready: AtomicBool,
    /// Cancelled when the server takes no more work.
    closing: CancellationToken,
}

/// Whom one request is from.
#[derive(Clone)]
struct Call {
    caller: Caller,
    peer: Arc<Peer>,
}

/// Marks a response that has a lease on its own memory.
#[derive(Clone)]
struct Reserved;

impl Edge {
    pub(crate) async fn new(service: Arc<Service>, access: Access) -> anyhow::Result<Arc<Self>> {
        let state = Arc::new(State {
            service,
            needs_token: access.needs_token(),
            ready: AtomicBool::new(true),
            closing: CancellationToken::new(),
        });
        let health = HealthReporter::new();
        grpc::report(&health, ServingStatus::Serving).await;
        Ok(Arc::new(Self {
            access,
            rest: rest::routes(state.clone()),
            grpc: grpc::standard_routes(health.clone())?,
            health,
            state,
            compiler: HeaderValue::from_static(fingerprint()),
        }))
    }

    /// Makes the probes fail, while requests are still served.
    pub(crate) async fn stop_being_ready(&self) {
        self.state.ready.store(false, Relaxed);
        grpc::report(&self.health, ServingStatus::NotServing).await;
    }

    /// Takes no more connections, requests or jobs of batches.
    pub(crate) fn close(&self) {
        self.state.closing.cancel();
    }

    async fn answer(
        &self,
        request: Request<Incoming>,
        peer: Arc<Peer>,
        client: ClientId,
    ) -> Response {
        let when_full = WhenFull::Refuse;
        let caller = Caller {
            request_id: request_id(request.headers()),
            activity: peer.activity.clone(),
            requester: Requester { client, when_full },
        };
        let mut call = Call { caller, peer };
        let is_grpc = (request.headers().get(CONTENT_TYPE))
            .is_some_and(|media| media.as_bytes().starts_with(b"application/grpc"));
        let mut response = match self.admit(request, is_grpc, &mut call) {
            Err(failure) if is_grpc => tonic::Status::from(failure).into_http(),
            Err(failure) => self.hold(failure.into_response(), &call),
            // These futures are boxed, so that a hit over REST does not have to move their state around.
            Ok(request) if is_grpc => Box::pin(self.answer_grpc(request, &call)).await,
            Ok(request) => self.answer_rest(request, &call).await,
        };
        call.caller.activity.progress();
        let id = HeaderValue::from_str(&call.caller.request_id).expect("an id is visible ASCII");
        let headers = response.headers_mut();
        headers.insert(REQUEST_ID, id);
        headers.insert(COMPILER, self.compiler.clone());
        response
    }

    fn admit(
        &self,
        request: Request<Incoming>,
        is_grpc: bool,
        call: &mut Call,
    ) -> Result<Request<Body>, Failure> {
        let (head, body) = request.into_parts();
        let header_bytes = || head.headers.values().map(|it| 128 + it.len()).sum();
        let connections = &self.state.service.budget.connections;
        let body = call.peer.open_body(body, header_bytes, connections)?;
        let request = Request::from_parts(head, Body::new(body));
        match self.access.admit(&request, is_grpc) {
            Ok(token) => call.caller.requester.client[0] = token as u128,
            Err(failure) => {
                let (request_id, cause) = (&*call.caller.request_id, failure.kind.name());
                tracing::warn!(request_id, cause, detail = failure.detail, "denied");
                if !is_grpc {
                    Reader::new(request).discard();
                }
                return Err(failure);
            }
        }
        Ok(request)
    }

    async fn answer_grpc(&self, request: Request<Body>, call: &Call) -> Response {
        if let Some(method) = grpc::Method::at(request.uri().path()) {
            return grpc::answer(&self.state, method, request, call).await;
        }
        let Ok(response) = self.grpc.clone().oneshot(request).await;
        self.hold(grpc::map_decode_error(response), call)
    }

    async fn answer_rest(&self, mut request: Request<Body>, call: &Call) -> Response {
        let accepted = rest::accepted_encodings(&request);
        let response = if rest::is_compile(&request) {
            (rest::compile(&self.state, call, request).await).into_response()
        } else {
            request.extensions_mut().insert(call.clone());
            let Ok(response) = Box::pin(self.rest.clone().oneshot(request)).await;
            response
        };
        let response = self.hold(response, call);
        match accepted {
            Some(accepted) => rest::compress(response, accepted, &self.state, call),
            None => response,
        }
    }

    /// Counts the memory of a small response, such as an error or the metrics, until it has been sent.
    fn hold(&self, response: Response, call: &Call) -> Response {
        if response.extensions().get::<Reserved>().is_some() {
            return response;
        }
        let (replies, peer) = (&self.state.service.budget.replies, call.peer.clone());
        let (mut head, body) = response.into_parts();
        let mut whole = None;
        match hyper::body::Body::size_hint(&body).exact() {
            Some(0) => return Response::from_parts(head, body),
            Some(length) => {
                let (length, bytes) = (length as usize, REPLY_BYTES + length as usize);
                // A connection always gets one, so that probes and errors are answered under any load.
                let lease = match peer.download.held.load(Relaxed) {
                    0 => Some(replies.force(bytes)),
                    _ => replies.try_admit(bytes, WhenFull::Wait),
                };
                let Some(lease) = lease else {
                    return replies.refusal().into_response().map(|_| Body::empty());
                };
                whole = Some(peer.sending(length, lease));
                // A mapped body no longer tells its length.
                head.headers.insert(CONTENT_LENGTH, length.into());
            }
            None => {}
        }
        let mut hold = move |data: bytes::Bytes| {
            let part = || peer.sending(data.len(), replies.force(REPLY_BYTES + data.len()));
            let sending = whole.take().unwrap_or_else(part);
            keeping(data, sending)
        };
        let body = body.map_frame(move |frame| frame.map_data(&mut hold));
        Response::from_parts(head, Body::new(body))
    }
}

/// The caller's own id, if it is fit for a log line, or else a new one.
fn request_id(headers: &HeaderMap) -> Arc<str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.:/=+".contains(&byte);
    let given = headers.get(REQUEST_ID).and_then(|id| id.to_str().ok());
    match given.filter(|id| (1..=128).contains(&id.len()) && id.bytes().all(is_plain)) {
        Some(id) => id.into(),
        None => format!("{:016x}", fastrand::u64(..)).into(),
    }
}
