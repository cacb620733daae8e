//! Compares `spvc-slangc` with the real `slangc`.

use std::process::Command;

use spvc_harness::{Run, corpora::slang::slangc};

use crate::{fixture::Fixture, twice::same_effects};

#[rustfmt::skip]
const FILES: &[(&str, &str)] = &[
    ("two.slang", "struct U { float4x4 m; };\nConstantBuffer<U> u;\nTexture2D t : register(t1);\n\
        [shader(\"vertex\")] float4 corner(float4 p) : SV_Position { return mul(u.m, p); }\n\
        [shader(\"fragment\")] float4 shade() : SV_Target { return t.Load(0); }"),
    ("plain.hlsl", "RWStructuredBuffer<int> b;\n[numthreads(1, 1, 1)] void main() {\nfor (int i = 0; i < 2; i++) {}\nb[0] = i A + 1; }"),
    ("warns.slang", "RWStructuredBuffer<float> b;\n[shader(\"compute\")] [numthreads(1, 1, 1)] void main() { int i = b[0]; b[i] = 1; }"),
    ("generic.slang", "interface I { static int get(); }\nstruct S : I { static int get() { return 7; } }\nRWStructuredBuffer<int> b;\n\
        [shader(\"compute\")] [numthreads(1, 1, 1)] void main<T : I>() { b[0] = T.get(); }"),
    ("imports.slang", "import MODULE;\nimport \"whole.slang\";\n#include \"empty.h\"\n// import dead;\n#if 0\nimport dead;\n#endif\nRWStructuredBuffer<int> b;\n\
        [shader(\"compute\")] [numthreads(1, 1, 1)] void main() { b[0] = one() + part(); }"),
    ("lib/by-macro.slang", "public int one() { return 1; }"),
    ("whole.slang", "module whole;\n__include parts.first;"),
    ("parts/first.slang", "implementing whole;\npublic int part() { return 2; }"),
    ("unnamed.slang", "__include piece;\nRWStructuredBuffer<int> b;\n[shader(\"compute\")] [numthreads(1, 1, 1)] void main() { b[0] = piece(); }"),
    ("piece.slang", "implementing unnamed;\nint piece() { return 3; }"),
    ("slashes.fx", "#include \"lib\\by-macro.slang\"\nRWStructuredBuffer<int> b;\n[numthreads(1, 1, 1)] void main() { b[0] = one() + getStringHash(F); }"),
    ("plain.frag", "#version 450\nlayout(location = 0) out vec4 o;\nvoid main() { o = vec4(1); }"),
    ("dead.slang", "#error"),
    ("empty.h", ""),
    ("bad.slang", "[shader(\"compute\")] [numthreads(1, 1, 1)] void main() { a = 1; }"),
];

#[track_caller]
fn same_as_slangc(code: i32, command_lines: &[&str]) {
    let fixture = Fixture::new();
    for line in command_lines {
        // This slangc has no optimizer.
        let words = Vec::from_iter(["-O0"].into_iter().chain(line.split(' ')));
        assert_eq!(
            same_effects(&fixture, ("spvc-slangc", &slangc()), FILES, &words).code,
            Some(code),
            "{line}"
        );
    }
}

#[test]
fn entry_points_and_outputs_are_the_same() {
    same_as_slangc(
        0,
        &[
            "two.slang -target spirv -o a.spv",
            "two.slang -entry shade -o a.spv",
            "two.slang -target spirv -entry corner -stage vertex",
            "two.slang -target spirv -entry corner -entry shade -fvk-use-entrypoint-name -o a.spv",
            "-target spirv -lang slang -entry shade -o a.spv -- -",
            "unnamed.slang -o a.spv",
            "slashes.fx -stage compute -DF=__FILE__ -o a.spv",
            "plain.frag -entry main -o a.spv",
            "generic.slang -entry main -specialize S -o a.spv",
        ],
    );
}

#[test]
fn options_give_the_same_words() {
    same_as_slangc(
        0,
        &[
            "two.slang -profile spirv_1_4 -matrix-layout-column-major -target spirv -entry corner -o a.spv",
            "two.slang -matrix-layout-row-major -profile glsl_450 -fvk-invert-y -fvk-t-shift 8 0 -o a.spv",
            "plain.hlsl -stage compute -DA -o a.spv",
            "plain.hlsl -profile cs_6_0 -entry main -D A=*2 -o a.spv",
            "warns.slang -warnings-as-errors all -warnings-disable 30081 -o a.spv",
        ],
    );
}

#[test]
fn a_depfile_has_the_files_that_were_read() {
    let fixture = Fixture::new();
    FILES
        .iter()
        .for_each(|(name, text)| fixture.write(name, text));
    let [ours, theirs] = [spvc_harness::program("spvc-slangc"), slangc()].map(|program| {
        let words = "imports.slang -O0 -I lib -I. -DMODULE=by_macro -o a.spv -depfile d".split(' ');
        Run::of(fixture.command(program).args(words)).quiet();
        let mut names = Vec::from_iter(
            fixture
                .text("d")
                .replace("\\ ", "~")
                .split_whitespace()
                .map(String::from),
        );
        names.sort();
        (fixture.read("a.spv"), names)
    });
    assert_eq!(ours, theirs);
    assert_eq!(ours.1.len(), 6);
}

#[test]
fn a_compiled_module_is_imported() {
    let fixture = Fixture::new();
    fixture.write("m.slang", "module m;\npublic int seven() { return 7; }");
    Run::of(
        Command::new(slangc())
            .args(["m.slang", "-o", "m.slang-module"])
            .current_dir(fixture.path("")),
    )
    .quiet();
    std::fs::remove_file(fixture.path("m.slang")).unwrap();
    fixture.write("a.slang", "import m;\nRWStructuredBuffer<int> b;\n[shader(\"compute\")] [numthreads(1, 1, 1)] void main() { b[0] = seven(); }");
    assert!(
        fixture
            .run("spvc-slangc", "a.slang -target spirv-asm")
            .text()
            .contains("%int_7")
    );
}

#[test]
fn failures_have_the_same_status() {
    same_as_slangc(
        255,
        &[
            "bad.slang -o a.spv -depfile d",
            "missing.slang -o a.spv",
            "two.slang -entry none -o a.spv",
            "warns.slang -warnings-as-errors all -o a.spv",
        ],
    );
    same_as_slangc(
        1,
        &[
            "two.slang -no-such-option -o a.spv",
            "two.slang -target spirv -o",
            "two.slang -entry corner -o a.spv -entry shade -o b.spv",
        ],
    );
}

#[test]
fn what_is_not_supported_is_an_error() {
    let fixture = Fixture::new();
    fixture.write("a.slang", FILES[0].1);
    for (words, complaint) in [
        ("a.slang -target hlsl", "only SPIR-V"),
        (
            "a.slang -o a.spv -reflection-json a.json",
            "unsupported Slang option \"-reflection-json\"",
        ),
        ("a.slang b.slang -o a.spv", "one input file"),
        ("a.slang -target spirv -o a.slang", "is an input"),
    ] {
        fixture.run("spvc-slangc", words).exits(1, complaint);
    }
    assert_eq!(
        fixture.run("spvc-slangc", "-v"),
        Run::of(Command::new(slangc()).arg("-v"))
    );
}
