//! A `redis-server` that keeps nothing across restarts.

use std::{net::SocketAddr, process::Command};

use tempfile::TempDir;

use crate::{Process, free_address};

pub struct Redis {
    pub process: Process,
    address: SocketAddr,
    command: Command,
    folder: TempDir,
}

impl Redis {
    pub fn start() -> Self {
        Self::start_at(free_address(), "--port", &[])
    }

    /// `port_flag` is `--port`, or `--tls-port` to serve TLS.
    pub fn start_at(address: SocketAddr, port_flag: &str, arguments: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let mut command = Command::new("redis-server");
        command.args(["--bind", &address.ip().to_string(), "--save", ""]);
        command.args([port_flag, &address.port().to_string()]);
        let mut process = Process::spawn_in(command.args(arguments), folder.path());
        process.wait_until_listening(address);
        Self {
            process,
            address,
            command,
            folder,
        }
    }

    pub fn url(&self) -> String {
        format!("redis://{}", self.address)
    }

    pub fn kill(&mut self) {
        self.process.kill();
    }

    pub fn restart(&mut self) {
        self.kill();
        self.process = Process::spawn_in(&mut self.command, self.folder.path());
        self.process.wait_until_listening(self.address);
    }
}
