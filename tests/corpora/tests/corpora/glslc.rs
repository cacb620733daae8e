//! Compares `spvc-glslc` with the real `glslc`.

use std::{collections::BTreeMap, fs, process::Command};

use spvc_harness::{Run, program};

use crate::fixture::Fixture;

const FILES: [(&str, &str); 17] = [
    ("ok.comp", "#version 450\nvoid main() {}\n"),
    (
        "bad.comp",
        "#version 450\n#include \"in/bad.h\"\nvoid main() { int a = b; }\n",
    ),
    ("in/bad.h", "\n// c\nint f() { return c; }\n"),
    (
        "warns.comp",
        "#version 450\n\n#extension GL_none : warn\nvoid main() {}\n",
    ),
    (
        "needs.comp",
        "#version 450\n#extension GL_none : require\nvoid main() {}\n",
    ),
    ("no_main.comp", "#version 450\n"),
    (
        "no_version.vert",
        "void main() { gl_Position = vec4(__VERSION__); }",
    ),
    ("stageless.glsl", "#version 450\nvoid main() {}\n"),
    (
        "pragma.frag",
        "#version 310 es\n#pragma shader_stage(vertex)\nvoid main() {}\n",
    ),
    (
        "in/a.comp",
        "#version 450\n#include <a.h>\nlayout(binding = 0) buffer B { int x; };\nvoid main() { x = A; }\n",
    ),
    ("in/a.h", "#ifndef A\n#define A __LINE__\n#endif\n"),
    (
        "macros.comp",
        "#version 460\nlayout(binding = 0) buffer B { int x; };\nvoid main() {\n\
         #if defined(GL_EXT_shader_16bit_storage) && VULKAN >= 100 && !defined GL_ES\nx = 1;\n\
         #if GL_COMPUTE_SHADER && GL_core_profile\nx = 2;\n#endif\n#elif GL_SPIRV\nx = 3;\n#endif\n}\n",
    ),
    (
        "scalar.comp",
        "#version 450\n#extension GL_EXT_scalar_block_layout : require\n\
         layout(scalar, binding = 0) buffer B { vec3 v[]; };\n\
         void main() { v[1] = clamp(min(v[0], v[2]), v[3], max(v[4], v[5])); }\n",
    ),
    (
        "loose.frag",
        "#version 450\nuniform sampler2D both; uniform texture2D picture; uniform sampler how;\n\
         layout(rgba8) uniform image2D target; uniform U { vec4 u; }; buffer S { vec4 s; };\n\
         layout(binding = 70) uniform Unused { int unused; };\nin vec2 at; out vec4 colour;\nvoid main() {\n\
         colour = texture(both, at) + texture(sampler2D(picture, how), at) + imageLoad(target, ivec2(0)) + u + s; }\n",
    ),
    (
        "two.hlsl",
        "Texture2D picture : register(t1); SamplerState how : register(s2); RWBuffer<float> out_ : register(u3);\n\
         cbuffer C : register(b4) { float4 c; };\nfloat4 corner(float4 at : POSITION) : SV_Position { return at; }\n\
         float4 shade(float2 at : TEXCOORD) : SV_Target { out_[0] = 1; return picture.Sample(how, at) * c; }\n",
    ),
    (
        "ray.rgen",
        "#version 460\n#extension GL_EXT_ray_tracing : require\nvoid main() {}\n",
    ),
    (
        "error.comp",
        "#version 450\n#include \"missing.h\"\nvoid main() {}\n",
    ),
];

/// Runs a command, and gives its exit status, its messages and the files that it wrote. The generator's
/// number is removed from each module, since it differs between the two programs.
fn observe(
    fixture: &Fixture,
    mut command: Command,
    words: &str,
) -> (Option<i32>, String, BTreeMap<String, String>) {
    FILES
        .iter()
        .for_each(|(name, text)| fixture.write(&format!("work/{name}"), text));
    let run = Run::of(
        command
            .args(words.split_whitespace())
            .current_dir(fixture.path("work")),
    );
    let anonymous = |mut bytes: Vec<u8>| {
        if bytes.starts_with(&[3, 2, 0x23, 7]) {
            bytes[8..12].fill(0);
        }
        let text = String::from_utf8_lossy(&bytes).replace("0x000d000b", "0x0008000b");
        text.replace(
            "Google Shaderc over Glslang",
            "Khronos Glslang Reference Front End",
        )
    };
    let mut files = BTreeMap::from([("-".into(), anonymous(run.bytes))]);
    for entry in fs::read_dir(fixture.path("work")).unwrap().flatten() {
        let name = entry.file_name().into_string().unwrap();
        if name != "in" && FILES.iter().all(|file| file.0 != name) {
            files.insert(name, anonymous(fs::read(entry.path()).unwrap()));
        }
    }
    fs::remove_dir_all(fixture.path("work")).unwrap();
    (run.code, run.stderr, files)
}

#[track_caller]
fn same_as_glslc(code: i32, command_lines: &[&str]) {
    let fixture = Fixture::new();
    for words in command_lines {
        let ours = observe(&fixture, fixture.command(program("spvc-glslc")), words);
        assert_eq!(
            ours,
            observe(&fixture, fixture.real_glslc(), words),
            "{words}"
        );
        assert_eq!(ours.0, Some(code), "{words}");
    }
}

