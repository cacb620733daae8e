//! Our preprocessor agrees with glslc's, through the real programs. tests/preprocessor compares
//! the two on generated sources.

use std::os::unix::fs::symlink;

use spvc_harness::{Run, corpora::llama, program, words};

use crate::desk::{Desk, slice};

const START: &str = "layout(binding = 0) buffer B { int v; };\nvoid main() {\n";
const EITHER: &str = "v = 1;\n#else\nv = 2;\n#endif";

/// The constant that the module stores last.
#[track_caller]
fn value(desk: &Desk, arguments: &str) -> String {
    let text = desk.spvc_glslc(&format!("-w -S -o - {arguments}")).text();
    let store = text.lines().rfind(|line| line.contains("OpStore")).unwrap();
    store.rsplit("%int_").next().unwrap().into()
}

fn shader(version: &str, body: &str) -> String {
    format!("#version {version}\n{START}{body}\n}}\n")
}

/// Both refuse it or neither does, with the same first message's place and the same module.
#[track_caller]
fn assert_as_glslc(desk: &Desk, name: &str, compiles: bool) {
    let arguments = format!("-c -o - {name}");
    let theirs = Run::of(desk.real_glslc().args(arguments.split(' ')));
    let ours = desk.spvc_glslc(&arguments);
    let outcome = |run: &Run| {
        let place = run.stderr.split(": ").next().map(String::from);
        let module: Vec<_> = words(&run.bytes).into_iter().skip(5).collect();
        (run.code == Some(0), place, module)
    };
    let source = String::from_utf8_lossy(&desk.read(name)).into_owned();
    let report = format!("{source}\nglslc: {}\nours: {}", theirs.stderr, ours.stderr);
    assert!(outcome(&ours) == outcome(&theirs), "{report}");
    assert_eq!(ours.code == Some(0), compiles, "{report}");
}

#[test]
fn comments_continue_and_file_counts_as_in_glslang() {
    let desk = Desk::new();
    let pack = "#extension GL_ARB_shading_language_420pack : enable\n";
    let comment = "out int v;\nvoid main() { v = 1; // a comment \\\nv = 2;\n}";
    for (extension, expected) in [(pack, "1"), ("", "2")] {
        desk.write("a.frag", format!("#version 400\n{extension}{comment}"));
        assert_eq!(value(&desk, "-fauto-map-locations a.frag"), expected);
        desk.spvc_glslc("-Werror -fauto-map-locations a.frag")
            .exits(1, "line continuation");
    }
    let numbered = format!("#line 10 5\n#if __FILE__ == 5\n{EITHER}");
    desk.write("a.comp", shader("450", &numbered));
    assert_eq!(value(&desk, "a.comp"), "1");
}

#[test]
fn a_pragma_sets_the_stage_for_the_lines_above_it_too() {
    let desk = Desk::new();
    let body = format!("#ifdef GL_COMPUTE_SHADER\n{EITHER}\n#pragma shader_stage(compute)");
    for name in ["a.glsl", "a.frag", "a.comp"] {
        desk.write(name, shader("450", &body));
        assert_eq!(value(&desk, name), "1");
    }
    assert_eq!(value(&desk, "-fshader-stage=frag a.glsl"), "2");

    let both = |other| shader("450", &format!("{body}\n#pragma shader_stage({other})"));
    desk.write("a.glsl", both("comp"));
    assert_eq!(value(&desk, "a.glsl"), "1");
    desk.write("a.glsl", both("vertex"));
    desk.spvc_glslc("a.glsl").exits(1, "conflicting stages");
    assert_eq!(value(&desk, "-fshader-stage=comp a.glsl"), "1");

    for stage in ["", "vertex fragment", "Vertex"] {
        desk.write(
            "a.comp",
            shader("450", &format!("#pragma shader_stage({stage})")),
        );
        desk.spvc_glslc("a.comp")
            .exits(1, "a.comp:4: error: '#pragma' : invalid stage");
    }

    // The name's stage is one that this version does not have.
    let old = "#version 400\n#ifndef VULKAN\n#error\n#endif\nvoid main() {}";
    desk.write(
        "a.comp",
        old.replace("#ifndef", "#pragma shader_stage(vertex)\n#ifndef"),
    );
    desk.spvc_glslc("a.comp").quiet();

    // Only the other stage needs the header that is missing.
    let vertex_only =
        "#pragma shader_stage(compute)\n#ifdef GL_VERTEX_SHADER\n#include \"none\"\n#endif\nv = 3;";
    desk.write("a.glsl", shader("450", vertex_only));
    assert_eq!(value(&desk, "a.glsl"), "3");
}

