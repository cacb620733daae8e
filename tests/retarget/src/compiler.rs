//! Compiles through a real server, and checks each module with the newest validator.

use std::path::Path;

use anyhow::Result;
use spvc_client::{
    Includes, blocking,
    proto::{CompileRequest, Reflection},
};
use spvc_codegen::{Feature, Target};
use spvc_drivers::{Binding, Driver, Stage, newest_validator};
use spvc_harness::{Server, client_of, describe, dispatch, words};

pub struct Compiler {
    pub client: blocking::Client,
    _server: Server,
}

pub struct Module {
    pub words: Vec<u32>,
    pub reflection: Reflection,
    pub target: String,
}

/// A request for a compute stage. `target` is an environment, optionally followed by a space and features.
pub fn request(language: &str, source: impl Into<Vec<u8>>, target: &str) -> CompileRequest {
    let (environment, features) = target.split_once(' ').unwrap_or((target, ""));
    CompileRequest {
        source: source.into().into(),
        language: language.into(),
        stage: "compute".into(),
        target: environment.into(),
        features: vec![features.into()],
        ..CompileRequest::default()
    }
}

impl Module {
    /// Its first entry point.
    pub fn stage(&self) -> Stage {
        Stage {
            words: self.words.clone(),
            entry: self.reflection.entry_points[0].name.clone(),
        }
    }

    /// Runs one workgroup of the first entry point, and gives the bindings' contents afterwards.
    pub fn dispatch(
        &self,
        bindings: Vec<Binding>,
        workgroup: [u32; 3],
        driver: Driver,
    ) -> Result<Vec<Vec<u8>>> {
        dispatch(driver, self.stage(), 1, workgroup, bindings)
    }
}

impl Compiler {
    pub fn start() -> Result<Self> {
        let server = Server::start(&[]);
        Ok(Self {
            client: blocking::Client::new(client_of([&server]))?,
            _server: server,
        })
    }

    /// The inner error is the server's reason for refusing the request. Any other failure is the outer one.
    pub fn try_compile(&self, request: CompileRequest) -> Result<Result<Module, String>> {
        let target = request.target.clone();
        let version = Some(&*request.spirv_version).filter(|it| !it.is_empty());
        let device = Target::new(
            &target,
            version,
            request.features.iter().map(String::as_str),
        );
        let includes = Includes::new(Path::new(&request.file_name).parent());
        match self.client.compile_with(request, &includes) {
            Ok(reply) => {
                let (words, device) = (words(&reply.module), device?);
                let is_scalar = device.has(Feature::ScalarBlockLayout);
                newest_validator::check(&words, device.validator_environment(), is_scalar)?;
                Ok(Ok(Module {
                    words,
                    reflection: reply.reflection.unwrap_or_default(),
                    target,
                }))
            }
            Err(spvc_client::Error::Refused(problem)) => Ok(Err(problem.detail)),
            Err(other) => Err(other.into()),
        }
    }

    pub fn compile(&self, request: CompileRequest) -> Result<Module> {
        self.try_compile(request)?.map_err(anyhow::Error::msg)
    }
}

/// A driver's newest environment with all its features, in the form that [`request`] takes.
pub fn native_target(driver: Driver) -> Result<String> {
    let it = describe(driver)?;
    Ok(format!("{} {}", it.environment, it.features.join(",")))
}

/// The entry points without what emulation may change: shared memory, and the formats of inputs and outputs.
pub fn as_declared(reflection: &Reflection) -> Vec<spvc_client::proto::EntryPoint> {
    let mut entry_points = reflection.entry_points.clone();
    for entry in &mut entry_points {
        entry.shared_bytes = 0;
        (entry.inputs.iter_mut().chain(&mut entry.outputs)).for_each(|it| it.format.clear());
    }
    entry_points
}