#[test]
fn outputs_have_the_same_names_and_contents() {
    same_as_glslc(
        0,
        &[
            "ok.comp",
            "-c ok.comp pragma.frag -fshader-stage=frag stageless.glsl",
            "-S -Iin in/a.comp",
            "-I in -DA=7 -DC in/a.comp -mfmt=c -o -",
            "-c -mfmt=num ok.comp --target-env=vulkan1.3",
            "-c -MD -I in in/a.comp",
            "-MD -MF rule -MT target -I in in/a.comp -o out",
            "-M -I in in/a.comp",
            "-S macros.comp",
            "-S macros.comp --target-env=opengl",
            "-S -std=450core no_version.vert",
            "-S --target-env=vulkan1.1 --target-spv=spv1.4 ray.rgen",
        ],
    );
}

#[test]
fn options_change_the_module_in_the_same_way() {
    let bases = "-fsampler-binding-base 10 -ftexture-binding-base frag 20 -fimage-binding-base 30 \
                 -fubo-binding-base 40 -fssbo-binding-base 50 -fuav-binding-base 60 -fubo-binding-base vert 1";
    same_as_glslc(
        0,
        &[
            "-S scalar.comp -fnan-clamp",
            "-S scalar.comp -Os",
            "-S loose.frag -fauto-bind-uniforms -fauto-map-locations -O",
            "-S loose.frag -fauto-bind-uniforms -fauto-map-locations -O -fpreserve-bindings",
            &format!("-S loose.frag -fauto-bind-uniforms -fauto-map-locations {bases}"),
            "-S -fshader-stage=vert -fentry-point=corner -finvert-y two.hlsl",
            &format!("-S -fshader-stage=frag -fentry-point=shade {bases} two.hlsl"),
        ],
    );
}

#[test]
fn messages_are_the_same() {
    same_as_glslc(
        0,
        &["warns.comp", "-w -Werror warns.comp", "-std=460 ok.comp"],
    );
    same_as_glslc(
        1,
        &[
            "-Werror warns.comp",
            "-c bad.comp warns.comp no_main.comp",
            "needs.comp",
            "error.comp",
            "no_version.vert",
            "",
            "ok.comp bad.comp",
            "-c ok.comp bad.comp -o out",
            "--unknown ok.comp",
            "-O3 ok.comp",
            "-std=999 ok.comp",
            "-MF rule ok.comp",
            "-x c ok.comp",
            "-DGL_MINE ok.comp",
        ],
    );
}

#[test]
fn what_it_lacks_is_an_error() {
    let fixture = Fixture::new();
    fixture.write("a.glsl", FILES[0].1);
    fixture
        .spvc_glslc("-fhlsl-iomap a.glsl")
        .exits(1, "unsupported option: '-fhlsl-iomap'");
    fixture
        .spvc_glslc("a.glsl")
        .exits(1, "no -fshader-stage specified");
    fixture
        .spvc_glslc("b.comp")
        .exits(1, "cannot open input file: 'b.comp'");
    // A build that probes for this extension must find that it is missing.
    fixture.write(
        "a.comp",
        "#version 460\n#extension GL_EXT_long_vector : require\nvoid main() {}",
    );
    fixture
        .spvc_glslc("a.comp")
        .exits(1, "extension not supported: GL_EXT_long_vector");
}

#[test]
fn preprocessed_text_and_assembly_compile_again() {
    let fixture = Fixture::new();
    FILES
        .iter()
        .for_each(|(name, text)| fixture.write(name, text));
    let module = fixture.spvc_glslc("-I in in/a.comp -o -").quiet();
    let text = fixture.spvc_glslc("-E -I in in/a.comp").text();
    assert!(
        text.starts_with("#version 450\n")
            && text.contains("\"in/a.comp\"")
            && text.contains("x = 4;"),
        "{text}"
    );
    fixture.write("text", text);
    let mut piped = fixture.command(program("spvc-glslc"));
    piped
        .args(["-fshader-stage=comp", "-", "-o", "-"])
        .stdin(fs::File::open(fixture.path("text")).unwrap());
    assert_eq!(Run::of(&mut piped).quiet(), module);

    fixture.spvc_glslc("-S -I in in/a.comp").quiet();
    let assembled = fixture.spvc_glslc("a.comp.spvasm -o -").quiet();
    assert_eq!(
        (assembled.len(), &assembled[..8]),
        (module.len(), &module[..8])
    );
}

#[test]
fn a_depfile_is_escaped_and_is_written_on_a_hit_too() {
    let fixture = Fixture::new();
    fixture.write(
        "a.comp",
        "#version 450\n#include \"a b#$.h\"\n#if 0\n#include \"unused.h\"\n#endif\nvoid main() {}",
    );
    fixture.write("a b#$.h", "");
    fixture.write("unused.h", "");
    for _ in 0..2 {
        fixture.spvc_glslc("-c -MD a.comp").quiet();
        assert_eq!(
            fixture.text("a.comp.spv.d"),
            "a.comp.spv: a.comp a\\ b\\#$$.h\n"
        );
        fs::remove_file(fixture.path("a.comp.spv.d")).unwrap();
    }
    assert_eq!(fixture.server.stats().hits, 1);
}
