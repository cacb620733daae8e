//! A `spvc-server` with a home folder, and so a disk cache, of its own.

use std::{
    fs,
    io::{Read, Write},
    net::{Ipv4Addr, SocketAddr, TcpStream},
    path::PathBuf,
    process::Command,
    time::Duration,
};

use rustix::{
    fd::OwnedFd,
    process::{PidfdFlags, kill_process, pidfd_open, pidfd_send_signal},
};
use spvc_client::{Config, blocking, proto::GetStatsResponse};
use tempfile::TempDir;

use super::process::status_bytes;
use crate::{Process, Signal, cpu_time, program, signal, unused_loopback_address, wait_until};

pub struct Server {
    /// Empty until the server listens.
    pub url: String,
    pub process: Process,
    /// Its home and working folder, which also holds the files `stdout`, `stderr` and `url`.
    pub folder: TempDir,
    command: Command,
}

pub struct PausedWorkers(Vec<OwnedFd>);

const VERIFY_PASSES: &str = "SPVC_VERIFY_PASSES";

/// A client's configuration that names `servers`, and has the defaults for all else.
pub fn client_of<'a>(servers: impl IntoIterator<Item = &'a Server>) -> Config {
    let mut config = Config::default();
    config.servers = servers.into_iter().map(|it| it.url.clone()).collect();
    config
}

impl Server {
    pub fn start(arguments: &[&str]) -> Self {
        Self::start_at(unused_loopback_address(), |command| command.args(arguments))
    }

    /// Starts a server that does not run the IR's verifier after every pass, as the others do.
    pub fn for_benchmark(arguments: &[&str]) -> Self {
        Self::start_at(unused_loopback_address(), |command| {
            command.env_remove(VERIFY_PASSES).args(arguments)
        })
    }

    /// Starts a server on a given port, such as one that other addresses have too.
    pub fn start_on(address: SocketAddr, arguments: &[&str]) -> Self {
        let listen = format!("--listen={address}");
        Self::start(&[&[&*listen], arguments].concat())
    }

    /// Like [`Self::spawn_at`], but waits until the server listens.
    pub fn start_at(
        address: Ipv4Addr,
        configure: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Self {
        let mut server = Self::spawn_at(address, configure);
        server.wait_until_listening();
        server
    }

    /// Starts a server on a free port of `address`, with two workers unless `configure` says otherwise.
    /// It does not inherit the environment, so it finds no cache, proxy or cloud account of the user's.
    pub fn spawn_at(
        address: Ipv4Addr,
        configure: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Self {
        let folder = TempDir::new().unwrap();
        let mut command = Command::new(program("spvc-server"));
        command.env_clear().env("HOME", folder.path());
        command.envs(std::env::var_os("PATH").map(|it| ("PATH", it)));
        command.envs([("SPVC_WORKERS", "2"), (VERIFY_PASSES, "1")]);
        configure(&mut command);
        command.env("SPVC_LISTEN", format!("{address}:0"));
        command.env("SPVC_ANNOUNCE_FILE", folder.path().join("url"));
        Self {
            url: String::new(),
            process: Process::spawn_in(&mut command, folder.path()),
            folder,
            command,
        }
    }

    /// Whether the server has announced its address, which is then in [`Self::url`]. Panics with the
    /// server's output if it has exited.
    pub fn is_listening(&mut self) -> bool {
        self.process.assert_running();
        let announced = fs::read_to_string(self.path("url"));
        announced.map(|url| self.url = url.trim().into()).is_ok()
    }

    fn wait_until_listening(&mut self) {
        wait_until("the server listens", || self.is_listening().then_some(()));
    }

    /// Kills the server if it runs, and starts it again with the same address and disk cache.
    pub fn restart(&mut self) {
        self.kill();
        let _ = fs::remove_file(self.path("url"));
        let address = self.address().to_owned();
        self.command.env("SPVC_LISTEN", address);
        self.process = Process::spawn_in(&mut self.command, self.folder.path());
        self.wait_until_listening();
    }

    /// `HOST:PORT`.
    pub fn address(&self) -> &str {
        self.url.split_once("://").unwrap().1
    }

    pub fn kill(&mut self) {
        self.process.kill();
    }

    /// Sends SIGTERM, and waits until the server has drained and exited.
    pub fn terminate(&mut self) {
        self.process.assert_running();
        self.process.terminate();
    }

    /// Stops the server with its connections open, as if its machine had lost power.
    pub fn freeze(&self) {
        self.process.signal(Signal::STOP);
    }

    /// Stops the workers until the result is dropped.
    pub fn pause_workers(&self) -> PausedWorkers {
        let some = || Some(self.process.living_workers()).filter(|it| !it.is_empty());
        let workers = wait_until("there are workers", some);
        workers.iter().for_each(|&id| signal(id, Signal::STOP));
        let handle = |id| pidfd_open(id, PidfdFlags::empty()).unwrap();
        PausedWorkers(workers.into_iter().map(handle).collect())
    }

    /// Kills a random worker. Returns whether there was one.
    pub fn kill_worker(&self) -> bool {
        let worker = fastrand::choice(self.process.living_workers());
        worker.is_some_and(|id| kill_process(id, Signal::KILL).is_ok())
    }

    /// The resident bytes of the daemon, and of its workers together.
    pub fn resident_bytes(&self) -> (u64, u64) {
        let resident_bytes = |process| status_bytes(process, "VmRSS:");
        let daemon = self.process.id().and_then(resident_bytes).unwrap_or(0);
        let workers = self.process.living_workers().into_iter();
        (daemon, workers.filter_map(resident_bytes).sum())
    }

    /// The most that the daemon has had resident.
    pub fn peak_bytes(&self) -> u64 {
        status_bytes(self.process.id().unwrap(), "VmHWM:").unwrap()
    }

    /// The CPU time so far of the daemon, and of its living workers together.
    pub fn cpu_times(&self) -> (Duration, Duration) {
        let daemon = self.process.id().map(cpu_time).unwrap_or_default();
        let workers = self.process.living_workers().into_iter();
        (daemon, workers.map(cpu_time).sum())
    }

    pub fn stats(&self) -> GetStatsResponse {
        let client = blocking::Client::new(client_of([self])).unwrap();
        client.stats().remove(0).result.unwrap()
    }

    /// The value of one series in `/metrics`, named with its labels.
    pub fn metric(&self, series: &str) -> f64 {
        let (mut stream, mut text) = (TcpStream::connect(self.address()).unwrap(), String::new());
        stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
        stream.read_to_string(&mut text).unwrap();
        let value = |line: &str| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok();
        let found = text.lines().find_map(value);
        found.unwrap_or_else(|| panic!("there is no {series} in {text}"))
    }

    /// Where the disk cache is, unless the server was told another place.
    pub fn cache_folder(&self) -> PathBuf {
        self.path(".cache/spvc")
    }

    /// The path of a file in [`Self::folder`].
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The text of a file in [`Self::folder`].
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }
}

impl Drop for PausedWorkers {
    fn drop(&mut self) {
        for worker in &self.0 {
            // It may have died with its server.
            let _ = pidfd_send_signal(worker, Signal::CONT);
        }
    }
}
