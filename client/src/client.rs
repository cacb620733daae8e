//! The async client.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use prost::Message;
use tonic::{Request, Response, Status};

use crate::{
    Config, Error, Includes, Result,
    deployment::Deployment,
    exchange::{exchange, exchange_stages},
    failover,
    proto::*,
    replica::{Replica, Stub},
    route::Route,
};

/// Longer than any build, and short enough that no clock arithmetic overflows.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 3600);

/// An async client. It connects when first used; clones share their connections.
#[derive(Clone)]
pub struct Client {
    pub(crate) config: Arc<Config>,
    pub(crate) deployment: Arc<Deployment>,
}

/// One server's answer to a call that goes to all of them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ServerReply<T> {
    /// The server's URL, or `the local daemon`. If the URL has several addresses, the server's own follows
    /// in parentheses.
    pub server: String,
    /// Its answer.
    pub result: Result<T>,
}

impl Client {
    /// Checks the configuration, and reaches for no server yet.
    pub fn new(mut config: Config) -> Result<Self> {
        config.timeout = config.timeout.min(LONGEST_TIMEOUT);
        Ok(Self {
            deployment: Deployment::new(&config)?.into(),
            config: config.into(),
        })
    }

    /// A client configured by [`Config::from_env`].
    pub fn from_env() -> Result<Self> {
        Self::new(Config::from_env()?)
    }

    /// Compiles one module. Of a large include, the content is sent only if the server lacks it.
    pub async fn compile(&self, request: CompileRequest) -> Result<CompileResponse> {
        self.compile_finding(request, None).await
    }

    /// Compiles a source whose includes are files, starting beside its `file_name`.
    pub async fn compile_with(
        &self,
        mut request: CompileRequest,
        includes: &Includes,
    ) -> Result<CompileResponse> {
        includes.attach(&mut request);
        self.compile_finding(request, Some(includes)).await
    }

    /// Compiles the stages of a pipeline, checks that they fit together, and merges their layouts. The
    /// first stage's target, features and devices hold for all of them.
    pub async fn compile_pipeline(
        &self,
        stages: impl IntoIterator<Item = CompileRequest>,
        includes: &Includes,
    ) -> Result<CompilePipelineResponse> {
        let mut stages: Vec<_> = stages.into_iter().map(|it| self.pinned(it)).collect();
        stages.iter_mut().for_each(|it| includes.attach(it));
        let rpc = |mut stub: Stub, request| async move { stub.compile_pipeline(request).await };
        let send = |stages: Vec<CompileRequest>| {
            let route = stages.first().map_or(Route::InOrder, Route::of);
            self.call(route, CompilePipelineRequest { stages }, rpc)
        };
        exchange_stages(stages, Some(includes), send).await
    }

    /// Runs only the preprocessor of GLSL or HLSL.
    pub async fn preprocess(
        &self,
        request: CompileRequest,
        includes: &Includes,
    ) -> Result<PreprocessResponse> {
        let rpc = |mut stub: Stub, request| async move { stub.preprocess(request).await };
        let wrap = |request| PreprocessRequest { request };
        self.call_about(request, includes, wrap, rpc).await
    }

    /// Gives a shader or an OpenCL module as KIR text, which compiles for the request's target.
    pub async fn import(
        &self,
        request: CompileRequest,
        includes: &Includes,
    ) -> Result<ImportResponse> {
        let rpc = |mut stub: Stub, request| async move { stub.import(request).await };
        let wrap = |request| ImportRequest { request };
        self.call_about(request, includes, wrap, rpc).await
    }

    /// Gives the request's cache key and the parts that it is made of. For a language other than
    /// KIR that takes a run of its front end.
    pub async fn explain(
        &self,
        request: CompileRequest,
        includes: &Includes,
    ) -> Result<ExplainKeyResponse> {
        let rpc = |mut stub: Stub, request| async move { stub.explain_key(request).await };
        let wrap = |request| ExplainKeyRequest { request };
        self.call_about(request, includes, wrap, rpc).await
    }

    /// Converts KIR text to its message form, or the message to text.
    pub async fn convert(&self, request: ConvertKirRequest) -> Result<ConvertKirResponse> {
        let route = Route::of_source(request.source.clone());
        let rpc = |mut stub: Stub, request| async move { stub.convert_kir(request).await };
        self.call(route, request, rpc).await
    }

