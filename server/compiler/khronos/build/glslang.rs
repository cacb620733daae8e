//! glslang, without its assertions.

use std::path::Path;

use crate::Result;
use crate::units::{Unit, cpp_build, has_stem, sources_in};

/// Its disassembler, which spvc never calls. Every process would fill its tables, of 7 MB, as it starts.
const LEFT_OUT: &[&str] = &["disassemble", "doc"];

pub(crate) fn units(package: &Path, out: &Path) -> Result<Vec<Unit>> {
    let root = package.join("native/glslang");
    let mut build = cpp_build(2);
    build
        .include(&root)
        .include(package.join("native/build_info"));
    for name in ["ENABLE_SPIRV", "ENABLE_HLSL"] {
        build.define(name, "ON");
    }
    build.define("ENABLE_OPT", "0");
    let sources = |folders: &[&str]| -> Result<Vec<_>> {
        let all = folders.iter().map(|it| sources_in(&root.join(it)));
        let mut all = all.collect::<Result<Vec<_>>>()?.concat();
        all.retain(|it| !has_stem(it, |stem| LEFT_OUT.contains(&stem)));
        Ok(all)
    };
    let front_end = sources(&[
        "glslang/CInterface",
        "glslang/GenericCodeGen",
        "glslang/MachineIndependent",
        "glslang/MachineIndependent/preprocessor",
    ])?;
    // The generated parser names its tokens as macros, so nothing may follow it.
    let (parser, rest): (Vec<_>, Vec<_>) = front_end
        .into_iter()
        .partition(|it| has_stem(it, |stem| stem == "glslang_tab"));
    let parts = [
        ("glsl", rest),
        ("hlsl", sources(&["glslang/HLSL"])?),
        (
            "back_end",
            [sources(&["SPIRV", "SPIRV/CInterface"])?, parser].concat(),
        ),
    ];
    let unit =
        |(name, sources): (_, Vec<_>)| Unit::new(build.clone(), &out.join(name), &sources, &[]);
    parts.into_iter().map(unit).collect()
}
