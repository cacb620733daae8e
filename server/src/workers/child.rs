//! One worker, from the inside.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Write},
    os::{fd::AsFd, unix::fs::FileTypeExt},
    thread,
};

use anyhow::{anyhow, ensure};
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    process::{self, Resource, Rlimit},
};

use super::frame;
use crate::pipeline::Runner;

/// The first argument with which the daemon starts its own program as a worker.
pub const WORKER_ARGUMENT: &str = "worker";

/// Runs the jobs that come from the pipe on standard input, until the daemon closes it.
pub fn run_worker() -> anyhow::Result<()> {
    defer_to_daemon();
    let jobs = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let outcomes = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let is_pipe = |file: &File| file.metadata().is_ok_and(|it| it.file_type().is_fifo());
    ensure!(
        is_pipe(&jobs) && is_pipe(&outcomes),
        "only the daemon starts workers"
    );
    // Whatever a library prints must stay out of the outcomes.
    rustix::stdio::dup2_stdout(File::create("/dev/null")?)?;
    let thread = thread::Builder::new().stack_size(spvc_ir::limits::STACK_BYTES);
    let served = thread.spawn(move || serve(&jobs, outcomes))?.join();
    Ok(served.map_err(|_| anyhow!("the worker panicked"))??)
}

fn serve(jobs: &File, mut outcomes: File) -> io::Result<()> {
    let mut reader = BufReader::with_capacity(64 << 10, jobs);
    let mut runner = Runner::default();
    while !reader.fill_buf()?.is_empty() {
        let mut length = frame::Length::default();
        reader.read_exact(&mut length)?;
        let mut body = frame::buffer_for(length);
        reader.read_exact(&mut body)?;
        let (step, job) = frame::job(body)?;
        if let Some(outcome) = runner.run(step, job) {
            outcomes.write_all(&frame::of_outcome(&outcome))?;
        }
        // The allocator keeps what a large job freed for the next one. If none comes, it goes back.
        if stays_idle(&reader) {
            mimalloc::collect(true);
        }
    }
    Ok(())
}

/// Waits a while for the next job, which may have been read already with the last.
fn stays_idle(jobs: &BufReader<&File>) -> bool {
    let wait = Timespec {
        tv_sec: 0,
        tv_nsec: 500_000_000,
    };
    let pipe = PollFd::new(jobs.get_ref(), PollFlags::IN);
    jobs.buffer().is_empty() && poll(&mut [pipe], Some(&wait)) == Ok(0)
}

/// Makes this process the first to lose when the machine is short of anything. A sandbox may forbid
/// any of these calls, and the worker works without them.
fn defer_to_daemon() {
    let _ = process::nice(5);
    // Writing a core file would hold up the retry, and fill a disk on repeated bad input.
    let none = Rlimit {
        current: Some(0),
        maximum: Some(0),
    };
    let _ = process::setrlimit(Resource::Core, none);
    #[cfg(target_os = "linux")]
    {
        // An idle worker sees its pipe close, but a busy or hung one would outlive the daemon.
        let _ = process::set_parent_process_death_signal(Some(process::Signal::KILL));
        let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
        let _ = rustix::thread::set_name(c"spvc-worker");
    }
}

#[cfg(test)]
mod tests {
    use std::os::fd::OwnedFd;

    use super::*;

    #[test]
    fn a_job_that_was_read_with_the_last_is_not_waited_for() {
        let (jobs, mut daemon) = io::pipe().unwrap();
        daemon.write_all(b"12").unwrap();
        let jobs = File::from(OwnedFd::from(jobs));
        let mut reader = BufReader::new(&jobs);
        reader.read_exact(&mut [0]).unwrap();
        assert!(!stays_idle(&reader));
        reader.read_exact(&mut [0]).unwrap();
        assert!(stays_idle(&reader));
    }
}
