//! Runs one of the third-party sets, and prints how many cases passed, were refused or were wrong;
//! or times retargeting.

use std::{fs, path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::{Parser, Subcommand};
use spvc_drivers::Driver;
use spvc_retarget::opencl::{
    Route, benchmark,
    programs::{Program, Selection},
    random, random_runs, timing,
};
use spvc_retarget::{Compiler, Tally, llama, piglit_doubles, piglit_int64, piglit_opencl, speed};

#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    set: Set,
    /// Take only every Nth file
    #[arg(long, global = true, default_value_t = 1, value_name = "N")]
    every: usize,
    /// In place of the set's own
    #[arg(long, global = true)]
    driver: Option<Driver>,
    /// How OpenCL C gets to the server: source, or the like of clang22-O2 or clang15-O0
    #[arg(long, global = true, default_value = "source")]
    route: Route,
    /// Take only the OpenCL files or kernels whose names contain this
    #[arg(long, global = true, default_value = "")]
    only: String,
}

#[derive(Subcommand)]
enum Set {
    /// piglit's GLSL tests of 64-bit integers, on OpenGL without Int64
    Int64,
    /// piglit's GLSL tests of doubles, on OpenGL without Float64
    Doubles,
    /// piglit's OpenCL tests, on Vulkan with no features
    Opencl,
    /// A real program's OpenCL kernels, on two Vulkan drivers beside PoCL
    Kernels {
        program: Program,
        /// Only count those that compile
        #[arg(long)]
        compile: bool,
    },
    /// Random OpenCL C programs with pointers and structs, on two Vulkan drivers beside PoCL
    Random {
        #[arg(long, default_value_t = 0)]
        seed: u64,
        #[arg(long, default_value_t = 100)]
        count: u64,
        /// Only print the first program
        #[arg(long)]
        print: bool,
    },
    /// Compiles the kernels that `run-kernels` times, into a folder
    BuildKernels {
        folder: PathBuf,
        /// An environment, a space and the GPU's features
        #[arg(long)]
        target: String,
    },
    /// The time of OpenCL kernels on a GPU's Vulkan, beside its OpenCL
    RunKernels { folder: PathBuf },
    /// llama.cpp's shaders, on Vulkan with no 8-, 16- or 64-bit features
    Llama,
    /// llama.cpp's shaders with cooperative matrices, on Vulkan with neither those nor Float16
    LlamaMatrices,
    /// The time to retarget llama.cpp's shaders, beside the time to validate the results
    Speed,
    /// The time to retarget real OpenCL programs, beside clang's to compile them
    KernelSpeed,
    /// The time of a 64-bit hash on a GPU without Int64, beside the original's
    Hash {
        /// tests/conformance/benchmarks/splitmix.comp, compiled by `glslc -O`
        module: PathBuf,
        #[arg(long, default_value_t = 1 << 22)]
        invocations: u32,
    },
}

fn main() -> Result<ExitCode> {
    spvc_harness::use_driver_processes();
    let Arguments {
        set,
        every,
        driver,
        route,
        only,
    } = Arguments::parse();
    if let Set::RunKernels { folder } = &set {
        let drivers = driver.map_or([Driver::GpuOpenCl, Driver::GpuVulkan], |it| {
            [Driver::Pocl, it]
        });
        benchmark::run(folder, &only, drivers)?;
        return Ok(ExitCode::SUCCESS);
    } else if let Set::Hash {
        module,
        invocations,
    } = set
    {
        speed::hash(
            &fs::read(module)?,
            driver.unwrap_or(Driver::GpuVulkan),
            invocations,
        )?;
        return Ok(ExitCode::SUCCESS);
    }
    let (compiler, mut wrong) = (&Compiler::start()?, 0);
    let mut report = |title: &str, tally: Tally| {
        println!("{title}: {tally}");
        wrong += tally.wrong();
    };
    let drivers = driver.map_or(vec![Driver::Lavapipe, Driver::SwiftShader], |it| vec![it]);
    match set {
        Set::Int64 => report(
            "tests",
            piglit_int64::run(
                compiler,
                every,
                usize::MAX,
                driver.unwrap_or(Driver::Llvmpipe),
            )?,
        ),
        Set::Doubles => report(
            "tests",
            piglit_doubles::run(
                compiler,
                every,
                usize::MAX,
                driver.unwrap_or(Driver::Llvmpipe),
            )?,
        ),
        Set::Opencl => {
            for (title, folders) in piglit_opencl::GROUPS {
                let driver = driver.unwrap_or(Driver::SwiftShader);
                report(
                    title,
                    piglit_opencl::run(
                        compiler,
                        &piglit_opencl::Run {
                            folders,
                            only: &only,
                            every,
                            route,
                            driver,
                        },
                    )?,
                );
            }
        }
        Set::Kernels { program, compile } => {
            let selection = Selection {
                program,
                route,
                only: &only,
                every,
            };
            report(
                "kernels",
                if compile {
                    selection.compile(compiler)?
                } else {
                    selection.run(compiler, &drivers)?
                },
            );
        }
        Set::Random {
            seed, print: true, ..
        } => print!("{}", random::program(seed)),
        Set::Random { seed, count, .. } => report(
            "programs",
            random_runs::run(compiler, seed..seed + count, route, &drivers)?,
        ),
        Set::KernelSpeed => timing::beside_clang(every)?,
        Set::BuildKernels { folder, target } => benchmark::build(compiler, &folder, &target)?,
        Set::Speed | Set::Hash { .. } | Set::RunKernels { .. } => {
            speed::beside_the_validator(compiler, every)?
        }
        Set::LlamaMatrices => {
            report("compiled", llama::matrices::compile(compiler, every)?);
            let driver = driver.unwrap_or(Driver::NewLavapipe);
            report(
                "run beside the native module",
                llama::matrices::compare(compiler, every, driver)?,
            );
        }
        Set::Llama => {
            report("compiled", llama::compile(compiler, every)?);
            report(
                "run beside the native module",
                llama::compare(compiler, every, driver.unwrap_or(Driver::Lavapipe))?,
            );
        }
    }
    Ok(ExitCode::from(u8::from(wrong > 0)))
}
