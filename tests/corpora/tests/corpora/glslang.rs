//! Compares `spvc-glslang` with the real `glslang`.

use spvc_harness::{Run, corpora, tool};

use crate::{
    fixture::{Fixture, slice},
    twice::{run_both, same_effects},
};

#[rustfmt::skip]
const FILES: &[(&str, &str)] = &[
    ("ok.comp", "#version 450\nlayout(binding = 0) buffer B { int x; };\nvoid main() { x = 1; }\n"),
    ("ok.vert.glsl", "#version 310 es\nvoid main() { gl_Position = vec4(1); }\n"),
    ("bad.comp", "#version 450\nvoid main() {\nint a = b; }\n"),
    ("warns.comp", "#version 450\n#extension GL_none : warn\nvoid main() {}\n"),
    ("no_main.comp", "#version 450\n"),
    ("no_version.glsl", "layout(binding = 0) buffer B { int x; };\nvoid main() { x = __VERSION__; }"),
    ("limits.frag", "#version 450\nlayout(location = 0) out ivec4 o;\n\
        void main() { o = ivec4(gl_MaxDrawBuffers, gl_MaxVertexAttribs, gl_MaxTextureImageUnits, gl_MaxVaryingVectors); }"),
    ("macros.comp", "#version 450\nlayout(binding = 0) buffer B { int x; };\nvoid main() {\n#ifdef A\nx = A + 1;\n#endif\n}"),
    ("long.comp", "#version 450\nlayout(binding = 0) buffer B { int64_t x; };\nvoid main() { x = N; }"),
    ("clock.comp", "#version 450\n#extension GL_EXT_shader_realtime_clock : require\n\
        layout(binding = 0) buffer B { uvec2 x; };\nvoid main() { x = clockRealtime2x32EXT(); }"),
    ("push.comp", "#version 450\nlayout(push_constant) uniform P { int x; };\nvoid main() {}"),
    ("loose.frag", "#version 450\nuniform sampler2D both; uniform texture2D picture; uniform sampler how;\n\
        layout(rgba8) uniform image2D target; uniform U { vec4 u; }; layout(set = 1, binding = 2) buffer S { vec4 s; };\n\
        in vec2 at; out vec4 colour;\nvoid main() {\n\
        colour = texture(both, at) + texture(sampler2D(picture, how), at) + imageLoad(target, ivec2(0)) + min(u, s); }"),
    ("unasked.comp", "#version 450\n#include \"in/a.h\"\nvoid main() {}"),
    ("line.comp", "#version 450\n#extension GL_GOOGLE_cpp_style_line_directive : enable\n#line 5 \"x\"\nvoid main() {}"),
    ("arb.comp", "#version 450\n#extension GL_ARB_shading_language_include : require\n#include \"lib/c.h\"\nvoid main() {}"),
    ("includes.comp", "#version 450\n#extension GL_GOOGLE_include_directive : require\n#include \"in/a.h\"\n#include <c.h>\n\
        #if 0\n#include \"lib/dead.h\"\n#endif\nlayout(binding = 0) buffer B { int x; };\nvoid main() { x = B_ + C + TOP; }"),
    ("in/a.h", "#ifndef A_H\n#define A_H\n#include \"../in/deep\\b.h\"\n#endif\n"),
    ("in/deep/b.h", "#define B_ 2\n#include \"top.h\"\n"),
    ("top.h", "#define TOP 100\n"),
    ("lib/c.h", "#define C 30\n"),
    ("lib/dead.h", ""),
    // `shared.h` finds the `which.h` of whichever folder it was included from.
    ("ways.comp", "#version 450\n#extension GL_GOOGLE_include_directive : require\nlayout(binding = 0) buffer B { int x; };\n\
        void main() {\n#include \"one/way.h\"\n#include \"two/way.h\"\n}"),
    ("one/way.h", "#include <shared.h>\n"), ("two/way.h", "#include <shared.h>\n"),
    // Only the server's preprocessor finds this directive.
    ("hidden.comp", "#version 450\n#extension GL_GOOGLE_include_directive : require\nlayout(binding = 0) buffer B { int x; };\n\
        void main() {\n#include \"one/hidden.h\"\n}"),
    ("one/hidden.h", "#include <commented.h>\n"), ("lib/commented.h", "#include /* é */ \"which.h\"\n"),
    ("one/which.h", "x += 1;\n"), ("two/which.h", "x *= 2;\n"), ("lib/shared.h", "#include \"which.h\"\n"),
];

