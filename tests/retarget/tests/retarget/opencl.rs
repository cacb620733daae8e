//! OpenCL C by every route, on Vulkan beside PoCL.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Error, Result, ensure};
use spvc_client::proto::CompileRequest;
use spvc_drivers::{Axis, Driver, Resource};
use spvc_harness::{bytes, corpora::fetch::wheel_folder, output_of, words};
use spvc_retarget::opencl::{
    Route, Source,
    call::Call,
    compare::Comparison,
    inputs::{self, Conventions},
    programs::{Program, Selection},
    signature::signatures,
};
use spvc_retarget::{Compiler, Tally, Verdict, native_target, request};

pub(crate) const DRIVERS: [Driver; 2] = [Driver::Lavapipe, Driver::SwiftShader];

const CONVENTIONS: Conventions = Conventions {
    axes: &[
        Axis {
            groups: 2,
            workgroup: 16,
            offset: 3,
        },
        Axis {
            groups: 2,
            workgroup: 2,
            offset: 5,
        },
    ],
    integer: |name| name.bytes().map(i64::from).sum::<i64>() % 11 + 3,
    index_bound: 0,
    buffer_bytes: 1 << 14,
};

/// The floats here are sums of a few texels.
const TOLERANCE: f64 = 16.0;

pub(crate) fn paths() -> Result<Vec<PathBuf>> {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels"))?;
    let mut paths = Vec::from_iter(files.flatten().map(|it| it.path()));
    paths.retain(|it| it.extension().is_some_and(|it| it == "cl"));
    paths.sort();
    Ok(paths)
}

/// A file states its options in a comment, and in others each route that cannot carry it.
pub(crate) fn kernels_give_pocls_results(compiler: &Compiler, path: &Path) -> Result<()> {
    let text = fs::read_to_string(path)?;
    let stated = |key| {
        text.lines()
            .filter_map(move |it: &str| it.strip_prefix(key))
    };
    let source = Source::read(path, stated("// options: ").next().context("no options")?)?;
    let is_able = |route: &Route| !stated("// not by ").any(|it| it.contains(&route.to_string()));
    let targets = [
        (Driver::Lavapipe, native_target(Driver::Lavapipe)?),
        (
            Driver::SwiftShader,
            "vulkan1.1 StorageImageWriteWithoutFormat".into(),
        ),
    ];
    let mut tally = Tally::default();
    for kernel in &signatures(&source)?.map_err(Error::msg)? {
        let call = inputs::call(kernel, &CONVENTIONS, 1);
        let comparison = Comparison {
            source: &source,
            kernel,
            call,
            tolerance: TOLERANCE,
        };
        let expected = comparison
            .expected()
            .map_err(Error::msg)
            .context(kernel.name.clone())?;
        for route in Route::ALL.into_iter().filter(is_able) {
            for (driver, target) in &targets {
                let verdict = match route.request(&source, target)? {
                    Ok(request) => comparison.judge(compiler, &request, *driver, &expected)?,
                    Err(reason) => Verdict::Unusable(reason),
                };
                tally.add(format!("{} by {route}", kernel.name), verdict);
            }
        }
    }
    ensure!(tally.passed() == tally.count(|_| true), "{tally}");
    Ok(())
}

pub(crate) fn zig_kernels_run(compiler: &Compiler) -> Result<()> {
    const SOURCE: &str = r#"
        const std = @import("std");
        const Out = struct { words: [*]addrspace(.global) u32, step: u32 };
        fn sum(all: *const [3]u32) u32 {
            var total: u32 = 0;
            for (all) |it| total +%= it;
            return total;
        }
        export fn k(words: [*]addrspace(.global) u32, n: u32) callconv(.{ .spirv_kernel = .{ .x = 4, .y = 1, .z = 1 } }) void {
            const id = std.spirv.global_invocation_id[0];
            const out = Out{ .words = words, .step = 2 };
            const terms = [_]u32{ n, id, 100 };
            out.words[id *% out.step] = sum(&terms);
        }"#;
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("k.zig"), SOURCE)?;
    let mut zig = Command::new(wheel_folder("ziglang", "0.17.1", "ziglang")?.join("zig"));
    zig.args("build-obj k.zig -target spirv64-opencl -mcpu opencl_v2+int64+int8+int16 -OReleaseFast -fno-llvm -femit-bin=k.spv".split(' '));
    output_of(
        zig.env("ZIG_GLOBAL_CACHE_DIR", folder.path())
            .current_dir(&folder),
    )?;
    let module = compiler.compile(request(
        "spirv",
        fs::read(folder.path().join("k.spv"))?,
        "vulkan1.1",
    ))?;
    let arguments = vec![
        (Resource::StorageBuffer, bytes(&[0; 8])),
        (Resource::Value, bytes(&[7])),
    ];
    let call = Call {
        entry: "k".into(),
        axes: vec![inputs::axis(1, 4)],
        arguments,
    };
    for driver in DRIVERS {
        let results = words(&call.run(&call.for_module(&module)?, driver)?[0]);
        ensure!(
            results == [107, 0, 108, 0, 109, 0, 110, 0],
            "{driver}: {results:?}"
        );
    }
    Ok(())
}

pub(crate) fn a_null_buffer_is_a_constant(compiler: &Compiler) -> Result<()> {
    let source =
        "kernel void k(global uint *out, global uint *bias) { out[0] = bias ? bias[0] : 5; }";
    let module = compiler.compile(CompileRequest {
        stage: String::new(),
        ..request("opencl", source, "vulkan1.1")
    })?;
    let constants = &module.reflection.specialization_constants;
    let is_null = constants
        .iter()
        .find(|it| it.name == "bias_is_null")
        .context("no such constant")?;
    let call = Call {
        entry: "k".into(),
        axes: vec![inputs::axis(1, 1)],
        arguments: vec![(Resource::StorageBuffer, bytes(&[9])); 2],
    };
    for (flag, expected) in [(0, 9), (1, 5)] {
        let mut bound = call.for_module(&module)?;
        bound.job.specialization.push((is_null.id, bytes(&[flag])));
        ensure!(
            call.run(&bound, Driver::SwiftShader)?[0] == bytes(&[expected]),
            "with {flag}"
        );
    }
    Ok(())
}

/// Every kernel of a sample of the files compiles, and those of one file give PoCL's results.
pub(crate) fn a_real_program_runs(
    compiler: &Compiler,
    program: Program,
    every: usize,
    file: &str,
) -> Result<()> {
    let sample = Selection {
        program,
        route: Route::Source,
        only: "",
        every,
    };
    let compiled = sample.compile(compiler)?;
    ensure!(
        compiled.passed() > 0 && compiled.count(|it| matches!(it, Verdict::Refused(_))) == 0,
        "{compiled}"
    );
    crate::all_pass(
        Selection {
            only: file,
            every: 1,
            ..sample
        }
        .run(compiler, &DRIVERS)?,
    )
}

pub(crate) fn a_module_that_has_lost_an_array_is_refused(compiler: &Compiler) -> Result<()> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels/local_arrays.cl");
    let source = Source::read(&path, "-cl-std=CL1.2")?;
    for level in ['0', '2'] {
        let request = CompileRequest {
            entry: "whole_arrays_as_arguments".into(),
            ..(Route::Clang22(level).request(&source, "vulkan")?).map_err(Error::msg)?
        };
        let reason = compiler.try_compile(request)?.err().unwrap_or_default();
        ensure!(
            reason.contains("clang 22 loses the length"),
            "-O{level}: {reason:?}"
        );
    }
    Ok(())
}
