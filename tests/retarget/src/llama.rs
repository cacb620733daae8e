//! llama.cpp's shaders, for a Vulkan device with no 8-, 16- or 64-bit features.

pub mod matrices;

use std::fs;

use anyhow::{Context, Result, ensure};
use spvc_client::proto::CompileRequest;
use spvc_drivers::Driver;
use spvc_harness::corpora::llama::{Job, jobs};
use spvc_harness::describe;

use crate::{Compiler, Module, Tally, Verdict, launch::PositionalLaunch, request};

pub const TARGET: &str = "vulkan1.2 GroupNonUniformArithmetic,GroupNonUniformBallot,GroupNonUniformVote,\
                          GroupNonUniformShuffle,GroupNonUniformShuffleRelative,GroupNonUniformClustered,\
                          PhysicalStorageBufferAddresses";

const BUFFER_BYTES: usize = 1 << 18;

pub fn request_for(job: &Job, target: &str) -> Result<CompileRequest> {
    Ok(CompileRequest {
        file_name: job.path.display().to_string(),
        defines: job.defines.iter().map(|it| it.to_string()).collect(),
        ..request("glsl", fs::read(&job.path)?, target)
    })
}

/// Checks that each shader compiles and keeps its interface.
pub fn compile(compiler: &Compiler, every: usize) -> Result<Tally> {
    compile_for(compiler, jobs()?.iter().step_by(every), TARGET)
}

fn compile_for<'j>(
    compiler: &Compiler,
    jobs: impl Iterator<Item = &'j Job>,
    target: &str,
) -> Result<Tally> {
    let mut tally = Tally::default();
    for job in jobs {
        let native = compiler
            .compile(request_for(job, "vulkan1.2 all")?)?
            .reflection;
        let verdict = match compiler.try_compile(request_for(job, target)?)? {
            Err(reason) => Verdict::Refused(reason),
            Ok(it) if crate::as_declared(&it.reflection) != crate::as_declared(&native) => {
                Verdict::Wrong("other bindings".into())
            }
            Ok(it) if it.reflection.specialization_constants != native.specialization_constants => {
                Verdict::Wrong("other constants".into())
            }
            Ok(_) => Verdict::Passed,
        };
        tally.add(job.name, verdict);
    }
    Ok(tally)
}

/// Runs the shaders that dequantize or multiply, and compares their results with the native modules'.
pub fn compare(compiler: &Compiler, every: usize, driver: Driver) -> Result<Tally> {
    let jobs = jobs()?;
    let runnable = jobs.iter().filter_map(|job| Some((job, launch(job.name)?)));
    compare_for(compiler, runnable.step_by(every), TARGET, driver)
}

fn compare_for<'j>(
    compiler: &Compiler,
    launches: impl Iterator<Item = (&'j Job, PositionalLaunch)>,
    target: &str,
    driver: Driver,
) -> Result<Tally> {
    let native_target = format!("vulkan1.2 {}", describe(driver)?.features.join(","));
    let mut tally = Tally::default();
    for (job, launch) in launches {
        // Both modules are compiled for this driver, so they use the same subgroup features.
        let native = compiler.compile(request_for(job, &native_target)?)?;
        let verdict = match compiler.try_compile(request_for(job, target)?)? {
            Err(reason) => Verdict::Refused(reason),
            Ok(retargeted) => match agree(&launch, [&native, &retargeted], driver, job) {
                Ok(()) => Verdict::Passed,
                Err(error) => Verdict::Wrong(format!("{}: {error:#}", job.name)),
            },
        };
        tally.add(job.name, verdict);
    }
    Ok(tally)
}

fn launch(name: &str) -> Option<PositionalLaunch> {
    let (values, groups, specialization): (&[u32], _, _) = match name {
        _ if name.contains("_id_")
            || name.contains("_nc_")
            || name.contains("_p021_")
            || name.contains("transpose") =>
        {
            return None;
        }
        // Their native modules ask for a loop to be unrolled 256 times, which takes lavapipe many minutes.
        _ if name.starts_with("dequant") && (name.ends_with("_k") || name.ends_with("tq2_0")) => {
            return None;
        }
        // Lavapipe can take minutes to compile the native modules of these too.
        _ if name == "dequant_iq2_s" || name.starts_with("mul_mat_vec_iq") => return None,
        _ if name.starts_with("dequant") => (&[16, 1024, 1024, 1024, 16384], [1, 1, 1], vec![]),
        // Two rows at a time, so that the lengths of arrays are not their defaults.
        _ if name.starts_with("mul_mat_vec") => {
            let workgroup = if name.ends_with("no_shmem") {
                return None;
            } else {
                32
            };
            (
                &[1024, 1024, 1024, 8, 8192, 1024, 8, 0, 0, 1, 1, 1, 1],
                [4, 1, 1],
                vec![(0, workgroup), (1, 2)],
            )
        }
        _ if name.starts_with("matmul") => (
            &[
                64, 64, 256, 256, 256, 64, 16384, 16384, 4096, 0, 1, 256, 1, 1, 1, 1,
            ],
            [1, 1, 1],
            vec![(0, 128), (3, 32)],
        ),
        _ => return None,
    };
    Some(launch_of(name, values, groups, specialization))
}

