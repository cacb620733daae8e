//! A `redis-server` that keeps nothing across restarts.

use std::{
    net::{SocketAddr, TcpListener, TcpStream},
    process::{Command, Stdio},
};

use crate::{process::Process, unused_loopback_address, wait_until};

pub struct Redis {
    address: SocketAddr,
    process: Option<Process>,
}

impl Redis {
    pub fn start() -> Self {
        let listener = TcpListener::bind((unused_loopback_address(), 0)).unwrap();
        let address = listener.local_addr().unwrap();
        drop(listener);
        let mut redis = Self {
            address,
            process: None,
        };
        redis.restart();
        redis
    }

    pub fn url(&self) -> String {
        format!("redis://{}", self.address)
    }

    pub fn kill(&mut self) {
        self.process = None;
    }

    pub fn restart(&mut self) {
        self.kill();
        let mut command = Command::new("redis-server");
        command.args(["--bind", &self.address.ip().to_string()]);
        command.args(["--port", &self.address.port().to_string(), "--save", ""]);
        let mut process = Process::spawn(command.stdout(Stdio::null()));
        wait_until("Redis listens", || {
            assert!(!process.has_exited(), "Redis exited");
            TcpStream::connect(self.address).ok()
        });
        self.process = Some(process);
    }
}
