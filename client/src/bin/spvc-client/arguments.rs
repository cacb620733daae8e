//! The commands, and how to reach the service.

use std::{path::PathBuf, time::Duration};

use clap::{Args, Parser, Subcommand};
use spvc_client::{Config, Result};

use crate::{build, compile, convert, explain, import, pipeline};

/// Compiles kernels and shaders to validated SPIR-V, through an spvc service.
///
/// With no server named, it uses a local daemon, and starts it if need be.
#[derive(Parser)]
#[command(
    name = "spvc-client",
    version,
    after_help = "Exit status: 0 done, 1 the input was refused, 2 usage, 3 no service."
)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) service: Service,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Compile sources to SPIR-V modules
    Compile(compile::CompileArguments),
    /// Compile the stages of a pipeline, and check that they fit together
    Pipeline(pipeline::PipelineArguments),
    /// Compile everything that a manifest lists, as one batch
    Build(build::BuildArguments),
    /// Compile a source and print the module's disassembly
    Disassemble(compile::DisassembleArguments),
    /// Print KIR text as its message in JSON, or a .json message as text
    Convert(convert::ConvertArguments),
    /// Print a shader or an OpenCL module as KIR text
    Import(import::ImportArguments),
    /// Say which part of the cache key differs between two requests
    Explain(explain::ExplainArguments),
    /// List the environments, devices, features, limits and versions
    Targets {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show the counters of every server
    Stats {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print the compiler's fingerprint, for --compiler
    Fingerprint,
    /// Download a cached module
    Fetch {
        /// Its cache key
        key: String,
        /// Where to write it; - is standard output
        #[arg(short, long, value_name = "OUT")]
        output: PathBuf,
    },
    /// Remove modules from the caches of every server
    Purge {
        /// Their cache keys
        #[arg(value_name = "KEY", required = true)]
        keys: Vec<String>,
    },
    /// Stop the local daemon, if it is running
    Stop,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
#[command(next_help_heading = "Service")]
pub(crate) struct Service {
    /// A server; repeat it for several replicas [env: SPVC_SERVER]
    #[arg(long, global = true, value_name = "URL", value_delimiter = ',')]
    server: Vec<String>,
    /// A file that holds the bearer token [env: SPVC_TOKEN_FILE, or the token in SPVC_TOKEN]
    #[arg(long, global = true, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// PEM certificates to trust in place of the system's [env: SPVC_CA_FILE]
    #[arg(long, global = true, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// The time for one call, retries included [env: SPVC_TIMEOUT] [default: 2m]
    #[arg(long, global = true, value_name = "TIME", value_parser = spvc_client::parse_timeout)]
    timeout: Option<Duration>,
    /// How often to try the servers again [env: SPVC_RETRIES] [default: 6]
    #[arg(long, global = true, value_name = "N")]
    retries: Option<u32>,
    /// What to use when no server is reachable [env: SPVC_FALLBACK]
    #[arg(long, global = true, value_parser = ["local", "none"])]
    fallback: Option<String>,
    /// Accept only the compiler that has this fingerprint [env: SPVC_COMPILER]
    #[arg(long, global = true, value_name = "FINGERPRINT")]
    compiler: Option<String>,
}

impl Service {
    /// The environment's configuration, with these options on top.
    pub(crate) fn config(&self) -> Result<Config> {
        let mut config = Config::from_env()?;
        if !self.server.is_empty() {
            config.servers = self.server.clone();
        }
        if let Some(file) = &self.token_file {
            config.token = Some(spvc_client::read_token(file)?);
            config.token_file = Some(file.clone());
        }
        if let Some(fallback) = &self.fallback {
            config.fall_back_to_local = fallback == "local";
        }
        config.ca_file = self.ca_file.clone().or(config.ca_file);
        config.timeout = self.timeout.unwrap_or(config.timeout);
        config.retries = self.retries.unwrap_or(config.retries);
        config.compiler = self.compiler.clone().or(config.compiler);
        Ok(config)
    }
}

#[test]
fn the_command_line_is_consistent() {
    <Arguments as clap::CommandFactory>::command().debug_assert();
}
