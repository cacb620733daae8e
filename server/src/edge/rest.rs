//! The REST routes.

mod compression;
mod pipeline;

use std::sync::{Arc, atomic::Ordering::Relaxed};

use axum::{
    Extension, Router,
    body::Body,
    extract::{self, Path, Request, rejection::PathRejection},
    http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use serde::Serialize;
use spvc_driver::Key;
use spvc_proto::v1::{CompileRequest, CompileResponse, Problem};

pub(super) use self::compression::{accepted_encodings, compress};
use super::{
    Call, Reserved, State,
    openapi::{DescribedRouter, operations as about},
    peer::keeping,
    playground, query,
    unpack::{Compression, Decode, unpack},
    upload::{Reader, Upload},
};
use crate::{
    budget::Lease,
    cache::Origin,
    failure::{Failure, Kind},
    service::{Effort, Form, REPLY_BYTES, Reply, Reservation},
    wire,
    workers::task,
};

const KEY: HeaderName = HeaderName::from_static("spvc-key");
const CACHE: HeaderName = HeaderName::from_static("spvc-cache");
const COMPILE: &str = "/v1/compile";
const MODULE: &str = "/v1/modules/{key}";
pub(super) const SPIRV: &str = "application/spirv";
pub(super) const JSON: &str = "application/json";
pub(super) const PROBLEM: &str = "application/problem+json";
pub(super) const SAMPLE_KERNEL: &str =
    "kernel fill(x: buffer<u32>) workgroup(64) { x[global_id(0)] = 7 }";

type Shared = extract::State<Arc<State>>;

/// A `CompileRequest` in JSON.
enum Json {
    Read(Box<wire::Request>),
    /// It has so many values that a worker has to read it.
    Unread(Bytes),
}

pub(super) fn routes(state: Arc<State>) -> Router {
    let compile = async |state: Shared, call: Extension<Call>, request: Request| {
        compile(&state, &call, request).await
    };
    let targets = async |state: Shared| json(&state.service.targets());
    let stats = async |state: Shared| json(&state.service.stats());
    DescribedRouter::default()
        .route(Method::POST, COMPILE, about::compile, compile)
        .route(
            Method::POST,
            "/v1/pipeline",
            about::pipeline,
            pipeline::compile,
        )
        .route(Method::GET, MODULE, about::module, module)
        .route(Method::DELETE, MODULE, about::purge, purge)
        .route(Method::GET, "/v1/targets", about::targets, targets)
        .route(Method::GET, "/v1/stats", about::stats, stats)
        .route(Method::GET, "/healthz", about::health, "ok\n")
        .route(Method::GET, "/readyz", about::readiness, ready)
        .route(Method::GET, "/metrics", about::metrics, metrics)
        .finish(state.needs_token)
        .merge(playground::routes())
        .fallback(async |uri: Uri| {
            Kind::NotFound.because(format!("there is no route {}", uri.path()))
        })
        .method_not_allowed_fallback(async |method: Method, uri: Uri| {
            Kind::MethodNotAllowed.because(format!("{} does not take {method}", uri.path()))
        })
        .with_state(state)
}

/// Whether [`routes`] would hand a request to [`compile`]. The trip through the router takes a large
/// part of a hit's time.
pub(super) fn is_compile(request: &Request) -> bool {
    request.method() == Method::POST && request.uri().path() == COMPILE
}

/// The text printed at start: the server's URL, and a command to try.
pub(crate) fn greeting(url: &str, needs_token: bool) -> String {
    let version = env!("CARGO_PKG_VERSION");
    let token = match needs_token {
        true => r#" -H "Authorization: Bearer $SPVC_TOKEN""#,
        false => "",
    };
    format!(
        "spvc-server {version} is listening on {url}\nTry:\n  \
         curl -fsS{token} '{url}/v1/compile?target=vulkan1.2' -o fill.spv \
         --data-binary '{SAMPLE_KERNEL}'\nor open {url}/ in a browser.\n"
    )
}

pub(super) async fn compile(
    state: &State,
    call: &Call,
    request: Request,
) -> Result<Response, Failure> {
    let (service, caller) = (&state.service, &call.caller);
    let form = match is_json(request.headers()) {
        true => Form::Full,
        false => Form::ModuleOnly,
    };
    let read = read_request(state, call, request, form).await;
    let (request, lease) = read.inspect_err(|failure| service.note_unread(failure, caller))?;
    let reply = service.compile(request, lease, form, caller).await?;
    let (key, origin) = (reply.key, reply.origin);
    let response = match form {
        Form::ModuleOnly => module_response(state, call, reply).await?,
        _ => Box::pin(json_response(state, call, reply)).await?,
    };
    Ok(with_key(response, key, origin))
}

async fn read_request(
    state: &State,
    call: &Call,
    request: Request,
    form: Form,
) -> Result<(wire::Request, Lease), Failure> {
    let (service, caller) = (&state.service, &call.caller);
    let uri = request.uri().clone();
    let (upload, compression) = read_body(state, call, request).await?;
    let of_source = |source| {
        wire::Request::from(CompileRequest {
            source,
            ..CompileRequest::default()
        })
    };
    let (mut request, mut lease) = match (form, compression) {
        (Form::ModuleOnly, None) => (of_source(upload.bytes), upload.lease),
        (Form::ModuleOnly, compression) => {
            let (source, lease) = Box::pin(unpack(upload, compression, service, caller)).await?;
            (of_source(source), lease)
        }
        (_, compression) => Box::pin(read_json(state, call, upload, compression)).await?,
    };
    let query = uri.query().unwrap_or_default();
    query::apply(query, &mut request.message)?;
    if query.len() > 1024 {
        // A parameter of a few bytes becomes a string.
        lease.resize(lease.bytes() + 8 * query.len());
    }
    Ok((request, lease))
}

async fn read_body(
    state: &State,
    call: &Call,
    request: Request,
) -> Result<(Upload, Option<Compression>), Failure> {
    let compression = compression_of(request.headers());
    let mut reader = Reader::new(request);
    let upload = match compression {
        Ok(_) => reader.whole(&state.service.budget.uploads, call).await,
        Err(ref failure) => Err(failure.clone()),
    };
    Ok((upload.inspect_err(|_| reader.discard())?, compression?))
}

async fn read_json(
    state: &State,
    call: &Call,
    upload: Upload,
    compression: Option<Compression>,
) -> Result<(wire::Request, Lease), Failure> {
    let (service, caller) = (&state.service, &call.caller);
    match unpack(upload, compression, service, caller).await? {
        (Json::Read(request), lease) => Ok((*request, lease)),
        (Json::Unread(text), lease) => {
            let (bytes, lease) = service
                .translate(task::ReadJson(text), lease, caller)
                .await?;
            unpack(Upload { bytes, lease }, None, service, caller).await
        }
    }
}

async fn module_response(
    state: &State,
    call: &Call,
    mut reply: Reply,
) -> Result<Response, Failure> {
    let memory = (reply.reserve(&state.service.budget.replies, 0, &call.caller)).await?;
    Ok(reserved(SPIRV, reply.module, memory, call))
}

async fn json_response(state: &State, call: &Call, mut reply: Reply) -> Result<Response, Failure> {
    let service = &state.service;
    let (mut lease, length) = (reply.reserve_json(&service.budget.replies, &call.caller)).await?;
    // Writing JSON takes far less time for each byte than parsing a source does.
    let effort = Effort::time(reply.size() / 16);
    let write = move || Ok(to_json(&CompileResponse::from(reply), length));
    let text = service.threads.run(effort, write).await?;
    lease.resize(REPLY_BYTES + text.capacity());
    Ok(reserved(JSON, text.into(), lease.into(), call))
}

fn reserved(media: &'static str, body: Bytes, memory: Reservation, call: &Call) -> Response {
    let sending = call.peer.sending(body.len(), memory);
    let mut response = content(media, keeping(body, sending));
    response.extensions_mut().insert(Reserved);
    response
}

async fn module(
    state: Shared,
    Extension(call): Extension<Call>,
    key: Result<Path<String>, PathRejection>,
    headers: HeaderMap,
) -> Result<Response, Failure> {
    let reply = state.service.module(&key?, &call.caller).await?;
    let (key, origin) = (reply.key, reply.origin);
    let wanted = format!("\"{key}\"");
    let tags = headers.get_all(header::IF_NONE_MATCH).into_iter();
    let mut tags = tags.flat_map(|list| list.to_str().unwrap_or_default().split(','));
    let response =
        match tags.any(|tag| ["*", &wanted].contains(&tag.trim().trim_start_matches("W/"))) {
            true => StatusCode::NOT_MODIFIED.into_response(),
            false => module_response(&state, &call, reply).await?,
        };
    let caching = match state.needs_token {
        true => "private, max-age=31536000, immutable",
        false => "public, max-age=31536000, immutable",
    };
    Ok((
        [(header::CACHE_CONTROL, caching)],
        with_key(response, key, origin),
    )
        .into_response())
}

/// Succeeds whether or not the module was there, so that it can be sent to every replica.
async fn purge(
    state: Shared,
    Extension(call): Extension<Call>,
    key: Result<Path<String>, PathRejection>,
) -> Result<StatusCode, Failure> {
    state.service.purge(&key?, &call.caller).await?;
    Ok(StatusCode::NO_CONTENT)
}

async fn ready(state: Shared) -> Result<&'static str, Failure> {
    match state.ready.load(Relaxed) {
        true => Ok("ok\n"),
        false => Err(Kind::Unavailable.because("the server is shutting down")),
    }
}

