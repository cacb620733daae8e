//! One worker, as the daemon sees it.

use std::{env, fs, io, process::ExitStatus, time::Duration};

use bytesize::ByteSize;
use rustix::process::{Pid, Signal, kill_process_group};
use serde::{Serialize, de::DeserializeOwned};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, BufReader},
    net::unix::pipe,
    process::{Child, Command},
    time::{Instant, sleep_until},
};

use super::{WORKER_ARGUMENT, child::CHILD_LIMITS, protocol};
use crate::{
    budget::{Budget, Lease},
    clang,
    failure::{Failure, Kind},
    slang,
};

/// The daemon polls a worker's resident memory. A limit on address space would not do: the allocator
/// reserves that by the gigabyte, and to pass the limit would look like any other crash.
const MEMORY_CHECK_INTERVAL: Duration = Duration::from_millis(20);

pub(super) struct Limits {
    pub(super) time: Duration,
    pub(super) memory: u64,
    pub(super) budget: &'static Budget,
}

pub(super) struct Worker {
    child: Child,
    /// With one socket in place of two pipes, the daemon would be woken each time a job has been read.
    jobs: pipe::Sender,
    replies: BufReader<pipe::Receiver>,
    /// Set if a job has been sent to be read ahead since the last task. It holds the part of that
    /// message for which the pipe had no room.
    reading_ahead: Option<Vec<u8>>,
    has_run: bool,
    pub(super) last_used: Instant,
}

impl Worker {
    /// Must not be called on a thread that ends before the daemon does, such as one of the blocking
    /// pool: Linux sends the parent-death signal when that thread ends.
    pub(super) fn spawn(limits: &Limits) -> io::Result<Self> {
        // Unlike the program's path, this still names the running compiler after an upgrade.
        let program = match cfg!(target_os = "linux") {
            true => "/proc/self/exe".into(),
            false => env::current_exe()?,
        };
        let ((job_source, jobs), (replies, reply_sink)) = (io::pipe()?, io::pipe()?);
        let child = Command::new(program)
            .arg0("spvc-server")
            .arg(WORKER_ARGUMENT)
            .env(
                CHILD_LIMITS,
                format!("{} {}", limits.memory, limits.time.as_secs() + 1),
            )
            .envs(clang::chosen().map(|it| (clang::VARIABLE, it)))
            .envs(slang::chosen().map(|it| (slang::VARIABLE, it)))
            .stdin(job_source)
            .stdout(reply_sink)
            // Ctrl-C goes to the whole foreground group, and workers must outlast it for the drain.
            .process_group(0)
            .kill_on_drop(true)
            .spawn()?;
        let replies = pipe::Receiver::from_owned_fd(replies.into())?;
        Ok(Self {
            child,
            jobs: pipe::Sender::from_owned_fd(jobs.into())?,
            replies: BufReader::with_capacity(64 << 10, replies),
            reading_ahead: None,
            has_run: false,
            last_used: Instant::now(),
        })
    }

    /// Sends a message that gets no reply, without waiting. At most one is sent between two tasks, so
    /// that hits do not keep a worker busy.
    pub(super) fn read_ahead(&mut self, job: impl FnOnce() -> Vec<u8>) {
        if self.reading_ahead.is_none() {
            let mut job = job();
            let sent = self.jobs.try_write(&job);
            self.reading_ahead = sent.ok().map(|sent| job.split_off(sent));
        }
    }

    /// Sends a message and waits for the worker's next one. After a failure the process is gone.
    pub(super) async fn exchange<T: DeserializeOwned>(
        &mut self,
        message: &(impl Serialize + Sync),
        limits: &Limits,
    ) -> Result<(T, Lease), Failure> {
        (self.has_run, self.last_used) = (true, Instant::now());
        let breach = match self.try_exchange(message, limits).await {
            Ok(reply) => return Ok(reply),
            Err(breach) => breach,
        };
        let status = self.kill().await;
        Err(breach.unwrap_or_else(|| crash(status)))
    }

