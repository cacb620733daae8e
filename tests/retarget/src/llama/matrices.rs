//! llama.cpp's shaders with cooperative matrices, for a Vulkan device that has none, and no `Float16`.

use anyhow::{Context, Result};
use spvc_codegen::{MatrixElement::Float, Target};
use spvc_drivers::Driver;
use spvc_harness::corpora::llama::matrix_jobs;
use spvc_harness::describe;

use super::{compare_for, compile_for, launch_of};
use crate::{Compiler, Tally, launch::PositionalLaunch};

/// It does not say how large a subgroup is.
pub const TARGET: &str =
    "vulkan1.2 GroupNonUniformArithmetic,GroupNonUniformBallot,GroupNonUniformShuffle";

/// Checks that each shader compiles and keeps its interface.
pub fn compile(compiler: &Compiler, every: usize) -> Result<Tally> {
    compile_for(compiler, matrix_jobs()?.iter().step_by(every), TARGET)
}

/// Runs flash attention and the products of floats, beside the modules for the driver's own matrices.
pub fn compare(compiler: &Compiler, every: usize, driver: Driver) -> Result<Tally> {
    let features = describe(driver)?.features.clone();
    let cores = Target::new("vulkan1.2", None, features.iter().map(String::as_str))?.tensor_cores;
    let mut shapes = cores.shapes.iter().flatten();
    let shape = shapes.rfind(|it| it.elements == [Float(16), Float(16), Float(32)]);
    let size = shape
        .context("the driver has no matrices of f16")?
        .size
        .map(u32::from);
    let lanes = cores
        .subgroup_sizes
        .context("the driver has no subgroups")?[1];

    let jobs = matrix_jobs()?;
    let runnable = jobs
        .iter()
        .filter_map(|job| Some((job, launch(job.name, size, lanes)?)));
    compare_for(compiler, runnable.step_by(every), TARGET, driver)
}

/// Four subgroups take one tile of the result.
fn launch(name: &str, [m, n, k]: [u32; 3], lanes: u32) -> Option<PositionalLaunch> {
    // ggml's numbers for its types.
    let (f16, q4_0, bf16) = (1, 2, 30);
    let mut constants = vec![(0, 4 * lanes)];
    let values: &[u32] = if name.starts_with("flash_attn") {
        // 16 queries and 128 keys of 64 numbers each, under a mask.
        let ty = if name.contains("bf16") { bf16 } else { f16 };
        constants.extend([
            (1, 16),
            (2, 64),
            (3, 64),
            (4, 64),
            (6, 8),
            (7, 4),
            (8, lanes),
            (10, 2),
            (12, ty),
            (13, ty),
        ]);
        const ONE: u32 = 1_f32.to_bits();
        const SCALE: u32 = 64_f32.to_bits();
        &[
            16, 128, 1, 16, 1, 1, 1, 1, 1, 1, 1, 16, 1, 1, 64, 4096, 4096, 64, 16384, 16384, 64,
            16384, 16384, SCALE, 0, 0, 1, ONE, ONE, 1, 128, 1,
        ]
    } else if name.starts_with("matmul") && !name.contains("_id_") && !name.contains("_q8_1") {
        // Those for `q8_1` rely on which lane holds which element on AMD's devices.
        constants.extend([(3, 32), (7, m), (8, n), (9, k), (10, lanes)]);
        constants.extend(name.contains("_quant_").then_some((12, q4_0)));
        // The tile is cut short on both sides.
        &[
            61, 50, 256, 256, 256, 64, 16384, 16384, 4096, 0, 1, 256, 1, 1, 1, 1,
        ]
    } else {
        return None;
    };
    Some(launch_of(name, values, [1; 3], constants))
}
