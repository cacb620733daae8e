//! nginx, tuned for speed, which answers every POST with the same file.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use anyhow::Result;
use spvc_harness::{Process, free_address};
use tempfile::TempDir;

const CONFIGURATION: &str = include_str!("../../nginx.conf");

pub(super) struct Nginx {
    pub(super) url: String,
    process: Process,
    _folder: TempDir,
}

impl Nginx {
    pub(super) fn serving(module: &[u8]) -> Result<Self> {
        let address = free_address();
        let folder = TempDir::new()?;
        // Under root, its workers run as another user.
        fs::set_permissions(&folder, Permissions::from_mode(0o755))?;
        fs::write(folder.path().join("module.spv"), module)?;
        let configuration = CONFIGURATION.replace("ADDRESS", &address.to_string());
        fs::write(folder.path().join("nginx.conf"), configuration)?;
        let mut command = Command::new("nginx");
        command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]);
        let mut process = Process::spawn_in(command.arg(folder.path()), folder.path());
        process.wait_until_listening(address);
        Ok(Self {
            url: format!("http://{address}"),
            process,
            _folder: folder,
        })
    }
}

impl Drop for Nginx {
    /// SIGKILL would leave its workers running.
    fn drop(&mut self) {
        self.process.terminate();
    }
}
