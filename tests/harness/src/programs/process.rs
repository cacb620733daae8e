//! Starts, signals and inspects processes.

use std::{
    fs::{self, File},
    net::{SocketAddr, TcpStream},
    path::{Path, PathBuf},
    process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio},
    time::Duration,
};

pub use rustix::process::{Pid, Signal};
use rustix::{param::clock_ticks_per_second, process::kill_process};

use crate::wait_until;

const LOGS: [&str; 2] = ["stdout", "stderr"];

/// A child process that is killed when dropped.
pub struct Process {
    child: Child,
    /// Once this is known, the system may give the child's id to another process.
    status: Option<ExitStatus>,
    /// The files that hold its output.
    logs: Vec<PathBuf>,
}

impl Process {
    /// Runs the command in `folder`, and appends its output to the files `stdout` and `stderr` there.
    pub fn spawn_in(command: &mut Command, folder: &Path) -> Self {
        let logs = LOGS.map(|name| folder.join(name));
        let append = |path| File::options().create(true).append(true).open(path);
        let [stdout, stderr] = logs.each_ref().map(|path| append(path).unwrap());
        command.current_dir(folder).stdin(Stdio::null());
        Self::spawn(command.stdout(stdout).stderr(stderr), logs.into())
    }

    /// Runs the command with pipes to its standard input and from its standard output.
    pub fn spawn_piped(command: &mut Command) -> (Self, ChildStdin, ChildStdout) {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = Self::spawn(command, Vec::new());
        let (stdin, stdout) = (process.child.stdin.take(), process.child.stdout.take());
        (process, stdin.unwrap(), stdout.unwrap())
    }

    fn spawn(command: &mut Command, logs: Vec<PathBuf>) -> Self {
        let child = command.spawn();
        Self {
            child: child.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}")),
            status: None,
            logs,
        }
    }

    /// `None` once the process is known to have exited.
    pub fn id(&self) -> Option<Pid> {
        self.status.is_none().then(|| Pid::from_child(&self.child))
    }

    /// `None` while the process runs.
    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.status = self.child.try_wait().unwrap();
        self.status
    }

    /// Panics with the process's output if it has exited.
    pub fn assert_running(&mut self) {
        if let Some(status) = self.exit_status() {
            let logs = self.logs.iter().flat_map(fs::read_to_string);
            panic!("{status}\n{}", logs.collect::<String>());
        }
    }

    pub fn wait_until_listening(&mut self, address: SocketAddr) {
        wait_until(&format!("it listens on {address}"), || {
            self.assert_running();
            TcpStream::connect(address).ok()
        });
    }

    pub fn signal(&self, which: Signal) {
        signal(self.id().expect("the process has exited"), which);
    }

    /// Sends SIGTERM if the process still runs, and waits until it exits.
    pub fn terminate(&mut self) {
        if self.exit_status().is_none() {
            self.signal(Signal::TERM);
            wait_until("the process exits", || self.exit_status());
        }
    }

    /// Sends SIGKILL if the process still runs, and waits until it exits.
    pub fn kill(&mut self) {
        let _ = self.child.kill();
        self.status = self.child.wait().ok();
    }

    /// Of a server. One that has just started has clang for a child too, which it asks for its version.
    pub fn living_workers(&self) -> Vec<Pid> {
        let Some(parent) = self.id() else {
            return Vec::new();
        };
        let entries = fs::read_dir("/proc").unwrap().flatten();
        let all = entries.filter_map(|it| Pid::from_raw(it.file_name().to_str()?.parse().ok()?));
        let is_child = |stat: Stat| stat.is_alive() && stat.parent == parent.as_raw_pid();
        let is_worker = |id: &Pid| {
            fs::read(format!("/proc/{id}/cmdline")).is_ok_and(|it| it.ends_with(b"\0worker\0"))
        };
        all.filter(|&id| Stat::of(id).is_some_and(is_child))
            .filter(is_worker)
            .collect()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Sends a signal. After SIGSTOP it waits until every thread has stopped, since on a busy machine
/// some threads run on for a while.
pub fn signal(process: Pid, which: Signal) {
    kill_process(process, which).unwrap();
    if which == Signal::STOP {
        wait_until("the process stops", || is_stopped(process).then_some(()));
    }
}

/// A zombie does not count as alive.
pub fn is_alive(process: Pid) -> bool {
    Stat::of(process).is_some_and(|stat| stat.is_alive())
}

/// The CPU time that all of a process's threads have used, to the nearest clock tick.
pub fn cpu_time(process: Pid) -> Duration {
    let ticks = Stat::of(process).expect("the process is gone").cpu_ticks;
    Duration::from_secs_f64(ticks as f64 / clock_ticks_per_second() as f64)
}

/// A size from the process's `status` file, such as `VmRSS:`. `None` if the process has exited.
pub(super) fn status_bytes(process: Pid, field: &str) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let size = status.lines().find_map(|it| it.strip_prefix(field))?;
    Some(size.trim_end_matches("kB").trim().parse::<u64>().ok()? << 10)
}

fn is_stopped(process: Pid) -> bool {
    let threads = fs::read_dir(format!("/proc/{process}/task")).unwrap();
    let mut stats = threads.filter_map(|it| Stat::read(it.ok()?.path().join("stat")));
    stats.all(|stat| stat.state == 'T')
}

/// Some fields of the `stat` file of a process or a thread.
struct Stat {
    state: char,
    parent: i32,
    cpu_ticks: u64,
}

impl Stat {
    fn of(process: Pid) -> Option<Self> {
        Self::read(format!("/proc/{process}/stat"))
    }

    fn read(path: impl AsRef<Path>) -> Option<Self> {
        let text = fs::read_to_string(path).ok()?;
        // These fields follow the program's name, which is in parentheses and may hold spaces.
        let fields: Vec<_> = text.rsplit_once(") ")?.1.split(' ').collect();
        let ticks = |index: usize| fields.get(index)?.parse::<u64>().ok();
        Some(Self {
            state: fields.first()?.parse().ok()?,
            parent: fields.get(1)?.parse().ok()?,
            cpu_ticks: ticks(11)? + ticks(12)?,
        })
    }

    fn is_alive(&self) -> bool {
        self.state != 'Z'
    }
}
