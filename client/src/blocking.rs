//! The client for code that is not async, such as `build.rs`.

use std::iter;

use futures_util::StreamExt;
use tokio::runtime::{Builder, Runtime};

use crate::{Config, Error, Includes, Result, ServerReply, proto::*};

/// A blocking [`crate::Client`]. Threads may share one. It must not be used from async code.
pub struct Client {
    client: crate::Client,
    runtime: Runtime,
}

impl Client {
    /// Checks the configuration, and reaches for no server yet.
    pub fn new(config: Config) -> Result<Self> {
        let client = crate::Client::new(config)?;
        // A thread of its own tends the connections between calls.
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .map_err(|error| Error::Unreachable(format!("cannot start the client: {error}")))?;
        Ok(Self { client, runtime })
    }

    /// A client configured by [`Config::from_env`].
    pub fn from_env() -> Result<Self> {
        Self::new(Config::from_env()?)
    }

    /// See [`crate::Client::compile`].
    pub fn compile(&self, request: CompileRequest) -> Result<CompileResponse> {
        self.runtime.block_on(self.client.compile(request))
    }

    /// See [`crate::Client::compile_with`].
    pub fn compile_with(
        &self,
        request: CompileRequest,
        includes: &Includes,
    ) -> Result<CompileResponse> {
        self.runtime
            .block_on(self.client.compile_with(request, includes))
    }

    /// See [`crate::Client::compile_pipeline`].
    pub fn compile_pipeline(
        &self,
        stages: impl IntoIterator<Item = CompileRequest>,
        includes: &Includes,
    ) -> Result<CompilePipelineResponse> {
        self.runtime
            .block_on(self.client.compile_pipeline(stages, includes))
    }

    /// See [`crate::Client::preprocess`].
    pub fn preprocess(
        &self,
        request: CompileRequest,
        includes: &Includes,
    ) -> Result<PreprocessResponse> {
        self.runtime
            .block_on(self.client.preprocess(request, includes))
    }

    /// See [`crate::Client::import`].
    pub fn import(&self, request: CompileRequest, includes: &Includes) -> Result<ImportResponse> {
        self.runtime.block_on(self.client.import(request, includes))
    }

    /// See [`crate::Client::compile_batch_with`].
    pub fn compile_batch_with(
        &self,
        requests: impl IntoIterator<Item = (CompileRequest, Includes)>,
    ) -> impl Iterator<Item = (usize, Result<CompileResponse>)> {
        let mut results = self.client.compile_batch_with(requests);
        iter::from_fn(move || self.runtime.block_on(results.next()))
    }

    /// See [`crate::Client::compile_batch`].
    pub fn compile_batch(
        &self,
        requests: impl IntoIterator<Item = CompileRequest>,
    ) -> impl Iterator<Item = (usize, Result<CompileResponse>)> {
        let mut results = self.client.compile_batch(requests);
        iter::from_fn(move || self.runtime.block_on(results.next()))
    }

    /// See [`crate::Client::explain`].
    pub fn explain(
        &self,
        request: CompileRequest,
        includes: &Includes,
    ) -> Result<ExplainKeyResponse> {
        self.runtime
            .block_on(self.client.explain(request, includes))
    }

    /// See [`crate::Client::convert`].
    pub fn convert(&self, request: ConvertKirRequest) -> Result<ConvertKirResponse> {
        self.runtime.block_on(self.client.convert(request))
    }

    /// See [`crate::Client::targets`].
    pub fn targets(&self) -> Result<ListTargetsResponse> {
        self.runtime.block_on(self.client.targets())
    }

    /// See [`crate::Client::module`].
    pub fn module(&self, key: &str) -> Result<GetModuleResponse> {
        self.runtime.block_on(self.client.module(key))
    }

    /// See [`crate::Client::stats`].
    pub fn stats(&self) -> Vec<ServerReply<GetStatsResponse>> {
        self.runtime.block_on(self.client.stats())
    }

    /// See [`crate::Client::purge`].
    pub fn purge(&self, key: &str) -> Vec<ServerReply<DeleteModuleResponse>> {
        self.runtime.block_on(self.client.purge(key))
    }
}
