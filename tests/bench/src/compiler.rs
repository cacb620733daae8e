//! From text to SPIR-V words in this process, with no Khronos validation on either side.

use crate::kernels;
use anyhow::{Result, anyhow};
use naga::back::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};
use spvc_codegen::{Options, Target};
use spvc_harness::timing::in_turns;
use std::hint::black_box;

pub(crate) fn beside_naga() -> Result<()> {
    let target = Target::new("vulkan1.2", None, [])?;
    println!(
        "{:<28}{:>18}{:>18}  naga/spvc",
        "Text to words", "spvc", "naga"
    );
    for pair in [kernels::saxpy(), kernels::matmul(), kernels::unrolled(2000)] {
        let [ours, theirs] = in_turns(
            5,
            [&mut || spvc(&pair.kir, &target), &mut || naga(&pair.wgsl)],
        )?;
        println!(
            "  {:<26}{ours}{theirs}  {:.1}",
            pair.name,
            theirs.over(&ours)
        );
        crate::chart::add(
            format!("Text to words for {}, beside naga", pair.name),
            theirs.over(&ours),
        );
    }
    Ok(())
}

pub(crate) fn with_the_library() -> Result<()> {
    let target = Target::new("vulkan1.2", None, [])?;
    println!(
        "{:<28}{:>18}{:>18}  ratio",
        "With exp, log and sin", "native_", "library"
    );
    for pair in [kernels::saxpy(), kernels::unrolled(200)] {
        let [native, library] = ["native_", ""].map(|prefix| {
            let calls = format!("x[0] = {prefix}exp({prefix}log({prefix}sin(x[1])))");
            format!(
                "{}\nkernel more(x: buffer<f32>) workgroup(1) {{ {calls} }}",
                pair.kir
            )
        });
        let [without, with] = in_turns(
            5,
            [&mut || spvc(&native, &target), &mut || {
                spvc(&library, &target)
            }],
        )?;
        println!(
            "  {:<26}{without}{with}  {:.1}",
            pair.name,
            with.over(&without)
        );
    }
    Ok(())
}

pub(crate) fn growth() -> Result<()> {
    let target = Target::new("vulkan1.2", None, [])?;
    println!(
        "{:<28}{:>18}{:>18}  ratio",
        "Ten times the input", "once", "ten times"
    );
    for (name, [small, large]) in [
        (
            "2,000 lines",
            [2000, 20_000].map(|lines| kernels::unrolled(lines).kir),
        ),
        (
            "300 functions and types",
            [300, 3000].map(kernels::functions),
        ),
    ] {
        let [once, tenfold] = in_turns(
            3,
            [&mut || spvc(&small, &target), &mut || spvc(&large, &target)],
        )?;
        println!("  {name:<26}{once}{tenfold}  {:.1}", tenfold.over(&once));
    }
    Ok(())
}

fn spvc(source: &str, target: &Target) -> Result<()> {
    let refused = |errors: Vec<spvc_ir::Diagnostic>| anyhow!("{}", errors[0]);
    let syntax = spvc_ir::parse(black_box(source).as_bytes()).map_err(refused)?;
    let program = spvc_ir::check(&syntax, None).map_err(refused)?;
    black_box(spvc_codegen::compile(
        &program,
        target,
        &Options::default(),
    )?);
    Ok(())
}

/// Compiles with naga. It checks the module, as spvc does, but adds no bounds checks, names or zeroing,
/// since spvc's output has none.
fn naga(source: &str) -> Result<()> {
    let options = spv::Options {
        lang_version: (1, 5),
        flags: spv::WriterFlags::empty(),
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: false,
        ..spv::Options::default()
    };
    let module = naga::front::wgsl::parse_str(black_box(source))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&module)?;
    black_box(spv::write_vec(&module, &info, &options, None)?);
    Ok(())
}
