//! An async view of the shared harness's server, with helpers for making REST and gRPC requests.

mod process;
mod stores;

use std::{
    net::{Ipv4Addr, TcpStream},
    ops::{Deref, DerefMut},
    process::ExitStatus,
    time::{Duration, Instant},
};

use bytes::Bytes;
use reqwest::{Method, RequestBuilder, header::HeaderMap};
pub(crate) use spvc_harness::{Pid, Process, Redis, Signal, WAIT_LIMIT, free_port, signal};
use spvc_proto::v1::{compiler_client::CompilerClient, *};
use tonic::transport::Channel;

pub(crate) use self::{process::*, stores::*};

/// A server on 127.0.0.1 with one worker.
pub(crate) struct Server {
    inner: spvc_harness::Server,
    pub(crate) http: reqwest::Client,
}

/// A whole HTTP reply.
#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
}

impl Server {
    pub(crate) async fn start(arguments: &[&str]) -> Self {
        Self::start_with(arguments, &[]).await
    }

    pub(crate) async fn start_with(arguments: &[&str], variables: &[(&str, &str)]) -> Self {
        let mut inner = spawn_server(arguments, variables);
        eventually("the server listens", async || {
            inner.is_listening().then_some(())
        })
        .await;
        let http = http_client().build().unwrap();
        Self { inner, http }
    }

    /// Asserts that a server will not start with these arguments, and gives its standard error.
    pub(crate) async fn refusal(arguments: &[&str]) -> String {
        let mut server = spawn_server(arguments, &[]);
        let status = server.process.exit().await;
        assert!(matches!(status.code(), Some(1 | 2)), "{status}");
        server.read("stderr")
    }

    /// Sends SIGTERM and waits for a clean exit.
    pub(crate) async fn stop(&mut self) {
        self.process.signal(Signal::TERM);
        assert_eq!(self.process.exit().await, ExitStatus::default());
    }

    pub(crate) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url))
    }

    pub(crate) fn post(&self, query: &str, source: impl AsRef<[u8]>) -> RequestBuilder {
        (self.request(Method::POST, &format!("/v1/compile?{query}"))).body(source.as_ref().to_vec())
    }

    pub(crate) async fn get(&self, path: &str) -> Reply {
        send(self.request(Method::GET, path)).await
    }

    /// Compiles for the default target, which must succeed.
    pub(crate) async fn compile(&self, source: &str) -> Reply {
        let reply = send(self.post("", source)).await;
        assert_eq!(reply.status, 200, "{reply:?}");
        reply
    }

    pub(crate) fn post_json(&self, request: &CompileRequest) -> RequestBuilder {
        (self.post("", serde_json::to_vec(request).unwrap()))
            .header("content-type", "application/json")
    }

    pub(crate) async fn purge(&self, key: &str) -> Reply {
        send(self.request(Method::DELETE, &format!("/v1/modules/{key}"))).await
    }

    pub(crate) async fn stats(&self) -> GetStatsResponse {
        serde_json::from_slice(&self.get("/v1/stats").await.body).unwrap()
    }

    pub(crate) async fn tier(&self, name: &str) -> TierStats {
        let mut tiers = self.stats().await.tiers.into_iter();
        tiers.find(|tier| tier.name == name).unwrap()
    }

    pub(crate) async fn until(&self, what: &str, holds: impl Fn(&GetStatsResponse) -> bool) {
        eventually(what, async || holds(&self.stats().await).then_some(())).await;
    }

    /// The value of a line of `/metrics`, such as `spvc_cache_up{tier="disk"}`.
    pub(crate) async fn metric(&self, name: &str) -> f64 {
        let page = self.get("/metrics").await.text();
        let value = (page.lines()).find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        let value = value.unwrap_or_else(|| panic!("no {name} in {page}"));
        value.parse().unwrap()
    }

    pub(crate) async fn channel(&self) -> Channel {
        let endpoint = Channel::from_shared(self.url.clone()).unwrap();
        endpoint.connect().await.unwrap()
    }

    pub(crate) async fn grpc(&self) -> CompilerClient<Channel> {
        CompilerClient::new(self.channel().await).max_decoding_message_size(usize::MAX)
    }

    pub(crate) fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(self.address()).unwrap();
        stream.set_read_timeout(Some(WAIT_LIMIT)).unwrap();
        stream
    }
}

