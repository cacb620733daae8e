//! OpenCL's functions on operands for which the shader APIs leave theirs undefined, and piglit's cases
//! for a few inexact functions.

use anyhow::{Error, Result, ensure};
use spvc_drivers::Driver;
use spvc_retarget::{Compiler, clang, launch::PositionalLaunch, piglit_opencl, request};

const OPERANDS: [f32; 8] = [
    f32::NAN,
    f32::INFINITY,
    f32::NEG_INFINITY,
    0.0,
    1.0,
    -1.0,
    -2.0,
    100.0,
];

pub(crate) fn are_opencls(compiler: &Compiler) -> Result<()> {
    let functions = [
        ("log", f32::ln as fn(f32) -> f32),
        ("log2", f32::log2),
        ("log10", f32::log10),
        ("cosh", f32::cosh),
        ("tanh", f32::tanh),
        ("asinh", f32::asinh),
        ("acosh", f32::acosh),
        ("atanh", f32::atanh),
    ];
    let source = tempfile::NamedTempFile::new()?;
    for (name, exact) in functions {
        let body = format!("{{ x[0] = {name}(x[0]); }}");
        std::fs::write(&source, format!("kernel void k(global float8 *x) {body}"))?;
        let module = clang::compile(source.path(), &["-O2"])?.map_err(Error::msg)?;
        let module = compiler.compile(request("spirv", module, "vulkan1.1"))?;
        let launch = PositionalLaunch {
            groups: [1; 3],
            workgroup: [1; 3],
            buffers: vec![OPERANDS.map(f32::to_le_bytes).concat()],
            ..PositionalLaunch::default()
        };
        for driver in [Driver::SwiftShader, Driver::Lavapipe] {
            let results = launch.run(&module, driver)?.remove(0);
            for (operand, found) in OPERANDS.iter().zip(results.as_chunks().0) {
                let (expected, found) = (exact(*operand), f32::from_le_bytes(*found));
                ensure!(
                    found == expected
                        || (found - expected).abs() < 1e-5
                        || (found.is_nan() && expected.is_nan()),
                    "{name}({operand}) is {found} on {driver}"
                );
            }
        }
    }
    Ok(())
}

pub(crate) fn maths_is_within_opencls_bounds(compiler: &Compiler) -> Result<()> {
    for only in [
        "float-sin-",
        "float-ilogb-",
        "float-remquo-",
        "float-erfc-",
        "float-rootn-",
    ] {
        let run = piglit_opencl::Run {
            folders: &["builtin/math"],
            only,
            every: 1,
            route: spvc_retarget::opencl::Route::Clang15('2'),
            driver: Driver::SwiftShader,
        };
        let tally = piglit_opencl::run(compiler, &run)?;
        crate::all_pass(tally)?;
    }
    Ok(())
}
