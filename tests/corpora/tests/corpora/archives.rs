//! A whole build's archive and depfile.

use spvc_client::archive::Archive;
use spvc_harness::{Run, wait_until};

use crate::fixture::Fixture;

const MANIFEST: &str = r#"
archive = "out/all.spva"

[[compile]]
sources = ["shaders/*.comp"]
include-dirs = ["include"]
defines = { BASE = 10 }
permutations = { QUALITY = [0, 1, 2], SHADOWS = [true, false] }

[[compile]]
sources = ["fill.kir"]
targets = ["vulkan1.2", "opengl4.5"]
output = "out/{target}.spv"
"#;
const LIT: &str = "#version 450\n#include <base é.h>\nvoid main() {\n#ifdef SHADOWS\nx = BASE + QUALITY;\n#endif\n}";
const BASE: &str = "layout(binding = 0) buffer B { int x; };\n";

fn project() -> Fixture {
    let fixture = Fixture::new();
    fixture.write("assets/spvc.toml", MANIFEST);
    fixture.write("assets/shaders/lit.comp", LIT);
    fixture.write("assets/include/base é.h", BASE);
    fixture.write(
        "assets/fill.kir",
        "kernel fill(x: buffer<u32>) workgroup(1) { x[0] = 7 }",
    );
    fixture
}

#[test]
fn an_archive_has_every_permutation_and_each_module_once() {
    let fixture = project();
    fixture.spvc_client("build -q assets/spvc.toml").quiet();
    let bytes = fixture.read("assets/out/all.spva");
    let archive = Archive::read(&bytes).unwrap();
    let expected =
        fixture.module("assets/shaders/lit.comp -I assets/include -DBASE=10 -DQUALITY=2 -DSHADOWS");
    assert_eq!(
        archive
            .module("shaders/lit.comp", &["SHADOWS=1", "QUALITY=2"])
            .unwrap(),
        expected
    );
    // Without shadows, the quality makes no difference.
    archive.module("shaders/lit.comp", &["SHADOWS=0"]).unwrap();
    assert_eq!(
        (
            archive.entries().len(),
            bytes.windows(4).filter(|it| *it == &expected[..4]).count()
        ),
        (8, 6)
    );
    let for_opengl = archive
        .matching("fill.kir", &[])
        .find(|it| it.target == "opengl4.5")
        .unwrap();
    assert_eq!(for_opengl.module, fixture.read("assets/out/opengl4.5.spv"));
    assert_eq!(fixture.path("assets/out").read_dir().unwrap().count(), 3);

    let before = fixture.stamp("assets/out/all.spva");
    fixture.spvc_client("build -q ./assets/spvc.toml").quiet();
    fixture.write(
        "assets/shaders/lit.comp",
        LIT.replace("BASE + QUALITY", "1 / (QUALITY > 1 ? nothing : 1)"),
    );
    fixture
        .spvc_client("build -qk assets/spvc.toml --depfile d")
        .exits(1, "nothing");
    assert!(fixture.stamp("assets/out/all.spva") == before && !fixture.path("d").exists());
}

#[test]
fn an_archive_replaces_no_input_and_has_no_two_modules_under_one_name() {
    let fixture = project();
    fixture
        .spvc_client("build assets/spvc.toml --archive assets/fill.kir")
        .exits(2, "is an input");
    fixture
        .spvc_client("build assets/spvc.toml --depfile assets/out/all.spva")
        .exits(2, "written twice");
    fixture.write(
        "assets/spvc.toml",
        format!("{MANIFEST}[[compile]]\nsources = ['fill.kir']\ndebug-info = true"),
    );
    fixture
        .spvc_client("build assets/spvc.toml")
        .exits(1, "two modules of \"fill.kir\"");
}

#[test]
fn ninja_runs_a_build_again_when_an_include_changes() {
    let fixture = project();
    fixture
        .spvc_client("build -q assets/spvc.toml --depfile d")
        .quiet();
    assert_eq!(
        fixture.text("d"),
        "assets/out/all.spva assets/out/vulkan1.2.spv assets/out/opengl4.5.spv: \
         assets/fill.kir assets/include/base\\ é.h assets/shaders/lit.comp assets/spvc.toml\n"
    );
    let rule = "rule spvc\n  command = spvc-client build -q assets/spvc.toml --archive $out --depfile d --depfile-target $out\n  \
        depfile = d\n  restat = 1\nbuild all.spva: spvc\n";
    fixture.write("build.ninja", rule);
    let has_work = || {
        !Run::of(&mut fixture.command("ninja"))
            .text()
            .contains("no work to do")
    };
    assert!(has_work() && !has_work());
    let before = fixture.read("all.spva");
    // File times are coarse, so the header may need several writes to become newer than the output.
    wait_until("the header is newer", || {
        fixture.write("assets/include/base é.h", BASE.replace('0', "1"));
        has_work().then_some(())
    });
    assert_ne!(fixture.read("all.spva"), before);
}
