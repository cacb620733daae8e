//! The gRPC services.

mod batch;
mod framing;
mod messages;

use std::{sync::Arc, time::Duration};

use axum::{Router, extract::Request, response::Response};
use bytes::Bytes;
use futures_util::stream;
use prost::Message;
use spvc_proto::v1::{compiler_server::SERVICE_NAME, *};
use tokio::time::{Instant, sleep_until};
use tonic::{Code, Status, service::Routes};
use tonic_health::{
    ServingStatus,
    pb::health_server::HealthServer,
    server::{HealthReporter, HealthService},
};

use self::{
    framing::Inbox,
    messages::{Plain, Wrapped},
};
use super::{Call, State};
use crate::{
    budget::{Lease, WhenFull},
    failure::{Failure, Kind},
    service::{Form, REPLY_BYTES, Reservation, Service},
    wire::Rope,
    workers::task,
};

/// The largest message of the health and reflection services, which is a name.
const NAME_BYTES: usize = 2 << 10;

/// A call of the compiler's service.
#[derive(Clone, Copy)]
pub(super) enum Method {
    Unary(Unary),
    CompileBatch,
}

#[derive(Clone, Copy)]
pub(super) enum Unary {
    Compile,
    CompilePipeline,
    GetModule,
    DeleteModule,
    ListTargets,
    GetStats,
    ExplainKey,
    ConvertKir,
    Preprocess,
    Import,
}

/// When the caller stops waiting, if it has said. The compile goes on, for whoever asks next.
#[derive(Clone, Copy)]
struct Deadline(Option<Instant>);

/// The health and reflection services, and the answer to a call that there is not.
pub(super) fn standard_routes(health: HealthReporter) -> anyhow::Result<Router> {
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(spvc_proto::FILE_DESCRIPTOR_SET)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let health = HealthServer::new(HealthService::from_health_reporter(health));
    let routes = Routes::new(health.max_decoding_message_size(NAME_BYTES))
        .add_service(
            reflection()
                .build_v1()?
                .max_decoding_message_size(NAME_BYTES),
        )
        // Many clients know only this older version of reflection.
        .add_service(
            reflection()
                .build_v1alpha()?
                .max_decoding_message_size(NAME_BYTES),
        );
    Ok(routes.prepare().into_axum_router())
}

impl Method {
    pub(super) fn at(path: &str) -> Option<Self> {
        let name = path.strip_prefix('/')?.strip_prefix(SERVICE_NAME)?;
        Some(Self::Unary(match name {
            "/Compile" => Unary::Compile,
            "/CompileBatch" => return Some(Self::CompileBatch),
            "/CompilePipeline" => Unary::CompilePipeline,
            "/GetModule" => Unary::GetModule,
            "/DeleteModule" => Unary::DeleteModule,
            "/ListTargets" => Unary::ListTargets,
            "/GetStats" => Unary::GetStats,
            "/ExplainKey" => Unary::ExplainKey,
            "/ConvertKir" => Unary::ConvertKir,
            "/Preprocess" => Unary::Preprocess,
            "/Import" => Unary::Import,
            _ => return None,
        }))
    }
}

pub(super) async fn answer(
    state: &Arc<State>,
    method: Method,
    request: Request,
    call: &Call,
) -> Response {
    let timeout = request.headers().get("grpc-timeout");
    let deadline = Deadline(timeout.and_then(|header| Deadline::parse(header.to_str().ok()?)));
    let (mut inbox, outbox) = match framing::open(request) {
        Ok(opened) => opened,
        Err(status) => return status.into_http(),
    };
    let Method::Unary(method) = method else {
        let mut call = call.clone();
        call.caller.requester.when_full = WhenFull::Wait;
        let results = batch::results(state.clone(), call, (inbox, outbox), deadline);
        let mut response = outbox.respond(results);
        (response.headers_mut()).insert("spvc-batch-window", batch::window(state).into());
        return response;
    };
    let answer = async {
        let (message, memory) = unary(&state.service, method, &mut inbox, call).await?;
        outbox.frame(message, memory, &state.service, call).await
    };
    let result = tokio::select! {
        biased;
        result = answer => result,
        failure = deadline.passed() => Err(failure),
    };
    match result {
        Ok(framed) => outbox.respond(stream::iter([Ok(vec![framed])])),
        Err(failure) => {
            inbox.reader.discard();
            Status::from(failure).into_http()
        }
    }
}

