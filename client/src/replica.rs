//! One server: where it is, the connection to it, and whether it failed lately.

use std::{io, sync::Mutex, time::Duration};

use http::{HeaderValue, Uri};
use spvc_proto::v1::compiler_client::CompilerClient;
use tokio::{
    net::TcpStream,
    time::{Instant, timeout},
};
use tokio_rustls::{TlsConnector, rustls::pki_types::ServerName};
use tonic::codec::CompressionEncoding;

use crate::{
    Config, Error, Result,
    connection::{Connection, bearer},
    daemon::Daemon,
    failover::Failure,
    tls,
};

/// Below this size, compressing a message takes longer than sending it.
const COMPRESS_FROM_BYTES: usize = 16 << 10;
/// How long a server that could not be reached is passed over for the others.
const SHUN_FOR: Duration = Duration::from_secs(5);

pub(crate) type Stub = CompilerClient<Connection>;

pub(crate) struct Replica {
    /// The URL in a normal form, so that every client ranks the servers alike.
    pub(crate) name: String,
    origin: Uri,
    place: Place,
    /// How long to wait for a sign of life: a connection, or the answer to a ping.
    patience: Duration,
    last_attempt: tokio::sync::Mutex<Option<Attempt>>,
    shunned_until: Mutex<Option<Instant>>,
}

enum Place {
    Named {
        host: ServerName<'static>,
        port: u16,
        tls: Option<TlsConnector>,
        authorization: Option<HeaderValue>,
    },
    Local(Daemon),
}

struct Attempt {
    ended: Instant,
    result: Result<Connection, Failure>,
}

impl Replica {
    /// The servers that the configuration names, each once.
    pub(crate) fn all_named(config: &Config) -> Result<Vec<Self>> {
        let unusable = || Error::Config("the token has characters that HTTP cannot carry".into());
        let token = config.token.as_deref();
        let authorization = token.map(|token| bearer(token).ok_or_else(unusable));
        let authorization = authorization.transpose()?;
        let mut shared_tls = None;
        let mut replicas = Vec::<Self>::new();
        for url in &config.servers {
            let (origin, host, port) = parse_url(url)?;
            let secure = origin.scheme_str() == Some("https");
            if secure && shared_tls.is_none() {
                shared_tls = Some(tls::connector(config.ca_file.as_deref())?);
            }
            let place = Place::Named {
                host,
                port,
                tls: shared_tls.clone().filter(|_| secure),
                authorization: authorization.clone(),
            };
            let name = origin.to_string().trim_end_matches('/').to_owned();
            if replicas.iter().all(|replica| replica.name != name) {
                replicas.push(Self::new(name, origin, place, config));
            }
        }
        Ok(replicas)
    }

    pub(crate) fn local(config: &Config) -> Self {
        let origin = Uri::from_static("http://127.0.0.1");
        let place = Place::Local(Daemon::new(config));
        Self::new("the local daemon".into(), origin, place, config)
    }

    fn new(name: String, origin: Uri, place: Place, config: &Config) -> Self {
        Self {
            name,
            origin,
            place,
            // A short timeout must leave time to try another server.
            patience: (config.timeout / 5).min(Duration::from_secs(4)),
            last_attempt: Default::default(),
            shunned_until: Default::default(),
        }
    }

    /// A stub for a call whose largest message has `message_bytes`.
    pub(crate) async fn stub(&self, message_bytes: usize) -> Result<Stub, Failure> {
        let stub = Stub::with_origin(self.connection().await?, self.origin.clone())
            .max_decoding_message_size(usize::MAX);
        let named = matches!(self.place, Place::Named { .. });
        Ok(if named && message_bytes >= COMPRESS_FROM_BYTES {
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
        let connection = match &self.place {
            Place::Local(daemon) => {
                let (stream, token) = daemon.connect().await.map_err(Failure::Final)?;
                Connection::open(stream, bearer(&token), self.patience).await
            }
            Place::Named {
                host,
                port,
                tls,
                authorization,
            } => {
                let connect = async {
                    let stream = TcpStream::connect((&*host.to_str(), *port)).await?;
                    stream.set_nodelay(true)?;
                    let Some(tls) = tls else {
                        return Connection::open(stream, authorization.clone(), self.patience)
                            .await;
                    };
                    let stream = Box::new(Box::pin(tls.connect(host.clone(), stream)).await?);
                    Connection::open(stream, authorization.clone(), self.patience).await
                };
                let connection = timeout(self.patience, connect).await;
                connection.unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()))
            }
        };
        connection.map_err(|error| Failure::unreachable(format!("cannot connect: {error}")))
    }
}

fn parse_url(url: &str) -> Result<(Uri, ServerName<'static>, u16)> {
    if url.contains('@') {
        let advice = "a server's URL cannot hold a user or a password: use SPVC_TOKEN";
        return Err(Error::Config(advice.into()));
    }
    let parse = || {
        let (scheme, rest) = url.trim().split_once("://").unwrap_or(("http", url.trim()));
        let rest = rest.trim_end_matches('/');
        let uri: Uri = format!("{scheme}://{rest}").to_lowercase().parse().ok()?;
        let host = uri.host()?;
        let port = match (uri.scheme_str()?, &uri.authority()?.as_str()[host.len()..]) {
            ("http", "") => 80,
            ("https", "") => 443,
            ("http" | "https", _) => uri.port_u16()?,
            _ => return None,
        };
        let host = ServerName::try_from(host.trim_matches(['[', ']']).to_owned()).ok()?;
        (uri.path_and_query()? == "/").then_some((uri, host, port))
    };
    let expected = "expected http://HOST:PORT or https://HOST:PORT";
    parse().ok_or_else(|| Error::Config(format!("the server {url:?}: {expected}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_url_are_one_server() {
        let config = Config {
            servers: [
                "localhost:7878",
                " HTTP://LocalHost:7878/",
                "http://[::1]:1",
            ]
            .map(String::from)
            .into(),
            ..Config::default()
        };
        let replicas = Replica::all_named(&config).unwrap();
        let names: Vec<_> = replicas.iter().map(|replica| &replica.name).collect();
        assert_eq!(names, ["http://localhost:7878", "http://[::1]:1"]);
    }

    #[test]
    fn what_is_no_server_url_is_refused() {
        for url in [
            "",
            "ftp://a",
            "http://",
            "a b",
            "a:99999",
            "a:1/v1",
            "u:secret@a",
        ] {
            let message = parse_url(url).unwrap_err().to_string();
            assert!(message.contains("server") && !message.contains("secret"));
        }
    }
}
