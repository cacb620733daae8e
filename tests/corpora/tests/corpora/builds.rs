//! Builds projects that were written for other compilers, each switched to spvc by one setting.

use std::fs;

use spvc_harness::{Run, program, repository, wait_until};

use crate::fixture::Fixture;

/// A fixture that has the files of these folders of docs/examples.
fn project(examples: &[&str]) -> Fixture {
    let fixture = Fixture::new();
    for example in examples {
        for file in fs::read_dir(repository("docs/examples").join(example))
            .unwrap()
            .flatten()
        {
            fixture.write(
                &format!("{example}/{}", file.file_name().display()),
                fs::read(file.path()).unwrap(),
            );
        }
    }
    fixture
}

fn cmake(fixture: &Fixture, folder: &str, variable: &str, drop_in: &str) {
    let setting = format!("-D{variable}={}", program(drop_in).display());
    Run::of(
        fixture
            .command("cmake")
            .args(["-G", "Ninja", "-S", folder, "-B", "build", &setting]),
    )
    .quiet();
}

/// Builds twice, changes a header, and checks that only the shader which uses it is compiled again.
#[track_caller]
fn check_rebuilds(fixture: &Fixture, header: &str, output: &str) {
    let compiles = || {
        let before = fixture.server.stats().requests;
        Run::of(fixture.command("ninja").args(["-C", "build"])).ok();
        fixture.server.stats().requests - before
    };
    assert_eq!([compiles(), compiles()], [2, 0]);
    let before = fixture.read(output);
    let time = |name| {
        fs::metadata(fixture.path(name))
            .unwrap()
            .modified()
            .unwrap()
    };
    let changed = fixture.text(header).replace("2.2", "2.4");
    // File times are coarse, so the header may need several writes to become newer than the output.
    wait_until("the header is newer", || {
        fixture.write(header, &changed);
        (time(header) > time(output)).then_some(())
    });
    assert_eq!(compiles(), 1);
    assert_ne!(fixture.read(output), before);
}

#[test]
fn cmake_with_glslc() {
    let fixture = project(&["glslc"]);
    cmake(&fixture, "glslc", "Vulkan_GLSLC_EXECUTABLE", "spvc-glslc");
    check_rebuilds(&fixture, "glslc/colour.glsl", "build/triangle.frag.spv");
}

#[test]
fn cmake_with_glslang() {
    let fixture = project(&["glslang"]);
    cmake(
        &fixture,
        "glslang",
        "Vulkan_GLSLANG_VALIDATOR_EXECUTABLE",
        "spvc-glslang",
    );
    check_rebuilds(&fixture, "glslang/colour.glsl", "build/triangle.frag.h");
}

#[test]
fn meson_with_glslang() {
    let fixture = project(&["glslang"]);
    Run::of(fixture.command("meson").args([
        "setup",
        "build",
        "glslang",
        "--native-file",
        "glslang/spvc.ini",
    ]))
    .ok();
    check_rebuilds(&fixture, "glslang/colour.glsl", "build/triangle.frag.h");
}

#[test]
fn cmake_with_slangc() {
    let fixture = project(&["slang"]);
    cmake(&fixture, "slang", "SLANGC_EXECUTABLE", "spvc-slangc");
    check_rebuilds(&fixture, "slang/colour.slang", "build/shade.spv");
}
