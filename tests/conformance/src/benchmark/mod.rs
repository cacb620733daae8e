//! Times generated code on a Vulkan device, beside hand-written GLSL through `glslc -O`.

mod floats;
mod rows;
mod tensors;

use std::{fs, path::Path, process::Command, time::Duration};

use anyhow::{Context, Result, ensure};
use spvc_codegen::Target;
use spvc_drivers::{Driver, Job, Stage, Work};
use spvc_harness::timing::{Times, self_timed_in_turns, timed};
use spvc_harness::{describe, output_of, run_job, tool, words};

use crate::Source;
pub use floats::time_floats;
use rows::ROWS;
pub use tensors::time_tensors;

const ENVIRONMENT: &str = "vulkan1.2";
/// The modules take turns this many times, so that a change in the GPU's clock speed affects all alike.
const TURNS: usize = 5;
/// The least and the most dispatches that are timed in one turn.
const LEAST_RUNS: u32 = 2;
const MOST_RUNS: u32 = 20_000;

pub struct Settings {
    pub driver: Driver,
    /// How many elements a simple kernel processes: a multiple of 8192. Heavier kernels process a fixed
    /// fraction.
    pub load: u32,
    /// About how long each turn keeps the device busy. A GPU that is mostly idle lowers its clock.
    pub turn: Duration,
    /// Only the rows whose title contains this are timed.
    pub title: String,
}

/// Compiles the GLSL into `folder`, which can then be copied to a machine that has no glslc.
pub fn compile_peers(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    // Debian's glslc knows no cooperative matrices.
    let (usual, newest) = ("glslc".into(), tool("shaderc/bin/glslc"));
    let peers = ROWS.iter().map(|it| (it.peer, &usual));
    for ((name, text), glslc) in peers.chain(tensors::PEERS.map(|it| (it, &newest))) {
        let path = folder.join(name).with_extension("comp");
        fs::write(&path, text)?;
        let mut glslc = Command::new(glslc);
        glslc
            .args(["-O", &format!("--target-env={ENVIRONMENT}")])
            .arg(&path)
            .arg("-o")
            .arg(path.with_extension("spv"));
        output_of(&mut glslc)?;
    }
    Ok(())
}

/// Gives a Markdown table of the times. Fails if one of spvc's modules computes other results than
/// the GLSL.
pub fn time_kernels(peers: &Path, settings: &Settings) -> Result<String> {
    let device = describe(settings.driver)?;
    let mut table = format!(
        "{}\n\n| Kernel | Without | GLSL, µs | spvc, µs | Ratio | Ratio with every feature |\n|---|---|---|---|---|---|\n",
        device.name
    );
    for row in ROWS
        .iter()
        .filter(|row| row.title.contains(&settings.title))
    {
        let (source, launch, without) = (
            Source::new(row.kir, None)?,
            (row.launch)(settings.load),
            row.without,
        );
        let job = |removal| -> Result<Job> {
            let target = Target::new(
                ENVIRONMENT,
                None,
                device.features.iter().map(String::as_str).chain([removal]),
            )?;
            let module = source.compile(&target)?;
            launch.job(&module.words, &module.reflection)
        };
        let native = job("")?;
        let mut jobs = vec![
            peer_job(&native, &peers.join(row.peer.0).with_extension("spv"))?,
            native,
        ];
        if !without.is_empty() {
            jobs.push(job(without)?);
        }
        let times = time_alike(settings, &mut jobs).context(row.title)?;
        let [peer, native, ours] = [0, 1, jobs.len() - 1].map(|index| &times[index]);
        let (title, without) = (row.title, without.trim_start_matches('-'));
        table += &format!(
            "| {title} | {without} | {:.1} | {:.1} | {:.2} | {:.2} |\n",
            peer.seconds() * 1e6,
            ours.seconds() * 1e6,
            ours.over(peer),
            native.over(peer)
        );
    }
    Ok(table)
}

/// A Markdown table of the size of the longest emulations, and of the time that they take to validate.
pub fn measure_wide_modules() -> Result<String> {
    let mut table =
        "| Operation | Target | Bytes | Validation, ms |\n|---|---|---|---|\n".to_owned();
    for operation in ["mul", "div"] {
        let text = format!(
            "kernel wide(x: buffer<u1024>) workgroup(1) {{ x[0] = {operation}(x[1], x[2]) }}"
        );
        for features in ["", "Int64"] {
            let module =
                Source::new(&text, None)?.compile(&Target::new(ENVIRONMENT, None, [features])?)?;
            let [validation] = self_timed_in_turns(21, 1, [&mut || timed(|| module.validate())])?;
            table += &format!(
                "| u1024 `{operation}` | {ENVIRONMENT} {features} | {} | {:.1} |\n",
                4 * module.words.len(),
                validation.seconds() * 1e3
            );
        }
    }
    Ok(table)
}

/// A job for the GLSL module at `path`, with the same bindings as our module's job.
fn peer_job(ours: &Job, path: &Path) -> Result<Job> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut job = ours.clone();
    if let Work::Compute { stage, .. } = &mut job.work {
        *stage = Stage {
            words: words(&bytes),
            entry: "main".to_owned(),
        };
    }
    Ok(job)
}

/// How many dispatches of a job fill a turn.
fn runs_in_turn(driver: Driver, turn: Duration, job: &mut Job) -> Result<u32> {
    job.runs = LEAST_RUNS;
    let once = run_job(driver, job)?.times.into_iter().min();
    let runs = turn.div_duration_f64(once.unwrap_or_default()) as u32;
    Ok(runs.clamp(LEAST_RUNS, MOST_RUNS))
}

/// Times jobs in turns, and fails unless they leave the same bytes.
fn time_alike(settings: &Settings, jobs: &mut [Job]) -> Result<Vec<Times>> {
    let runs = runs_in_turn(settings.driver, settings.turn, &mut jobs[0])?;
    let (mut times, mut first_results) = (vec![Times::default(); jobs.len()], None);
    for _ in 0..TURNS {
        for (job, times) in jobs.iter_mut().zip(&mut times) {
            job.runs = runs;
            let outcome = run_job(settings.driver, job)?;
            ensure!(!outcome.times.is_empty(), "the device has no timer");
            times.add_round(&outcome.times);
            ensure!(
                *first_results.get_or_insert_with(|| outcome.contents.clone()) == outcome.contents,
                "the results differ from the peer's"
            );
        }
    }
    Ok(times)
}
