//! Starts `spvc-server` so that it holds on to nothing of the build that happened to start it.

use std::{
    env,
    fs::{self, TryLockError},
    io::{self, Write},
    os::unix::process::CommandExt,
    path::{self, PathBuf},
    process::Command,
    sync::mpsc::{self, Receiver},
    thread,
};

use super::Folder;

const SERVER: &str = "spvc-server";
const DEFAULT_IDLE_EXIT: &str = "10m";

/// A daemon that this process started.
pub(super) struct Launched {
    exit: Receiver<String>,
}

/// Does nothing if the lock is taken: by a daemon, or for a moment by another client.
pub(super) fn unless_running(folder: &Folder) -> io::Result<Option<Launched>> {
    let mut lock = folder.open("lock", false)?;
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) => return Ok(None),
        locked => locked?,
    }
    let mut command = command(folder)?;

    let mut secret = [0; 32];
    getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
    let token = blake3::Hash::from(secret).to_hex();
    writeln!(folder.open("token", true)?, "{token} admin")?;

    let log = folder.open("log", true)?;
    command.stdin(lock.try_clone()?);
    let mut child = command.stdout(log.try_clone()?).stderr(log).spawn()?;
    lock.write_all(child.id().to_string().as_bytes())?;

    // Waiting also keeps the daemon from lingering as a zombie under a long-lived client.
    let (sender, exit) = mpsc::channel();
    thread::spawn(move || child.wait().map(|status| sender.send(status.to_string())));
    Ok(Some(Launched { exit }))
}

impl Launched {
    /// Fails, in the daemon's own last words, if it has exited.
    pub(super) fn check(&self, folder: &Folder) -> io::Result<()> {
        let Ok(status) = self.exit.try_recv() else {
            return Ok(());
        };
        let path = folder.file("log");
        let log = fs::read_to_string(&path).unwrap_or_default();
        let reason = log.lines().rfind(|line| line.contains("error"));
        let reason = reason.or(log.lines().last()).unwrap_or("no message");
        let message = format!("{reason} ({status}; the log is {})", path.display());
        Err(io::Error::other(message))
    }
}

fn command(folder: &Folder) -> io::Result<Command> {
    let mut command = Command::new(find_server()?);
    command.args(["--listen", "127.0.0.1:0"]);
    command.arg("--announce-file").arg(folder.file("address"));
    command.arg("--tokens-file").arg(folder.file("token"));

    // The user's other `SPVC_*` variables, such as cache sizes, do apply.
    for name in ["SPVC_TLS_CERT", "SPVC_TLS_KEY", "SPVC_TOKEN"] {
        command.env_remove(name);
    }
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    if variable("SPVC_IDLE_EXIT").is_none() {
        command.env("SPVC_IDLE_EXIT", DEFAULT_IDLE_EXIT);
    }
    if let Some(cache_dir) = variable("SPVC_CACHE_DIR") {
        command.env("SPVC_CACHE_DIR", path::absolute(cache_dir)?);
    }
    command.current_dir("/");
    detach(&mut command);
    Ok(command)
}

/// A session of its own spares the daemon the build's Ctrl-C. An inherited pipe, such as make's
/// jobserver, would keep the build waiting for the daemon to exit.
#[allow(unsafe_code)]
fn detach(command: &mut Command) {
    let detach = || {
        rustix::process::setsid()?;
        close_fds::set_fds_cloexec(3, &[]);
        Ok(())
    };
    // SAFETY: both calls are async-signal-safe, and neither allocates.
    unsafe { command.pre_exec(detach) };
}

fn find_server() -> io::Result<PathBuf> {
    let beside = env::current_exe().map(|client| client.with_file_name(SERVER));
    let search_path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&search_path).map(|folder| folder.join(SERVER));
    let missing = "spvc-server is neither beside this program nor on PATH; \
                   install it, or name a server in SPVC_SERVER";
    let found = beside
        .into_iter()
        .chain(on_path)
        .find(|path| path.is_file());
    path::absolute(found.ok_or_else(|| io::Error::other(missing))?)
}
