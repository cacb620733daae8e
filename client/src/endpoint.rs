//! A server's URL, and what it takes to open a connection there.

use std::{io, net::SocketAddr, time::Duration};

use http::{HeaderValue, Uri};
use tokio::net::{TcpStream, lookup_host};
use tokio_rustls::{TlsConnector, rustls::pki_types::ServerName};

use crate::{
    Config, Error, Result,
    connection::{Connection, bearer},
    tls,
};

pub(crate) struct Endpoint {
    /// In a normal form, so that every client ranks the servers alike.
    pub(crate) url: String,
    pub(crate) origin: Uri,
    host: ServerName<'static>,
    port: u16,
    tls: Option<TlsConnector>,
    authorization: Option<HeaderValue>,
}

impl Endpoint {
    /// The servers that the configuration names, each once.
    pub(crate) fn all(config: &Config) -> Result<Vec<Self>> {
        let unusable = || Error::Config("the token has characters that HTTP cannot carry".into());
        let token = config.token.as_deref();
        let authorization = token.map(|token| bearer(token).ok_or_else(unusable));
        let authorization = authorization.transpose()?;
        let mut shared_tls = None;
        let mut endpoints = Vec::<Self>::new();
        for url in &config.servers {
            let (origin, host, port) = parse_url(url)?;
            let secure = origin.scheme_str() == Some("https");
            if secure && shared_tls.is_none() {
                shared_tls = Some(tls::connector(config.ca_file.as_deref())?);
            }
            let url = origin.to_string().trim_end_matches('/').to_owned();
            if endpoints.iter().all(|endpoint| endpoint.url != url) {
                endpoints.push(Self {
                    url,
                    origin,
                    host,
                    port,
                    tls: shared_tls.clone().filter(|_| secure),
                    authorization: authorization.clone(),
                });
            }
        }
        Ok(endpoints)
    }

    /// Whether the host is a name, and not an address.
    pub(crate) fn is_name(&self) -> bool {
        matches!(self.host, ServerName::DnsName(_))
    }

    pub(crate) async fn look_up(&self) -> io::Result<Vec<SocketAddr>> {
        Ok(lookup_host((&*self.host.to_str(), self.port))
            .await?
            .collect())
    }

    /// Connects to the first of `addresses` that answers. With none, it looks the host up.
    pub(crate) async fn connect(
        &self,
        addresses: &[SocketAddr],
        ping_timeout: Duration,
    ) -> io::Result<Connection> {
        let stream = match addresses {
            [] => TcpStream::connect((&*self.host.to_str(), self.port)).await?,
            _ => TcpStream::connect(addresses).await?,
        };
        stream.set_nodelay(true)?;
        let authorization = self.authorization.clone();
        let Some(tls) = &self.tls else {
            return Connection::open(stream, authorization, ping_timeout).await;
        };
        let stream = Box::new(Box::pin(tls.connect(self.host.clone(), stream)).await?);
        Connection::open(stream, authorization, ping_timeout).await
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
        let endpoints = Endpoint::all(&config).unwrap();
        let urls: Vec<_> = endpoints.iter().map(|endpoint| &endpoint.url).collect();
        assert_eq!(urls, ["http://localhost:7878", "http://[::1]:1"]);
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
