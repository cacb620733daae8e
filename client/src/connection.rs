//! One HTTP/2 connection, as the transport of the generated gRPC stub.
//!
//! Unlike tonic's `Channel` it never reconnects by itself: where to go next is for failover to
//! decide, and the local daemon's port has to be checked again each time.

use std::{
    io,
    task::{Context, Poll},
    time::Duration,
};

use futures_util::future::BoxFuture;
use http::{HeaderValue, Request, Response, StatusCode, header};
use hyper::{body::Incoming, client::conn::http2};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tonic::{Status, body::Body};

use crate::gather::Gather;

#[derive(Clone)]
pub(crate) struct Connection {
    sender: http2::SendRequest<Body>,
    authorization: Option<HeaderValue>,
}

impl Connection {
    /// Pings tell a long compile from a server that has stopped: one that leaves a ping unanswered
    /// for `ping_timeout` fails the calls in flight.
    pub(crate) async fn open(
        stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
        authorization: Option<HeaderValue>,
        ping_timeout: Duration,
    ) -> io::Result<Self> {
        let (sender, driver) = http2::Builder::new(TokioExecutor::new())
            .timer(TokioTimer::new())
            .keep_alive_interval(ping_timeout / 2)
            .keep_alive_timeout(ping_timeout)
            .handshake(TokioIo::new(Gather::new(stream)))
            .await
            .map_err(io::Error::other)?;
        tokio::spawn(driver);
        Ok(Self {
            sender,
            authorization,
        })
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.sender.is_closed()
    }
}

/// The value of the `Authorization` header, if the token can be sent in one.
pub(crate) fn bearer(token: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::try_from(format!("Bearer {token}")).ok()?;
    value.set_sensitive(true);
    Some(value)
}

impl tower_service::Service<Request<Body>> for Connection {
    type Response = Response<Incoming>;
    type Error = Status;
    type Future = BoxFuture<'static, Result<Self::Response, Status>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Status>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, mut request: Request<Body>) -> Self::Future {
        if let Some(value) = self.authorization.clone() {
            request.headers_mut().insert(header::AUTHORIZATION, value);
        }
        let response = self.sender.send_request(request);
        Box::pin(async move {
            let response = response.await.map_err(|error| broken(&error))?;
            if response.status().is_success() || response.headers().contains_key("grpc-status") {
                Ok(response)
            } else {
                Err(plain_http_failure(&response))
            }
        })
    }
}

fn broken(error: &dyn std::error::Error) -> Status {
    match error.source() {
        Some(cause) => broken(cause),
        None => Status::unavailable(format!("the connection failed: {error}")),
    }
}

/// A proxy in front of the server answers in HTTP's terms, not gRPC's.
fn plain_http_failure(response: &Response<Incoming>) -> Status {
    let message = format!("the answer was HTTP {}", response.status());
    let mut status = match response.status() {
        StatusCode::UNAUTHORIZED => Status::unauthenticated(message),
        StatusCode::FORBIDDEN => Status::permission_denied(message),
        StatusCode::PAYLOAD_TOO_LARGE => Status::out_of_range(message),
        StatusCode::TOO_MANY_REQUESTS => Status::resource_exhausted(message),
        _ => Status::unavailable(message),
    };
    *status.metadata_mut() = tonic::metadata::MetadataMap::from_headers(response.headers().clone());
    status
}
