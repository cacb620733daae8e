//! `spvc-glslc`: takes the command line of `glslc`, and has the spvc service do the work.

mod arguments;
mod job;
mod messages;
mod outputs;

use std::{env, process::ExitCode};

use futures_util::{StreamExt, stream};
use spvc_client::{Client, Includes};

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
    let words = env::args_os().skip(1).map(|word| word.into_string());
    let words = words.collect::<Result<_, _>>();
    let words = words.map_err(|word| format!("the argument {word:?} is not UTF-8"))?;
    let arguments = match Arguments::parse(words, messages)? {
        Invocation::Print(text) => return outputs::write("-", text.as_bytes()),
        Invocation::Run(arguments) => arguments,
    };
    let client = Client::from_env().map_err(|error| error.to_string())?;
    let includes = Includes::new(&arguments.include_folders);

    // One thread: on a hit, starting more would cost as much as the call.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let runtime = runtime.map_err(|error| error.to_string())?;
    runtime.block_on(async {
        let jobs = arguments
            .inputs
            .iter()
            .map(|input| job::run(&client, &includes, &arguments, input));
        let mut results = stream::iter(jobs)
            .buffered(FILES_AT_ONCE)
            .zip(stream::iter(&arguments.inputs));
        while let Some((result, input)) = results.next().await {
            if let Err(cause) = job::finish(result, &arguments, input, messages) {
                messages.fail(cause);
            }
        }
    });
    // The process is about to end, which closes everything sooner.
    std::mem::forget((runtime, client, includes));
    Ok(())
}
