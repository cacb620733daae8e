//! HTTP and gRPC. Every request is given an id and has its access checked, and then goes to the routes
//! of its protocol.

mod access;
mod batch;
mod grpc;
mod listener;
mod openapi;
mod playground;
mod query;
mod rest;
mod streams;
mod tls;
mod tokens;

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use axum::{
    Router,
    body::Body,
    http::{HeaderMap, HeaderName, HeaderValue, Request, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use tokio_util::sync::CancellationToken;
use tonic_health::{ServingStatus, server::HealthReporter};
use tower::ServiceExt;

pub(crate) use self::{
    access::Access,
    listener::Listener,
    rest::greeting,
    tls::{cryptography, tls},
};
use crate::{
    activity::Activity,
    compiler::fingerprint,
    service::{Caller, Service},
};

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
const COMPILER: HeaderName = HeaderName::from_static("spvc-compiler");

pub(crate) struct Edge {
    access: Access,
    rest: Router,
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
            grpc: grpc::routes(state.clone(), health.clone())?,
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

    async fn answer(&self, request: Request<Body>, activity: Arc<Activity>) -> Response {
        let caller = Caller {
            request_id: request_id(request.headers()),
            activity,
        };
        let mut response = self.route(request, &caller).await;
        caller.activity.progress();
        let id = HeaderValue::from_str(&caller.request_id).expect("an id is visible ASCII");
        let headers = response.headers_mut();
        headers.insert(REQUEST_ID, id);
        headers.insert(COMPILER, self.compiler.clone());
        response
    }

    async fn route(&self, mut request: Request<Body>, caller: &Caller) -> Response {
        let is_grpc = (request.headers().get(CONTENT_TYPE))
            .is_some_and(|media| media.as_bytes().starts_with(b"application/grpc"));
        if let Err(failure) = self.access.admit(&request, is_grpc) {
            let (request_id, cause) = (&*caller.request_id, failure.kind.name());
            tracing::warn!(request_id, cause, detail = failure.detail, "denied");
            if is_grpc {
                return tonic::Status::from(failure).into_http();
            }
            rest::discard(request);
            return failure.into_response();
        }
        if !is_grpc && rest::is_plain_compile(&request) {
            return (rest::compile(&self.state, caller, request).await).into_response();
        }
        request.extensions_mut().insert(caller.clone());
        let routes = if is_grpc { &self.grpc } else { &self.rest };
        let Ok(response) = routes.clone().oneshot(request).await;
        match is_grpc {
            true => grpc::map_decode_error(response),
            false => response,
        }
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