#[test]
fn pragma_once_knows_a_file_by_what_it_is_and_not_by_its_text() {
    let desk = Desk::new();
    for (folder, number) in [("left", 1), ("right", 2)] {
        desk.write(
            &format!("{folder}/all.h"),
            "#pragma once\n#include \"set.h\"\n",
        );
        desk.write(&format!("{folder}/set.h"), format!("v = {number};"));
    }
    symlink("left", desk.path("link")).unwrap();
    let absolute = desk.path("left/all.h").display().to_string();
    for (second, expected) in [
        ("right/all.h", "2"),
        ("left/all.h", "3"),
        ("right/../left/all.h", "3"),
        ("link/all.h", "3"),
        (&absolute, "3"),
    ] {
        let body = format!("#include \"left/all.h\"\nv = 3;\n#include \"{second}\"");
        desk.write("a.comp", shader("450", &body));
        assert_eq!(value(&desk, "a.comp"), expected, "{second}");
    }
    desk.write(
        "a.comp",
        shader("450", "#pragma once\n#include \"a.comp\"\nv = 4;"),
    );
    assert_eq!(value(&desk, "./a.comp"), "4");
}

#[test]
fn verdicts_places_and_modules_are_those_of_glslc() {
    let desk = Desk::new();
    desk.write(
        "file.h",
        "v += __FILE__ + __LINE__;\n#line 70 7\nv += __FILE__;",
    );
    desk.write(
        "guarded.h",
        "#ifndef G\n#define G\nv += 1; // c \\\nv += 2;\n#endif\n",
    );
    desk.write("opens.h", "#if 0\n");
    desk.write("ends.h", "v += 1; // c \\\n");
    desk.write("call.h", "#define F(a, b) a - b\nv = F(1,");
    desk.write("a  b.h", "v = 5;");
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
        desk.write("a.comp", shader(version, body));
        assert_as_glslc(&desk, "a.comp", compiles);
    }
    // glslc blames the line after the header's last.
    desk.write("a.comp", shader("450", "#include \"call.h\"\n2);"));
    desk.spvc_glslc("a.comp")
        .exits(1, "call.h:2: error: 'macro expansion' : unexpected '#'");
}

#[test]
fn an_es_version_comes_first_whether_it_is_stated_or_forced() {
    let desk = Desk::new();
    for (version, option) in [("310 es", ""), ("450", "-std=310es")] {
        desk.write("a.comp", format!("// c\n{}", shader(version, "")));
        desk.spvc_glslc(&format!("{option} a.comp"))
            .exits(1, "must appear first");
    }
}

/// A source that is left to glslang would take one run for each.
#[test]
fn real_shaders_share_a_run_of_glslang_with_a_permutation_that_makes_no_difference() {
    let desk = Desk::new();
    for job in slice(llama::jobs().unwrap(), 120) {
        let runs = ["-DUNUSED=1", "-DUNUSED=2"].map(|define| {
            let mut command = desk.command(program("spvc-glslc"));
            Run::of(command.args(job.arguments()).arg(define)).quiet();
            desk.server.stats().front_end_runs
        });
        assert_eq!(runs[0], runs[1], "{}", job.name);
    }
}

#[test]
fn a_double_byte_character_never_swallows_a_line() {
    let desk = Desk::new();
    let hlsl = "RWStructuredBuffer<int> b;\n#define v b[0]\n[numthreads(1, 1, 1)] void main() {\n";
    let glsl = format!("#version 450\n{START}");
    // In Shift-JIS, GBK and Big5.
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
                desk.write(name, parts.concat());
            };
            write("v = 1; // ", "v = 2;");
            let refusal = desk.spvc_client(&format!("compile {name}"));
            assert!(refusal.stderr.contains("Shift-JIS"), "{refusal:?}");
            refusal.exits(1, &format!("{name}:4"));

            // These mean the same either way.
            for (before, after) in [
                ("// ", "// more\nv = 2;"),
                ("// ", "\nv = 2;"),
                ("/* ", "*/ v = 2;"),
            ] {
                write(before, after);
                assert_eq!(value(&desk, &format!("-fshader-stage=comp {name}")), "2");
            }
        }
    }
    desk.write(
        "a.comp",
        format!("{glsl}v = 1; // 表\nv = 2; // é\\\nv = 3;\n}}"),
    );
    assert_eq!(value(&desk, "a.comp"), "2");
}
