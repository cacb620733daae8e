//! The time that retargeted kernels take on a GPU, beside that of the vendor's OpenCL on their source.
//!
//! The modules are built first and kept in a folder, so the machine with the GPU needs no clang.

mod rows;

use std::{fs, path::Path};

use anyhow::{Error, Result, ensure};
use prost::Message;
use spvc_client::proto::{CompileRequest, Reflection};
use spvc_drivers::Driver;
use spvc_harness::{bytes, run_job, timing::Times, words};

use super::call::Bound;
use super::{Route, Source};
use crate::{Compiler, Module};

const ROUTES: [Route; 2] = [Route::Source, Route::Clang22('2')];
const ROUNDS: usize = 5;
/// In each round.
const RUNS: u32 = 21;

/// `target` is an environment, a space and features.
pub fn build(compiler: &Compiler, folder: &Path, target: &str) -> Result<()> {
    fs::create_dir_all(folder)?;
    for row in rows::ALL {
        let source = row.source()?;
        let expanded = source
            .through_clang(&["-E", "-P", "-cl-no-stdinc"])?
            .map_err(Error::msg)?;
        fs::write(folder.join(row.kernel).with_extension("cl"), expanded)?;
        for route in ROUTES {
            let request = route.request(&source, target)?.map_err(Error::msg)?;
            let module = compiler.compile(CompileRequest {
                entry: row.kernel.into(),
                ..request
            })?;
            let path = folder.join(format!("{}-{route}", row.kernel));
            fs::write(path.with_extension("spv"), bytes(&module.words))?;
            fs::write(
                path.with_extension("reflection"),
                module.reflection.encode_to_vec(),
            )?;
        }
    }
    Ok(())
}

/// Prints a table, for the kernels whose names contain `only`. Fails if a result is not the vendor's.
pub fn run(folder: &Path, only: &str, [opencl, vulkan]: [Driver; 2]) -> Result<()> {
    println!("| Kernel | OpenCL | From source | From `clang-22 -O2` |\n|---|--:|--:|--:|");
    let mut ratios = Vec::new();
    for row in rows::ALL.iter().filter(|it| it.kernel.contains(only)) {
        let call = row.call();
        let source = Source::read(&folder.join(row.kernel).with_extension("cl"), "")?;
        let load = |route: Route| {
            let path = folder.join(format!("{}-{route}", row.kernel));
            call.for_module(&Module {
                words: words(&fs::read(path.with_extension("spv"))?),
                reflection: Reflection::decode(&fs::read(path.with_extension("reflection"))?[..])?,
                target: String::new(),
            })
        };
        let (mut peer, mut modules) = (
            call.for_opencl(&source),
            [load(ROUTES[0])?, load(ROUTES[1])?],
        );
        let (mut theirs, mut ours) = (Times::default(), <[Times; 2]>::default());
        for _ in 0..ROUNDS {
            let expected = run_round(&mut peer, opencl, row.result, &mut theirs)?;
            for ((module, times), route) in modules.iter_mut().zip(&mut ours).zip(ROUTES) {
                let results = run_round(module, vulkan, row.result, times)?;
                ensure!(
                    row.agree(&expected, &results),
                    "{} by {route} gives other results",
                    row.kernel
                );
            }
        }
        let own = ours.map(|it| it.over(&theirs));
        println!(
            "| `{}` | {:.0} µs | {:.2} | {:.2} |",
            row.kernel,
            theirs.seconds() * 1e6,
            own[0],
            own[1]
        );
        ratios.push((row.is_own(), own));
    }
    for (title, is_own) in [("everyday", true), ("real", false)] {
        let group = Vec::from_iter(ratios.iter().filter(|it| it.0 == is_own));
        let mean = |route: usize| {
            (group.iter().map(|it| it.1[route].ln()).sum::<f64>() / group.len() as f64).exp()
        };
        println!(
            "| Geometric mean of the {title} ones | | {:.2} | {:.2} |",
            mean(0),
            mean(1)
        );
    }
    Ok(())
}

/// Gives an argument's bytes after all the runs.
fn run_round(
    bound: &mut Bound,
    driver: Driver,
    argument: usize,
    times: &mut Times,
) -> Result<Vec<u8>> {
    bound.job.runs = RUNS;
    let mut outcome = run_job(driver, &bound.job)?;
    times.add_round(&outcome.times);
    let binding = bound
        .binding_of(argument)
        .expect("each row's result is a buffer or an image");
    Ok(outcome.contents.swap_remove(binding).into_vec())
}
