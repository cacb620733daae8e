//! Our preprocessor agrees with glslc's, through the real programs. tests/preprocessor compares
//! the two on generated sources.

use std::os::unix::fs::symlink;

use spvc_harness::{Run, corpora::llama, program, words};

use crate::fixture::{Fixture, slice};

const START: &str = "layout(binding = 0) buffer B { int v; };\nvoid main() {\n";
const EITHER: &str = "v = 1;\n#else\nv = 2;\n#endif";

/// The constant that the module stores last.
#[track_caller]
fn value(fixture: &Fixture, arguments: &str) -> String {
    let text = fixture
        .spvc_glslc(&format!("-w -S -o - {arguments}"))
        .text();
    let store = text.lines().rfind(|line| line.contains("OpStore")).unwrap();
    store.rsplit("%int_").next().unwrap().into()
}

fn shader(version: &str, body: &str) -> String {
    format!("#version {version}\n{START}{body}\n}}\n")
}

/// Checks that both programs accept the source or both refuse it, that their first messages name the
/// same place, and that their modules are equal.
#[track_caller]
fn assert_as_glslc(fixture: &Fixture, name: &str, compiles: bool) {
    let arguments = format!("-c -o - {name}");
    let theirs = Run::of(fixture.real_glslc().args(arguments.split(' ')));
    let ours = fixture.spvc_glslc(&arguments);
    let outcome = |run: &Run| {
        let place = run.stderr.split(": ").next().map(String::from);
        let module: Vec<_> = words(&run.bytes).into_iter().skip(5).collect();
        (run.code == Some(0), place, module)
    };
    let source = String::from_utf8_lossy(&fixture.read(name)).into_owned();
    let report = format!("{source}\nglslc: {}\nours: {}", theirs.stderr, ours.stderr);
    assert!(outcome(&ours) == outcome(&theirs), "{report}");
    assert_eq!(ours.code == Some(0), compiles, "{report}");
}

#[test]
fn comments_continue_and_file_counts_as_in_glslang() {
    let fixture = Fixture::new();
    let pack = "#extension GL_ARB_shading_language_420pack : enable\n";
    let comment = "out int v;\nvoid main() { v = 1; // a comment \\\nv = 2;\n}";
    for (extension, expected) in [(pack, "1"), ("", "2")] {
        fixture.write("a.frag", format!("#version 400\n{extension}{comment}"));
        assert_eq!(value(&fixture, "-fauto-map-locations a.frag"), expected);
        fixture
            .spvc_glslc("-Werror -fauto-map-locations a.frag")
            .exits(1, "line continuation");
    }
    let numbered = format!("#line 10 5\n#if __FILE__ == 5\n{EITHER}");
    fixture.write("a.comp", shader("450", &numbered));
    assert_eq!(value(&fixture, "a.comp"), "1");
}

#[test]
fn a_pragma_sets_the_stage_for_the_lines_above_it_too() {
    let fixture = Fixture::new();
    let body = format!("#ifdef GL_COMPUTE_SHADER\n{EITHER}\n#pragma shader_stage(compute)");
    for name in ["a.glsl", "a.frag", "a.comp"] {
        fixture.write(name, shader("450", &body));
        assert_eq!(value(&fixture, name), "1");
    }
    assert_eq!(value(&fixture, "-fshader-stage=frag a.glsl"), "2");

    let both = |other| shader("450", &format!("{body}\n#pragma shader_stage({other})"));
    fixture.write("a.glsl", both("comp"));
    assert_eq!(value(&fixture, "a.glsl"), "1");
    fixture.write("a.glsl", both("vertex"));
    fixture.spvc_glslc("a.glsl").exits(1, "conflicting stages");
    assert_eq!(value(&fixture, "-fshader-stage=comp a.glsl"), "1");

    for stage in ["", "vertex fragment", "Vertex"] {
        fixture.write(
            "a.comp",
            shader("450", &format!("#pragma shader_stage({stage})")),
        );
        fixture
            .spvc_glslc("a.comp")
            .exits(1, "a.comp:4: error: '#pragma' : invalid stage");
    }

    // The file name implies a stage that this version does not have.
    let old = "#version 400\n#ifndef VULKAN\n#error\n#endif\nvoid main() {}";
    fixture.write(
        "a.comp",
        old.replace("#ifndef", "#pragma shader_stage(vertex)\n#ifndef"),
    );
    fixture.spvc_glslc("a.comp").quiet();

    // Only the other stage needs the header that is missing.
    let vertex_only =
        "#pragma shader_stage(compute)\n#ifdef GL_VERTEX_SHADER\n#include \"none\"\n#endif\nv = 3;";
    fixture.write("a.glsl", shader("450", vertex_only));
    assert_eq!(value(&fixture, "a.glsl"), "3");
}

#[test]
fn pragma_once_knows_a_file_by_what_it_is_and_not_by_its_text() {
    let fixture = Fixture::new();
    for (folder, number) in [("left", 1), ("right", 2)] {
        fixture.write(
            &format!("{folder}/all.h"),
            "#pragma once\n#include \"set.h\"\n",
        );
        fixture.write(&format!("{folder}/set.h"), format!("v = {number};"));
    }
    symlink("left", fixture.path("link")).unwrap();
    let absolute = fixture.path("left/all.h").display().to_string();
    for (second, expected) in [
        ("right/all.h", "2"),
        ("left/all.h", "3"),
        ("right/../left/all.h", "3"),
        ("link/all.h", "3"),
        (&absolute, "3"),
    ] {
        let body = format!("#include \"left/all.h\"\nv = 3;\n#include \"{second}\"");
        fixture.write("a.comp", shader("450", &body));
        assert_eq!(value(&fixture, "a.comp"), expected, "{second}");
    }
    fixture.write(
        "a.comp",
        shader("450", "#pragma once\n#include \"a.comp\"\nv = 4;"),
    );
    assert_eq!(value(&fixture, "./a.comp"), "4");
}

