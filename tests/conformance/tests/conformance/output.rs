//! Checks that a module depends only on its program's structure, and compares disassembly with
//! snapshots.

use std::fs;

use anyhow::{Result, ensure};
use expect_test::expect_file;
use fastrand::Rng;
use libtest_mimic::Trial;
use spvc_codegen::{Api, Options, Target};
use spvc_conformance::{Module, Source, every_target, programs::Program, sweep::Subject};

use crate::{EXAMPLES, trials_of};

/// Unused declarations. They are checked first, so they change the internal number of every other type
/// and constant.
const UNUSED: &str = "
type Unused = struct { a: vec<19, i33>, b: u64, c: array<3, f16>, d: u8 }
const UNUSED: u128 = mul(3, 5)
fn unused(x: u64, y: u16) -> u64 { return div(x, add(cast<u64>(y), 31)) }
kernel unchosen(x: buffer<Unused>) workgroup(3) { x[2].b = unused(x[1].b, 7) }
";

pub(crate) fn trials() -> Vec<Trial> {
    trials_of!("output": one_key_has_one_module, debug_information, snapshots)
}

fn one_key_has_one_module() -> Result<()> {
    let random = &mut Rng::with_seed(0);
    for seed in 0..12 {
        for (entry, program) in [
            ("program", Program::new(seed)),
            ("layout", Program::of_layout(seed)),
        ] {
            let plain = Source::new(&program.text(), None)?;
            let restyled = Source::new(&restyle(&program.text(), random), Some(entry))?;
            ensure!(
                plain.0.structure_hash() == restyled.0.structure_hash(),
                "another key"
            );
            for api in [Api::Vulkan, Api::OpenGl, Api::OpenCl] {
                let target = random.choice(every_target(api, &[])).expect("a target");
                let is_same = plain.emit(&target)?.words == restyled.emit(&target)?.words;
                ensure!(is_same, "{} has other words for {target}", program.name());
            }
        }
    }
    Ok(())
}

/// The same structure with other names, in another order, among unused declarations.
fn restyle(text: &str, random: &mut Rng) -> String {
    let mut text = text.to_owned() + UNUSED;
    for (name, other) in [
        ("states", "a"),
        ("f_", "z"),
        (".m", ".field"),
        (" m", " field"),
        ("TABLE", "Q"),
    ] {
        for follower in ('0'..='9').chain(":[,) ".chars()) {
            text = text.replace(&format!("{name}{follower}"), &format!("{other}{follower}"));
        }
    }
    for keyword in ["type", "const", "fn", "kernel"] {
        text = text.replace(
            &format!("\n{keyword} "),
            &format!("\n\n// next\n{keyword} "),
        );
    }
    let mut declarations: Vec<_> = text.split("\n// next\n").collect();
    random.shuffle(&mut declarations);
    declarations.join("\r\n")
}

fn debug_information() -> Result<()> {
    let text = "fn twice(number: u64) -> u64 {
          return add(number, number)
        }
        kernel k(values: buffer<u64>) workgroup(1) {
          var total = values[0]
          if lt(total, 9) { total = twice(total) }
          values[0] = total
        }";
    let source = Source::new(text, None)?;
    for environment in ["vulkan1.0", "vulkan1.3", "opengl", "opencl"] {
        let plain = source.compile(&Target::new(environment, None, [])?)?;
        let options = Options {
            debug_file: Some("süm.kir"),
            ..Options::default()
        };
        let words = spvc_codegen::compile(&source.0, &plain.target, &options)?;
        let (without, module) = (plain.disassemble()?, Module { words, ..plain });
        module.validate()?;
        let with = module.disassemble()?;
        for wanted in [
            "\"süm.kir\"",
            "\"twice",
            "\"number\"",
            "\"values",
            "\"total\"",
            "OpLine",
        ] {
            ensure!(
                with.contains(wanted),
                "{environment} has no {wanted}:\n{with}"
            );
            ensure!(
                !without.contains(wanted),
                "{environment} has {wanted} unasked"
            );
        }
        let before_the_sum = with.lines().take_while(|line| !line.contains("OpIAdd"));
        let place = before_the_sum.filter(|line| line.contains("OpLine")).last();
        ensure!(
            place.is_some_and(|line| line.ends_with(" 2 18")),
            "the sum is at {place:?}"
        );
    }
    Ok(())
}

/// Run with `UPDATE_EXPECT=1` to update the snapshots.
fn snapshots() -> Result<()> {
    for (name, environment, features) in [
        ("saxpy", "vulkan1.2", ""),
        ("saxpy", "opencl1.2", ""),
        ("add16", "opencl1.2", "Vector16"),
        ("splitmix", "vulkan1.0", ""),
        ("histogram", "opengl4.5", ""),
    ] {
        let source = Source::new(&fs::read_to_string(format!("{EXAMPLES}/{name}.kir"))?, None)?;
        let module = source.compile(&Target::new(environment, None, [features])?)?;
        let folder = env!("CARGO_MANIFEST_DIR");
        expect_file![format!("{folder}/snapshots/{name}.{environment}.spvasm")]
            .assert_eq(&module.disassemble()?);
    }
    Ok(())
}