    /// Lists environments, devices, features, limits and versions, and the compiler's fingerprint.
    pub async fn targets(&self) -> Result<ListTargetsResponse> {
        let rpc = |mut stub: Stub, request| async move { stub.list_targets(request).await };
        self.call(Route::InOrder, ListTargetsRequest {}, rpc).await
    }

    /// Fetches a cached module from whichever server has it.
    pub async fn module(&self, key: &str) -> Result<GetModuleResponse> {
        let request = GetModuleRequest { key: key.into() };
        let rpc = |mut stub: Stub, request| async move { stub.get_module(request).await };
        let mut failure = None;
        for replica in self.deployment.replicas().await {
            match self.call(Route::Only(replica), request.clone(), rpc).await {
                Ok(response) => return Ok(response),
                // A server that could not say may have it, so its failure outranks "not found".
                Err(error @ Error::Refused(_)) => failure = failure.or(Some(error)),
                Err(error) => failure = Some(error),
            }
        }
        Err(failure.expect("there is always a server"))
    }

    /// Reads the counters of every server.
    pub async fn stats(&self) -> Vec<ServerReply<GetStatsResponse>> {
        let rpc = |mut stub: Stub, request| async move { stub.get_stats(request).await };
        self.call_each(self.deployment.replicas().await, GetStatsRequest {}, rpc)
            .await
    }

    /// Purges a module from every server, the fallback included, and from their shared stores.
    pub async fn purge(&self, key: &str) -> Vec<ServerReply<DeleteModuleResponse>> {
        let mut replicas = self.deployment.replicas().await;
        replicas.extend(self.deployment.fallback.clone());
        let rpc = |mut stub: Stub, request| async move { stub.delete_module(request).await };
        self.call_each(replicas, DeleteModuleRequest { key: key.into() }, rpc)
            .await
    }

    pub(crate) async fn compile_finding(
        &self,
        request: CompileRequest,
        includes: Option<&Includes>,
    ) -> Result<CompileResponse> {
        let rpc = |mut stub: Stub, request| async move { stub.compile(request).await };
        let send = |request| self.call(Route::of(&request), request, rpc);
        exchange(self.pinned(request), includes, send).await
    }

    pub(crate) fn pinned(&self, mut request: CompileRequest) -> CompileRequest {
        if request.require_compiler.is_empty() {
            request.require_compiler = self.config.compiler.clone().unwrap_or_default();
        }
        request
    }

    /// A call whose message, which `wrap` makes, holds a compile request.
    async fn call_about<M: Message + Clone, T, F: Call<T>>(
        &self,
        mut request: CompileRequest,
        includes: &Includes,
        wrap: fn(Option<CompileRequest>) -> M,
        rpc: impl Fn(Stub, Request<M>) -> F + Copy,
    ) -> Result<T> {
        includes.attach(&mut request);
        let send = |request| self.call(Route::of(&request), wrap(Some(request)), rpc);
        exchange(self.pinned(request), Some(includes), send).await
    }

    async fn call_each<M: Message + Clone, T, F: Call<T>>(
        &self,
        replicas: Vec<Arc<Replica>>,
        message: M,
        rpc: impl Fn(Stub, Request<M>) -> F + Copy,
    ) -> Vec<ServerReply<T>> {
        let mut calls = Vec::new();
        for replica in replicas {
            let server = replica.name.clone();
            let call = self.call(Route::Only(replica), message.clone(), rpc);
            calls.push(async {
                let result = call.await;
                ServerReply { server, result }
            });
        }
        join_all(calls).await
    }

    async fn call<M: Message + Clone, T, F: Call<T>>(
        &self,
        route: Route,
        message: M,
        rpc: impl Fn(Stub, Request<M>) -> F + Copy,
    ) -> Result<T> {
        let message = &message;
        let attempt = |replica: Arc<Replica>, time_left| async move {
            let stub = replica.stub(message.encoded_len()).await?;
            let mut request = Request::new(message.clone());
            request.set_timeout(time_left);
            Ok(rpc(stub, request).await?.into_inner())
        };
        failover::call(&self.config, &self.deployment, route, attempt).await
    }
}

/// A call of the generated stub.
trait Call<T>: Future<Output = Result<Response<T>, Status>> {}

impl<T, F: Future<Output = Result<Response<T>, Status>>> Call<T> for F {}
