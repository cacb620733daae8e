//! OpenCL C by every route, on Vulkan beside PoCL.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Error, Result, ensure};
use spvc_drivers::{Axis, Driver};
use spvc_retarget::opencl::{
    Route, Source,
    compare::Comparison,
    inputs::{self, Conventions},
    signature::signatures,
};
use spvc_retarget::{Compiler, Tally, Verdict, native_target};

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
