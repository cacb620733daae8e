//! nginx, answering any POST with one file, as quickly as it can be told to.

use std::fs::{self, Permissions};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use anyhow::Result;
use rustix::process::{Pid, Signal, kill_process};
use spvc_farm::{Process, unused_loopback_address, wait_until};
use tempfile::TempDir;

const CONFIGURATION: &str = include_str!("../../nginx.conf");

pub(super) struct Nginx {
    pub(super) url: String,
    process: Process,
    _folder: TempDir,
}

impl Nginx {
    pub(super) fn serving(module: &[u8]) -> Result<Self> {
        let address = TcpListener::bind((unused_loopback_address(), 0))?.local_addr()?;
        let folder = TempDir::new()?;
        // Under root, its workers run as another user.
        fs::set_permissions(&folder, Permissions::from_mode(0o755))?;
        fs::write(folder.path().join("module.spv"), module)?;
        let configuration = CONFIGURATION.replace("ADDRESS", &address.to_string());
        fs::write(folder.path().join("nginx.conf"), configuration)?;
        let mut command = Command::new("nginx");
        command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]);
        let mut process = Process::spawn(command.arg(folder.path()));
        wait_until("nginx listens", || {
            assert!(!process.has_exited(), "nginx exited");
            TcpStream::connect(address).ok()
        });
        Ok(Self {
            url: format!("http://{address}"),
            process,
            _folder: folder,
        })
    }
}

impl Drop for Nginx {
    /// Killed outright, it would leave its workers running.
    fn drop(&mut self) {
        let _ = kill_process(Pid::from_child(&self.process.0), Signal::TERM);
        let _ = self.process.0.wait();
    }
}
