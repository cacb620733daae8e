//! A temporary folder in which to run the clients as a new user would.

use std::{
    collections::BTreeMap,
    env,
    ffi::{OsStr, OsString},
    fmt::Debug,
    fs,
    os::unix::fs::MetadataExt,
    path::PathBuf,
    process::Command,
};

use tempfile::TempDir;

use crate::{Run, Server, client_of, program};

const SPIRV_MAGIC: [u8; 4] = 0x0723_0203_u32.to_le_bytes();

/// A working folder, with a home folder inside it. Its commands inherit only `PATH`, to which spvc's
/// programs are added. A local daemon that one of them starts is stopped when the sandbox is dropped.
pub struct Sandbox {
    folder: TempDir,
    variables: BTreeMap<&'static str, OsString>,
}

impl Sandbox {
    pub fn new() -> Self {
        // This way every test also checks paths with a space and an accent.
        let folder = TempDir::with_prefix("spvc é ").unwrap();
        let programs = program("spvc-client").parent().unwrap().to_owned();
        let system = env::var_os("PATH").unwrap();
        let path = env::join_paths([programs].into_iter().chain(env::split_paths(&system)));
        let home = folder.path().join("home");
        Self {
            variables: [("PATH", path.unwrap()), ("HOME", home.into())].into(),
            folder,
        }
    }

    /// Points the clients at these servers.
    pub fn using<'a>(mut self, servers: impl IntoIterator<Item = &'a Server>) -> Self {
        self.set("SPVC_SERVER", &client_of(servers).servers.join(","));
        self
    }

    /// Sets an environment variable for all later commands.
    pub fn set(&mut self, name: &'static str, value: &str) {
        self.variables.insert(name, value.into());
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.variables);
        command.current_dir(&self.folder);
        command
    }

    /// A command for `spvc-client`, whose arguments are `words` split at white space.
    pub fn client_command(&self, words: &str) -> Command {
        let mut command = self.command(program("spvc-client"));
        command.args(words.split_whitespace());
        command
    }

    pub fn spvc_client(&self, words: &str) -> Run {
        Run::of(&mut self.client_command(words))
    }

    pub fn spvc_glslc(&self, words: &str) -> Run {
        self.run("spvc-glslc", words)
    }

    /// Runs one of spvc's programs.
    pub fn run(&self, name: &str, words: &str) -> Run {
        Run::of(self.command(program(name)).args(words.split_whitespace()))
    }

    /// The module that `spvc-client compile` gives for these arguments.
    #[track_caller]
    pub fn module(&self, words: &str) -> Vec<u8> {
        let module = self.spvc_client(&format!("compile -o - {words}")).ok();
        assert!(module.bytes.starts_with(&SPIRV_MAGIC));
        module.bytes
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file, and creates the folders above it.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        match fs::read(self.path(name)) {
            Ok(contents) => contents,
            Err(error) => panic!("{name}: {error}"),
        }
    }

    #[track_caller]
    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    #[track_caller]
    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    /// A value that changes when the file is written or replaced.
    pub fn stamp(&self, name: &str) -> impl Eq + Debug + use<> {
        let metadata = fs::metadata(self.path(name)).unwrap();
        (metadata.ino(), metadata.modified().unwrap())
    }
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // Starting a daemon creates the home folder.
        if self.path("home").exists() {
            // The test may have set variables that the client would refuse.
            self.variables.retain(|name, _| !name.starts_with("SPVC_"));
            let _ = self.client_command("stop").output();
        }
    }
}
