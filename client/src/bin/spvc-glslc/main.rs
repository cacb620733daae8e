//! `spvc-glslc`: takes the command line of `glslc`, and has the spvc service do the work.

mod arguments;
mod job;
mod messages;
mod outputs;

use std::process::ExitCode;

use spvc_client::drop_in::{self, Run};

use crate::{
    arguments::{Arguments, Invocation},
    messages::Messages,
};

fn main() -> ExitCode {
    let mut messages = Messages::default();
    if let Err(cause) = run(&mut messages) {
        messages.fail(cause);
    }
    messages.finish()
}

fn run(messages: &mut Messages) -> Result<(), String> {
    let arguments = match Arguments::parse(drop_in::arguments()?, messages)? {
        Invocation::Print(text) => return drop_in::write("-", text.as_bytes()),
        Invocation::Run(arguments) => arguments,
    };
    let mut run = Run::new(&arguments.include_folders)?;
    outputs::reserve(&arguments, &mut run)?;
    let results = run.all(
        arguments
            .inputs
            .iter()
            .map(|input| job::run(&run, &arguments, input)),
    );
    for (result, input) in results.into_iter().zip(&arguments.inputs) {
        if let Err(cause) = job::finish(result, &arguments, input, &run, messages) {
            messages.fail(cause);
        }
    }
    Ok(())
}