async fn metrics(state: Shared) -> Response {
    let media = prometheus_client::encoding::prometheus_text::CONTENT_TYPE;
    content(media, state.service.render_metrics())
}

fn compression_of(headers: &HeaderMap) -> Result<Option<Compression>, Failure> {
    let Some(name) = headers.get(header::CONTENT_ENCODING) else {
        return Ok(None);
    };
    Compression::named(name.as_bytes()).map_err(|()| {
        Kind::UnknownEncoding.because(format!(
            "the content encodings are gzip and zstd, not {name:?}"
        ))
    })
}

fn is_json(headers: &HeaderMap) -> bool {
    let media = headers.get(header::CONTENT_TYPE).map(HeaderValue::as_bytes);
    let essence = media.and_then(|media| media.split(|&byte| byte == b';').next());
    essence.is_some_and(|it| it.trim_ascii().eq_ignore_ascii_case(JSON.as_bytes()))
}

impl Decode for Json {
    const SPEED: usize = 1;

    fn cost(text: &Bytes) -> Result<usize, Failure> {
        Ok(wire::json_cost(text).unwrap_or(0))
    }

    fn decode(text: Bytes) -> Result<Self, Failure> {
        Ok(match wire::json_cost(&text) {
            Some(_) => Self::Read(Box::new(wire::read_json(&text)?.into())),
            None => Self::Unread(text),
        })
    }
}