/// Gives the encoded response, and its memory.
async fn unary(
    service: &Arc<Service>,
    method: Unary,
    inbox: &mut Inbox,
    call: &Call,
) -> Result<(Rope, Reservation), Failure> {
    let (caller, replies) = (&call.caller, &service.budget.replies);
    let small = async |response: Vec<u8>| {
        let lease = caller.admit(replies, response.len()).await?;
        Ok::<(Bytes, Lease), Failure>((response.into(), lease))
    };
    let (response, mut lease) = match method {
        Unary::Compile => {
            let read = inbox.only(service, call).await;
            let (request, lease) = read.inspect_err(|it| service.note_unread(it, caller))?;
            let mut reply = service.compile(request, lease, Form::Full, caller).await?;
            let memory = reply.reserve(replies, 0, caller).await?;
            return Ok((reply.encode(), memory));
        }
        Unary::CompilePipeline => {
            let (request, lease) = inbox.only(service, call).await?;
            let (response, lease) = Box::pin(service.pipeline(request, lease, caller)).await?;
            (response.encode_to_vec().into(), lease)
        }
        Unary::GetModule => {
            let (Plain(GetModuleRequest { key }), _lease) = inbox.only(service, call).await?;
            let mut reply = service.module(&key, caller).await?;
            let (memory, mut response) =
                (reply.reserve(replies, 0, caller).await?, Rope::default());
            response.put_field(1, reply.module);
            return Ok((response, memory));
        }
        Unary::DeleteModule => {
            let (Plain(DeleteModuleRequest { key }), _lease) = inbox.only(service, call).await?;
            let found = service.purge(&key, caller).await?;
            small(DeleteModuleResponse { found }.encode_to_vec()).await?
        }
        Unary::ListTargets => {
            let (Plain(ListTargetsRequest {}), _) = inbox.only(service, call).await?;
            small(service.targets().encode_to_vec()).await?
        }
        Unary::GetStats => {
            let (Plain(GetStatsRequest {}), _) = inbox.only(service, call).await?;
            small(service.stats().encode_to_vec()).await?
        }
        Unary::ConvertKir => {
            let (request, lease) = inbox.only(service, call).await?;
            service.convert(request, lease, caller).await?
        }
        Unary::ExplainKey => {
            let (Wrapped(request), lease) = inbox.only(service, call).await?;
            service.explain(request, lease, caller).await?
        }
        Unary::Preprocess => {
            let (Wrapped(request), lease) = inbox.only(service, call).await?;
            service
                .inspect(task::Preprocess, request, lease, caller)
                .await?
        }
        Unary::Import => {
            let (Wrapped(request), lease) = inbox.only(service, call).await?;
            service
                .inspect(task::Import, request, lease, caller)
                .await?
        }
    };
    lease.resize(REPLY_BYTES + response.len());
    Ok((response.into(), lease.into()))
}

pub(super) async fn report(health: &HealthReporter, status: ServingStatus) {
    for service in ["", SERVICE_NAME] {
        health.set_service_status(service, status).await;
    }
}

/// tonic answers a message that it cannot decode with INTERNAL, which from this server must mean a
/// bug of ours.
pub(super) fn map_decode_error(response: Response) -> Response {
    match Status::from_header_map(response.headers()) {
        Some(status) if status.code() == Code::Internal => {
            Status::from(Kind::Malformed.because(status.message())).into_http()
        }
        _ => response,
    }
}

impl Deadline {
    async fn passed(self) -> Failure {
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

impl From<Failure> for Status {
    fn from(failure: Failure) -> Self {
        Problem::from(failure).into()
    }
}
