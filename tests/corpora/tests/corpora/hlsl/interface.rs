//! Attributes, semantics and registers.

use spvc_client::proto::CompileRequest;

use crate::fixture::{Fixture, refusal, request};

fn for_stage(stage: &str, source: &str) -> CompileRequest {
    CompileRequest {
        stage: stage.into(),
        features: vec!["all".into()],
        disassemble: true,
        ..request("hlsl", source)
    }
}

#[test]
fn resources_at_one_binding_get_a_warning() {
    let fixture = Fixture::new();
    let source = |[c, t, s]: [&str; 3]| {
        format!(
            "{c} cbuffer C : register(b0) {{ float4 tint; }};\n{t} Texture2D t : register(t0);\n{s} SamplerState s : register(s0);
             Texture2D unused : register(t0);
             float4 main(float2 uv : UV) : SV_Target {{ return tint * t.Sample(s, uv); }}"
        )
    };
    let (first, second, combined) = (
        "[[vk::binding(0)]]",
        "[[vk::binding(1)]]",
        "[[vk::combinedImageSampler]]",
    );
    for (attributes, expected) in [
        (["", "", ""], Some("share binding 0 of set 0")),
        ([second, "", ""], None),
        (["", second, ""], Some("`C` and `s` share")),
        ([first, first, second], Some("share binding 0")),
        ([second, first, first], None),
        ([second, combined, combined], None),
    ] {
        let warnings = fixture
            .compile(for_stage("fragment", &source(attributes)))
            .warnings;
        assert_eq!(
            warnings.len(),
            usize::from(expected.is_some()),
            "{attributes:?}: {warnings:?}"
        );
        for (warning, expected) in warnings.iter().zip(expected) {
            assert!(
                warning.message.contains(expected) && (1..=3).contains(&warning.line),
                "{warning}"
            );
        }
    }
    fixture.write("a.hlsl", source([""; 3]));
    fixture
        .spvc_glslc(
            "-fshader-stage=frag -ftexture-binding-base 1 -fsampler-binding-base 2 -c a.hlsl",
        )
        .quiet();
}

#[test]
fn attributes_reach_the_module() {
    let fixture = Fixture::new();
    let blend = r#"[[vk::image_format("rgba8")]] RWTexture2D<float4> image;
        struct Out { [[vk::location(0)]] [[vk::index(0)]] float4 a : SV_Target0; [[vk::location(0)]] [[vk::index(1)]] float4 b : SV_Target1; };
        Out main() { Out o; o.a = image[int2(0, 0)]; o.b = 1; return o; }"#;
    let draw = r#"struct In { uint first : SV_StartInstanceLocation; float4 p : POSITION; };
        float4 main([[vk::builtin("DrawIndex")]] uint draw : DRAW, In i) : SV_Position { return i.p + draw + i.first; }"#;
    for (stage, source, wanted) in [
        (
            "fragment",
            blend,
            ["Output_b Location 0", "Output_b Index 1", " Rgba8"],
        ),
        (
            "vertex",
            draw,
            [
                "%draw BuiltIn DrawIndex",
                "%i_first BuiltIn BaseInstance",
                "%i_p Location 0",
            ],
        ),
    ] {
        let text = fixture.compile(for_stage(stage, source)).disassembly;
        assert!(wanted.iter().all(|it| text.contains(it)), "{text}");
    }
}

#[test]
fn what_cannot_be_honoured_is_refused_with_its_line() {
    let fixture = Fixture::new();
    for (line, cause) in [
        (
            "[[vk::shader_record_ext]] ConstantBuffer<S> c;",
            "vk::shader_record_ext",
        ),
        (r#"int f() { return int("s"); }"#, "a string"),
        ("[[vk::bindng(1)]] Texture2D t;", "vk::bindng"),
        (
            r#"void f([[vk::builtin("HelperInvocation")]] bool b : B) {}"#,
            "HelperInvocation",
        ),
        ("void f(float3 w : SV_Barycentrics) {}", "SV_Barycentrics"),
        ("[[vk::push_constant]] S two[2];", "no array"),
        ("[[vk::binding(3)]] S loose;", "ConstantBuffer"),
        ("ConstantBuffer<S> many[2];", "not as an array"),
        (
            "float a : register(c1); float b : register(c0);",
            "ascending",
        ),
        (
            "[[vk::push_constant]] S p; int f() { return absent; }",
            "absent",
        ),
    ] {
        fixture.write(
            "b.h",
            format!("struct S {{ row_major float2x2 m; }};\n{line}\n"),
        );
        fixture.write(
            "a.hlsl",
            "// One.\n\n\n#include \"b.h\"\nfloat4 main() : SV_Target { return 1; }",
        );
        let run = fixture.spvc_client("compile a.hlsl --stage frag");
        assert!(run.stderr.contains("b.h:2"), "{run:?}");
        run.exits(1, cause);
    }
    let absent = for_stage(
        "fragment",
        "[[vk::push_constant]] float4 p; void other() {}",
    );
    assert!(
        refusal(fixture.client.compile(absent))
            .detail
            .contains("no entry point")
    );
}
