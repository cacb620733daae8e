//! Finding, starting and ending programs.

use std::{
    env, fs,
    net::Ipv4Addr,
    path::PathBuf,
    process::{Child, Command},
    thread,
    time::{Duration, Instant},
};

use rustix::{param::clock_ticks_per_second, process::Pid};

/// One of spvc's programs, from the same build as this one.
pub fn program(name: &str) -> PathBuf {
    let this = env::current_exe().unwrap();
    // A documentation test runs from a temporary folder. Cargo puts the build's on this path.
    let libraries = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let folders = this.ancestors().skip(1).take(2).map(PathBuf::from);
    let folders = folders.chain(env::split_paths(&libraries).map(|it| it.join("..")));
    let mut candidates = folders.map(|folder| folder.join(name));
    let found = candidates.find(|path| path.is_file());
    found.unwrap_or_else(|| panic!("{name} is not built: run `cargo build --workspace` first"))
}

/// With an address to itself, a stopped server's port stays free until it starts again.
pub fn unused_loopback_address() -> Ipv4Addr {
    Ipv4Addr::new(
        127,
        fastrand::u8(1..255),
        fastrand::u8(..),
        fastrand::u8(1..255),
    )
}

/// Polls until `ready` gives a value. The limit is generous: it is there for hangs, not for speed.
pub fn wait_until<T>(what: &str, mut ready: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = ready() {
            return value;
        }
        assert!(
            start.elapsed().as_secs() < 60,
            "gave up waiting until {what}"
        );
        // Often at first, so that a short wait can be timed.
        thread::sleep((start.elapsed() / 20).min(Duration::from_millis(10)));
    }
}

/// What all its threads have taken so far, to the clock's tick.
pub fn cpu_time(process: Pid) -> Duration {
    let status = fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    let after_name = status.rsplit_once(") ").unwrap().1.split(' ');
    let ticks = after_name
        .skip(11)
        .take(2)
        .map(|it| it.parse::<f64>().unwrap());
    Duration::from_secs_f64(ticks.sum::<f64>() / clock_ticks_per_second() as f64)
}

/// A child that is killed when dropped.
pub struct Process(pub Child);

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let child = command.spawn();
        Self(child.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}")))
    }

    pub fn has_exited(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