#[track_caller]
fn same_as_glslang(code: i32, command_lines: &[&str]) {
    let (fixture, real) = (Fixture::new(), tool("shaderc/bin/glslang"));
    for line in command_lines {
        // A `~` is a space inside a word.
        let words = Vec::from_iter(line.split(' ').map(|it| it.replace('~', " ")));
        let words = Vec::from_iter(words.iter().map(String::as_str));
        assert_eq!(
            same_effects(&fixture, ("spvc-glslang", &real), FILES, &words).code,
            Some(code),
            "{line}"
        );
    }
}

#[test]
fn outputs_have_the_same_names_and_contents() {
    same_as_glslang(
        0,
        &[
            "-v",
            "--version",
            "-dumpversion",
            "-V ok.comp",
            "-G ok.comp",
            "-V ok.vert.glsl limits.frag --depfile d",
            "-V -x -o out ok.comp",
            "--quiet -V --target-env vulkan1.3 --vn name --depfile d ok.comp -o out",
            "--target-env vulkan1.1 --target-env spirv1.4 ok.comp",
            "-V --target-env spirv1.6 ok.comp",
            "--target-env opengl ok.comp",
            "--client vulkan100 -l -C --spirv-val ok.comp",
            "--target-env vulkan1.2 -V100 ok.comp",
            "-V --stdin -S comp",
            "-V -g0 ok.comp",
            "-V -Os -Od ok.comp",
            "-V -Os ok.comp",
            "-V warns.comp",
            "-V clock.comp",
        ],
    );
}

#[test]
fn options_give_the_same_words() {
    same_as_glslang(
        0,
        &[
            "-V --target-env spirv1.6 --glsl-version 460 -S comp no_version.glsl",
            "-V --glsl-version 460 ok.comp",
            "-V -e other --source-entrypoint main ok.comp",
            "-V -e start ok.comp",
            "-V -DA macros.comp",
            "-V -DA=4 macros.comp",
            "-V -DA=4 -UA macros.comp",
            "-V -UA --D A=5 macros.comp",
            "-V -P#extension~GL_ARB_gpu_shader_int64~:~require -DN=3 long.comp",
            "-V --amb --aml --nan-clamp loose.frag",
            "-V --auto-map-bindings --AML --ssb 10 --stb frag 20 --sib 30 --sub vert 40 --scsb 50 --shift-ssbo-binding 60 1 70 0 loose.frag",
        ],
    );
}

#[test]
fn includes_are_found_and_listed_in_the_same_way() {
    same_as_glslang(
        0,
        &[
            "-V -Ilib includes.comp --depfile d",
            "-V -I./lib/ ./includes.comp --depfile d -o out",
            "-V -Ilib ways.comp",
            "-V -Ilib -Itwo hidden.comp --depfile d",
            "-V line.comp",
            "-V arb.comp --depfile d",
        ],
    );
}

#[test]
fn failures_have_the_same_status() {
    same_as_glslang(
        1,
        &[
            "-V missing.comp",
            "-V --no-such-option ok.comp",
            "-V --target-env vulkan9 ok.comp",
            "-V -o",
        ],
    );
    same_as_glslang(
        2,
        &[
            "-V bad.comp --depfile d",
            "-V unasked.comp",
            "-V includes.comp",
            "-G push.comp",
            "-V long.comp -DN=1",
            "-V ok.vert.glsl bad.comp",
        ],
    );
    same_as_glslang(3, &["-V no_main.comp"]);
}

#[test]
fn messages_start_with_the_same_lines() {
    let (fixture, real) = (Fixture::new(), tool("shaderc/bin/glslang"));
    for line in [
        "-V ok.comp",
        "-V --quiet ok.comp",
        "-V warns.comp",
        "-V -w warns.comp",
        "-V -s bad.comp",
        "-V bad.comp",
        "-V no_main.comp",
    ] {
        let both = run_both(
            &fixture,
            ("spvc-glslang", &real),
            FILES,
            &Vec::from_iter(line.split(' ')),
        );
        let [ours, theirs] =
            both.map(|it| Vec::from_iter(it.1.lines().take(2).map(|it| it.trim().to_owned())));
        assert_eq!(ours, theirs, "{line}");
    }
}

