//! A `spvc-server` with a cache folder of its own.

use std::{
    fs::{self, File},
    net::Ipv4Addr,
    path::PathBuf,
    process::{Command, Stdio},
    time::Duration,
};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use spvc_client::{Config, blocking, proto::GetStatsResponse};
use tempfile::TempDir;

use crate::{cpu_time, process::Process, program, unused_loopback_address, wait_until};

pub struct Server {
    pub url: String,
    command: Command,
    process: Option<Process>,
    folder: TempDir,
}

/// A configuration that names `servers` and nothing else.
pub fn client_of<'a>(servers: impl IntoIterator<Item = &'a Server>) -> Config {
    let mut config = Config::default();
    config.servers = servers
        .into_iter()
        .map(|server| server.url.clone())
        .collect();
    config
}

impl Server {
    pub fn start(arguments: &[&str]) -> Self {
        Self::start_at(unused_loopback_address(), |command| command.args(arguments))
    }

    pub fn start_at(
        address: Ipv4Addr,
        configure: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Self {
        let folder = TempDir::new().unwrap();
        let mut command = Command::new(program("spvc-server"));
        command.env_clear().env("SPVC_WORKERS", "2");
        command.envs(std::env::var_os("SPVC_NEW_IMPORTER").map(|it| ("SPVC_NEW_IMPORTER", it)));
        configure(&mut command);
        command.env("SPVC_LISTEN", format!("{address}:0"));
        command.env("SPVC_CACHE_DIR", folder.path().join("cache"));
        command.env("SPVC_ANNOUNCE_FILE", folder.path().join("url"));
        let log = File::create(folder.path().join("log")).unwrap();
        command
            .stdin(Stdio::null())
            .stdout(log.try_clone().unwrap())
            .stderr(log);
        let mut server = Self {
            url: String::new(),
            command,
            process: None,
            folder,
        };
        server.restart();
        server
    }

    /// Starts it again at the same address, with the same disk cache.
    pub fn restart(&mut self) {
        self.kill();
        let announcement = self.folder.path().join("url");
        let _ = fs::remove_file(&announcement);
        let mut process = Process::spawn(&mut self.command);
        self.url = wait_until("the server listens", || {
            assert!(!process.has_exited(), "the server exited:\n{}", self.log());
            Some(fs::read_to_string(&announcement).ok()?.trim().to_owned())
        });
        let address = self.address().to_owned();
        self.command.env("SPVC_LISTEN", address);
        self.process = Some(process);
    }

    /// `HOST:PORT`.
    pub fn address(&self) -> &str {
        self.url.split_once("://").unwrap().1
    }

    /// As `kill -9` does.
    pub fn kill(&mut self) {
        self.process = None;
    }

    /// Sends SIGTERM, and waits while it drains.
    pub fn terminate(&mut self) {
        kill_process(self.id().unwrap(), Signal::TERM).unwrap();
        let mut process = self.process.take().unwrap();
        wait_until("the server exits", || process.has_exited().then_some(()));
    }

    /// Stops it dead with its connections open, as a machine that loses power does.
    pub fn freeze(&self) {
        kill_process(self.id().unwrap(), Signal::STOP).unwrap();
        waitpid(self.id(), WaitOptions::UNTRACED).unwrap();
    }

    /// Kills one of its workers. Returns whether it had one.
    pub fn kill_worker(&self) -> bool {
        fastrand::choice(self.workers()).is_some_and(|id| kill_process(id, Signal::KILL).is_ok())
    }

    /// The resident bytes of the daemon, and of its workers together.
    pub fn resident_bytes(&self) -> (u64, u64) {
        let resident = |id: Pid| {
            let status = fs::read_to_string(format!("/proc/{id}/status")).ok()?;
            let line = status
                .lines()
                .find_map(|line| line.strip_prefix("VmRSS:"))?;
            Some(line.trim_end_matches("kB").trim().parse::<u64>().ok()? << 10)
        };
        let daemon = self.id().and_then(resident).unwrap_or(0);
        (
            daemon,
            self.workers().into_iter().filter_map(resident).sum(),
        )
    }

    /// The CPU time so far of the daemon, and of its living workers together.
    pub fn cpu_times(&self) -> (Duration, Duration) {
        let daemon = self.id().map(cpu_time).unwrap_or_default();
        (daemon, self.workers().into_iter().map(cpu_time).sum())
    }

    pub fn stats(&self) -> GetStatsResponse {
        let client = blocking::Client::new(client_of([self])).unwrap();
        client.stats().remove(0).result.unwrap()
    }

    pub fn cache_folder(&self) -> PathBuf {
        self.folder.path().join("cache")
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    fn id(&self) -> Option<Pid> {
        self.process
            .as_ref()
            .map(|process| Pid::from_child(&process.0))
    }

    fn workers(&self) -> Vec<Pid> {
        let threads = self
            .id()
            .and_then(|id| fs::read_dir(format!("/proc/{id}/task")).ok());
        let threads = threads.into_iter().flatten().flatten();
        let lists =
            threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
        let ids: String = lists.collect();
        ids.split_whitespace()
            .filter_map(|id| Pid::from_raw(id.parse().ok()?))
            .collect()
    }
}
