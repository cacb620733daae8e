//! Times the maths library and emulated doubles, beside the device's own instructions and beside
//! an OpenCL driver's functions at their full precision.

use anyhow::Result;
use spvc_codegen::Target;
use spvc_drivers::{Axis, Binding, Driver, Job, Resource, Work};
use spvc_harness::{Launch, describe, run_job, timing::Times};

use super::{ENVIRONMENT, Settings, TURNS, runs_in_turn};
use crate::Source;

const WORKGROUP: u32 = 64;

/// Each invocation applies its step this many times, so that memory does not decide the time.
const STEPS: u32 = 256;

/// A title, a step from `x` to the next `x` with the bits of its floats, the step to time it beside,
/// and the first step in OpenCL C. Each keeps `x` in its function's usual range.
#[rustfmt::skip]
const ROWS: [(&str, (&str, u32), &str, &str); 9] = [
    ("`sin`", ("add(sin(x), y)", 32), "add(native_sin(x), y)", "sin(x) + y"),
    ("`exp`", ("exp(sub(y, x))", 32), "native_exp(sub(y, x))", "exp(y - x)"),
    ("`log`", ("add(log(x), y)", 32), "add(native_log(x), y)", "log(x) + y"),
    ("`pow`", ("add(pow(x, z), y)", 32), "add(native_pow(x, z), y)", "pow(x, z) + y"),
    ("`div`", ("add(div(y, x), y)", 32), "add(native_div(y, x), y)", "y / x + y"),
    ("`sqrt`", ("add(sqrt(x), y)", 32), "add(native_sqrt(x), y)", "sqrt(x) + y"),
    ("`fma`, beside `mad`", ("fma(x, z, y)", 32), "mad(x, z, y)", "fma(x, z, y)"),
    ("Emulated `f64` `add`, beside `f32`", ("add(x, y)", 64), "add(x, y)", "x + y"),
    ("Emulated `f64` `mul`, beside `f32`", ("mul(x, z)", 64), "mul(x, z)", "x * z"),
];

/// Gives a Markdown table. The last two columns are with the feature `FusedMultiplyAdd`.
pub fn time_floats(settings: &Settings) -> Result<String> {
    let device = describe(settings.driver)?.features;
    let groups = (settings.load / 16).div_ceil(WORKGROUP);
    let out = |bits: u32| vec![0; (groups * WORKGROUP * bits / 8) as usize];
    let kir_job = |step: &str, bits: u32, fused: &str| -> Result<_> {
        let features = device.iter().map(String::as_str).chain(["-Float64", fused]);
        let target = Target::new(ENVIRONMENT, None, features)?;
        let module = Source::new(&kir(step, bits), None)?.compile(&target)?;
        let launch = Launch::new([groups, 1, 1], [("out", out(bits))]);
        Ok((
            settings.driver,
            launch.job(&module.words, &module.reflection)?,
        ))
    };
    let opencl = match settings.driver {
        Driver::GpuVulkan => Driver::GpuOpenCl,
        _ => Driver::Pocl,
    };

    let mut table =
        "| Operation | The device's own, µs | OpenCL, µs | spvc, µs | Over the device's own \
        | Over OpenCL | Fused, µs | Fused, over OpenCL |\n|---|---|---|---|---|---|---|---|\n"
            .to_owned();
    for (title, (step, bits), beside, in_opencl) in
        ROWS.into_iter().filter(|it| it.0.contains(&settings.title))
    {
        let jobs = [
            kir_job(beside, 32, "")?,
            (opencl, opencl_job(in_opencl, bits, groups, out(bits))),
            kir_job(step, bits, "")?,
            kir_job(step, bits, "FusedMultiplyAdd")?,
        ];
        let [own, peer, ours, fused] = time_in_turns(settings, jobs)?;
        table += &format!(
            "| {title} | {:.1} | {:.1} | {:.1} | {:.1} | {:.2} | {:.1} | {:.2} |\n",
            own.seconds() * 1e6,
            peer.seconds() * 1e6,
            ours.seconds() * 1e6,
            ours.over(&own),
            ours.over(&peer),
            fused.seconds() * 1e6,
            fused.over(&peer)
        );
    }
    Ok(table)
}

fn time_in_turns(settings: &Settings, mut jobs: [(Driver, Job); 4]) -> Result<[Times; 4]> {
    for (driver, job) in &mut jobs {
        job.runs = runs_in_turn(*driver, settings.turn, job)?;
    }
    let mut times = <[Times; 4]>::default();
    for _ in 0..TURNS {
        for ((driver, job), times) in jobs.iter().zip(&mut times) {
            times.add_round(&run_job(*driver, job)?.times);
        }
    }
    Ok(times)
}

fn kir(step: &str, bits: u32) -> String {
    format!(
        "kernel k(out: buffer<f{bits}>) workgroup({WORKGROUP}) {{
          let y = add(mul(cast<f{bits}>(and(global_id(0), 0xfff)), 0.0001), 1.1)
          let z = mul(y, 0.55)
          var x = y
          var done: u32
          loop {{
            if eq(done, {STEPS}) {{ break }}
            x = {step}
            done = add(done, 1)
          }}
          out[global_id(0)] = x
        }}"
    )
}

fn opencl_job(step: &str, bits: u32, groups: u32, out: Vec<u8>) -> Job {
    let real = if bits == 64 { "double" } else { "float" };
    let text = format!(
        "kernel void k(global {real} *out) {{
          {real} y = (get_global_id(0) & 0xfff) * 0.0001f + 1.1f, z = y * 0.55f, x = y;
          for (int done = 0; done < {STEPS}; done++) x = {step};
          out[get_global_id(0)] = x;
        }}"
    );
    Job {
        work: Work::Source {
            text,
            options: "-cl-fp32-correctly-rounded-divide-sqrt".into(),
            entry: "k".into(),
            axes: vec![Axis {
                groups,
                workgroup: WORKGROUP,
                offset: 0,
            }],
        },
        bindings: vec![Binding::new(0, Resource::StorageBuffer, out)],
        specialization: Vec::new(),
        runs: 1,
    }
}
