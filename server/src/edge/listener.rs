//! Connections: how many, for how long, and how they end.

use std::{convert::Infallible, io, net::SocketAddr, pin::pin, sync::Arc, time::Duration};

use anyhow::Context;
use axum::body::Body;
use hyper::{Request, body::Incoming, service::service_fn};
use hyper_util::{rt::TokioIo, server::conn::auto};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpSocket, TcpStream},
    sync::Semaphore,
    time::{sleep, timeout},
};
use tokio_rustls::TlsAcceptor;

use super::{Edge, streams::StreamExecutor};
use crate::{activity::Activity, config::ConnectionConfig, metrics::GaugeGuard};

/// When many clients connect at once they wait in this queue. Past it, TCP retries after a second or more.
const BACKLOG: u32 = 4096;
/// This many file descriptors are kept for the disk cache, the workers and the shared store.
const RESERVED_FILES: u64 = 256;
/// How long a connection that was asked to close may stay open without finishing a request.
const GRACE: Duration = Duration::from_secs(3);

pub(crate) struct Listener {
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
    config: ConnectionConfig,
}

/// One connection, and what it needs to serve requests.
struct Connection {
    edge: Arc<Edge>,
    activity: Arc<Activity>,
    idle_timeout: Duration,
}

impl Listener {
    pub(crate) fn bind(
        address: SocketAddr,
        tls: Option<TlsAcceptor>,
        config: ConnectionConfig,
    ) -> anyhow::Result<Self> {
        let listen = || {
            let socket = match address {
                SocketAddr::V4(_) => TcpSocket::new_v4()?,
                SocketAddr::V6(_) => TcpSocket::new_v6()?,
            };
            socket.set_reuseaddr(true)?;
            socket.bind(address)?;
            socket.listen(BACKLOG)
        };
        Ok(Self {
            socket: listen().with_context(|| format!("cannot listen on {address}"))?,
            tls,
            config,
        })
    }

    pub(crate) fn url(&self) -> io::Result<String> {
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        Ok(format!("{scheme}://{}", self.socket.local_addr()?))
    }

    /// Returns once the edge has been closed and the last connection has ended.
    pub(crate) async fn serve(self, edge: Arc<Edge>, activity: Arc<Activity>) {
        let most = self.config.max_connections.min(connections_allowed());
        let places = Arc::new(Semaphore::new(most as usize));
        let accept = async {
            while let Ok(place) = places.clone().acquire_owned().await {
                let stream = self.accept().await;
                let open = GaugeGuard::new(&edge.state.service.metrics.connections);
                let connection = Connection {
                    edge: edge.clone(),
                    activity: Arc::new(Activity::part_of(activity.clone())),
                    idle_timeout: self.config.idle_timeout,
                };
                let tls = self.tls.clone();
                tokio::spawn(async move {
                    connection.open(stream, tls).await;
                    drop((open, place));
                });
            }
        };
        edge.state.closing.run_until_cancelled(accept).await;
        drop(self);
        let _ = places.acquire_many(most).await;
    }

    async fn accept(&self) -> TcpStream {
        loop {
            match self.socket.accept().await {
                Ok((stream, _)) => return stream,
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }
}

impl Connection {
    async fn open(self, stream: TcpStream, tls: Option<TlsAcceptor>) {
        let _ = stream.set_nodelay(true);
        let Some(tls) = tls else {
            return self.serve(stream).await;
        };
        let handshake = timeout(self.idle_timeout, tls.accept(stream));
        match self.edge.state.closing.run_until_cancelled(handshake).await {
            Some(Ok(Ok(stream))) => Box::pin(self.serve(stream)).await,
            Some(Ok(Err(error))) => tracing::debug!(%error, "a TLS handshake failed"),
            Some(Err(_)) | None => {}
        }
    }

    async fn serve(&self, stream: impl AsyncRead + AsyncWrite + Unpin + 'static) {
        let streams = StreamExecutor::default();
        let connection = self.serve_until_idle(stream, streams.clone());
        streams.beside(connection).await;
    }

    /// One rule covers idle peers, slow headers, slow bodies and slow readers, in both protocols:
    /// a connection must finish a request now and then, unless it is waiting for the service.
    async fn serve_until_idle(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin + 'static,
        streams: StreamExecutor,
    ) {
        let answer = service_fn(|request: Request<Incoming>| {
            let (edge, activity) = (self.edge.clone(), self.activity.clone());
            async move { Ok::<_, Infallible>(edge.answer(request.map(Body::new), activity).await) }
        });
        let mut builder = auto::Builder::new(streams);
        // Copying a module behind its headers takes less time than a gathering write.
        builder.http1().writev(false);
        (builder.http2())
            .max_concurrent_streams(1024)
            .initial_connection_window_size(4 << 20)
            .max_frame_size(256 << 10);
        let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), answer));
        tokio::select! {
            biased;
            _ = &mut connection => return,
            () = self.activity.idle_for(self.idle_timeout) => {}
            () = self.edge.state.closing.cancelled() => {}
        }
        connection.as_mut().graceful_shutdown();
        tokio::select! {
            _ = connection => {}
            () = self.activity.idle_for(GRACE.min(self.idle_timeout)) => {}
        }
    }
}

/// Raises the limit on open files as far as it goes, and says how many may be connections.
fn connections_allowed() -> u32 {
    let maximum = getrlimit(Resource::Nofile).maximum;
    let current = maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current, maximum });
    let files = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    u32::try_from(files - RESERVED_FILES.min(files / 2)).unwrap_or(u32::MAX)
}
