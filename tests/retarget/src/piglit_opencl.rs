//! piglit's generated OpenCL tests, run on Vulkan with no features.

mod file;
mod verdict;

use std::{fs, path::PathBuf};

use anyhow::Result;
use spvc_client::proto::CompileRequest;
use spvc_drivers::Driver;
use spvc_harness::corpora::fetch::debian_folder;

use self::file::{Case, File, Miss};
use crate::{
    Compiler, Module, Tally, Verdict,
    launch::PositionalLaunch,
    opencl::{Route, Source},
};

/// The folders of integer functions, loads and stores, and then the rest.
pub const GROUPS: [(&str, &[&str]); 2] = [
    (
        "integers, loads and stores",
        &["builtin/int", "store", "vload", "vstore"],
    ),
    (
        "floats, relations and shuffles",
        &[
            "builtin/common",
            "builtin/math",
            "builtin/relational",
            "builtin/misc",
        ],
    ),
];

pub struct Run<'a> {
    pub folders: &'a [&'a str],
    /// Only the files whose path contains this are run.
    pub only: &'a str,
    pub every: usize,
    pub route: Route,
    pub driver: Driver,
}

pub fn run(compiler: &Compiler, run: &Run) -> Result<Tally> {
    let root = debian_folder(
        "piglit",
        "usr/lib/x86_64-linux-gnu/piglit/generated_tests/cl",
    )?;
    let mut paths = Vec::<PathBuf>::new();
    for folder in run.folders {
        paths.extend(
            fs::read_dir(root.join(folder))?
                .flatten()
                .map(|it| it.path()),
        );
    }
    paths.retain(|it| {
        it.extension().is_some_and(|it| it != "inc") && it.to_string_lossy().contains(run.only)
    });
    paths.sort();
    let mut tally = Tally::default();
    for path in paths.iter().step_by(run.every) {
        let file = File::read(path)?;
        let source = Source::read(
            &file.source,
            &format!("-cl-std=CL1.2 {}", file.options.join(" ")),
        )?;
        let built = run.route.request(&source, "vulkan1.1")?;
        let function = path
            .file_name()
            .and_then(|it| it.to_str()?.split('-').nth(2))
            .unwrap_or_default();
        for case in file
            .cases
            .iter()
            .filter(|it| !is_mistranslated(run.route, it))
        {
            let verdict = match &built {
                Ok(request) => judge(compiler, request, case, run.driver, function)?,
                Err(reason) => Verdict::Unusable(reason.clone()),
            };
            tally.add(&case.name, verdict);
        }
    }
    Ok(tally)
}

/// clang 22's module has `vload_half3` for `vloada_half3`, so piglit's values are not that module's. The two
/// differ only in how far an offset goes.
fn is_mistranslated(route: Route, case: &Case) -> bool {
    let name = &case.name;
    matches!(route, Route::Clang22(_))
        && name.contains("loada_half")
        && name.ends_with("offset float3")
}

fn judge(
    compiler: &Compiler,
    built: &CompileRequest,
    case: &Case,
    driver: Driver,
    function: &str,
) -> Result<Verdict> {
    let request = CompileRequest {
        entry: case.kernel.clone(),
        ..built.clone()
    };
    let retargeted = match compiler.try_compile(request.clone())? {
        Ok(module) => module,
        Err(reason) if reason.starts_with("the module is not valid") => {
            return Ok(Verdict::Unusable(
                "the translator's module is not valid".to_owned(),
            ));
        }
        Err(reason) => return Ok(Verdict::Refused(reason)),
    };
    let misses = match check(&retargeted, case, driver)? {
        Ok(misses) if misses.is_empty() => return Ok(Verdict::Passed),
        Ok(misses) => misses,
        Err(failure) => return Ok(Verdict::Wrong(format!("{}: {failure}", case.name))),
    };
    // If the original module does not run on OpenCL, piglit's expected values are taken to be right.
    let original = CompileRequest {
        target: "opencl1.2".into(),
        features: vec!["all".into()],
        ..request
    };
    let on_opencl = match compiler.try_compile(original)? {
        Ok(original) => check(&original, case, Driver::Pocl)?.unwrap_or_default(),
        Err(_) => Vec::new(),
    };
    Ok(verdict::of_misses(function, case, &misses, &on_opencl))
}

/// Runs a case, and gives the values that are wrong. The inner error means that it could not be run.
fn check(module: &Module, case: &Case, driver: Driver) -> Result<Result<Vec<Miss>, String>> {
    let (buffers, values): (Vec<_>, Vec<_>) = case.arguments.iter().partition(|it| it.is_buffer);
    let launch = PositionalLaunch {
        entry: case.kernel.clone(),
        groups: [0, 1, 2].map(|axis| case.global_size[axis] / case.local_size[axis]),
        workgroup: case.local_size,
        buffers: buffers.iter().map(|it| it.initial()).collect(),
        values: values.iter().map(|it| it.initial()).collect(),
        specialization: Vec::new(),
    };
    Ok(match launch.run(module, driver) {
        Ok(results) if results.len() == buffers.len() => Ok(case.misses(&results)),
        Ok(results) => Err(format!("it has {} buffers", results.len())),
        Err(error) => Err(format!("{error:#}")),
    })
}
