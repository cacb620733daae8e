//! piglit's generated OpenCL tests, built by clang and run on Vulkan with no features.

mod file;

use std::{fs, path::PathBuf};

use anyhow::Result;
use spvc_corpora::fetch::debian_folder;
use spvc_drivers::Driver;

use self::file::{Case, File};
use crate::{Module, Rig, Tally, Verdict, clang, launch::Launch, request};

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

/// Those that KIR leaves to the API's precision, or that are built from one.
const APPROXIMATE: &str = "acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi cos cosh exp exp10 exp2 \
                           fmod hypot log log10 log2 pow pown powr rsqrt sin sincos sinh sqrt tan tanh";

pub struct Run<'a> {
    pub folders: &'a [&'a str],
    /// Part of a file's name.
    pub only: &'a str,
    pub every: usize,
    /// clang's, such as `-O2`.
    pub optimization: &'a str,
    pub driver: Driver,
}

pub fn run(rig: &mut Rig, run: &Run) -> Result<Tally> {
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
        let options = [
            &[run.optimization, "-cl-std=CL1.2"],
            &file.options.iter().map(String::as_str).collect::<Vec<_>>()[..],
        ]
        .concat();
        let built = clang::compile(&file.source, &options)?;
        let function = path
            .file_name()
            .and_then(|it| it.to_str()?.split('-').nth(2))
            .unwrap_or_default();
        let is_approximate = APPROXIMATE.split(' ').any(|it| it == function);
        for case in &file.cases {
            let verdict = match &built {
                Ok(module) => judge(rig, module, case, run.driver, is_approximate)?,
                Err(reason) => Verdict::Unusable(reason.clone()),
            };
            tally.add(&case.name, verdict);
        }
    }
    Ok(tally)
}

fn judge(
    rig: &mut Rig,
    module: &[u8],
    case: &Case,
    driver: Driver,
    is_approximate: bool,
) -> Result<Verdict> {
    let for_target = |target| spvc_client::proto::CompileRequest {
        entry: case.kernel.clone(),
        ..request("spirv", module, target)
    };
    let retargeted = match rig.try_compile(for_target("vulkan1.1"))? {
        Ok(module) => module,
        Err(reason) if reason.starts_with("the module is not valid") => {
            return Ok(Verdict::Unusable(
                "the translator's module is not valid".to_owned(),
            ));
        }
        Err(reason) => return Ok(Verdict::Refused(reason)),
    };
    let Err(difference) = check(rig, &retargeted, case, driver)? else {
        return Ok(Verdict::Passed);
    };
    let original = rig.try_compile(for_target("opencl1.2 all"))?;
    Ok(match original {
        Ok(original) if check(rig, &original, case, Driver::Pocl)?.is_err() => {
            Verdict::Unusable(format!("PoCL fails it too: {difference}"))
        }
        _ if is_approximate => Verdict::LessPrecise,
        _ => Verdict::Wrong(format!("{}: {difference}", case.name)),
    })
}

fn check(
    rig: &mut Rig,
    module: &Module,
    case: &Case,
    driver: Driver,
) -> Result<Result<(), String>> {
    let (buffers, values): (Vec<_>, Vec<_>) = case.arguments.iter().partition(|it| it.is_buffer);
    let launch = Launch {
        entry: case.kernel.clone(),
        groups: [0, 1, 2].map(|axis| case.global_size[axis] / case.local_size[axis]),
        workgroup: case.local_size,
        buffers: buffers.iter().map(|it| it.initial()).collect(),
        values: values.iter().map(|it| it.initial()).collect(),
        specialization: Vec::new(),
    };
    Ok(match launch.run(module, rig.device(driver)?) {
        Ok(results) => buffers
            .iter()
            .zip(results)
            .try_for_each(|(it, bytes)| it.check(&bytes)),
        Err(error) => Err(format!("{error:#}")),
    })
}
