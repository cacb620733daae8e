//! The command line. Every flag also has an `SPVC_*` variable.

mod sizes;

use std::{
    env,
    net::{SocketAddr, ToSocketAddrs},
    num::NonZeroU16,
    path::PathBuf,
    time::Duration,
};

use bytesize::ByteSize;
use clap::{Args, CommandFactory, FromArgMatches, Parser, ValueEnum, builder::BoolishValueParser};
use tracing::level_filters::LevelFilter;

use self::sizes::LEAST_BUDGET_BYTES;
pub(crate) use self::sizes::{Sizes, cgroup_limit};

/// Compiles kernels to validated SPIR-V, over gRPC and REST on one port.
///
/// Sizes are written like 512MiB or 10GiB, and durations like 250ms, 30s or 7days.
#[derive(Parser)]
#[command(name = "spvc-server", version)]
pub struct Config {
    /// The address for gRPC and REST; port 0 takes any free port
    #[arg(long, env = "SPVC_LISTEN", value_name = "ADDR")]
    #[arg(default_value = "127.0.0.1:7878", value_parser = address)]
    pub(crate) listen: SocketAddr,

    #[command(flatten, next_help_heading = "Cache")]
    pub(crate) cache: CacheConfig,
    #[command(flatten, next_help_heading = "Workers")]
    pub(crate) workers: WorkerConfig,
    #[command(flatten, next_help_heading = "Access")]
    pub(crate) access: AccessConfig,
    #[command(flatten, next_help_heading = "Load")]
    pub(crate) connections: ConnectionConfig,
    #[command(flatten, next_help_heading = "Process")]
    pub(crate) process: ProcessConfig,
}

#[derive(Args)]
pub(crate) struct CacheConfig {
    /// The disk cache's directory [default: spvc in the user's cache directory]
    #[arg(long, env = "SPVC_CACHE_DIR", value_name = "DIR")]
    pub(crate) cache_dir: Option<PathBuf>,

    /// The most memory that cached results take [default: 1GiB, or less to fit the cgroup]
    #[arg(long, env = "SPVC_CACHE_MEMORY_SIZE", value_name = "SIZE")]
    pub(crate) cache_memory_size: Option<ByteSize>,

    /// The most disk space that cached results take; 0 turns the disk cache off
    #[arg(long, env = "SPVC_CACHE_DISK_SIZE", value_name = "SIZE")]
    #[arg(default_value = "10GiB")]
    pub(crate) cache_disk_size: ByteSize,

    /// A store that replicas share: redis://HOST, rediss://HOST or s3://BUCKET/PREFIX
    #[arg(long, env = "SPVC_SHARED_CACHE", value_name = "URL")]
    #[arg(hide_env_values = true)]
    pub(crate) shared_cache: Option<String>,

    /// How long a result lasts in the shared store [default: until the store evicts it]
    #[arg(long, env = "SPVC_SHARED_CACHE_TTL", value_name = "DURATION")]
    #[arg(value_parser = positive_duration, requires = "shared_cache")]
    pub(crate) shared_cache_ttl: Option<Duration>,

    /// Read from the shared store, but never write to it or purge from it
    #[arg(long, env = "SPVC_SHARED_CACHE_READ_ONLY")]
    #[arg(value_parser = BoolishValueParser::new())]
    pub(crate) shared_cache_read_only: bool,

    /// How long a lookup may wait for the shared store, on average; a slower store is left out
    #[arg(long, env = "SPVC_SHARED_CACHE_WAIT", value_name = "DURATION")]
    #[arg(default_value = "40ms", value_parser = positive_duration)]
    pub(crate) shared_cache_wait: Duration,

    /// An S3 server other than Amazon's; keys and region come from the usual AWS_* variables
    #[arg(long, env = "SPVC_S3_ENDPOINT", value_name = "URL")]
    #[arg(requires = "shared_cache")]
    pub(crate) s3_endpoint: Option<String>,
}

#[derive(Args)]
pub(crate) struct WorkerConfig {
    /// How many compiles run at once [default: the number of cores, or fewer to fit the cgroup]
    #[arg(long, env = "SPVC_WORKERS", value_name = "N")]
    pub(crate) workers: Option<NonZeroU16>,

    /// The most memory that one worker takes before it is stopped [default: 2GiB, or less to fit the cgroup]
    #[arg(long, env = "SPVC_WORKER_MEMORY", value_name = "SIZE")]
    pub(crate) worker_memory: Option<ByteSize>,

    /// How long one try at a compile runs before it is stopped
    #[arg(long, env = "SPVC_COMPILE_TIMEOUT", value_name = "DURATION")]
    #[arg(default_value = "30s", value_parser = positive_duration)]
    pub(crate) compile_timeout: Duration,

    /// The clang that compiles OpenCL C, of version 22 or later [default: clang-22, a later one or clang, on PATH]
    #[arg(long, env = crate::clang::VARIABLE, value_name = "PATH")]
    pub(crate) clang: Option<PathBuf>,

    /// Slang's library, its slangc, or the directory of either [default: the one that goes with slangc on PATH]
    #[arg(long, env = crate::slang::VARIABLE, value_name = "PATH")]
    pub(crate) slang: Option<PathBuf>,

    /// How many compiles wait for a worker before more are turned away
    #[arg(long, env = "SPVC_QUEUE_SIZE", value_name = "N", default_value = "512")]
    pub(crate) queue_size: u32,
}

