//! A server, and a folder in which to run the clients.

use std::{
    env,
    ffi::OsStr,
    fs,
    path::PathBuf,
    process::{Command, Output},
    sync::Mutex,
    time::Duration,
};

use spvc_client::{
    Result,
    blocking::Client,
    proto::{CompileRequest, CompileResponse, Problem},
};
use spvc_corpora::fetch::repository;
use spvc_drivers::{Binding, Driver, Job, Resource, Stage, Work};
use spvc_farm::{Server, client_of, program};
use tempfile::TempDir;

pub(crate) struct Desk {
    pub(crate) server: Server,
    pub(crate) client: Client,
    folder: TempDir,
}

/// What a command did.
#[derive(Debug, PartialEq)]
pub(crate) struct Run {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: String,
}

/// Whether `tests/corpora/run` has asked for everything, however long it takes.
pub(crate) fn is_whole() -> bool {
    env::var_os("SPVC_WHOLE_CORPORA").is_some()
}

/// Every `step`th item, or all of them.
pub(crate) fn slice<T>(items: Vec<T>, step: usize) -> Vec<T> {
    items
        .into_iter()
        .step_by(if is_whole() { 1 } else { step })
        .collect()
}

/// For the compute stage of Vulkan 1.2, on the bare device.
pub(crate) fn request(language: &str, source: impl AsRef<[u8]>) -> CompileRequest {
    CompileRequest {
        source: source.as_ref().to_vec().into(),
        language: language.into(),
        stage: "compute".into(),
        file_name: "main".into(),
        ..CompileRequest::default()
    }
}

#[track_caller]
pub(crate) fn refusal(result: Result<CompileResponse>) -> Problem {
    let error = result.map(|response| response.key).unwrap_err();
    error.problem().expect("the server answered").clone()
}

pub(crate) fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

pub(crate) fn words(bytes: &[u8]) -> Vec<u32> {
    bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u32::from_le_bytes)
        .collect()
}

/// Runs `main`, and gives what each binding then holds.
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
    let job = Job {
        work: Work::Compute {
            stage,
            groups: [groups, 1, 1],
            workgroup: [1; 3],
        },
        bindings,
        specialization: Vec::new(),
        runs: 1,
    };
    let outcome = run(driver, &job);
    outcome
        .contents
        .iter()
        .map(|contents| words(contents))
        .collect()
}

pub(crate) fn run(driver: Driver, job: &Job) -> spvc_drivers::Outcome {
    // Drivers are not all made to be opened and closed by several threads.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock();
    driver.open().unwrap().run(job).unwrap()
}

pub(crate) fn storage(binding: u32, contents: &[u32]) -> Binding {
    Binding::new(binding, Resource::StorageBuffer, bytes(contents))
}

impl Desk {
    pub(crate) fn new() -> Self {
        // The limits are for hangs, and must hold on a busy machine.
        let server = Server::start(&["--compile-timeout", "10m"]);
        let mut config = client_of([&server]);
        config.timeout = Duration::from_secs(600);
        Self {
            client: Client::new(config).unwrap(),
            server,
            // Every path has a space and an accent.
            folder: TempDir::with_prefix("spvc é ").unwrap(),
        }
    }

    #[track_caller]
    pub(crate) fn compile(&self, request: CompileRequest) -> CompileResponse {
        self.client
            .compile(request)
            .unwrap_or_else(|error| panic!("{error}"))
    }

    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env("SPVC_SERVER", &self.server.url)
            .current_dir(&self.folder);
        command
    }

    pub(crate) fn spvc_client(&self, words: &str) -> Run {
        Run::of(
            self.command(program("spvc-client"))
                .args(words.split_whitespace()),
        )
    }

    pub(crate) fn spvc_glslc(&self, words: &str) -> Run {
        Run::of(
            self.command(program("spvc-glslc"))
                .args(words.split_whitespace()),
        )
    }

    /// The one that tests/setup/corpora.sh installs.
    pub(crate) fn real_glslc(&self) -> Command {
        self.command(repository("target/tools/shaderc/bin/glslc"))
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    #[track_caller]
    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    #[track_caller]
    pub(crate) fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }
}

impl Run {
    pub(crate) fn of(command: &mut Command) -> Self {
        let Output {
            status,
            stdout,
            stderr,
        } = command
            .output()
            .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let stderr = String::from_utf8_lossy(&stderr).into();
        Self {
            code: status.code(),
            stdout,
            stderr,
        }
    }

    /// The standard output of a command that succeeded and had no complaint.
    #[track_caller]
    pub(crate) fn quiet(self) -> Vec<u8> {
        assert_eq!(
            (self.code, &*self.stderr),
            (Some(0), ""),
            "{}",
            String::from_utf8_lossy(&self.stdout)
        );
        self.stdout
    }

    #[track_caller]
    pub(crate) fn text(self) -> String {
        String::from_utf8(self.quiet()).unwrap()
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32, complaint: &str) {
        assert!(
            self.code == Some(code) && self.stderr.contains(complaint),
            "no {complaint:?} in {self:?}"
        );
    }
}