    /// Fails with the limit that the worker has broken, or with `None` if its pipe has. The waits for
    /// the daemon's memory do not count towards the worker's time.
    async fn try_exchange<T: DeserializeOwned>(
        &mut self,
        message: &(impl Serialize + Sync),
        limits: &Limits,
    ) -> Result<(T, Lease), Option<Failure>> {
        let Budget {
            scratch, replies, ..
        } = limits.budget;
        let room = scratch.take(protocol::size_of(message)).await;
        let unsent = self.reading_ahead.take().unwrap_or_default();
        let ask = async {
            self.jobs.write_all(&unsent).await?;
            self.jobs.write_all(&protocol::encode(message)).await?;
            drop(room);
            let mut length = protocol::Length::default();
            self.replies.read_exact(&mut length).await?;
            Ok(protocol::body_bytes(length))
        };
        let size = within(limits, self.child.id(), ask).await?;
        // For a moment the reply is there twice, as it was sent and decoded.
        let lease = replies.take(2 * size).await;
        let receive = async {
            let mut body = vec![0; size];
            self.replies.read_exact(&mut body).await?;
            Ok(protocol::decode(&body)?.0)
        };
        Ok((within(limits, self.child.id(), receive).await?, lease))
    }

    /// How an idle worker ended, if it has.
    pub(super) fn exit_failure(&mut self) -> Option<Failure> {
        let status = self.child.try_wait().transpose()?;
        Some(crash(status.ok()))
    }

    /// Checks an idle worker against its memory cap, which jobs too short to be polled may have passed.
    pub(super) fn memory_failure(&self, limits: &Limits) -> Option<Failure> {
        over_cap(self.child.id().filter(|_| self.has_run), limits)
    }

    pub(super) async fn kill(&mut self) -> Option<ExitStatus> {
        // The worker leads a group, in which is any program that it is running.
        if let Some(group) = self.child.id().and_then(|it| Pid::from_raw(it as i32)) {
            let _ = kill_process_group(group, Signal::KILL);
        }
        self.child.wait().await.ok()
    }
}

async fn within<T>(
    limits: &Limits,
    process: Option<u32>,
    work: impl Future<Output = io::Result<T>>,
) -> Result<T, Option<Failure>> {
    tokio::select! {
        biased;
        result = work => result.map_err(|_| None),
        breach = watch(process, limits) => Err(Some(breach)),
    }
}

/// Returns when the process has broken a limit.
async fn watch(process: Option<u32>, limits: &Limits) -> Failure {
    let deadline = Instant::now() + limits.time;
    loop {
        sleep_until(deadline.min(Instant::now() + MEMORY_CHECK_INTERVAL)).await;
        if let Some(failure) = over_cap(process, limits) {
            return failure;
        }
        if Instant::now() >= deadline {
            return Kind::WorkerDeadline.because(format!(
                "the compile was stopped at the server's deadline of {}",
                humantime::format_duration(limits.time)
            ));
        }
    }
}

fn over_cap(process: Option<u32>, limits: &Limits) -> Option<Failure> {
    let cap = ByteSize(limits.memory);
    (resident_bytes(process?)? > cap.as_u64()).then(|| {
        Kind::WorkerMemory.because(format!(
            "the worker was stopped at the server's memory cap of {cap}"
        ))
    })
}

/// Gives `None` on any system but Linux.
fn resident_bytes(process: u32) -> Option<u64> {
    let sizes = fs::read_to_string(format!("/proc/{process}/statm")).ok()?;
    let pages: u64 = sizes.split(' ').nth(1)?.parse().ok()?;
    Some(pages * rustix::param::page_size() as u64)
}

fn crash(status: Option<ExitStatus>) -> Failure {
    let status = status.map_or("cause unknown".into(), |status| status.to_string());
    Kind::WorkerCrash.because(format!("the worker process crashed ({status})"))
}
