//! One connection, from its handshake to its end.

use std::{convert::Infallible, pin::pin, sync::Arc, time::Duration};

use hyper::{Request, body::Incoming, service::service_fn};
use hyper_util::{rt::TokioIo, server::conn::auto};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    time::timeout,
};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

use super::{
    Edge,
    peer::Peer,
    socket::{Buffers, Socket},
    streams::StreamExecutor,
};
use crate::workers::ClientId;

/// How long a connection that was asked to close may stay open without finishing a request.
const GRACE: Duration = Duration::from_secs(3);

pub(super) struct Connection {
    pub(super) edge: Arc<Edge>,
    pub(super) peer: Arc<Peer>,
    /// Each request adds its token.
    pub(super) client: ClientId,
    pub(super) buffers: Buffers,
    /// Asks the connection to close once its requests are answered.
    pub(super) leave: CancellationToken,
}

impl Connection {
    pub(super) async fn open(self, socket: Socket, tls: Option<TlsAcceptor>) {
        let Some(tls) = tls else {
            return self.serve(socket).await;
        };
        // This is boxed, so that a plain connection does not have room for the state of TLS.
        Box::pin(async {
            let handshake = timeout(self.peer.idle_timeout, tls.accept(socket));
            match self.leave.run_until_cancelled(handshake).await {
                Some(Ok(Ok(stream))) => self.serve(stream).await,
                Some(Ok(Err(error))) => tracing::debug!(%error, "a TLS handshake failed"),
                Some(Err(_)) | None => {}
            }
        })
        .await;
    }

    async fn serve(&self, stream: impl AsyncRead + AsyncWrite + Unpin + 'static) {
        let streams = StreamExecutor::default();
        let connection = pin!(self.serve_until_idle(stream, streams.clone()));
        streams.beside(connection).await;
    }

    /// One rule covers idle peers and slow headers, in both protocols: a connection must finish a
    /// request now and then, unless it is waiting for the service.
    async fn serve_until_idle(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin + 'static,
        streams: StreamExecutor,
    ) {
        let answer = service_fn(|request: Request<Incoming>| {
            let (edge, peer, client) = (self.edge.clone(), self.peer.clone(), self.client);
            // Unboxed, this would be part of every connection, also of an idle one.
            Box::pin(async move { Ok::<_, Infallible>(edge.answer(request, peer, client).await) })
        });
        let mut builder = auto::Builder::new(streams);
        // With gathering writes, hyper keeps no copy of a reply.
        builder.http1().writev(true).max_buf_size(Buffers::HTTP1);
        (builder.http2())
            .max_concurrent_streams(1024)
            .initial_connection_window_size(self.buffers.window as u32)
            .initial_stream_window_size(self.buffers.stream_window() as u32)
            .max_frame_size(self.buffers.frame() as u32);
        let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), answer));
        tokio::select! {
            biased;
            _ = &mut connection => return,
            () = self.peer.activity.idle_for(self.peer.idle_timeout) => {}
            () = self.leave.cancelled() => {}
        }
        connection.as_mut().graceful_shutdown();
        tokio::select! {
            _ = connection => {}
            () = self.peer.activity.idle_for(GRACE.min(self.peer.idle_timeout)) => {}
        }
    }
}
