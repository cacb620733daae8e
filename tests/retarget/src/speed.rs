//! How long retargeting takes beside the validator, and how fast a retargeted hash runs.

use std::fmt::Write;

use anyhow::{Result, ensure};
use spvc_codegen::Target;
use spvc_drivers::{Binding, Driver, Job, Resource, Stage, Work};
use spvc_harness::timing::{Times, self_timed_in_turns, timed};
use spvc_harness::{corpora::llama::jobs, describe, run_job, words};
use spvc_khronos::{BlockLayout, validate};

use crate::{Compiler, llama, request};

const ROUNDS: usize = 5;

/// Times a sample of llama.cpp's shaders, and one generated shader at two sizes.
pub fn beside_the_validator(compiler: &Compiler, every: usize) -> Result<()> {
    let features = llama::TARGET.split_once(' ').unwrap_or_default().1;
    let target = Target::new("vulkan1.2", None, [features])?;
    let (mut totals, mut ratios) = ([0.0; 2], Vec::new());
    for job in jobs()?.iter().step_by(every) {
        let times = time(
            &compiler
                .compile(llama::request_for(job, "vulkan1.2 all")?)?
                .words,
            &target,
        )?;
        totals = [0, 1].map(|side| totals[side] + times[side].seconds());
        ratios.push(times[0].over(&times[1]));
    }
    ratios.sort_by(f64::total_cmp);
    let [ours, theirs] = totals;
    println!(
        "{} of llama.cpp's shaders: retargeting {ours:.3} s, validating the results {theirs:.3} s",
        ratios.len()
    );
    println!(
        "  ratio {:.2} in all, {:.2} at most",
        ours / theirs,
        ratios[ratios.len() - 1]
    );

    let compile = |lines| compiler.compile(request("glsl", long_shader(lines), "vulkan1.2 all"));
    let (short, long) = (compile(500)?, compile(5000)?);
    let each = |words: &[u32], repeats: u32| {
        let once = |_| spvc_legalize::retarget(words, &target, false).map(drop);
        Ok(timed(|| Ok((0..repeats).try_for_each(once)?))? / repeats)
    };
    // The turns are equally long.
    let [short, long] = self_timed_in_turns(
        3 * ROUNDS,
        1,
        [&mut || each(&short.words, 10), &mut || each(&long.words, 1)],
    )?;
    println!(
        "500 lines{short}, 5,000 lines{long}, ratio {:.1}",
        long.over(&short)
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
    let mut times = <[Times; 2]>::default();
    for _ in 0..ROUNDS {
        let outcomes = [run_job(driver, &jobs[0])?, run_job(driver, &jobs[1])?];
        ensure!(
            outcomes[0].contents == outcomes[1].contents && outcomes[0].contents[0] != states,
            "the two differ"
        );
        for (times, outcome) in times.iter_mut().zip(outcomes) {
            times.add_round(&outcome.times);
        }
    }
    let ([original, retargeted], device) = (times, describe(driver)?.name);
    let ratio = retargeted.over(&original);
    println!("{device}: original{original}, without Int64{retargeted}, ratio {ratio:.2}");
    Ok(())
}

/// The times of retargeting a module and of validating the result.
fn time(words: &[u32], target: &Target) -> Result<[Times; 2]> {
    let environment = target.validator_environment().parse()?;
    let retarget = || Ok(spvc_legalize::retarget(words, target, false)?);
    let result = retarget()?;
    let check = || Ok(validate(&result, environment, BlockLayout::Standard)?);
    self_timed_in_turns(ROUNDS, 1, [&mut || timed(retarget), &mut || timed(check)])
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
