//! The time to retarget a module, beside the time that clang takes to make it.

use std::time::{Duration, Instant};

use anyhow::Result;
use spvc_codegen::Target;
use spvc_harness::words;

use super::{Source, programs::Program};

pub fn beside_clang(every: usize) -> Result<()> {
    let target = Target::new("vulkan1.2", None, ["all"])?;
    for program in [Program::Ggml, Program::Pyfai, Program::Darktable] {
        let mut all = Vec::new();
        for source in program.sources()?.iter().step_by(every) {
            all.extend(time(source, &target)?);
        }
        let [clang, ours] = [0, 1].map(|side| all.iter().map(|it| it[side]).sum::<Duration>());
        let worst = all
            .iter()
            .map(|it| it[1].div_duration_f64(it[0]))
            .fold(0.0, f64::max);
        let ratio = ours.div_duration_f64(clang);
        println!(
            "{} files of {program:?}: clang {clang:.1?}, retargeting {ours:.1?}; ratio {ratio:.2}, {worst:.2} at most",
            all.len()
        );
    }
    for lines in [100, 1000] {
        println!(
            "{lines} lines: clang and retargeting {:.1?}",
            time(&long_kernel(lines), &target)?
        );
    }
    Ok(())
}

/// `None` if clang or the importer refuses it.
fn time(source: &Source, target: &Target) -> Result<Option<[Duration; 2]>> {
    let start = Instant::now();
    let Ok(module) = source.through_clang(&["-c", "-O0"])? else {
        return Ok(None);
    };
    let clang = start.elapsed();
    let mended = spvc_spirv::translated::mend(&words(&module), None);
    let is_taken = mended.is_ok_and(|it| spvc_legalize::retarget(&it, target, false).is_ok());
    Ok(is_taken.then(|| [clang, start.elapsed() - clang]))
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
