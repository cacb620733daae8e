//! A server, and the drivers that have been needed so far.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    path::Path,
};

use anyhow::Result;
use spvc_client::{
    Includes, blocking,
    proto::{CompileRequest, Reflection},
};
use spvc_codegen::{Feature, Target};
use spvc_drivers::{Binding, Device, Driver, DriverProcess, Job, Stage, Work, newest_validator};
use spvc_harness::{Server, client_of};

pub struct Rig {
    pub client: blocking::Client,
    devices: BTreeMap<Driver, DriverProcess>,
    _server: Server,
}

pub struct Module {
    pub words: Vec<u32>,
    pub reflection: Reflection,
    pub target: String,
}

/// `target` is an environment, and after a space its features.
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
        device: &mut dyn Device,
    ) -> Result<Vec<Vec<u8>>> {
        let work = Work::Compute {
            stage: self.stage(),
            groups: [1; 3],
            workgroup,
        };
        let outcome = device.run(&Job {
            work,
            bindings,
            specialization: Vec::new(),
            runs: 1,
        })?;
        Ok(outcome
            .contents
            .into_iter()
            .map(|it| it.into_vec())
            .collect())
    }
}

impl Rig {
    pub fn start() -> Result<Self> {
        let server = Server::start(&[]);
        Ok(Self {
            client: blocking::Client::new(client_of([&server]))?,
            devices: BTreeMap::new(),
            _server: server,
        })
    }

    /// The inner error is a refusal's message. Any other failure is the outer one.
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
                let words = reply.module.as_chunks().0.iter().copied();
                let (words, device) = (Vec::from_iter(words.map(u32::from_le_bytes)), device?);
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

    pub fn device(&mut self, driver: Driver) -> Result<&mut DriverProcess> {
        Ok(match self.devices.entry(driver) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(free) => free.insert(DriverProcess::start(driver)?),
        })
    }

    /// A driver's newest environment with all that it really has, as [`request`] takes it.
    pub fn native_target(&mut self, driver: Driver) -> Result<String> {
        let it = self.device(driver)?.description();
        Ok(format!("{} {}", it.environment, it.features.join(",")))
    }
}
