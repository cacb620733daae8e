//! One server process: where it is, the connection to it, and whether it failed lately.

use std::{
    io,
    net::SocketAddr,
    sync::{Arc, Mutex},
    time::Duration,
};

use http::Uri;
use spvc_proto::v1::compiler_client::CompilerClient;
use tokio::time::{Instant, timeout};
use tonic::codec::CompressionEncoding;

use crate::{
    Config,
    connection::{Connection, bearer},
    daemon::Daemon,
    endpoint::Endpoint,
    failover::Failure,
};

/// Below this size, compressing a message takes longer than sending it.
const COMPRESS_FROM_BYTES: usize = 16 << 10;
/// How long a server that could not be reached is passed over for the others.
const SHUN_FOR: Duration = Duration::from_secs(5);

pub(crate) type Stub = CompilerClient<Connection>;

pub(crate) struct Replica {
    /// The URL, followed by the address if the URL has several.
    pub(crate) name: String,
    location: Location,
    /// How long to wait for a sign of life: a connection, or the answer to a ping.
    liveness_timeout: Duration,
    last_attempt: tokio::sync::Mutex<Option<Attempt>>,
    shunned_until: Mutex<Option<Instant>>,
}

enum Location {
    Remote(Arc<Endpoint>, Vec<SocketAddr>),
    Local(Daemon),
}

struct Attempt {
    ended: Instant,
    result: Result<Connection, Failure>,
}

impl Replica {
    pub(crate) fn remote(
        name: String,
        endpoint: Arc<Endpoint>,
        addresses: Vec<SocketAddr>,
        liveness_timeout: Duration,
    ) -> Arc<Self> {
        Self::new(
            name,
            Location::Remote(endpoint, addresses),
            liveness_timeout,
        )
    }

    pub(crate) fn local(config: &Config) -> Arc<Self> {
        let location = Location::Local(Daemon::new(config));
        Self::new(
            "the local daemon".into(),
            location,
            config.liveness_timeout(),
        )
    }

    fn new(name: String, location: Location, liveness_timeout: Duration) -> Arc<Self> {
        Arc::new(Self {
            name,
            location,
            liveness_timeout,
            last_attempt: Default::default(),
            shunned_until: Default::default(),
        })
    }

    pub(crate) fn url(&self) -> &str {
        match &self.location {
            Location::Remote(endpoint, _) => &endpoint.url,
            Location::Local(_) => &self.name,
        }
    }

    pub(crate) fn addresses(&self) -> &[SocketAddr] {
        match &self.location {
            Location::Remote(_, addresses) => addresses,
            Location::Local(_) => &[],
        }
    }

    /// A stub for a call whose largest message has `message_bytes`.
    pub(crate) async fn stub(&self, message_bytes: usize) -> Result<Stub, Failure> {
        let (origin, is_remote) = match &self.location {
            Location::Remote(endpoint, _) => (endpoint.origin.clone(), true),
            Location::Local(_) => (Uri::from_static("http://127.0.0.1"), false),
        };
        let stub = Stub::with_origin(self.connection().await?, origin)
            .max_decoding_message_size(usize::MAX);
        Ok(if is_remote && message_bytes >= COMPRESS_FROM_BYTES {
            stub.send_compressed(CompressionEncoding::Zstd)
                .accept_compressed(CompressionEncoding::Zstd)
        } else {
            stub
        })
    }

    pub(crate) fn is_shunned(&self) -> bool {
        let until = *self.shunned_until.lock().unwrap();
        until.is_some_and(|until| Instant::now() < until)
    }

    pub(crate) fn shun(&self) {
        *self.shunned_until.lock().unwrap() = Some(Instant::now() + SHUN_FOR);
    }

    /// Makes the next call connect afresh, which behind a load balancer may find another replica.
    pub(crate) fn disconnect(&self) {
        // If the lock is taken, a fresh connection is most likely being made already.
        if let Ok(mut last_attempt) = self.last_attempt.try_lock() {
            last_attempt.take_if(|attempt| attempt.result.is_ok());
        }
    }

    /// Callers that wait together share one attempt to connect, and so also its failure.
    async fn connection(&self) -> Result<Connection, Failure> {
        let asked = Instant::now();
        let mut last_attempt = self.last_attempt.lock().await;
        if let Some(Attempt { ended, result }) = &*last_attempt
            && result
                .as_ref()
                .map_or(*ended > asked, |open| !open.is_closed())
        {
            return result.clone();
        }
        // Boxed, so that a call on an open connection does not carry the state of all this around.
        let result = Box::pin(self.connect()).await;
        *last_attempt = Some(Attempt {
            ended: Instant::now(),
            result: result.clone(),
        });
        result
    }

    async fn connect(&self) -> Result<Connection, Failure> {
        let limit = self.liveness_timeout;
        let connection = match &self.location {
            Location::Local(daemon) => {
                let (stream, token) = daemon.connect().await.map_err(Failure::Final)?;
                Connection::open(stream, bearer(&token), limit).await
            }
            Location::Remote(endpoint, addresses) => {
                let connection = timeout(limit, endpoint.connect(addresses, limit)).await;
                connection.unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()))
            }
        };
        connection.map_err(|error| Failure::unreachable(format!("cannot connect: {error}")))
    }
}
