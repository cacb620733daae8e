//! How long retargeting takes beside the validator, and how fast a retargeted hash runs.

use std::{
    fmt::Write,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use spvc_codegen::Target;
use spvc_drivers::{Binding, Driver, Job, Resource, Stage, Work};
use spvc_harness::{corpora::llama::jobs, describe, run_job, words};
use spvc_khronos::{BlockLayout, validate};

use crate::{Compiler, llama, request};

const ROUNDS: usize = 5;

/// Times a sample of llama.cpp's shaders, and one generated shader at two sizes.
pub fn beside_the_validator(compiler: &Compiler, every: usize) -> Result<()> {
    let features = llama::TARGET.split_once(' ').unwrap_or_default().1;
    let target = Target::new("vulkan1.2", None, [features])?;
    let (mut totals, mut ratios) = ([Duration::ZERO; 2], Vec::new());
    for job in jobs()?.iter().step_by(every) {
        let times = time(
            &compiler
                .compile(llama::request_for(job, "vulkan1.2 all")?)?
                .words,
            &target,
        )?;
        totals = [0, 1].map(|side| totals[side] + times[side]);
        ratios.push(times[0].as_secs_f64() / times[1].as_secs_f64());
    }
    ratios.sort_by(f64::total_cmp);
    let [ours, theirs] = totals;
    println!(
        "{} of llama.cpp's shaders: retargeting {ours:.0?}, validating the results {theirs:.0?}",
        ratios.len()
    );
    println!(
        "  ratio {:.2} in all, {:.2} at most",
        ours.as_secs_f64() / theirs.as_secs_f64(),
        ratios[ratios.len() - 1]
    );

    let compile = |lines| compiler.compile(request("glsl", long_shader(lines), "vulkan1.2 all"));
    let (shaders, mut times) = ([(compile(500)?, 10), (compile(5000)?, 1)], [vec![], vec![]]);
    // The two take turns of equal length, so that other load on the machine affects both alike.
    for _ in 0..3 * ROUNDS {
        for ((shader, repeats), times) in shaders.iter().zip(&mut times) {
            let start = Instant::now();
            for _ in 0..*repeats {
                spvc_legalize::retarget(&shader.words, &target, false)?;
            }
            times.push(start.elapsed() / *repeats);
        }
    }
    let times = times.map(|mut times| *times.select_nth_unstable(3 * ROUNDS / 2).1);
    println!(
        "500 and 5,000 lines: {times:.1?}, ratio {:.1}",
        times[1].as_secs_f64() / times[0].as_secs_f64()
    );
    Ok(())
}

/// `original` is SplitMix64 in GLSL as glslc compiles it. It needs no server, so that it can run on a
/// machine that has only this program.
pub fn hash(original: &[u8], driver: Driver, invocations: u32) -> Result<()> {
    let original = words(original);
    let retargeted =
        spvc_legalize::retarget(&original, &Target::new("vulkan1.2", None, [])?, false)?;
    let mut random = fastrand::Rng::with_seed(1);
    let states: Vec<_> = (0..invocations)
        .flat_map(|_| random.u64(..).to_le_bytes())
        .collect();
    let jobs = [original, retargeted].map(|words| Job {
        work: Work::Compute {
            stage: Stage {
                words,
                entry: "main".into(),
            },
            groups: [invocations / 64, 1, 1],
            workgroup: [64, 1, 1],
        },
        bindings: vec![
            Binding::new(0, Resource::StorageBuffer, states.clone()),
            Binding::new(0, Resource::Value, 256_u32.to_le_bytes().into()),
        ],
        specialization: Vec::new(),
        runs: 20,
    });
    let mut best = [Duration::MAX; 2];
    for _ in 0..ROUNDS {
        let outcomes = [run_job(driver, &jobs[0])?, run_job(driver, &jobs[1])?];
        ensure!(
            outcomes[0].contents == outcomes[1].contents && outcomes[0].contents[0] != states,
            "the two differ"
        );
        best = [0, 1].map(|side| {
            outcomes[side]
                .times
                .iter()
                .fold(best[side], |a, b| a.min(*b))
        });
    }
    let ratio = best[1].as_secs_f64() / best[0].as_secs_f64();
    println!(
        "{}: original {:.1?}, without Int64 {:.1?}, ratio {ratio:.2}",
        describe(driver)?.name,
        best[0],
        best[1]
    );
    Ok(())
}

/// The best times of retargeting a module and of validating the result, measured in turns.
fn time(words: &[u32], target: &Target) -> Result<[Duration; 2]> {
    let (environment, mut best) = (target.validator_environment().parse()?, [Duration::MAX; 2]);
    for _ in 0..ROUNDS {
        let start = Instant::now();
        let retargeted = spvc_legalize::retarget(words, target, false)?;
        let middle = Instant::now();
        validate(&retargeted, environment, BlockLayout::Standard)?;
        best = [best[0].min(middle - start), best[1].min(middle.elapsed())];
    }
    Ok(best)
}

fn long_shader(lines: usize) -> String {
    let mut text = "#version 450\n#extension GL_ARB_gpu_shader_int64 : require\n\
                    layout(binding = 0) buffer Data { uint64_t data[]; };\nvoid main() { uint64_t x = data[0];\n"
        .to_owned();
    for line in 0..lines {
        let _ = writeln!(
            text,
            "x = (x ^ data[{line}]) * {}ul + (x >> 7);",
            line * 2 + 1
        );
    }
    text + "data[0] = x; }"
}