fn launch_of(
    name: &str,
    values: &[u32],
    groups: [u32; 3],
    specialization: Vec<(u32, u32)>,
) -> PositionalLaunch {
    // The high byte of each 16 bits is chosen so that the data is small and finite, whether read as
    // `f16` or as `f32`.
    let mut random = fastrand::Rng::with_seed(7);
    // NVFP4's scales are bytes that index a table of 128.
    let mask = if name.contains("nvfp4") { 0x7f } else { 0xff };
    let mut buffer = || {
        (0..BUFFER_BYTES / 2)
            .flat_map(|_| [random.u8(..), random.u8(0x30..0x3c) | random.u8(..) & 0x80])
            .map(|byte| byte & mask)
            .collect()
    };
    PositionalLaunch {
        groups,
        buffers: [(); 8].map(|()| buffer()).into(),
        values: values.iter().map(|it| it.to_le_bytes().into()).collect(),
        specialization,
        ..PositionalLaunch::default()
    }
}

fn agree(
    launch: &PositionalLaunch,
    modules: [&Module; 2],
    driver: Driver,
    job: &Job,
) -> Result<()> {
    let gives_halves = job.name.starts_with("dequant");
    let output = match job.name {
        name if name.starts_with("flash_attn") => 5,
        _ if gives_halves => 1,
        _ => 2,
    };
    let mut results = Vec::<Vec<f32>>::new();
    for (module, which) in modules.into_iter().zip(["native", "retargeted"]) {
        let bytes = launch
            .run(module, driver)
            .context(which)?
            .swap_remove(output);
        ensure!(bytes != launch.buffers[output], "nothing was written");
        results.push(match gives_halves {
            true => bytes
                .as_chunks()
                .0
                .iter()
                .map(|it| half::f16::from_le_bytes(*it).into())
                .collect(),
            false => bytes
                .as_chunks()
                .0
                .iter()
                .map(|it| f32::from_le_bytes(*it))
                .collect(),
        });
    }
    let in_halves = |it: &&str| {
        matches!(
            *it,
            "FLOAT_TYPE=float16_t" | "FLOAT_TYPE=bfloat16_t" | "ACC_TYPE=float16_t"
        )
    };
    let tolerance = match job.defines.iter().any(in_halves) {
        _ if gives_halves => Tolerance::OfEach(1e-3),
        true => Tolerance::OfLargest(5e-3),
        false => Tolerance::OfLargest(1e-5),
    };
    are_alike(&results[0], &results[1], tolerance)
}

/// A driver may fuse and reorder floats differently in two modules.
#[derive(Clone, Copy)]
enum Tolerance {
    /// A fraction of the result itself.
    OfEach(f32),
    /// A fraction of the largest result, for sums whose terms may cancel.
    OfLargest(f32),
}

fn are_alike(native: &[f32], retargeted: &[f32], tolerance: Tolerance) -> Result<()> {
    let finite = || native.iter().filter(|it| it.is_finite());
    let largest = finite().fold(0.0_f32, |most, it| most.max(it.abs()));
    for (index, (native, retargeted)) in native.iter().zip(retargeted).enumerate() {
        let allowed = match tolerance {
            Tolerance::OfEach(share) => native.abs() * share,
            Tolerance::OfLargest(share) => largest * share,
        };
        let is_same = native == retargeted || (native.is_nan() && retargeted.is_nan());
        ensure!(
            is_same || (native.is_finite() && (native - retargeted).abs() <= allowed),
            "result {index} is {retargeted}, and natively {native}"
        );
    }
    Ok(())
}

#[test]
fn a_result_beyond_its_tolerance_is_wrong() {
    let passes = |native, retargeted, tolerance| {
        are_alike(&[100.0, native], &[100.0, retargeted], tolerance).is_ok()
    };
    let (each, largest) = (Tolerance::OfEach(1e-3), Tolerance::OfLargest(1e-5));
    assert!(passes(1.0, 1.0009, each) && !passes(1.0, 1.002, each));
    assert!(passes(0.0, 0.0009, largest) && !passes(0.0, 0.002, largest));
    assert!(!passes(f32::INFINITY, 1.0, each) && !passes(1.0, f32::NAN, largest));
}
