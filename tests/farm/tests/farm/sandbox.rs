//! A user's machine: a home and working folder of its own, and nothing of the tester's settings.

use std::{
    env,
    ffi::OsStr,
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process::{Command, Output},
};

use spvc_farm::{Server, program};
use tempfile::TempDir;

pub(crate) const SPIRV_MAGIC: [u8; 4] = 0x0723_0203_u32.to_le_bytes();
/// It has errors at 2:11 and 3:11.
pub(crate) const BROKEN: &str =
    "kernel broken() workgroup(1) {\n  let a = first\n  let b = second\n}\n";

pub(crate) struct Sandbox {
    folder: TempDir,
    variables: Vec<(&'static str, String)>,
}

/// What a command did.
pub(crate) struct Run {
    pub(crate) code: i32,
    pub(crate) bytes: Vec<u8>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

pub(crate) fn repository(path: &str) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2);
    root.unwrap().join(path)
}

/// A program that tests/setup/client.sh installs.
pub(crate) fn tool(name: &str) -> PathBuf {
    let path = repository("target/tools/farm/bin").join(name);
    assert!(
        path.exists(),
        "{name} is missing: run tests/setup/client.sh"
    );
    path
}

impl Sandbox {
    /// It starts with `saxpy.kir`, `splitmix.kir` and `broken.kir`.
    pub(crate) fn new() -> Self {
        let sandbox = Self {
            // Every path has a space and an accent.
            folder: TempDir::with_prefix("spvc é ").unwrap(),
            variables: Vec::new(),
        };
        for name in ["saxpy.kir", "splitmix.kir"] {
            sandbox.write(
                name,
                fs::read(repository("docs/examples").join(name)).unwrap(),
            );
        }
        sandbox.write("broken.kir", BROKEN);
        sandbox
    }

    pub(crate) fn using<'a>(servers: impl IntoIterator<Item = &'a Server>) -> Self {
        let mut sandbox = Self::new();
        sandbox.set(
            "SPVC_SERVER",
            &spvc_farm::client_of(servers).servers.join(","),
        );
        sandbox
    }

    pub(crate) fn set(&mut self, name: &'static str, value: &str) {
        self.variables.push((name, value.into()));
    }

    pub(crate) fn command(&self, name: impl AsRef<OsStr>) -> Command {
        let programs = program("spvc-client").parent().unwrap().to_owned();
        let system = env::var_os("PATH").unwrap();
        let path = env::join_paths([programs].into_iter().chain(env::split_paths(&system)));
        let mut command = Command::new(name);
        command.env_clear().env("PATH", path.unwrap());
        command
            .env("HOME", self.path("home"))
            .env("SPVC_WORKERS", "1");
        command
            .envs(self.variables.clone())
            .current_dir(&self.folder);
        command
    }

    /// `spvc-client` with these words.
    pub(crate) fn client_command(&self, words: &str) -> Command {
        let mut command = self.command(program("spvc-client"));
        command.args(words.split_whitespace());
        command
    }

    pub(crate) fn client(&self, words: &str) -> Run {
        Run::of(&mut self.client_command(words))
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub(crate) fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub(crate) fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    /// Changes when the file is written or replaced.
    pub(crate) fn stamp(&self, name: &str) -> impl Eq + std::fmt::Debug + use<> {
        let metadata = fs::metadata(self.path(name)).unwrap();
        (metadata.ino(), metadata.modified().unwrap())
    }

    /// The module that the command line gives for these words.
    pub(crate) fn module(&self, words: &str) -> Vec<u8> {
        let module = self.client(&format!("compile -o - {words}")).ok().bytes;
        assert!(module.starts_with(&SPIRV_MAGIC));
        module
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let mut stop = self.client_command("stop");
        let _ = stop
            .env_remove("SPVC_TIMEOUT")
            .env_remove("SPVC_TOKEN_FILE")
            .output();
    }
}

impl Run {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output();
        output
            .unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"))
            .into()
    }

    #[track_caller]
    pub(crate) fn ok(self) -> Self {
        self.exits(0, "")
    }

    /// Checks the exit status, and that standard error holds `complaint`.
    #[track_caller]
    pub(crate) fn exits(self, code: i32, complaint: &str) -> Self {
        let Self { stdout, stderr, .. } = &self;
        assert_eq!(self.code, code, "{stdout}{stderr}");
        assert!(stderr.contains(complaint), "no {complaint:?} in: {stderr}");
        self
    }

    pub(crate) fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
            bytes: output.stdout,
        }
    }
}