#[test]
fn what_is_not_supported_is_an_error() {
    let fixture = Fixture::new();
    fixture.write("a.comp", FILES[0].1);
    for (words, complaint) in [
        ("-V -R a.comp", "-R: unsupported"),
        ("-V --hlsl-iomap a.comp", "--hlsl-iomap: unsupported"),
        ("-V -I lib a.comp", "must immediately follow"),
        ("a.comp", "give -V or -G"),
        ("-V a.comp limits.conf", "limits is not supported"),
        ("-V a.comp -o a.comp", "is an input"),
        ("-V a.comp a.comp", "would be written twice"),
    ] {
        fixture.run("spvc-glslang", words).exits(1, complaint);
    }
    fixture
        .run("spvc-glslang", "-V -Pfloat a.comp")
        .exits(2, "a preamble takes only");
    assert!(!fixture.path("comp.spv").exists());
}

#[test]
fn hlsl_has_its_entry_point_renamed() {
    let fixture = Fixture::new();
    fixture.write("a.txt", "float4 shade() : SV_Target { return 1; }");
    fixture
        .run(
            "spvc-glslang",
            "-V -D -S frag -e main --sep shade --quiet a.txt",
        )
        .quiet();
    assert!(
        fixture
            .spvc_client("disassemble frag.spv")
            .text()
            .contains("OpEntryPoint Fragment %main \"main\"")
    );
}

#[test]
fn arguments_may_be_in_a_file() {
    let fixture = Fixture::new();
    fixture.write("a b.comp", FILES[0].1);
    fixture.write("outer", "\u{feff}-V --quiet\r\n@inner\r\n");
    fixture.write("inner", "\"a b.comp\" -o 'é.spv'");
    fixture.run("spvc-glslang", "@outer").quiet();
    assert!(fixture.path("é.spv").exists());
    fixture
        .run("spvc-glslang", "@outer -o inner")
        .exits(1, "is an input");
    fixture.write("inner", "@outer");
    fixture
        .run("spvc-glslang", "@outer")
        .exits(1, "does it name itself?");
}

#[test]
fn other_projects_get_the_same_words_and_depfiles() {
    let (fixture, jobs) = (Fixture::new(), corpora::glslang::jobs().unwrap());
    assert!(jobs.len() >= 30);
    let (jobs, real, mut mended) = (slice(jobs, 2), tool("shaderc/bin/glslang"), 0);
    for job in &jobs {
        let words =
            Vec::from_iter(
                job.iter()
                    .map(String::as_str)
                    .chain(["-o", "out", "--depfile", "d"]),
            );
        let [(mut ours, messages), (mut theirs, _)] =
            run_both(&fixture, ("spvc-glslang", &real), &[], &words);
        assert_eq!(ours.code, Some(0), "{job:?}: {messages}");
        if ours != theirs {
            // That is allowed only where glslang's module is one that the newest validator refuses.
            let binary = Vec::from_iter(job.iter().filter(|it| *it != "-x"));
            Run::of(
                fixture
                    .command(&real)
                    .args(binary)
                    .args(["-o", "theirs.spv"]),
            )
            .ok();
            let mut validate = fixture.command(tool("shaderc/bin/spirv-val"));
            let verdict = Run::of(validate.args([
                "--target-env",
                "vulkan1.3",
                "--scalar-block-layout",
                "theirs.spv",
            ]));
            assert_eq!(verdict.code, Some(1), "{job:?} has other words");
            assert!(
                ours.files.remove("out").is_some()
                    && theirs.files.remove("out").is_some()
                    && ours == theirs,
                "{job:?}"
            );
            mended += 1;
        }
    }
    println!(
        "Mesa, vkBasalt and vkcube: {} have glslang's words and depfiles, but for {mended} invalid modules that are mended",
        jobs.len()
    );
}
