//! The gRPC services.

use std::{sync::Arc, time::Duration};

use axum::{Router, routing::post};
use prost::Message;
use spvc_proto::v1::{
    compiler_server::{Compiler, CompilerServer, SERVICE_NAME},
    *,
};
use tokio::time::{Instant, sleep_until};
use tonic::{
    Code, Request, Response, Status,
    codec::CompressionEncoding::{Gzip, Zstd},
    service::Routes,
};
use tonic_health::{
    ServingStatus,
    pb::health_server::HealthServer,
    server::{HealthReporter, HealthService},
};
use tonic_prost::ProstCodec;

use super::{State, batch::Batch};
use crate::{
    failure::{Failure, Kind},
    service::{Caller, Form, REQUEST_BYTES, Reply, WireReply},
    workers::WhenFull,
};

/// A smaller reply is sent as it is, even to a client that takes compression.
const COMPRESSED_BYTES: usize = 16 << 10;

type Answer<T> = Result<Response<T>, Status>;

struct Grpc(Arc<State>);

/// When the caller stops waiting, if it has said. The compile goes on, for whoever asks next.
#[derive(Clone, Copy)]
pub(super) struct Deadline(Option<Instant>);

pub(super) fn routes(state: Arc<State>, health: HealthReporter) -> anyhow::Result<Router> {
    let singles = post(compile_single).with_state(state.clone());
    let batches = post(compile_batch).with_state(state.clone());
    let compiler = CompilerServer::new(Grpc(state))
        .max_decoding_message_size(REQUEST_BYTES)
        .accept_compressed(Zstd)
        .accept_compressed(Gzip)
        .send_compressed(Zstd);
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(spvc_proto::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let routes = Routes::new(compiler)
        .add_service(HealthServer::new(HealthService::from_health_reporter(
            health,
        )))
        .add_service(reflection().build_v1()?)
        // Many clients know only this older version of reflection.
        .add_service(reflection().build_v1alpha()?);
    // These routes bypass the generated service, so that they can send results that are already encoded.
    Ok((routes.prepare().into_axum_router())
        .route(&format!("/{SERVICE_NAME}/Compile"), singles)
        .route(&format!("/{SERVICE_NAME}/CompileBatch"), batches))
}

async fn compile_single(
    axum::extract::State(state): axum::extract::State<Arc<State>>,
    request: axum::extract::Request,
) -> impl axum::response::IntoResponse {
    let reply = tower::service_fn(|request| compile::<WireReply>(&state, request));
    protocol().unary(reply, request).await
}

async fn compile_batch(
    axum::extract::State(state): axum::extract::State<Arc<State>>,
    request: axum::extract::Request,
) -> impl axum::response::IntoResponse {
    let results = tower::service_fn(move |request| {
        let (jobs, caller, deadline) = open(request);
        let results = Batch::results(state.clone(), jobs, caller, deadline);
        std::future::ready(Ok(Response::new(results)))
    });
    protocol().streaming(results, request).await
}

fn protocol<T: Message + 'static, U: Message + Default + 'static>()
-> tonic::server::Grpc<ProstCodec<T, U>> {
    tonic::server::Grpc::new(ProstCodec::default())
        .max_decoding_message_size(REQUEST_BYTES)
        .accept_compressed(Zstd)
        .accept_compressed(Gzip)
        .send_compressed(Zstd)
}

async fn compile<T: From<Reply>>(state: &State, request: Request<CompileRequest>) -> Answer<T> {
    let (request, caller, deadline) = open(request);
    let reply = tokio::select! {
        biased;
        reply = state.service.compile(request, Form::Full, WhenFull::Refuse, &caller) => reply?,
        failure = deadline.passed() => return Err(failure.into()),
    };
    Ok(sized(reply.size(), reply.into()))
}

pub(super) async fn report(health: &HealthReporter, status: ServingStatus) {
    for service in ["", SERVICE_NAME] {
        health.set_service_status(service, status).await;
    }
}

/// tonic answers a message that it cannot decode with INTERNAL, which from this server must mean a
/// bug of ours. Such an answer is told from the service's own by having no details.
pub(super) fn map_decode_error(response: axum::response::Response) -> axum::response::Response {
    match Status::from_header_map(response.headers()) {
        Some(status) if status.details().is_empty() => undecodable(status).into_http(),
        _ => response,
    }
}

pub(super) fn undecodable(status: Status) -> Status {
    match status.code() {
        Code::Internal => Kind::Malformed.because(status.message()).into(),
        Code::OutOfRange | Code::ResourceExhausted => {
            Failure::over_limit("the message", REQUEST_BYTES).into()
        }
        _ => status,
    }
}

#[async_trait::async_trait]
impl Compiler for Grpc {
    async fn compile(&self, request: Request<CompileRequest>) -> Answer<CompileResponse> {
        compile(&self.0, request).await
    }

    async fn get_module(&self, request: Request<GetModuleRequest>) -> Answer<GetModuleResponse> {
        let (_, module, _) = self.0.service.module(&request.get_ref().key).await?;
        Ok(sized(module.len(), GetModuleResponse { module }))
    }

    async fn delete_module(
        &self,
        request: Request<DeleteModuleRequest>,
    ) -> Answer<DeleteModuleResponse> {
        let (request, caller, _) = open(request);
        let found = self.0.service.purge(&request.key, &caller).await?;
        Ok(Response::new(DeleteModuleResponse { found }))
    }

    async fn list_targets(&self, _: Request<ListTargetsRequest>) -> Answer<ListTargetsResponse> {
        Ok(Response::new(self.0.service.targets()))
    }

    async fn get_stats(&self, _: Request<GetStatsRequest>) -> Answer<GetStatsResponse> {
        Ok(Response::new(self.0.service.stats()))
    }

    async fn explain_key(&self, request: Request<ExplainKeyRequest>) -> Answer<ExplainKeyResponse> {
        let (request, caller, _) = open(request);
        let explanation = self
            .0
            .service
            .explain(required(request.request)?, &caller)
            .await?;
        Ok(Response::new(explanation))
    }

    async fn preprocess(&self, request: Request<PreprocessRequest>) -> Answer<PreprocessResponse> {
        let (request, caller, _) = open(request);
        let response = (self
            .0
            .service
            .preprocess(required(request.request)?, &caller))
        .await?;
        Ok(sized(response.text.len(), response))
    }

    async fn import(&self, request: Request<ImportRequest>) -> Answer<ImportResponse> {
        let (request, caller, _) = open(request);
        let response = (self.0.service.import(required(request.request)?, &caller)).await?;
        Ok(sized(response.source.len(), response))
    }

    async fn convert_kir(&self, request: Request<ConvertKirRequest>) -> Answer<ConvertKirResponse> {
        let (request, caller, _) = open(request);
        Ok(Response::new(
            self.0.service.convert(request, &caller).await?,
        ))
    }
}

impl Deadline {
    pub(super) async fn passed(self) -> Failure {
        match self.0 {
            Some(deadline) => sleep_until(deadline).await,
            None => std::future::pending().await,
        }
        Kind::CallerDeadline.because("the call's deadline passed before its compile ended")
    }

    /// Reads a `grpc-timeout` header, which is at most eight digits and a unit.
    fn parse(header: &str) -> Option<Instant> {
        let (count, unit) = header.split_at_checked(header.len().checked_sub(1)?)?;
        let unit = match unit {
            "H" => Duration::from_hours(1),
            "M" => Duration::from_mins(1),
            "S" => Duration::from_secs(1),
            "m" => Duration::from_millis(1),
            "u" => Duration::from_micros(1),
            "n" => Duration::from_nanos(1),
            _ => return None,
        };
        Instant::now().checked_add(unit * count.parse().ok()?)
    }
}

pub(super) fn required(request: Option<CompileRequest>) -> Result<CompileRequest, Failure> {
    request.ok_or_else(|| Kind::Malformed.because("the message has no `request`"))
}

fn open<T>(request: Request<T>) -> (T, Caller, Deadline) {
    let (metadata, mut extensions, message) = request.into_parts();
    let caller = extensions.remove().expect("the edge names every caller");
    let timeout = metadata.get("grpc-timeout");
    let deadline = timeout.and_then(|header| Deadline::parse(header.to_str().ok()?));
    (message, caller, Deadline(deadline))
}

fn sized<T>(size: usize, message: T) -> Response<T> {
    let mut response = Response::new(message);
    if size < COMPRESSED_BYTES {
        response.disable_compression();
    }
    response
}

impl From<Failure> for Status {
    fn from(failure: Failure) -> Self {
        Problem::from(failure).into()
    }
}
