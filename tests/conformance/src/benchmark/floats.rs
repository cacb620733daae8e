//! Times the maths library and emulated doubles, each beside the device's own instruction.

use anyhow::Result;
use spvc_codegen::Target;
use spvc_harness::{Launch, describe};

use super::{ENVIRONMENT, Settings, best_times};
use crate::Source;

const WORKGROUP: u32 = 64;
/// Each invocation applies its step this many times, so that memory does not decide the time.
const STEPS: u32 = 256;

/// A title, a step from `x` to the next `x` with the bits of its floats, and the step to time it beside. Each
/// keeps `x` in its function's usual range.
#[rustfmt::skip]
const ROWS: [(&str, (&str, u32), &str); 9] = [
    ("`sin`", ("add(sin(x), y)", 32), "add(native_sin(x), y)"),
    ("`exp`", ("exp(sub(y, x))", 32), "native_exp(sub(y, x))"),
    ("`log`", ("add(log(x), y)", 32), "add(native_log(x), y)"),
    ("`pow`", ("add(pow(x, 0.3), y)", 32), "add(native_pow(x, 0.3), y)"),
    ("`div`", ("add(div(y, x), y)", 32), "add(native_div(y, x), y)"),
    ("`sqrt`", ("add(sqrt(x), y)", 32), "add(native_sqrt(x), y)"),
    ("`fma`, beside `mad`", ("fma(x, z, y)", 32), "mad(x, z, y)"),
    ("Emulated `f64` `add`, beside `f32`", ("add(x, y)", 64), "add(x, y)"),
    ("Emulated `f64` `mul`, beside `f32`", ("mul(x, z)", 64), "mul(x, z)"),
];

/// Gives a Markdown table.
pub fn time_floats(settings: &Settings) -> Result<String> {
    let features = describe(settings.driver)?.features;
    let features = features.iter().map(String::as_str).chain(["-Float64"]);
    let target = Target::new(ENVIRONMENT, None, features)?;
    let groups = (settings.load / 16).div_ceil(WORKGROUP);
    let job = |step: &str, bits: u32| {
        let text = format!(
            "kernel k(out: buffer<f{bits}>) workgroup({WORKGROUP}) {{
              let y = add(mul(cast<f{bits}>(and(global_id(0), 0xfff)), 0.0001), 1.1)
              let z = mul(y, 0.65)
              var x = y
              var done: u32
              loop {{
                if eq(done, {STEPS}) {{ break }}
                x = {step}
                done = add(done, 1)
              }}
              out[global_id(0)] = x
            }}"
        );
        let module = Source::new(&text, None)?.compile(&target)?;
        let out = vec![0; (groups * WORKGROUP * bits / 8) as usize];
        Launch::new([groups, 1, 1], [("out", out)]).job(&module.words, &module.reflection)
    };
    let mut table =
        "| Operation | The device's own, µs | spvc, µs | Ratio |\n|---|---|---|---|\n".to_owned();
    for (title, (step, bits), beside) in
        ROWS.into_iter().filter(|it| it.0.contains(&settings.title))
    {
        let time =
            |job| Ok::<_, anyhow::Error>(best_times(settings, &mut [job])?[0].as_secs_f64() * 1e6);
        let (theirs, ours) = (time(job(beside, 32)?)?, time(job(step, bits)?)?);
        table += &format!(
            "| {title} | {theirs:.1} | {ours:.1} | {:.1} |\n",
            ours / theirs
        );
    }
    Ok(table)
}
