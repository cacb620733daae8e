//! Processes that a test has started, and their children.

use std::{
    fs::{self, File},
    path::Path,
    process::{Child, Command, ExitStatus, Stdio},
    thread,
    time::{Duration, Instant},
};

pub(crate) use rustix::process::{Pid, Signal};

use super::{PATIENCE, eventually};

/// Killed on drop.
pub(crate) struct Process(Child);

impl Process {
    /// Its output goes to `stdout` and `stderr` in the folder.
    pub(crate) fn start(command: &mut Command, folder: &Path) -> Self {
        let output = |name| File::create(folder.join(name)).unwrap();
        (command.current_dir(folder).stdin(Stdio::null()))
            .stdout(output("stdout"))
            .stderr(output("stderr"));
        let program = command.get_program().to_owned();
        Self(command.spawn().unwrap_or_else(|error| {
            panic!("cannot run {program:?} (see tests/setup/stores.sh): {error}")
        }))
    }

    pub(crate) fn assert_running(&mut self, folder: &Path) {
        if let Some(status) = self.0.try_wait().unwrap() {
            let output = |name| fs::read_to_string(folder.join(name)).unwrap();
            panic!("{status}\n{}{}", output("stdout"), output("stderr"));
        }
    }

    pub(crate) fn signal(&self, which: Signal) {
        signal(Pid::from_child(&self.0), which);
    }

    pub(crate) async fn exit(&mut self) -> ExitStatus {
        eventually("the process exits", async || self.0.try_wait().unwrap()).await
    }

    /// Waits until there are exactly `N` living children.
    pub(crate) async fn children<const N: usize>(&self) -> [Pid; N] {
        let parent = self.0.id().to_string();
        eventually("the workers are there", async || {
            let names = fs::read_dir("/proc").unwrap().flatten();
            let all =
                names.filter_map(|name| Pid::from_raw(name.file_name().to_str()?.parse().ok()?));
            let children = all.filter(|&pid| parent_while_alive(pid).as_ref() == Some(&parent));
            children.collect::<Vec<_>>().try_into().ok()
        })
        .await
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub(crate) fn signal(process: Pid, which: Signal) {
    rustix::process::kill_process(process, which).unwrap();
    // On a busy machine, some threads work on for a while after the signal has been sent.
    let start = Instant::now();
    while which == Signal::STOP && !is_stopped(process) {
        assert!(start.elapsed() < PATIENCE, "the process did not stop");
        thread::sleep(Duration::from_millis(1));
    }
}

pub(crate) async fn until_dead(process: Pid) {
    let is_dead = async || parent_while_alive(process).is_none().then_some(());
    eventually("the process is dead", is_dead).await;
}

fn is_stopped(process: Pid) -> bool {
    let threads = fs::read_dir(format!("/proc/{process}/task")).unwrap();
    let mut stats = threads.filter_map(|it| fs::read_to_string(it.ok()?.path().join("stat")).ok());
    stats.all(|stat| stat.contains(") T "))
}

fn parent_while_alive(process: Pid) -> Option<String> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let (state, rest) = stat.rsplit_once(") ")?.1.split_once(' ')?;
    (state != "Z").then_some(rest.split(' ').next()?.into())
}
