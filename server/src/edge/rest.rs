//! The REST routes.

use std::sync::{Arc, atomic::Ordering::Relaxed};

use axum::{
    Extension, Router,
    body::{Body, HttpBody},
    extract::{self, Path, Request, rejection::PathRejection},
    http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, Uri, header},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use prost::Message;
use serde::Serialize;
use spvc_driver::Key;
use spvc_proto::v1::{CompileRequest, CompileResponse, Problem};
use tower_http::{
    CompressionLevel,
    compression::{CompressionLayer, predicate::SizeAbove},
    decompression::RequestDecompressionLayer,
};

use super::{
    State,
    openapi::{DescribedRouter, operations as about},
    playground, query,
};
use crate::{
    cache::Origin,
    failure::{Failure, Kind},
    service::{Caller, Form, REQUEST_BYTES},
    workers::WhenFull,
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

pub(super) fn routes(state: Arc<State>) -> Router {
    let compression = CompressionLayer::new()
        .quality(CompressionLevel::Fastest)
        .compress_when(SizeAbove::new(16 << 10));
    let compile = async |state: Shared, caller: Extension<Caller>, request: Request| {
        compile(&state, &caller, request).await
    };
    let targets = async |state: Shared| json(&state.service.targets());
    let stats = async |state: Shared| json(&state.service.stats());
    DescribedRouter::default()
        .route(Method::POST, COMPILE, about::compile, compile)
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
        .layer(RequestDecompressionLayer::new().pass_through_unaccepted(true))
        .layer(compression)
        .with_state(state)
}

/// Whether [`routes`] would do nothing with a request but hand it to [`compile`]. The trip through
/// the router and its layers takes a large part of a hit's time.
pub(super) fn is_plain_compile(request: &Request) -> bool {
    let headers = request.headers();
    request.method() == Method::POST
        && request.uri().path() == COMPILE
        && !headers.contains_key(header::CONTENT_ENCODING)
        && !headers.contains_key(header::ACCEPT_ENCODING)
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

/// Reads and drops what is left of a refused request. Closing the connection under a client that is
/// still sending would reset it, and the client would never see why.
pub(super) fn discard(request: Request) {
    // A client that sent `Expect` sends no body until it is told to, which reading the body would do.
    if !request.headers().contains_key(header::EXPECT) {
        discard_body(request.into_body());
    }
}

pub(super) async fn compile(
    state: &State,
    caller: &Caller,
    request: Request,
) -> Result<Response, Failure> {
    let service = &state.service;
    let (uri, is_json) = (request.uri().clone(), is_json(request.headers()));
    let body = read_body(request).await?;
    let (mut request, form) = if is_json {
        let parse = service
            .budget
            .work_for(caller, body.len(), move || from_json(&body));
        (parse.await?, Form::Full)
    } else {
        let request = CompileRequest {
            source: body,
            ..CompileRequest::default()
        };
        (request, Form::ModuleOnly)
    };
    query::apply(uri.query().unwrap_or_default(), &mut request)?;
    let reply = (service.compile(request, form, WhenFull::Refuse, caller)).await?;
    let (key, origin) = (reply.key, reply.origin);
    let response = match form {
        Form::ModuleOnly => content(SPIRV, reply.module),
        // Writing JSON takes far less time for each byte than parsing a source does.
        Form::Full => {
            (service.budget.work_on(reply.size() / 16, || {
                Ok(json(&CompileResponse::from(reply)))
            }))
            .await?
        }
    };
    Ok(with_key(response, key, origin))
}

async fn module(
    state: Shared,
    key: Result<Path<String>, PathRejection>,
    headers: HeaderMap,
) -> Result<Response, Failure> {
    let (key, module, origin) = state.service.module(&key?).await?;
    let wanted = format!("\"{key}\"");
    let tags = headers.get_all(header::IF_NONE_MATCH).into_iter();
    let mut tags = tags.flat_map(|list| list.to_str().unwrap_or_default().split(','));
    let response =
        match tags.any(|tag| ["*", &wanted].contains(&tag.trim().trim_start_matches("W/"))) {
            true => StatusCode::NOT_MODIFIED.into_response(),
            false => content(SPIRV, module),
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
    Extension(caller): Extension<Caller>,
    key: Result<Path<String>, PathRejection>,
) -> Result<StatusCode, Failure> {
    state.service.purge(&key?, &caller).await?;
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

async fn read_body(request: Request) -> Result<Bytes, Failure> {
    let too_large = || Failure::over_limit("the request", REQUEST_BYTES);
    // The layer that decompresses removes the encodings that it knows.
    let encoding = request.headers().get(header::CONTENT_ENCODING);
    if let Some(encoding) = encoding.filter(|encoding| *encoding != "identity") {
        let detail = format!("the content encodings are gzip and zstd, not {encoding:?}");
        discard(request);
        return Err(Kind::UnknownEncoding.because(detail));
    }
    let declared = request.headers().get(header::CONTENT_LENGTH);
    if declared.and_then(|length| length.to_str().ok()?.parse().ok()) > Some(REQUEST_BYTES) {
        discard(request);
        return Err(too_large());
    }
    let mut body = request.into_body();
    match Limited::new(&mut body, REQUEST_BYTES).collect().await {
        Ok(whole) => Ok(whole.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => {
            discard_body(body);
            Err(too_large())
        }
        Err(error) => Err(Kind::Malformed.because(format!("the body cannot be read: {error}"))),
    }
}

fn discard_body(body: Body) {
    if !body.is_end_stream() {
        let mut body = Limited::new(body, 4 * REQUEST_BYTES);
        tokio::spawn(async move {
            while let Some(Ok(_)) = body.frame().await {
                tokio::task::coop::consume_budget().await;
            }
        });
    }
}

fn is_json(headers: &HeaderMap) -> bool {
    let media = headers.get(header::CONTENT_TYPE).map(HeaderValue::as_bytes);
    let essence = media.and_then(|media| media.split(|&byte| byte == b';').next());
    essence.is_some_and(|it| it.trim_ascii().eq_ignore_ascii_case(JSON.as_bytes()))
}

fn from_json(body: &[u8]) -> Result<CompileRequest, Failure> {
    let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
    let request: CompileRequest = serde_json::from_slice(body).map_err(|error| {
        Kind::Malformed.because(format!(
            "the body is not a CompileRequest in JSON, with its source in base64: {error}"
        ))
    })?;
    // JSON may nest a little deeper than protobuf, in which a job carries the message.
    if request.kir.is_some() && CompileRequest::decode(&*request.encode_to_vec()).is_err() {
        return Err(Kind::Malformed.because("`kir` is nested more than 100 messages deep"));
    }
    Ok(request)
}

fn json(message: &impl Serialize) -> Response {
    content(JSON, to_json(message))
}

fn to_json(message: &impl Serialize) -> Vec<u8> {
    let mut text = serde_json::to_vec(message).expect("every message has a JSON form");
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
        let mut response = content(PROBLEM, to_json(&problem));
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
