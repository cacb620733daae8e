//! `spvc-client`: the command line of the spvc compile service.

mod arguments;
mod build;
mod compile;
mod convert;
mod diagnostics;
mod embed;
mod exit;
mod explain;
mod files;
mod import;
mod operate;
mod options;
mod pipeline;
mod stage;

use std::{env, process::ExitCode};

use clap::{CommandFactory, Parser};
use spvc_client::{Client, Includes, OutputGuard};

use crate::{
    arguments::{Arguments, Command},
    exit::{Exit, Outcome},
};

fn main() -> ExitCode {
    let words = match spvc_client::command_line() {
        Ok(words) => env::args_os().take(1).chain(words),
        Err(cause) => return Exit::Usage.because(cause).into(),
    };
    let arguments = Arguments::parse_from(options::respelled(words));
    // One thread: on a hit, starting more would cost as much as the call.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let outcome = match runtime {
        Ok(runtime) => {
            let outcome = runtime.block_on(run(arguments));
            // The process is about to end, and must not wait for a name look-up that timed out.
            std::mem::forget(runtime);
            outcome
        }
        Err(error) => Err(Exit::NoService.because(error)),
    };
    outcome.map_or_else(ExitCode::from, |()| ExitCode::SUCCESS)
}

async fn run(Arguments { service, command }: Arguments) -> Outcome {
    let client = || Outcome::Ok(Client::new(service.config()?)?);
    match command {
        Command::Compile(arguments) => compile::compile(service.config()?, arguments).await,
        Command::Pipeline(arguments) => pipeline::pipeline(service.config()?, arguments).await,
        Command::Build(arguments) => build::build(service.config()?, arguments).await,
        Command::Disassemble(arguments) => compile::disassemble(&client()?, arguments).await,
        Command::Import(arguments) => import::import(&client()?, arguments).await,
        Command::Convert(arguments) => convert::convert(&client()?, arguments).await,
        Command::Explain(arguments) => explain::explain(&client()?, arguments).await,
        Command::Targets { json } => operate::targets(&client()?, json).await,
        Command::Stats { json } => operate::stats(&client()?, json).await,
        Command::Fingerprint => files::print(client()?.targets().await?.compiler + "\n"),
        Command::Fetch { key, output } => {
            let mut guard = OutputGuard::new(&service.config()?, &Includes::default());
            files::unless_clashing(&output, guard.add_output(&output))?;
            files::write(&output, &client()?.module(&key).await?.module)
        }
        Command::Purge { keys } => operate::purge(&client()?, &keys).await,
        Command::Stop => Ok(spvc_client::stop_local_daemon(&service.config()?).map(drop)?),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "spvc-client", &mut script);
            files::print(script)
        }
    }
}
