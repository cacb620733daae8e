//! Misses: from request to reply, and in batches.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::getpid;
use spvc_harness::timing::{self_timed_in_turns, timed};
use spvc_harness::{Process, Server, cpu_time, output_of};
use tempfile::{NamedTempFile, TempDir};

use super::{TimedClient, unseen};
use crate::chart;
use crate::kernels::{self, SAXPY};

const SAXPY_GLSL: &str = include_str!("../../../conformance/benchmarks/saxpy.comp");
const SAXPY_ZIG: &str = include_str!("../../kernels/saxpy.zig");

pub(crate) fn beside_peers() -> Result<()> {
    let server = Server::for_benchmark(&[]);
    let client = TimedClient::of(&server)?;
    beside_the_validator(&client)?;
    beside_compilers(&client)
}

pub(crate) fn on_two_workers() -> Result<()> {
    const ROUNDS: usize = 9;
    let servers = ["1", "2"].map(|workers| Server::for_benchmark(&["--workers", workers]));
    let [one, two] = [TimedClient::of(&servers[0])?, TimedClient::of(&servers[1])?];
    println!(
        "{:<28}{:>18}{:>18}  ratio",
        "A batch of misses", "2 workers", "1 worker"
    );
    for (pair, jobs) in [(kernels::matmul(), 400), (kernels::unrolled(2000), 30)] {
        let batch = |client: &TimedClient| {
            let requests = (0..jobs).map(|_| unseen(&pair.kir)).collect();
            Ok(client.compile_batch(requests, "miss")? / jobs)
        };
        let cpu_times = || {
            let (daemon, worker) = servers[0].cpu_times();
            [worker, daemon, cpu_time(getpid())]
        };
        let before = cpu_times();
        let [one, two] =
            self_timed_in_turns(ROUNDS, 1, [&mut || batch(&one), &mut || batch(&two)])?;
        let after = cpu_times();
        let ratio = one.over(&two);
        println!(
            "  {:<26}{}{}  {ratio:.2}",
            pair.name,
            two.per_second(),
            one.per_second()
        );
        let each = |which: usize| (after[which] - before[which]) / (jobs * ROUNDS as u32);
        // The client's time covers the requests to both servers.
        let [worker, daemon, client] = [each(0), each(1), each(2) / 2];
        println!(
            "    CPU for each, with 1: worker {worker:.1?}, daemon {daemon:.1?}, client {client:.1?}"
        );
    }
    Ok(())
}

fn beside_the_validator(client: &TimedClient) -> Result<()> {
    println!(
        "{:<28}{:>18}{:>18}  spvc/validator",
        "A miss, request to reply", "spvc", "validator alone"
    );
    for (pair, rounds) in [
        (kernels::saxpy(), 50),
        (kernels::matmul(), 50),
        (kernels::unrolled(200), 20),
        (kernels::unrolled(2000), 5),
    ] {
        let module = NamedTempFile::new()?;
        fs::write(&module, client.compile(unseen(&pair.kir), "miss")?.0.module)?;
        let mut command = Command::new("spvc-stock-validator");
        let (_validator, mut orders, times) = Process::spawn_piped(command.arg(module.path()));
        let mut times = BufReader::new(times).lines();
        let mut validate = || {
            writeln!(orders)?;
            let nanoseconds = times.next().context("the validator failed")??;
            Ok(Duration::from_nanos(nanoseconds.parse()?))
        };
        let mut miss = || Ok(client.compile(unseen(&pair.kir), "miss")?.1);
        let [ours, floor] = self_timed_in_turns(rounds, 10, [&mut miss, &mut validate])?;
        println!("  {:<26}{ours}{floor}  {:.2}", pair.name, ours.over(&floor));
    }
    Ok(())
}

fn beside_compilers(client: &TimedClient) -> Result<()> {
    let folder = TempDir::new()?;
    fs::write(folder.path().join("saxpy.comp"), SAXPY_GLSL)?;
    fs::write(folder.path().join("saxpy.zig"), SAXPY_ZIG)?;
    let run = |line: &str| {
        let (program, arguments) = line.split_once(' ').context("no arguments")?;
        let mut command = Command::new(program);
        timed(|| output_of(command.args(arguments.split(' ')).current_dir(&folder)))
    };
    let mut glslc = || {
        Ok(run("glslc --target-env=vulkan1.2 saxpy.comp -o saxpy.spv")?
            + run("spirv-val --target-env vulkan1.2 saxpy.spv")?)
    };
    let mut zig = || {
        run(
            "zig build-obj saxpy.zig -target spirv32-vulkan -mcpu vulkan_v1_2 -OReleaseFast \
             -fno-llvm --cache-dir cache --global-cache-dir cache",
        )
    };
    // The first run fills zig's cache.
    zig()?;
    let mut miss = || Ok(client.compile(unseen(SAXPY), "miss")?.1);
    let [ours, glslc, zig] = self_timed_in_turns(12, 10, [&mut miss, &mut glslc, &mut zig])?;

    println!(
        "{:<28}{:>18}{:>18}  peer/spvc",
        "A miss of saxpy", "spvc", "the peer"
    );
    for (peer, theirs) in [("glslc, then spirv-val", glslc), ("zig build-obj", zig)] {
        let ratio = theirs.over(&ours);
        println!("  {peer:<26}{ours}{theirs}  {ratio:.0}");
        chart::add(format!("A miss of saxpy, beside {peer}"), ratio);
    }
    Ok(())
}
