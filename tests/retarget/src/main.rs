//! Runs one of the third-party sets, and prints how many cases passed, were refused or were wrong.

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};
use spvc_drivers::Driver;
use spvc_retarget::{Rig, Tally, llama, piglit_int64, piglit_opencl};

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
}

#[derive(Subcommand)]
enum Set {
    /// piglit's GLSL tests of 64-bit integers, on OpenGL without Int64
    Int64,
    /// piglit's OpenCL tests, on Vulkan with no features
    Opencl {
        /// clang's level of optimization
        #[arg(short = 'O', default_value = "2")]
        level: String,
        /// Part of a file's path
        #[arg(long, default_value = "")]
        only: String,
    },
    /// llama.cpp's shaders, on Vulkan with no 8-, 16- or 64-bit features
    Llama,
}

fn main() -> Result<ExitCode> {
    spvc_drivers::serve_if_asked();
    let Arguments { set, every, driver } = Arguments::parse();
    let (rig, mut wrong) = (&mut Rig::start()?, 0);
    let mut report = |title: &str, tally: Tally| {
        println!("{title}: {tally}");
        wrong += tally.wrong();
    };
    match set {
        Set::Int64 => report(
            "tests",
            piglit_int64::run(rig, every, usize::MAX, driver.unwrap_or(Driver::Llvmpipe))?,
        ),
        Set::Opencl { level, only } => {
            for (title, folders) in piglit_opencl::GROUPS {
                let (optimization, driver) =
                    (&format!("-O{level}"), driver.unwrap_or(Driver::SwiftShader));
                report(
                    title,
                    piglit_opencl::run(
                        rig,
                        &piglit_opencl::Run {
                            folders,
                            only: &only,
                            every,
                            optimization,
                            driver,
                        },
                    )?,
                );
            }
        }
        Set::Llama => {
            report("compiled", llama::compile(rig, every)?);
            report(
                "run beside the native module",
                llama::compare(rig, every, driver.unwrap_or(Driver::Lavapipe))?,
            );
        }
    }
    Ok(ExitCode::from(u8::from(wrong > 0)))
}
