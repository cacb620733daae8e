use std::{env, process::ExitCode};

use spvc_server::{Config, WORKER_ARGUMENT};

/// Also replaces C's `malloc`, which speeds up the Khronos validator by a sixth.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let result = match env::args_os().nth(1) {
        Some(argument) if argument == WORKER_ARGUMENT => spvc_server::run_worker(),
        _ => spvc_server::run_daemon(Config::of_this_process()),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("spvc-server: error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
