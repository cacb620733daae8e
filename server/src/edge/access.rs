//! Decides whether a request is allowed, by its token, its origin and its host.

use std::net::{IpAddr, SocketAddr};

use anyhow::ensure;
use axum::http::{
    HeaderValue, Method, Request, Uri,
    header::{AUTHORIZATION, HOST, ORIGIN},
    uri::Authority,
};

use super::{
    openapi, playground,
    tokens::{Scope, Tokens},
};
use crate::{
    config::AccessConfig,
    failure::{Failure, Kind},
};

pub(crate) struct Access {
    tokens: Option<Tokens>,
    /// Whether the server listens on loopback without tokens, and so trusts any caller on this machine.
    trusts_loopback: bool,
    allowed_hosts: Vec<String>,
}

impl Access {
    pub(crate) fn new(config: &AccessConfig, address: SocketAddr) -> anyhow::Result<Self> {
        let tokens = config
            .tokens_file
            .as_deref()
            .map(Tokens::read)
            .transpose()?;
        let loopback = address.ip().to_canonical().is_loopback();
        ensure!(
            loopback || tokens.is_some() || config.allow_anonymous,
            "other machines can reach {address}: give --tokens-file, or --allow-anonymous to let \
             anyone compile and purge"
        );
        Ok(Self {
            trusts_loopback: loopback && tokens.is_none(),
            tokens,
            allowed_hosts: config.allow_host.clone(),
        })
    }

    pub(super) fn needs_token(&self) -> bool {
        self.tokens.is_some()
    }

    /// Gives a number for the request's token, which is 0 if it needs none.
    pub(super) fn admit<B>(&self, request: &Request<B>, is_grpc: bool) -> Result<usize, Failure> {
        self.check_origin_and_host(request)?;
        let Some(tokens) = &self.tokens else {
            return Ok(0);
        };
        let path = request.uri().path();
        let needed = match is_grpc {
            true => scope_for_rpc(path),
            false => scope_for_route(request.method(), path),
        };
        let Some(needed) = needed else { return Ok(0) };
        let token = (request.headers().get(AUTHORIZATION).and_then(bearer)).ok_or_else(|| {
            Kind::Unauthenticated
                .because("this server needs a token, sent as `Authorization: Bearer TOKEN`")
        })?;
        match tokens.find(token) {
            None => Err(Kind::Unauthenticated.because("this server does not know the token")),
            Some((scope, _)) if scope < needed => Err(Kind::Forbidden.because(format!(
                "this needs the {needed} scope, and the token has only {scope}"
            ))),
            Some((_, position)) => Ok(1 + position),
        }
    }

    /// A browser runs on this machine too, on behalf of any site that its user visits.
    fn check_origin_and_host<B>(&self, request: &Request<B>) -> Result<(), Failure> {
        let headers = request.headers();
        // HTTP/2 has the host in the URI. Only a client that is not a browser leaves it out.
        let host = match request.uri().authority() {
            Some(host) => Some(host.as_str().as_bytes()),
            None => headers.get(HOST).map(HeaderValue::as_bytes),
        };
        // A site can point its own name at 127.0.0.1, and its pages are then of the same origin.
        if let Some(host) = host.filter(|_| self.trusts_loopback)
            && !Authority::try_from(host).is_ok_and(|it| is_local(&it) || self.allows(&it))
        {
            return Err(Kind::Forbidden.because(format!(
                "the host \"{}\" is not local; if it is a proxy's, name it in --allow-host",
                host.escape_ascii()
            )));
        }
        let Some(origin) = headers.get(ORIGIN) else {
            return Ok(());
        };
        let page = Uri::try_from(origin.as_bytes()).unwrap_or_default();
        let is_ours = |page: &Authority| {
            host.is_some_and(|host| host.eq_ignore_ascii_case(page.as_str().as_bytes()))
                || self.allows(page)
        };
        match page.authority().is_some_and(is_ours) {
            true => Ok(()),
            false => Err(Kind::Forbidden.because(format!(
                "a web page from {origin:?} may not use this server"
            ))),
        }
    }

    fn allows(&self, authority: &Authority) -> bool {
        (self.allowed_hosts.iter()).any(|host| host.eq_ignore_ascii_case(authority.host()))
    }
}

/// The scope that a route needs, or `None` if it needs no token. A route that is not named here needs one.
pub(super) fn scope_for_route(method: &Method, path: &str) -> Option<Scope> {
    match (method.is_safe(), path) {
        (true, "/healthz" | "/readyz" | "/metrics" | openapi::PATH) => None,
        (true, _) if playground::has(path) => None,
        (true, _) => Some(Scope::Read),
        (false, "/v1/compile" | "/v1/pipeline") => Some(Scope::Compile),
        (false, _) => Some(Scope::Admin),
    }
}

fn scope_for_rpc(path: &str) -> Option<Scope> {
    if path.starts_with("/grpc.health.") || path.starts_with("/grpc.reflection.") {
        return None;
    }
    Some(match path.strip_prefix("/spvc.v1.Compiler/") {
        Some("GetModule" | "ListTargets" | "GetStats") => Scope::Read,
        Some(
            "Compile" | "CompileBatch" | "CompilePipeline" | "ExplainKey" | "ConvertKir"
            | "Preprocess" | "Import",
        ) => Scope::Compile,
        _ => Scope::Admin,
    })
}

fn bearer(header: &HeaderValue) -> Option<&[u8]> {
    let (scheme, token) = header.as_bytes().split_at_checked("Bearer ".len())?;
    (scheme.eq_ignore_ascii_case(b"Bearer ")).then(|| token.trim_ascii())
}

/// Whether the host is an IP address or `localhost`, neither of which a web site can rebind.
fn is_local(authority: &Authority) -> bool {
    let host = authority.host();
    host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
        || host.eq_ignore_ascii_case("localhost")
}