impl Deref for Server {
    type Target = spvc_harness::Server;

    fn deref(&self) -> &Self::Target {
        &self.inner
    }
}

impl DerefMut for Server {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.inner
    }
}

impl Reply {
    pub(crate) fn header(&self, name: &str) -> &str {
        let value = self.headers.get(name);
        let value = value.unwrap_or_else(|| panic!("no {name} in {self:?}"));
        value.to_str().unwrap()
    }

    pub(crate) fn cache(&self) -> &str {
        self.header("spvc-cache")
    }

    pub(crate) fn key(&self) -> &str {
        self.header("spvc-key")
    }

    pub(crate) fn text(&self) -> String {
        String::from_utf8(self.body.to_vec()).unwrap()
    }

    pub(crate) fn response(&self) -> CompileResponse {
        assert_eq!(self.status, 200, "{self:?}");
        serde_json::from_slice(&self.body).unwrap()
    }

    /// The body, which must be a well-formed problem with this status and type.
    #[track_caller]
    pub(crate) fn problem(&self, status: u16, kind: &str) -> Problem {
        assert_eq!(self.status, status, "{self:?}");
        assert_eq!(self.header("content-type"), "application/problem+json");
        let problem: Problem = serde_json::from_slice(&self.body).unwrap();
        assert_eq!(problem.status, u32::from(status));
        assert_eq!(
            problem.r#type,
            format!("urn:spvc:problem:{kind}"),
            "{problem:?}"
        );
        assert!(!problem.diagnostics.is_empty());
        problem
    }
}

pub(crate) async fn send(request: RequestBuilder) -> Reply {
    let response = request.send().await.unwrap();
    Reply {
        status: response.status().as_u16(),
        headers: response.headers().clone(),
        body: response.bytes().await.unwrap(),
    }
}

#[expect(deprecated, reason = "it is the provider that the server has")]
pub(crate) fn http_client() -> reqwest::ClientBuilder {
    let _ = tokio_rustls::rustls::crypto::ring::default_provider().install_default();
    let builder = reqwest::Client::builder().no_proxy().timeout(WAIT_LIMIT);
    builder.tls_certs_only([])
}

/// Like [`spvc_harness::wait_until`], but lets the test's other tasks run while it waits.
pub(crate) async fn eventually<T>(what: &str, mut attempt: impl AsyncFnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(answer) = attempt().await {
            return answer;
        }
        assert!(start.elapsed() < WAIT_LIMIT, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

/// A small kernel. Each number gives a different cache key.
pub(crate) fn kernel(number: u32) -> String {
    format!("kernel fill(out: buffer<u32>) workgroup(64) {{\n  out[global_id(0)] = {number}\n}}\n")
}

/// A kernel with this many branches. The validator's time grows with their square.
pub(crate) fn branching_kernel(branches: u32) -> String {
    let branch = |at| format!("  if eq(out[{at}], 1) {{ out[0] = {at} }}\n");
    let body: String = (0..branches).map(branch).collect();
    format!("kernel branch(out: buffer<u32>) workgroup(1) {{\n{body}}}\n")
}

pub(crate) fn request(source: &str) -> CompileRequest {
    CompileRequest {
        source: source.to_owned().into(),
        ..CompileRequest::default()
    }
}

/// Validates a module in the test's own process, independently of the server.
pub(crate) fn assert_valid(module: &[u8], environment: &str) {
    let words = spvc_harness::words(module);
    let layout = spvc_khronos::BlockLayout::Standard;
    spvc_khronos::validate(&words, environment.parse().unwrap(), layout).unwrap();
}

fn spawn_server(arguments: &[&str], variables: &[(&str, &str)]) -> spvc_harness::Server {
    spvc_harness::Server::spawn_at(Ipv4Addr::LOCALHOST, |command| {
        command.args(arguments).env("SPVC_WORKERS", "1");
        command.envs(variables.iter().copied())
    })
}
