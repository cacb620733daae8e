//! The real server, with its default caches, over loopback.

use crate::kernels::SAXPY;
use crate::timing::in_turns;
use anyhow::{Context, Result, ensure};
use spvc_client::blocking::Client;
use spvc_client::proto::CompileRequest;
use spvc_farm::{Server, client_of};
use std::process::Command;
use std::time::Duration;

const SAXPY_GLSL: &str = include_str!("../../conformance/benchmarks/saxpy.comp");

pub(crate) fn miss_and_memory() -> Result<()> {
    let server = Server::start(&[]);
    let client = Client::new(client_of([&server]))?;
    let mut misses = 0;
    // The entry point's name is part of the key, so each request is compiled and validated.
    let mut miss = || {
        misses += 1;
        let source = SAXPY.replace("kernel saxpy", &format!("kernel saxpy{misses}"));
        client.compile(CompileRequest {
            source: source.into(),
            target: "vulkan1.2".into(),
            ..CompileRequest::default()
        })?;
        Ok(())
    };

    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("saxpy.comp"), SAXPY_GLSL)?;
    let run = |program: &str, arguments: &[&str]| {
        let status = Command::new(program)
            .args(arguments)
            .current_dir(&folder)
            .status();
        ensure!(
            status
                .with_context(|| format!("running {program}"))?
                .success(),
            "{program} failed"
        );
        Ok(())
    };
    let mut peer = || {
        run(
            "glslc",
            &["--target-env=vulkan1.2", "saxpy.comp", "-o", "saxpy.spv"],
        )?;
        run("spirv-val", &["--target-env", "vulkan1.2", "saxpy.spv"])
    };

    let [ours, theirs] = in_turns(5, [&mut miss, &mut peer])?;
    ensure!(
        server.stats().compiles == misses,
        "some requests were not misses"
    );
    println!(
        "{:<28}{:>18}{:>18}  ratio",
        "A miss, request to reply", "spvc", "glslc, spirv-val"
    );
    println!("  {:<26}{ours}{theirs}  {:.0}", "saxpy", theirs.over(&ours));

    std::thread::sleep(Duration::from_secs(1));
    let (daemon, workers) = server.resident_bytes();
    let [daemon, workers] = [daemon, workers].map(|bytes| bytes as f64 / 1e6);
    println!("Resident when idle after that: daemon {daemon:.0} MB, workers {workers:.0} MB");
    Ok(())
}
