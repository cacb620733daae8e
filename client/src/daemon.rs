//! The local daemon: one per user, machine and version, started by whichever client needs it first.
//!
//! Its folder, which only its user can open, holds:
//! - `lock`, which the daemon has as its standard input, locked. The system frees the lock however
//!   the daemon ends, so the lock says truly whether it lives. The file holds its process id.
//! - `address`, written by the daemon once it listens. An address is trusted only while the lock
//!   is held, because afterwards the port may be anyone's.
//! - `token`, new at each start, so that other users of the machine cannot use the daemon.
//! - `log`.

mod launch;

use std::{
    fs::{self, DirBuilder, File, OpenOptions, Permissions, TryLockError},
    io,
    os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt},
    path::{self, PathBuf},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, geteuid, kill_process};
use tokio::net::TcpStream;

use crate::{Config, Error, Result};

/// Stops this user's local daemon, and waits until it has gone. Returns whether one was running.
pub fn stop_local_daemon(config: &Config) -> Result<bool> {
    let stop = || {
        let folder = Daemon::new(config).folder()?;
        let start = Instant::now();
        let mut signalled = false;
        while folder.is_alive()? {
            // The id is missing for a moment while the daemon is being started.
            let id = fs::read_to_string(folder.file("lock"))?.parse::<u32>().ok();
            if let Some(id) = id.and_then(|id| Pid::from_raw(id.try_into().ok()?))
                && !signalled
            {
                kill_process(id, Signal::TERM)?;
                signalled = true;
            }
            if start.elapsed() > config.timeout {
                return Err(io::ErrorKind::TimedOut.into());
            }
            thread::sleep(poll_interval());
        }
        io::Result::Ok(signalled)
    };
    stop().map_err(|error| Error::Unreachable(format!("cannot stop the local daemon: {error}")))
}

pub(crate) struct Daemon {
    parent: Option<PathBuf>,
}

impl Daemon {
    pub(crate) fn new(config: &Config) -> Self {
        let parent = config.daemon_dir.clone();
        Self { parent }
    }

    /// Connects, starting the daemon if need be, and gives its token. The caller bounds the wait.
    pub(crate) async fn connect(&self) -> Result<(TcpStream, String)> {
        let connect = async {
            let folder = self.folder()?;
            let mut launched = None;
            loop {
                if let Some(connection) = folder.connect().await? {
                    return io::Result::Ok(connection);
                }
                match &launched {
                    None => launched = launch::unless_running(&folder)?,
                    Some(launched) => launched.check(&folder)?,
                }
                tokio::time::sleep(poll_interval()).await;
            }
        };
        let failed = |error| Error::Unreachable(format!("cannot start the local daemon: {error}"));
        connect.await.map_err(failed)
    }

    fn folder(&self) -> io::Result<Folder> {
        let parent = self.parent.clone();
        let parent = parent.or_else(|| Some(dirs::cache_dir()?.join("spvc-daemon")));
        let parent = parent.ok_or_else(|| io::Error::other("no home: set SPVC_DAEMON_DIR"))?;
        // Machines may share a home folder, but not a loopback port.
        let system = rustix::system::uname();
        let machine = system.nodename().to_string_lossy();
        let path = path::absolute(parent)?.join(format!("{machine}-{}", env!("CARGO_PKG_VERSION")));

        let open = || {
            DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(&path)?;
            let metadata = fs::symlink_metadata(&path)?;
            if metadata.uid() != geteuid().as_raw() || metadata.mode() & 0o022 != 0 {
                return Err(io::Error::other("another user can write to this directory"));
            }
            if metadata.mode() & 0o077 != 0 {
                fs::set_permissions(&path, Permissions::from_mode(0o700))?;
            }
            Ok(())
        };
        match open() {
            Ok(()) => Ok(Folder(path)),
            Err(error) => Err(io::Error::other(format!("{}: {error}", path.display()))),
        }
    }
}

struct Folder(PathBuf);

impl Folder {
    fn file(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    fn open(&self, name: &str, truncate: bool) -> io::Result<File> {
        let mut options = OpenOptions::new();
        options.read(true).write(true).create(true).mode(0o600);
        options.truncate(truncate).open(self.file(name))
    }

    async fn connect(&self) -> io::Result<Option<(TcpStream, String)>> {
        let read_address = || fs::read_to_string(self.file("address")).ok();
        let Some(url) = self.is_alive()?.then(read_address).flatten() else {
            return Ok(None);
        };
        let address = url.trim().trim_start_matches("http://");
        let Ok(stream) = TcpStream::connect(address).await else {
            return Ok(None);
        };
        // Nothing is sent until it is clear that the daemon still had the port when we connected.
        if !self.is_alive()? || read_address().as_ref() != Some(&url) {
            return Ok(None);
        }
        stream.set_nodelay(true)?;
        let line = fs::read_to_string(self.file("token"))?;
        let token = line.split(' ').next().unwrap_or_default();
        Ok(Some((stream, token.into())))
    }

    /// Also clears what a dead daemon left, while a shared lock keeps a new one from starting. So
    /// whoever then finds the lock held cannot read an old address or process id.
    fn is_alive(&self) -> io::Result<bool> {
        let lock = self.open("lock", false)?;
        match lock.try_lock_shared() {
            Ok(()) => {
                lock.set_len(0)?;
                match fs::remove_file(self.file("address")) {
                    Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
                    _ => Ok(false),
                }
            }
            Err(TryLockError::WouldBlock) => Ok(true),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

/// Uneven, so that racing clients do not keep meeting at the lock.
fn poll_interval() -> Duration {
    Duration::from_millis(fastrand::u64(2..10))
}
