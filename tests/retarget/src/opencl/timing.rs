//! The time to retarget a module, beside the time that clang takes to make it.

use anyhow::{Context, Result};
use spvc_codegen::Target;
use spvc_harness::timing::{Times, self_timed_in_turns, timed};
use spvc_harness::words;

use super::{Source, programs::Program};

const ROUNDS: usize = 3;

pub fn beside_clang(every: usize) -> Result<()> {
    let target = Target::new("vulkan1.2", None, ["all"])?;
    for program in [Program::Ggml, Program::Pyfai, Program::Darktable] {
        let mut all = Vec::new();
        for source in program.sources()?.iter().step_by(every) {
            all.extend(time(source, &target)?);
        }
        let [clang, ours] = [0, 1].map(|side| all.iter().map(|it| it[side].seconds()).sum::<f64>());
        let worst = all.iter().map(|it| it[1].over(&it[0])).fold(0.0, f64::max);
        let ratio = ours / clang;
        println!(
            "{} files of {program:?}: clang {clang:.2} s, retargeting {ours:.2} s; ratio {ratio:.2}, {worst:.2} at most",
            all.len()
        );
    }
    for lines in [100, 1000] {
        let [clang, ours] = time(&long_kernel(lines), &target)?.context("it is refused")?;
        println!("{lines} lines: clang{clang}, retargeting{ours}");
    }
    Ok(())
}

/// Of clang and of retargeting. `None` if either refuses it.
fn time(source: &Source, target: &Target) -> Result<Option<[Times; 2]>> {
    let clang = || source.through_clang(&["-c", "-O0"]);
    let Ok(module) = clang()? else {
        return Ok(None);
    };
    let retarget = || {
        let mended = spvc_spirv::translated::mend(&words(&module), None);
        Ok(mended.is_ok_and(|it| spvc_legalize::retarget(&it, target, false).is_ok()))
    };
    if !retarget()? {
        return Ok(None);
    }
    self_timed_in_turns(ROUNDS, 1, [&mut || timed(clang), &mut || timed(retarget)]).map(Some)
}

fn long_kernel(lines: usize) -> Source {
    let line = |n| {
        format!(
            "  global int *p{n} = sum & 1 ? a + {n} : b; if (*p{n} > {n}) sum += add(p{n}, &own[sum & 7]);\n"
        )
    };
    let body: String = (0..lines).map(line).collect();
    let text = format!(
        "int add(global int *from, int *to) {{ return *to += *from; }}
        kernel void k(global int *a, global int *b) {{ int own[8] = {{1}}, sum = *a;\n{body} *b = sum; }}"
    );
    Source {
        path: "long.cl".into(),
        text,
        options: Vec::new(),
    }
}