fn json(message: &impl Serialize) -> Response {
    content(JSON, to_json(message, 0))
}

/// `length` is about how long the text will be.
fn to_json(message: &impl Serialize, length: usize) -> Vec<u8> {
    let mut text = Vec::with_capacity(length);
    serde_json::to_writer(&mut text, message).expect("every message has a JSON form");
    text.push(b'\n');
    text
}

fn content(media: &'static str, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    // This is room for all the headers that are added later, so that the map never has to grow.
    response.headers_mut().reserve(8);
    (response.headers_mut()).insert(header::CONTENT_TYPE, HeaderValue::from_static(media));
    response
}

fn with_key(mut response: Response, key: Key, origin: Origin) -> Response {
    let tag = Bytes::from(["\"", &key.hex(), "\""].concat());
    let value = |text| HeaderValue::from_maybe_shared(text).expect("a key is hexadecimal");
    let headers = response.headers_mut();
    headers.insert(KEY, value(tag.slice(1..tag.len() - 1)));
    headers.insert(header::ETAG, value(tag));
    headers.insert(CACHE, HeaderValue::from_static(origin.as_str()));
    response
}

impl From<PathRejection> for Failure {
    fn from(rejection: PathRejection) -> Self {
        Kind::Malformed.because(rejection)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let unauthenticated = self.kind == Kind::Unauthenticated;
        let problem = Problem::from(self);
        let mut response = content(PROBLEM, to_json(&problem, 0));
        *response.status_mut() =
            StatusCode::from_u16(problem.status as u16).expect("a real status");
        let headers = response.headers_mut();
        if let Some(seconds) = problem.retry_after_seconds {
            headers.insert(header::RETRY_AFTER, seconds.into());
        }
        if unauthenticated {
            headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
