//! Times each drop-in against the program that it stands in for, with one process for each file as in a build. Also times a cache
//! hit against one of ccache's.

mod engine;
pub(crate) mod slang;

use std::{
    env,
    path::Path,
    process::{Command, Stdio},
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use spvc_harness::{
    Sandbox,
    corpora::{glslang, llama},
    program, repository,
    timing::{Times, in_turns},
    tool,
};
use tempfile::TempDir;

use crate::chart;

const ROUNDS: usize = 3;

/// A command line, without its output.
type Job = Vec<String>;

pub(crate) fn llama() -> Result<()> {
    let jobs = llama::jobs()?;
    let plain: Vec<_> = jobs.iter().map(llama::Job::arguments).collect();
    beside_glslc("llama.cpp", &plain)?;
    let optimized = |job: &llama::Job| {
        [
            job.arguments(),
            Vec::from_iter(job.is_optimized().then(|| "-O".into())),
        ]
        .concat()
    };
    beside_glslc(
        "llama.cpp with -O",
        &jobs.iter().map(optimized).collect::<Vec<_>>(),
    )
}

pub(crate) fn engine() -> Result<()> {
    let folder = TempDir::new()?;
    beside_glslc("engine shaders", &engine::write(folder.path())?)
}

pub(crate) fn glslang() -> Result<()> {
    let real = tool("shaderc/bin/glslang");
    beside(
        "glslang",
        &real,
        "Mesa, vkBasalt and vkcube",
        &glslang::jobs()?,
    )?;
    // Its build calls glslc, so these are the same options as glslang spells them.
    let respelled = |word: String| match word.split_once('=') {
        Some(("-fshader-stage", _)) => vec![
            "-S".into(),
            "comp".into(),
            "-P#extension GL_GOOGLE_include_directive : enable".into(),
        ],
        Some(("--target-env", name)) => vec!["--target-env".into(), name.into()],
        _ => vec![word],
    };
    let jobs = llama::jobs()?
        .into_iter()
        .map(|it| it.arguments().into_iter().flat_map(respelled).collect());
    beside("glslang", &real, "llama.cpp", &Vec::from_iter(jobs))
}

pub(crate) fn hit_beside_ccache() -> Result<()> {
    println!("\nA whole process on a hit, beside ccache on a small C file");
    let user = Sandbox::new();
    user.write("small.c", "int twice(int x) { return 2 * x; }\n");
    let mut ccache = user.command("ccache");
    ccache.args(["cc", "-c", "small.c", "-o", "small.o"]);
    for (name, words, source) in [
        ("spvc-client", &["compile"][..], "docs/examples/saxpy.kir"),
        ("spvc-glslc", &[], "docs/examples/glslc/triangle.frag"),
    ] {
        let mut ours = user.command(program(name));
        ours.args(words)
            .arg(repository(source))
            .args(["-o", "small.spv"]);
        succeed(&mut ours)?;
        succeed(&mut ccache)?;
        let [ours, theirs] = in_turns(
            5,
            [&mut || succeed(&mut ours), &mut || succeed(&mut ccache)],
        )?;
        let ratio = theirs.over(&ours);
        println!("  {name:<12}{ours}   ccache{theirs}   {ratio:.2} times faster");
        chart::add(format!("{name} on a hit, beside ccache"), ratio);
    }
    Ok(())
}

/// `GLSLC` names another glslc than the one on `PATH`.
fn beside_glslc(name: &str, jobs: &[Job]) -> Result<()> {
    let glslc = env::var_os("GLSLC").unwrap_or("glslc".into());
    beside("glslc", glslc.as_ref(), name, jobs)
}

/// Times a build with the program `peer`, which is at `real`, and with its drop-in.
fn beside(peer: &str, real: &Path, name: &str, jobs: &[Job]) -> Result<()> {
    let version = Command::new(real)
        .arg(if peer == "glslc" { "--version" } else { "-v" })
        .output()?;
    let version = String::from_utf8([version.stdout, version.stderr].concat())?;
    let (count, width) = (jobs.len(), thread::available_parallelism()?.get());
    println!(
        "\n{name}: {count} files, {width} at a time, beside {peer} ({})",
        version.lines().next().unwrap_or_default()
    );

    let (mut theirs, mut refused) = (Times::default(), 0);
    let mut ours = <[Times; 3]>::default();
    for _ in 0..ROUNDS {
        // Its cache is empty, and its first command starts the local daemon.
        let user = slang::new_user();
        let (time, failures) = build(&user, real, jobs, width);
        theirs.add_round(&[time]);
        refused = failures;
        for (pass, times) in ours.iter_mut().enumerate() {
            if pass == 2 {
                succeed(&mut user.client_command("stop"))?;
            }
            let (time, failures) = build(&user, &program(&format!("spvc-{peer}")), jobs, width);
            ensure!(failures == 0, "spvc-{peer} failed on {failures} files");
            times.add_round(&[time]);
        }
    }
    println!("  {peer:<34}{theirs}   it refused {refused}");
    let states = ["empty cache", "warm cache", "disk cache"];
    for (state, times) in states.into_iter().zip(ours) {
        let ratio = theirs.over(&times);
        let daemon = if state == "warm cache" {
            "running"
        } else {
            "starting"
        };
        println!(
            "  {:<34}{times}   {ratio:.1} times faster",
            format!("{state}, daemon {daemon}")
        );
        if state != "disk cache" {
            chart::add(format!("{name}, {state}, beside {peer}"), ratio);
        }
    }
    Ok(())
}

/// Runs `width` jobs at a time. Gives the time that all took, and how many failed.
fn build(user: &Sandbox, compiler: &Path, jobs: &[Job], width: usize) -> (Duration, usize) {
    // As in a clean build, no output is there yet.
    let outputs = tempfile::tempdir_in(user.path("")).expect("the user's folder is writable");
    let (next, failures, start) = (AtomicUsize::new(0), AtomicUsize::new(0), Instant::now());
    let work = || {
        while let (index, Some(job)) = {
            let index = next.fetch_add(1, Relaxed);
            (index, jobs.get(index))
        } {
            let mut command = user.command(compiler);
            command
                .args(job)
                .arg("-o")
                .arg(outputs.path().join(format!("{index}.spv")))
                .stderr(Stdio::null());
            failures.fetch_add(succeed(&mut command).is_err().into(), Relaxed);
        }
    };
    thread::scope(|scope| (0..width).for_each(|_| _ = scope.spawn(work)));
    (start.elapsed(), failures.into_inner())
}

pub(crate) fn succeed(command: &mut Command) -> Result<()> {
    ensure!(command.status()?.success(), "{command:?} failed");
    Ok(())
}
