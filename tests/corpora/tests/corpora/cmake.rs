//! Builds a CMake project that was written for glslc.

use std::fs;

use spvc_harness::{Run, program, repository, wait_until};

use crate::fixture::Fixture;

#[test]
fn a_changed_header_rebuilds_the_shaders_that_use_it() {
    let fixture = Fixture::new();
    for file in fs::read_dir(repository("docs/examples/glslc"))
        .unwrap()
        .flatten()
    {
        fs::copy(
            file.path(),
            fixture.path(file.file_name().to_str().unwrap()),
        )
        .unwrap();
    }
    let glslc = format!(
        "-DVulkan_GLSLC_EXECUTABLE={}",
        program("spvc-glslc").display()
    );
    Run::of(
        fixture
            .command("cmake")
            .args(["-G", "Ninja", "-B", "build", &glslc]),
    )
    .quiet();
    let rebuilt = || {
        let log = Run::of(fixture.command("ninja").args(["-C", "build"])).text();
        let mut names: Vec<_> = log
            .lines()
            .filter_map(|line| Some(line.split_once("Compiling ")?.1))
            .collect();
        names.sort();
        names.join(" ")
    };
    assert_eq!(rebuilt(), "triangle.frag triangle.vert");
    assert_eq!(rebuilt(), "");

    let before = fixture.read("build/triangle.frag.spv");
    let time = |name| {
        fs::metadata(fixture.path(name))
            .unwrap()
            .modified()
            .unwrap()
    };
    let changed = fixture.text("colour.glsl").replace("2.2", "2.4");
    // File times are coarse, so the header may need several writes to become newer than the output.
    wait_until("the header is newer", || {
        fixture.write("colour.glsl", &changed);
        (time("colour.glsl") > time("build/triangle.frag.spv")).then_some(())
    });
    assert_eq!(rebuilt(), "triangle.frag");
    assert_ne!(fixture.read("build/triangle.frag.spv"), before);
    assert_eq!(fixture.server.stats().misses, 3);
}
