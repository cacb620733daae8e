//! Accepts connections, as far as there is room for them.

use std::{
    io,
    net::{IpAddr, SocketAddr},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use anyhow::Context;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use socket2::SockRef;
use tokio::{
    net::{TcpListener, TcpSocket, TcpStream},
    sync::Semaphore,
    time::sleep,
};
use tokio_rustls::TlsAcceptor;

use super::{
    Edge,
    connection::Connection,
    peer::Peer,
    reaper::{LOOK_INTERVAL, Reaper},
    socket::{Buffers, Socket},
};
use crate::{activity::Activity, config::ConnectionConfig, metrics::GaugeGuard};

/// When many clients connect at once they wait in this queue. Past it, TCP retries after a second or more.
const BACKLOG: u32 = 4096;
/// The kernel would otherwise take megabytes of each unread reply, and count them against the cgroup.
const UNSENT_BYTES: u32 = 128 << 10;
/// This many file descriptors are kept for the disk cache, the workers and the shared store.
const RESERVED_FILES: u64 = 256;

pub(crate) struct Listener {
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
    config: ConnectionConfig,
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
            SockRef::from(&socket).set_tcp_notsent_lowat(UNSENT_BYTES)?;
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
        let (budget, metrics) = (edge.state.service.budget, &edge.state.service.metrics);
        let drops = &metrics.dropped_connections;
        let reaper = Reaper::new(budget, self.config.idle_timeout, drops);
        let is_full = AtomicBool::new(false);
        let accept = async {
            for number in 0.. {
                let (stream, address) = self.accept().await;
                is_full.store(true, Relaxed);
                let place = places.clone().acquire_owned().await;
                let share = &budget.connections;
                let lease = share.take(Socket::first_bytes(self.tls.is_some())).await;
                is_full.store(false, Relaxed);

                let open = GaugeGuard::new(&metrics.connections);
                let buffers = Buffers::new(share, metrics.connections.get() as usize);
                let peer = Arc::new(Peer::new(
                    Activity::part_of(activity.clone()),
                    self.config.idle_timeout,
                ));
                let leave = edge.state.closing.child_token();
                let connection = Connection {
                    edge: edge.clone(),
                    peer: peer.clone(),
                    client: [0, bits_of(address.ip()), number],
                    buffers,
                    leave: leave.clone(),
                };
                let socket = Socket::new(stream, peer.clone(), buffers, share, lease);
                // Unboxed, its memory would last until the reaper has seen it end.
                let serve = Box::pin(connection.open(socket, self.tls.clone()));
                let task = tokio::spawn(async move {
                    serve.await;
                    drop((open, place));
                });
                reaper.watch(peer, leave, task.abort_handle());
            }
        };
        let reap = async {
            loop {
                sleep(LOOK_INTERVAL).await;
                reaper.look(is_full.load(Relaxed), drops);
            }
        };
        let mut reap = std::pin::pin!(reap);
        tokio::select! {
            _ = edge.state.closing.run_until_cancelled(accept) => {}
            () = &mut reap => {}
        }
        drop(self);
        tokio::select! {
            _ = places.acquire_many(most) => {}
            () = reap => {}
        }
    }

    async fn accept(&self) -> (TcpStream, SocketAddr) {
        loop {
            match self.socket.accept().await {
                Ok(accepted) => return accepted,
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }
}

fn bits_of(address: IpAddr) -> u128 {
    match address {
        IpAddr::V4(address) => address.to_ipv6_mapped().to_bits(),
        IpAddr::V6(address) => address.to_bits(),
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
