//! What most of these tests start with: a server, a client of it, and a sandbox for the command line.

use std::{env, ops::Deref, process::Command, time::Duration};

use spvc_client::{
    Result,
    blocking::Client,
    proto::{CompileRequest, CompileResponse, Problem},
};
use spvc_drivers::{Binding, Driver, Resource, Stage};
use spvc_harness::{Sandbox, Server, bytes, client_of, corpora::slang::slangc, tool, words};

/// Dereferences to its sandbox, whose commands use the server.
pub(crate) struct Fixture {
    pub(crate) server: Server,
    pub(crate) client: Client,
    sandbox: Sandbox,
}

impl Fixture {
    pub(crate) fn new() -> Self {
        // These limits only catch hangs, so they are long enough for a busy machine.
        let server = Server::start(&[
            "--compile-timeout",
            "10m",
            "--slang",
            &slangc().to_string_lossy(),
        ]);
        let mut config = client_of([&server]);
        config.timeout = Duration::from_secs(600);
        Self {
            client: Client::new(config).unwrap(),
            sandbox: Sandbox::new().using([&server]),
            server,
        }
    }

    #[track_caller]
    pub(crate) fn compile(&self, request: CompileRequest) -> CompileResponse {
        self.client
            .compile(request)
            .unwrap_or_else(|error| panic!("{error}"))
    }

    pub(crate) fn real_glslc(&self) -> Command {
        self.command(tool("shaderc/bin/glslc"))
    }
}

impl Deref for Fixture {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

/// Whether `tests/corpora/run` has asked for the whole of each corpus.
pub(crate) fn is_whole() -> bool {
    env::var_os("SPVC_WHOLE_CORPORA").is_some()
}

/// Every `step`th item, or all of them if [`is_whole`].
pub(crate) fn slice<T>(items: Vec<T>, step: usize) -> Vec<T> {
    items
        .into_iter()
        .step_by(if is_whole() { 1 } else { step })
        .collect()
}

/// A request for a compute shader, for Vulkan 1.2 with no optional features.
pub(crate) fn request(language: &str, source: impl AsRef<[u8]>) -> CompileRequest {
    CompileRequest {
        source: source.as_ref().to_vec().into(),
        language: language.into(),
        stage: "compute".into(),
        file_name: "main".into(),
        ..CompileRequest::default()
    }
}

/// Asserts that the server refused a request, and gives its reason.
#[track_caller]
pub(crate) fn refusal(result: Result<CompileResponse>) -> Problem {
    let error = result.map(|response| response.key).unwrap_err();
    error.problem().expect("the server answered").clone()
}

/// Runs the module's `main`, and gives the words that each binding then holds.
pub(crate) fn dispatch(
    driver: Driver,
    module: &[u8],
    groups: u32,
    bindings: Vec<Binding>,
) -> Vec<Vec<u32>> {
    let stage = Stage {
        words: words(module),
        entry: "main".into(),
    };
    let contents = spvc_harness::dispatch(driver, stage, groups, [1; 3], bindings).unwrap();
    contents.iter().map(|bytes| words(bytes)).collect()
}

pub(crate) fn storage(binding: u32, contents: &[u32]) -> Binding {
    Binding::new(binding, Resource::StorageBuffer, bytes(contents))
}
