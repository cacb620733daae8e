//! The life of the process: check, listen, announce, serve, drain.

use std::{
    fs,
    io::{self, IsTerminal, Write},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result};
use tokio::{
    signal::unix::{Signal, SignalKind, signal},
    time::{sleep, timeout},
};
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::{
    filter::{LevelFilter, Targets},
    fmt,
    prelude::*,
};

use crate::{
    activity::Activity,
    compiler::fingerprint,
    config::{Config, LogFormat, ProcessConfig, Sizes, cgroup_limit},
    edge::{self, Access, Edge, Listener},
    service::Service,
};

/// Serves until a signal or `--idle-exit` ends it.
pub fn run_daemon(config: Config) -> Result<()> {
    let _log = start_logging(&config.process);
    crate::clang::choose(config.workers.clang.clone());
    crate::slang::choose(config.workers.slang.clone());
    // The clients of the shared stores use the process's default TLS provider.
    let _ = edge::cryptography().install_default();
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        // Every thread may parse. Only the part of a stack that is used takes memory.
        .thread_stack_size(spvc_ir::limits::STACK_BYTES + (1 << 20))
        // What a thread has freed can be given back once the thread has ended.
        .thread_keep_alive(Duration::from_secs(1))
        .max_blocking_threads(64 + crate::workers::cores())
        .build()?;
    let result = runtime.block_on(serve(config));
    // A thread that is stuck on a hung disk must not keep the process alive.
    runtime.shutdown_timeout(Duration::from_secs(1));
    result
}

async fn serve(config: Config) -> Result<()> {
    let mut signals = Signals::new()?;
    let access = Access::new(&config.access, config.listen)?;
    let tls = edge::tls(&config.access)?;
    let service = Service::start(&config, sizes(&config))?;
    let edge = Edge::new(service.clone(), access).await?;
    let listener = Listener::bind(config.listen, tls, config.connections)?;

    let (url, process) = (listener.url()?, config.process);
    let announcement = (process.announce_file)
        .map(|path| AnnounceFile::write(path, &url))
        .transpose()?;
    let greeting = edge::greeting(&url, config.access.tokens_file.is_some());
    // Whoever started the server may have closed its output.
    let _ = io::stdout().write_all(greeting.as_bytes());
    let version = env!("CARGO_PKG_VERSION");
    tracing::info!(url, version, compiler = fingerprint(), "listening");

    let activity = Arc::new(Activity::default());
    tokio::spawn(shrink_when_idle(activity.clone()));
    let serving = tokio::spawn(listener.serve(edge.clone(), activity.clone()));
    let cause = tokio::select! {
        () = signals.next() => "signal",
        () = activity.idle_for(process.idle_exit.unwrap_or_default()), if process.idle_exit.is_some() => "idle",
    };
    tracing::info!(cause, "draining");
    drop(announcement);
    let drain = async {
        edge.stop_being_ready().await;
        sleep(process.drain_delay).await;
        edge.close();
        if timeout(process.drain_timeout, serving).await.is_err() {
            tracing::warn!("some requests were still under way at --drain-timeout");
        }
        service.stop().await;
    };
    tokio::select! {
        () = drain => tracing::info!("stopped"),
        () = signals.next() => tracing::warn!("stopped by a second signal"),
    }
    Ok(())
}

fn sizes(config: &Config) -> Sizes {
    let limit = cgroup_limit();
    let sizes = Sizes::new(config, limit, crate::workers::cores());
    let Sizes {
        budget,
        cache,
        workers,
        worker_memory,
    } = sizes;
    tracing::info!(limit, budget, cache, workers, worker_memory, "memory");
    if limit.is_some_and(|limit| sizes.total() > limit) {
        let total = sizes.total();
        tracing::warn!(limit, total, "the server can outgrow its cgroup's memory");
    }
    sizes
}

/// The allocator keeps the memory that large requests have freed. When the server is idle, that is
/// given back to the system.
async fn shrink_when_idle(activity: Arc<Activity>) {
    loop {
        activity.idle_for(Duration::from_millis(1500)).await;
        mimalloc::collect(true);
    }
}

/// Lines go out on a thread of their own, and are dropped rather than waited for: a log that nobody
/// reads must not stop the service.
fn start_logging(config: &ProcessConfig) -> WorkerGuard {
    let writer = NonBlockingBuilder::default().buffered_lines_limit(8192);
    let (writer, guard) = writer.finish(BatchingStderr(io::stderr()));
    let lines = fmt::layer().with_writer(writer).with_target(false);
    let lines = match (config.log_format, io::stderr().is_terminal()) {
        (Some(LogFormat::Text), _) | (None, true) => lines.boxed(),
        (Some(LogFormat::Json), _) | (None, false) => lines.json().flatten_event(true).boxed(),
    };
    // The libraries' own debug lines would show headers, and with them tokens.
    let filter = Targets::new()
        .with_target(env!("CARGO_CRATE_NAME"), config.log_level)
        .with_default(config.log_level.min(LevelFilter::WARN));
    tracing_subscriber::registry()
        .with(lines)
        .with(filter)
        .init();
    guard
}

/// Sleeps after each flush, so that the next lines gather. Waking the log's thread for each of them
/// would slow a small compile by a tenth.
struct BatchingStderr(io::Stderr);

impl Write for BatchingStderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.0.write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        std::thread::sleep(Duration::from_millis(10));
        Ok(())
    }
}

struct Signals([Signal; 2]);

impl Signals {
    fn new() -> io::Result<Self> {
        Ok(Self([
            signal(SignalKind::terminate())?,
            signal(SignalKind::interrupt())?,
        ]))
    }

    async fn next(&mut self) {
        let [terminate, interrupt] = &mut self.0;
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    }
}

/// A file that holds the server's URL until this is dropped.
struct AnnounceFile(Option<PathBuf>);

impl AnnounceFile {
    fn write(path: PathBuf, url: &str) -> Result<Self> {
        let write = || {
            let line = format!("{url}\n");
            // A pipe, or the log behind /dev/stdout, is not the server's to replace or remove.
            let is_descriptor =
                path.is_symlink() && ["/dev", "/proc"].iter().any(|it| path.starts_with(it));
            if is_descriptor || (path.exists() && !path.is_file()) {
                let mut stream = fs::File::options().append(true).open(&path)?;
                return stream.write_all(line.as_bytes()).map(|()| None);
            }
            let partial = path.with_added_extension(std::process::id().to_string());
            fs::write(&partial, line)?;
            fs::rename(&partial, &path).inspect_err(|_| drop(fs::remove_file(&partial)))?;
            Ok(Some(path.clone()))
        };
        let written = write().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Self(written))
    }
}

impl Drop for AnnounceFile {
    fn drop(&mut self) {
        let _ = self.0.as_ref().map(fs::remove_file);
    }
}
