//! `spvc-glslc`: takes the command line of `glslc`, and has the spvc service do the work.

mod arguments;
mod job;
mod messages;
mod outputs;

use std::{env, process::ExitCode};

use futures_util::{StreamExt, stream};
use spvc_client::{Client, Config, Includes, OutputGuard, name_to_path, path_to_name};

use crate::{
    arguments::{Arguments, Invocation},
    messages::Messages,
};

/// Of several files on one command line.
const FILES_AT_ONCE: usize = 16;

fn main() -> ExitCode {
    let mut messages = Messages::default();
    if let Err(cause) = run(&mut messages) {
        messages.fail(cause);
    }
    messages.finish()
}

fn run(messages: &mut Messages) -> Result<(), String> {
    let words = env::args_os().skip(1).map(path_to_name).collect();
    let arguments = match Arguments::parse(words, messages)? {
        Invocation::Print(text) => return outputs::write("-", text.as_bytes()),
        Invocation::Run(arguments) => arguments,
    };
    let config = Config::from_env().map_err(|error| error.to_string())?;
    let includes = Includes::new(arguments.include_folders.iter().map(|it| name_to_path(it)));
    let mut guard = OutputGuard::new(&config, &includes);
    outputs::reserve(&arguments, &mut guard)?;
    let client = Client::new(config).map_err(|error| error.to_string())?;

    // One thread: on a hit, starting more would cost as much as the call.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let runtime = runtime.map_err(|error| error.to_string())?;
    let jobs = arguments
        .inputs
        .iter()
        .map(|input| job::run(&client, &includes, &arguments, input));
    // Nothing is written until every include is known, since a macro can name one.
    let results: Vec<_> = runtime.block_on(stream::iter(jobs).buffered(FILES_AT_ONCE).collect());
    for (result, input) in results.into_iter().zip(&arguments.inputs) {
        if let Err(cause) = job::finish(result, &arguments, input, &guard, messages) {
            messages.fail(cause);
        }
    }
    // The process is about to end, which closes everything sooner.
    std::mem::forget((runtime, client, includes));
    Ok(())
}
