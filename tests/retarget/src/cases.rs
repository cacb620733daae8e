//! The project's own sources in `cases/`. Each runs unchanged on a driver that has all the features it
//! needs, and retargeted on the other drivers. All runs get the same seeded inputs, and must give the
//! same results.
//!
//! A line `// on: DRIVERS` limits the drivers, `// needs: FEATURES` gives what cannot be emulated,
//! and `// set: ID=VALUE ...` sets specialization constants.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Error, Result, ensure};
use spvc_client::{Includes, proto::CompileRequest};
use spvc_drivers::Driver;

use crate::{Compiler, clang, launch::PositionalLaunch, request};

const BUFFER_BYTES: usize = 4096;
const TARGETS: [(Driver, &str); 5] = [
    (Driver::SwiftShader, "vulkan1.0 "),
    (Driver::Lavapipe, "vulkan1.3 "),
    (Driver::Llvmpipe, "opengl "),
    // With these features, an OpenCL module would fit the target and not be retargeted.
    (Driver::Pocl, "opencl -Int8,-Int16,"),
    (Driver::Clover, "opencl -Int8,"),
];

pub fn paths() -> Result<Vec<PathBuf>> {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("cases"))?;
    let mut paths: Vec<_> = files.flatten().map(|it| it.path()).collect();
    paths.sort();
    Ok(paths)
}

/// The modules that a source gives, without and with optimization.
pub fn modules(compiler: &Compiler, path: &Path) -> Result<Vec<Vec<u8>>> {
    if path.extension().is_some_and(|it| it == "cl") {
        let build = |level| clang::compile(path, &[level, "-cl-std=CL1.2"])?.map_err(Error::msg);
        return ["-O0", "-O2"].map(build).into_iter().collect();
    }
    let language = if path.extension().is_some_and(|it| it == "spvasm") {
        "spirv"
    } else {
        "glsl"
    };
    let build = |optimize: &str| {
        let request = CompileRequest {
            optimize: optimize.into(),
            ..request(language, fs::read(path)?, "vulkan1.2 all")
        };
        Ok(compiler.client.compile(request)?.module.to_vec())
    };
    ["none", "performance"].map(build).into_iter().collect()
}

pub fn check(compiler: &Compiler, path: &Path) -> Result<()> {
    let text = fs::read_to_string(path)?;
    let stated = |key| {
        text.lines()
            .find_map(|it| Some(it.split_once(key)?.1.trim()))
    };
    let mut random = fastrand::Rng::with_seed(11);
    let mut bytes = |count| (0..count).map(|_| random.u8(..)).collect();
    let setting = |it: &str| {
        Some((
            it.split_once('=')?.0.parse().ok()?,
            it.split_once('=')?.1.parse().ok()?,
        ))
    };
    let is_kernel = path.extension().is_some_and(|it| it == "cl");
    let launch = PositionalLaunch {
        groups: [2, 1, 1],
        workgroup: if is_kernel { [8, 1, 1] } else { [0; 3] },
        buffers: [BUFFER_BYTES; 8].map(&mut bytes).into(),
        values: [128; 16].map(&mut bytes).into(),
        specialization: stated(" set:")
            .unwrap_or_default()
            .split(' ')
            .filter_map(setting)
            .collect(),
        ..PositionalLaunch::default()
    };
    let (native_driver, native_target) = if is_kernel {
        (Driver::Pocl, "opencl all")
    } else {
        (Driver::Lavapipe, "vulkan1.2 all")
    };
    let modules = modules(compiler, path)?;
    let native = compiler.compile(request("spirv", &modules[0][..], native_target))?;
    let expected = launch.run(&native, native_driver).context("the original")?;
    ensure!(
        expected[..] != launch.buffers[..expected.len()],
        "the original writes nothing"
    );

    let is_chosen =
        |it: &&(Driver, &str)| stated(" on:").is_none_or(|names| names.contains(it.0.name()));
    ensure!(
        TARGETS.iter().any(|it| is_chosen(&it)),
        "`on:` names no driver"
    );
    for (module, level) in modules.iter().zip(["unoptimized", "optimized"]) {
        for (driver, environment) in TARGETS.iter().filter(is_chosen) {
            let target = format!("{environment}{}", stated(" needs:").unwrap_or_default());
            let context = || format!("{level}, for {target} on {driver}");
            let retargeted = compiler
                .compile(request("spirv", &module[..], &target))
                .with_context(context)?;
            let mut launch = launch.clone();
            // On OpenGL, the original's push constants become one more uniform buffer.
            launch.buffers.truncate(expected.len());
            launch.buffers.push(values_block(&launch, &native)?);
            let found = launch.run(&retargeted, *driver).with_context(context)?;
            for (buffer, (found, expected)) in found.iter().zip(&expected).enumerate() {
                let first = found
                    .iter()
                    .zip(expected)
                    .position(|(a, b)| a != b)
                    .map(|it| it / 4 * 4);
                if let Some(at) = first {
                    anyhow::bail!(
                        "{}: buffer {buffer} has {:02x?} at byte {at}, not {:02x?}",
                        context(),
                        &found[at..at + 4],
                        &expected[at..at + 4]
                    );
                }
            }
            let text = compiler
                .client
                .import(request("spirv", &module[..], &target), &Includes::default())?
                .source;
            compiler
                .compile(request("kir", text, &target))
                .with_context(|| format!("the printed KIR, {}", context()))?;
        }
    }
    Ok(())
}

fn values_block(launch: &PositionalLaunch, native: &crate::Module) -> Result<Vec<u8>> {
    let mut bytes = launch
        .job(native)?
        .bindings
        .pop()
        .map(|it| it.bytes)
        .unwrap_or_default();
    bytes.resize(bytes.len().next_multiple_of(16), 0);
    Ok(bytes)
}
