//! `-O` and `-Os` keep the values that a shader computes.

mod expressions;
mod faults;
mod limits;
mod programs;

use std::env;

use spvc_client::proto::{CompileRequest, CompileResponse};
use spvc_drivers::Driver;
use spvc_harness::{
    Run,
    corpora::{llama, vello},
    program as built,
};

use self::{
    expressions::INPUTS,
    programs::{WORDS, program},
};
use crate::fixture::{Fixture, dispatch, is_whole, request, slice, storage};

const LEVELS: [&str; 3] = ["none", "performance", "size"];

fn at_level(language: &str, source: &str, level: &str) -> CompileRequest {
    CompileRequest {
        features: vec!["all".into()],
        optimize: level.into(),
        disassemble: true,
        ..request(language, source)
    }
}

/// Runs the module, and gives what the buffer at binding 0 then holds.
fn run(response: &CompileResponse, words: &[u32]) -> Vec<u32> {
    dispatch(
        Driver::Lavapipe,
        &response.module,
        1,
        vec![storage(0, words)],
    )
    .swap_remove(0)
}

/// `SPVC_SEEDS=1000..2000` chooses other programs.
#[test]
fn random_programs_give_the_same_values() {
    let seeds = env::var("SPVC_SEEDS").map(|seeds| {
        let (first, end) = seeds.split_once("..").expect("SPVC_SEEDS is FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    });
    let (fixture, mut faults) = (Fixture::new(), Vec::new());
    for seed in seeds.unwrap_or(0..if is_whole() { 600 } else { 18 }) {
        let (source, mut random) = (program(seed), fastrand::Rng::with_seed(seed));
        let mut words: Vec<_> = (0..INPUTS).map(|_| random.u32(..)).collect();
        words.resize(WORDS, 0);
        let [plain, optimized @ ..] =
            LEVELS.map(|level| fixture.compile(at_level("glsl", &source, level)));
        let expected = run(&plain, &words);
        for (response, level) in optimized.iter().zip(&LEVELS[1..]) {
            let found = run(response, &words);
            let fault = match response.module == plain.module {
                true => "is not optimized",
                false if found != expected => "gives other values",
                false => continue,
            };
            println!("Seed {seed} {fault} for {level}:\n{expected:?}\n{found:?}\n{source}");
            faults.push((seed, level, fault));
        }
    }
    assert!(faults.is_empty(), "{faults:?}");
}

/// If the optimizer had failed on a module, its calls would not have been inlined.
#[test]
fn real_shaders_are_still_optimized() {
    let (fixture, mut jobs) = (Fixture::new(), llama::jobs().unwrap());
    jobs.retain(llama::Job::is_optimized);
    for job in slice(jobs, 31) {
        let mut command = fixture.command(built("spvc-glslc"));
        let text = Run::of(command.args(job.arguments()).args(["-O", "-S", "-o", "-"])).text();
        assert!(!text.contains("OpFunctionCall"), "{}", job.name);
    }
    for (name, source) in slice(vello::shaders().unwrap(), 6) {
        for level in &LEVELS[1..] {
            let text = fixture
                .compile(at_level("wgsl", &source, level))
                .disassembly;
            assert!(!text.contains("OpFunctionCall"), "{name} for {level}");
        }
    }
}