#[test]
fn verdicts_places_and_modules_are_those_of_glslc() {
    let fixture = Fixture::new();
    fixture.write(
        "file.h",
        "v += __FILE__ + __LINE__;\n#line 70 7\nv += __FILE__;",
    );
    fixture.write(
        "guarded.h",
        "#ifndef G\n#define G\nv += 1; // c \\\nv += 2;\n#endif\n",
    );
    fixture.write("opens.h", "#if 0\n");
    fixture.write("ends.h", "v += 1; // c \\\n");
    fixture.write("call.h", "#define F(a, b) a - b\nv = F(1,");
    fixture.write("a  b.h", "v = 5;");
    let subtract = "#define F(a, b) a - b\nv = F(1,\n#if 1\n2\n#endif\n);";
    let print = "#extension GL_EXT_debug_printf : enable\n#define S(x) #x\n#define T(x) S(x)\ndebugPrintfEXT(T(__FILE__));";
    for (version, body, compiles) in [
        ("310 es", "#if TYPO\n#endif", false),
        ("310 es", "#if defined TYPO && TYPO\n#endif", true),
        ("310 es", "#define UNUSED(a, b) a##b", false),
        ("450", "#if 1u\n#endif", false),
        ("450", "#define D defined X\n#if D\n#endif", false),
        ("450", "#define UNUSED 1ul", false),
        ("450", "#if 1\nv = int(2f);\n#endif", true),
        ("450", "#if 0\n09\n#endif", false),
        ("450", "#define A+1\n#ifdef A\nv = 1;\n#endif", true),
        ("450", subtract, false),
        (
            "450",
            "#line 20 3\n#include \"file.h\"\nv += __FILE__ + __LINE__;",
            true,
        ),
        (
            "450",
            "#include \"guarded.h\"\n#include \"guarded.h\"\nv += __LINE__;",
            true,
        ),
        (
            "450",
            "// c \\\n\n#include \"opens.h\"\n#else\nv = __LINE__;\n#endif",
            true,
        ),
        ("450", "#include \"ends.h\"\nv += __LINE__;", true),
        ("450", "#include \"a  b.h\"", true),
        ("450", "// c \\\n\n#include \"a  b.h\"\nnothing;", false),
        ("450", print, true),
    ] {
        fixture.write("a.comp", shader(version, body));
        assert_as_glslc(&fixture, "a.comp", compiles);
    }
    // glslc blames the line after the header's last.
    fixture.write("a.comp", shader("450", "#include \"call.h\"\n2);"));
    fixture
        .spvc_glslc("a.comp")
        .exits(1, "call.h:2: error: 'macro expansion' : unexpected '#'");
}

#[test]
fn an_es_version_comes_first_whether_it_is_stated_or_forced() {
    let fixture = Fixture::new();
    for (version, option) in [("310 es", ""), ("450", "-std=310es")] {
        fixture.write("a.comp", format!("// c\n{}", shader(version, "")));
        fixture
            .spvc_glslc(&format!("{option} a.comp"))
            .exits(1, "must appear first");
    }
}

/// If our preprocessor passed a source on to glslang unreduced, each permutation would need its own
/// run.
#[test]
fn real_shaders_share_a_run_of_glslang_with_a_permutation_that_makes_no_difference() {
    let fixture = Fixture::new();
    for job in slice(llama::jobs().unwrap(), 120) {
        let runs = ["-DUNUSED=1", "-DUNUSED=2"].map(|define| {
            let mut command = fixture.command(program("spvc-glslc"));
            Run::of(command.args(job.arguments()).arg(define)).quiet();
            fixture.server.stats().front_end_runs
        });
        assert_eq!(runs[0], runs[1], "{}", job.name);
    }
}

#[test]
fn a_double_byte_character_never_swallows_a_line() {
    let fixture = Fixture::new();
    let hlsl = "RWStructuredBuffer<int> b;\n#define v b[0]\n[numthreads(1, 1, 1)] void main() {\n";
    let glsl = format!("#version 450\n{START}");
    // In Shift-JIS, GBK and Big5, these are characters whose second byte is a backslash.
    for character in [b"\x95\x5c", b"\xd5\x5c", b"\xb3\x5c"] {
        for (name, start, end) in [("a.comp", &*glsl, "\n"), ("a.comp.hlsl", hlsl, "\r\n")] {
            let write = |before: &str, after: &str| {
                let after = format!("{end}{after}{end}}}");
                let parts = [
                    start.as_bytes(),
                    before.as_bytes(),
                    character,
                    after.as_bytes(),
                ];
                fixture.write(name, parts.concat());
            };
            write("v = 1; // ", "v = 2;");
            let refusal = fixture.spvc_client(&format!("compile {name}"));
            assert!(refusal.stderr.contains("Shift-JIS"), "{refusal:?}");
            refusal.exits(1, &format!("{name}:4"));

            // These mean the same whether or not the byte is read as a backslash.
            for (before, after) in [
                ("// ", "// more\nv = 2;"),
                ("// ", "\nv = 2;"),
                ("/* ", "*/ v = 2;"),
            ] {
                write(before, after);
                assert_eq!(value(&fixture, &format!("-fshader-stage=comp {name}")), "2");
            }
        }
    }
    fixture.write(
        "a.comp",
        format!("{glsl}v = 1; // 表\nv = 2; // é\\\nv = 3;\n}}"),
    );
    assert_eq!(value(&fixture, "a.comp"), "2");
}
