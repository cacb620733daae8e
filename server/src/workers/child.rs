//! The main loop of a worker process.

use std::{
    env,
    fs::File,
    io::{self, BufRead, BufReader, Read, Write},
    os::{fd::AsFd, unix::fs::FileTypeExt},
    sync::LazyLock,
    thread,
};

use anyhow::{anyhow, ensure};
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    process::{self, Resource, Rlimit},
};
use spvc_driver::{Error, Host, Job, Lookup, Query, Session, catch_panic};

use super::{
    protocol::{self, FromWorker, Header, MAX_ANSWER_BYTES},
    task::{self, ReadAhead, Task, TaskKind},
};
use crate::{cache::RequestHash, compiler::COMPILER};

/// The first argument with which the daemon starts its own program as a worker.
pub const WORKER_ARGUMENT: &str = "worker";

/// The variable in which the daemon gives a worker its caps: bytes of memory, and seconds.
pub(super) const CHILD_LIMITS: &str = "SPVC_WORKER_LIMITS";

static VERIFIES_PASSES: LazyLock<bool> =
    LazyLock::new(|| env::var_os("SPVC_VERIFY_PASSES").is_some());

/// The worker's ends of its two pipes.
struct Daemon<'a> {
    input: BufReader<&'a File>,
    output: File,
}

/// Runs the tasks that come from the pipe on standard input, until the daemon closes it.
pub fn run_worker() -> anyhow::Result<()> {
    defer_to_daemon();
    let input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let is_pipe = |file: &File| file.metadata().is_ok_and(|it| it.file_type().is_fifo());
    ensure!(
        is_pipe(&input) && is_pipe(&output),
        "only the daemon starts workers"
    );
    // Whatever a library prints must stay out of the pipe.
    rustix::stdio::dup2_stdout(File::create("/dev/null")?)?;
    let thread = thread::Builder::new().stack_size(spvc_ir::limits::STACK_BYTES);
    let served = thread.spawn(move || serve(&input, output))?.join();
    Ok(served.map_err(|_| anyhow!("the worker panicked"))??)
}

fn serve(input: &File, output: File) -> io::Result<()> {
    let input = BufReader::with_capacity(64 << 10, input);
    let mut daemon = Daemon { input, output };
    let mut read_ahead = None;
    while !daemon.input.fill_buf()?.is_empty() {
        read_ahead = daemon.serve_one(read_ahead)?;
        // The allocator keeps what a large job has freed. If no other job comes, that is given back.
        if stays_idle(&daemon.input) {
            mimalloc::collect(true);
        }
    }
    Ok(())
}

impl Daemon<'_> {
    /// Handles the next message, and gives what it has read ahead for the one after.
    fn serve_one(&mut self, read_ahead: Option<ReadAhead>) -> io::Result<Option<ReadAhead>> {
        let message = self.receive()?;
        let (header, body) = protocol::decode::<Header>(&message)?;
        let run = match header.kind {
            TaskKind::ReadAhead => {
                let (request, job): (RequestHash, Job) = protocol::decode(body)?.0;
                let prepared = catch_panic(|| COMPILER.prepare(&job)).ok().flatten();
                return Ok(prepared.map(|prepared| (request, prepared)));
            }
            TaskKind::Build => Self::run::<task::Build>,
            TaskKind::Compile => Self::run::<task::Compile>,
            TaskKind::Explain => Self::run::<task::Explain>,
            TaskKind::Import => Self::run::<task::Import>,
            TaskKind::Preprocess => Self::run::<task::Preprocess>,
            TaskKind::Disassemble => Self::run::<task::Disassemble>,
            TaskKind::ReadJson => Self::run::<task::ReadJson>,
            TaskKind::ConvertKir => Self::run::<task::ConvertKir>,
        };
        run(self, &header, body, read_ahead)?;
        Ok(None)
    }

    fn run<T: Task>(
        &mut self,
        header: &Header,
        body: &[u8],
        read_ahead: Option<ReadAhead>,
    ) -> io::Result<()> {
        let task: T = protocol::decode(body)?.0;
        let mut session = Session::new(&COMPILER, self);
        session.skip_optimizer = header.skip_optimizer;
        session.verify_passes = *VERIFIES_PASSES;
        let result: Result<_, Error> = catch_panic(|| task.run(&mut session, read_ahead));
        let size = protocol::size_of(&result);
        let result = Error::check_size("the answer", size, MAX_ANSWER_BYTES).and(result);
        let done = protocol::encode(&FromWorker::Done(session.report, result));
        self.output.write_all(&done)
    }

    fn receive(&mut self) -> io::Result<Vec<u8>> {
        let mut length = protocol::Length::default();
        self.input.read_exact(&mut length)?;
        let mut body = vec![0; protocol::body_bytes(length)];
        self.input.read_exact(&mut body)?;
        Ok(body)
    }

    fn ask(&mut self, query: Query) -> io::Result<Lookup> {
        (self.output).write_all(&protocol::encode(&FromWorker::<()>::Query(query)))?;
        Ok(protocol::decode(&self.receive()?)?.0)
    }
}

impl Host for Daemon<'_> {
    /// If the daemon has gone, the job ends here, and the worker when it tries to send the result.
    fn look_up(&mut self, query: Query) -> Lookup {
        self.ask(query).unwrap_or(Lookup::Cancel)
    }
}

/// Puts a program that this worker has started under the worker's own caps. The daemon watches only the
/// worker's memory, and cannot keep the deadline if it is killed itself.
pub(crate) fn limit_child(child: &std::process::Child) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    for (resource, limit) in [Resource::Data, Resource::Cpu]
        .into_iter()
        .zip(env::var(CHILD_LIMITS).unwrap_or_default().split(' '))
    {
        let current = limit
            .parse()
            .ok()
            .into_iter()
            .chain(process::getrlimit(resource).maximum)
            .min();
        match process::prlimit(
            Some(process::Pid::from_child(child)),
            resource,
            Rlimit {
                current,
                maximum: current,
            },
        ) {
            // It has ended already.
            Ok(_) | Err(rustix::io::Errno::SRCH) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

/// Waits a while for the next task, which may already have been read with the last one.
fn stays_idle(input: &BufReader<&File>) -> bool {
    let wait = Timespec {
        tv_sec: 0,
        tv_nsec: 500_000_000,
    };
    let pipe = PollFd::new(input.get_ref(), PollFlags::IN);
    input.buffer().is_empty() && poll(&mut [pipe], Some(&wait)) == Ok(0)
}

/// Gives the daemon priority over this process for CPU time and for memory. A sandbox may forbid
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