#[derive(Args)]
pub(crate) struct AccessConfig {
    /// Require bearer tokens; each line is a token, then its scope: read, compile or admin
    #[arg(long, env = "SPVC_TOKENS_FILE", value_name = "FILE")]
    pub(crate) tokens_file: Option<PathBuf>,

    /// Serve TLS with this certificate chain, in PEM
    #[arg(long, env = "SPVC_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    pub(crate) tls_cert: Option<PathBuf>,

    /// The certificate's private key, in PEM
    #[arg(long, env = "SPVC_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    pub(crate) tls_key: Option<PathBuf>,

    /// Listen beyond loopback without tokens: whoever can connect may compile and purge
    #[arg(long, env = "SPVC_ALLOW_ANONYMOUS")]
    #[arg(value_parser = BoolishValueParser::new())]
    pub(crate) allow_anonymous: bool,

    /// A host name by which a reverse proxy serves this server
    #[arg(long, env = "SPVC_ALLOW_HOST", value_name = "NAME")]
    #[arg(value_delimiter = ',')]
    pub(crate) allow_host: Vec<String>,
}

#[derive(Args, Clone)]
pub(crate) struct ConnectionConfig {
    /// The memory for connections, requests and replies in flight [default: 320MiB, or less to fit the cgroup]
    #[arg(long, env = "SPVC_MEMORY_BUDGET", value_name = "SIZE", value_parser = budget)]
    pub(crate) memory_budget: Option<ByteSize>,

    /// How many connections are served at once; more wait to be accepted
    #[arg(long, env = "SPVC_MAX_CONNECTIONS", value_name = "N")]
    #[arg(default_value = "10000", value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) max_connections: u32,

    /// Close a connection that completes no request for this long, unless it awaits a compile
    #[arg(long, env = "SPVC_IDLE_TIMEOUT", value_name = "DURATION")]
    #[arg(default_value = "30s", value_parser = positive_duration)]
    pub(crate) idle_timeout: Duration,
}

#[derive(Args)]
pub(crate) struct ProcessConfig {
    /// After SIGTERM, keep serving this long with /readyz failing, for load balancers to notice
    #[arg(long, env = "SPVC_DRAIN_DELAY", value_name = "DURATION")]
    #[arg(default_value = "0s", value_parser = humantime::parse_duration)]
    pub(crate) drain_delay: Duration,

    /// Then wait at most this long for the requests under way
    #[arg(long, env = "SPVC_DRAIN_TIMEOUT", value_name = "DURATION")]
    #[arg(default_value = "30s", value_parser = humantime::parse_duration)]
    pub(crate) drain_timeout: Duration,

    /// Exit after this long without a request
    #[arg(long, env = "SPVC_IDLE_EXIT", value_name = "DURATION")]
    #[arg(value_parser = positive_duration)]
    pub(crate) idle_exit: Option<Duration>,

    /// Keep the server's URL in this file for as long as it listens
    #[arg(long, env = "SPVC_ANNOUNCE_FILE", value_name = "FILE")]
    pub(crate) announce_file: Option<PathBuf>,

    /// The form of the log on standard error [default: text on a terminal, else json]
    #[arg(long, env = "SPVC_LOG_FORMAT", value_name = "FORMAT")]
    pub(crate) log_format: Option<LogFormat>,

    /// One of off, error, warn, info (adds misses and failures) and debug (adds hits)
    #[arg(long, env = "SPVC_LOG_LEVEL", value_name = "LEVEL")]
    #[arg(default_value = "info")]
    pub(crate) log_level: LevelFilter,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum LogFormat {
    Text,
    Json,
}

impl Config {
    /// Reads this process's arguments and variables, and exits on a mistake in them.
    pub fn of_this_process() -> Self {
        // Templates, such as Compose's `${NAME}`, write an unset variable as an empty one.
        let command = Self::command().mut_args(|flag| match flag.get_env().and_then(env::var_os) {
            Some(value) if value.is_empty() => flag.env(None),
            _ => flag,
        });
        Self::from_arg_matches(&command.get_matches()).unwrap_or_else(|error| error.exit())
    }
}

fn address(text: &str) -> Result<SocketAddr, String> {
    let mut addresses = (text.to_socket_addrs())
        .map_err(|error| format!("{error}; write HOST:PORT, such as 127.0.0.1:7878"))?;
    (addresses.next()).ok_or_else(|| "the host has no address".into())
}

fn budget(text: &str) -> Result<ByteSize, String> {
    match text.parse::<ByteSize>()? {
        size if size.0 < LEAST_BUDGET_BYTES => {
            Err(format!("the least is {}", ByteSize(LEAST_BUDGET_BYTES)))
        }
        // Anything larger could overflow a count of bytes, and means the same.
        size => Ok(size.min(ByteSize::tib(1))),
    }
}

fn positive_duration(text: &str) -> Result<Duration, String> {
    const LONGEST: Duration = Duration::from_hours(100 * 365 * 24);
    match humantime::parse_duration(text).map_err(|error| error.to_string())? {
        duration if duration < Duration::from_millis(1) => Err("the least is 1ms".into()),
        // Anything longer could overflow a clock, and means the same.
        duration => Ok(duration.min(LONGEST)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_flag_has_its_variable_and_is_in_the_manual() {
        let manual = include_str!("../../docs/operations.md");
        for flag in Config::command().get_arguments() {
            let name = flag.get_long().unwrap();
            let variable = format!("SPVC_{}", name.replace('-', "_").to_uppercase());
            assert_eq!(flag.get_env().unwrap(), variable.as_str());
            assert!(manual.contains(&format!("`--{name}")), "--{name}");
        }
    }
}
