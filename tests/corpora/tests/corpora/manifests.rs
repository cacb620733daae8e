//! Shaders in `spvc-client build`, and modules as C and Rust.

use std::process::Command;

use spvc_harness::Run;

use crate::fixture::Fixture;

const MANIFEST: &str = r#"
[[compile]]
sources = ["shaders/*.comp"]
include-dirs = ["include"]
defines = { BASE = 10, NAME = "<base.h>" }
permutations = { QUALITY = [0, 1, 2], SHADOWS = [true, false] }
output = "out/{name}.q{QUALITY}s{SHADOWS}.spv"

[[compile]]
sources = ["shaders/flat.comp"]
output = "out/{name}.h"

[[compile]]
sources = ["shaders/flat.comp"]
output = "out/flat.rs"
symbol = "{name}"
"#;

#[test]
fn permutations_expand_and_outputs_can_be_c_or_rust() {
    let fixture = Fixture::new();
    fixture.write("assets/spvc.toml", MANIFEST);
    fixture.write(
        "assets/include/base.h",
        format!(
            "//{}\nlayout(binding = 0) buffer B {{ int x; }};",
            "-".repeat(5000)
        ),
    );
    fixture.write("assets/shaders/flat.comp", "#version 450\nvoid main() {}");
    let lit = "#version 450\n#include NAME\nvoid main() {\n#ifdef SHADOWS\nx = BASE + QUALITY;\n#endif\n}";
    fixture.write("assets/shaders/lit.comp", lit);
    fixture
        .spvc_client("build assets/spvc.toml")
        .exits(0, "jobs: 14, hits: 9, misses: 5, failures: 0, written: 14");
    fixture
        .spvc_client("build assets/spvc.toml")
        .exits(0, "hits: 14, misses: 0, failures: 0, written: 0");
    assert!(
        fixture
            .spvc_client("disassemble assets/out/lit.comp.q2s1.spv")
            .text()
            .contains("%int_12")
    );
    assert!(
        !fixture
            .spvc_client("disassemble assets/out/lit.comp.q2s0.spv")
            .text()
            .contains("OpStore")
    );

    let c = "#include <stdio.h>\n#include \"assets/out/flat.comp.h\"\n\
             int main(void) { fwrite(flat_comp_spv, sizeof flat_comp_spv, 1, stdout); }";
    let rust = "include!(\"assets/out/flat.rs\");\nuse std::io::Write;\n\
                fn main() { for word in FLAT_COMP { std::io::stdout().write_all(&word.to_le_bytes()).unwrap() } }";
    for (compiler, file, text) in [("cc", "print.c", c), ("rustc", "print.rs", rust)] {
        fixture.write(file, text);
        // rustup needs the real home folder, so the compiler runs with this process's environment.
        let mut compile = Command::new(compiler);
        compile
            .args([file, "-o", "print"])
            .current_dir(fixture.path(""));
        Run::of(&mut compile).quiet();
        let printed = Run::of(&mut fixture.command(fixture.path("print"))).quiet();
        assert_eq!(printed, fixture.read("assets/out/flat.comp.q0s0.spv"));
    }

    fixture.write(
        "assets/shaders/lit.comp",
        lit.replace("BASE + QUALITY", "nothing"),
    );
    fixture
        .spvc_client("build assets/spvc.toml")
        .exits(1, "SHADOWS=1]");
}

#[test]
fn compile_writes_a_depfile() {
    let fixture = Fixture::new();
    fixture.write(
        "a.hlsl",
        "#include \"b.hlsli\"\n[numthreads(1, 1, 1)] void start() {}",
    );
    fixture.write("b.hlsli", "");
    fixture
        .spvc_client("compile a.hlsl --stage compute --entry start -Os -o out/a.h --depfile a.d")
        .quiet();
    assert_eq!(fixture.text("a.d"), "out/a.h: a.hlsl b.hlsli\n");
    assert!(
        fixture
            .text("out/a.h")
            .contains("uint32_t a_spv[] = {\n    0x07230203,")
    );
    fixture
        .spvc_client("compile a.hlsl")
        .exits(1, "stage is not known");
}
