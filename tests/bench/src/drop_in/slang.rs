//! Times `spvc-slangc` against `slangc`.

use std::process::Stdio;

use anyhow::Result;
use spvc_harness::{
    Sandbox,
    corpora::slang::{jobs, slangc},
    program, repository,
    timing::{self_timed_in_turns, timed},
};

use super::{beside, succeed};
use crate::chart;

/// A user whose local daemon has Slang.
pub(super) fn new_user() -> Sandbox {
    let mut user = Sandbox::new();
    user.set("SPVC_SLANG", &slangc().to_string_lossy());
    user
}

pub(crate) fn one_shader() -> Result<()> {
    println!(
        "\nA fragment shader that imports a module, as a whole process, with the daemon running"
    );
    let user = new_user();
    let example = |name| std::fs::read_to_string(repository("docs/examples/slang").join(name));
    user.write(
        "colour.slang",
        example("colour.slang")?.replace("2.2", "GAMMA"),
    );
    user.write("shade.slang", example("shade.slang")?);
    let run = |program, gamma: u32| {
        let words = format!(
            "shade.slang -DGAMMA={gamma}.5 -O0 -profile spirv_1_4 -target spirv -entry shade -o a.spv"
        );
        succeed(user.command(program).args(words.split(' ')))
    };
    let mut gamma = 0;
    let mut miss = || {
        gamma += 1;
        run(program("spvc-slangc"), gamma)
    };
    miss()?;
    let mut hit = || timed(|| run(program("spvc-slangc"), 1));
    let [miss, hit, theirs] = self_timed_in_turns(
        7,
        3,
        [&mut || timed(&mut miss), &mut hit, &mut || {
            timed(|| run(slangc(), 1))
        }],
    )?;
    println!("  slangc{theirs}");
    for (name, ours) in [("miss", miss), ("hit", hit)] {
        let ratio = theirs.over(&ours);
        println!("  {name:<6}{ours}   {ratio:.1} times faster");
        chart::add(format!("A Slang {name}, beside slangc"), ratio);
    }
    Ok(())
}

pub(crate) fn corpus() -> Result<()> {
    let (user, mut jobs) = (new_user(), jobs()?);
    // The tests show that these are just the ones that slangc compiles.
    jobs.retain(|job| {
        succeed(
            user.command(program("spvc-slangc"))
                .args(job)
                .args(["-o", "a.spv"])
                .stderr(Stdio::null()),
        )
        .is_ok()
    });
    drop(user);
    beside("slangc", &slangc(), "slangpy, slosh and stensor", &jobs)
}
