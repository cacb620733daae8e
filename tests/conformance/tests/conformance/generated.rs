//! Tests whose kernels are generated, since they are too long or too many for a case file.

use std::{fs, path::Path, process::Command};

use anyhow::{Result, ensure};
use libtest_mimic::Trial;
use spvc_codegen::Target;
use spvc_conformance::Source;
use spvc_drivers::Driver;
use spvc_harness::Launch;

use crate::trial;

const INTEGER_OPERATIONS: &str = "add(a,b) sub(a,b) mul(a,b) neg(a) abs(a) add_sat(a,b) sub_sat(a,b) mul_sat(a,b) \
    shl_sat(a,n) mul_hi(a,b) div(a,b) rem(a,b) div_floor(a,b) mod(a,b) and(a,b) not(a) shl(a,n) shr(a,n) rotl(a,n) \
    cast<V>(clz(a)) cast<V>(ctz(a)) cast<V>(popcount(a)) bit_reverse(a) byte_swap(a) clamp(a,b,x[2]) select(lt(a,b),a,b) \
    cast<V>(add_overflow(a,b).overflow) cast<V>(sub_overflow(a,b).overflow) cast<V>(mul_overflow(a,b).overflow) \
    cast<V>(shl_overflow(a,n).overflow)";
const FLOAT_OPERATIONS: &str = "add(a,b) mul(a,b) native_div(a,b) neg(a) abs(a) min(a,b) round(a) mad(a,b,a) \
    native_sqrt(a) select(ne(a,b),a,b) cast<V>(n) cast<V>(cast<N>(a))";

pub(crate) fn trials() -> Vec<Trial> {
    let scalars = ["u8", "i16", "u32", "i32", "i64", "f32"].into_iter();
    let mut trials: Vec<_> = scalars
        .map(|scalar| {
            trial(format!("never_scalarized::{scalar}"), move || {
                never_scalarized(scalar)
            })
        })
        .collect();
    trials.push(trial(
        "known_faults::thousands_of_branches".to_owned(),
        thousands_of_branches,
    ));
    trials.push(trial(
        "known_faults::the_same_bytes_in_every_process".to_owned(),
        the_same_bytes_in_every_process,
    ));
    trials
}

/// Code that had been scalarized would have to extract the lanes of its vector operands.
fn never_scalarized(scalar: &str) -> Result<()> {
    let operations = if scalar.starts_with('f') {
        FLOAT_OPERATIONS
    } else {
        INTEGER_OPERATIONS
    };
    let mut scalarized = Vec::new();
    for (environment, lanes) in [
        ("vulkan1.0", 4),
        ("vulkan1.3", 3),
        ("opencl", 4),
        ("opencl", 16),
    ] {
        for operation in operations.split_whitespace() {
            let text = format!(
                "type V = vec<{lanes}, {scalar}>
                 type N = vec<{lanes}, u32>
                 kernel k(x: buffer<V>, amounts: buffer<N>) workgroup(1) {{
                   let a = x[0]
                   let b = x[1]
                   let n = amounts[0]
                   x[0] = {operation}
                 }}"
            );
            let code = Source::new(&text, None)?
                .compile(&Target::new(environment, None, ["all"])?)?
                .disassemble()?;
            let takes_a_lane = |line: &str| {
                line.contains("OpCompositeExtract %") && !line.contains("OpCompositeExtract %v")
            };
            if code.lines().any(takes_a_lane) {
                scalarized.push(format!("{operation} on {lanes} lanes for {environment}"));
            }
        }
    }
    ensure!(
        scalarized.is_empty(),
        "scalarized: {}",
        scalarized.join("; ")
    );
    Ok(())
}

/// Real shaders like this have overflowed the stack of compilers that walk control flow recursively.
fn thousands_of_branches() -> Result<()> {
    let branches = "if on { sum = add(sum, 1) } else { sum = 0 }\n".repeat(5000);
    let text = format!(
        "kernel k(on: bool, out: buffer<u32>) workgroup(1) {{ var sum: u32\n{branches} out[0] = sum }}"
    );
    let module = Source::new(&text, None)?.compile(&Target::new("vulkan", None, [])?)?;
    let contents = Launch::new([1; 3], [("on", vec![1]), ("out", vec![0; 4])]).run(
        &module.words,
        &module.reflection,
        Driver::Lavapipe,
    )?;
    ensure!(
        contents["out"] == 5000_u32.to_le_bytes(),
        "the sum is {:?}",
        contents["out"]
    );
    Ok(())
}

/// Hash maps get a new seed in each process. In other compilers, that has changed the order of
/// interface variables.
fn the_same_bytes_in_every_process() -> Result<()> {
    let each = |write: fn(u32) -> String| (0..12).map(write).collect::<String>();
    let parameters = each(|index| format!("x{index}: buffer<u{}>, ", 3 + 11 * index));
    let body =
        each(|index| format!("x{index}[0] = div(x{index}[local_id(0)], x{index}[group_id(1)])\n"));
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("a_dozen_buffers.kir");
    fs::write(
        &path,
        format!("kernel k({parameters}) workgroup(1) {{ {body} }}"),
    )?;
    let compile = || {
        let output = Command::new(env!("CARGO_BIN_EXE_spvc-conformance"))
            .arg("show")
            .arg(&path)
            .arg("vulkan1.3")
            .output()?;
        ensure!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(output.stdout)
    };
    let first = compile()?;
    for _ in 1..50 {
        ensure!(compile()? == first, "two processes made different modules");
    }
    Ok(())
}
