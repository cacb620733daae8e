//! Pipelines on the command line, in a manifest and over REST.

use spvc_client::proto::CompilePipelineRequest;
use spvc_harness::Run;

use super::stages;
use crate::{described::description, fixture::Fixture};

const HLSL: &str = "#include HEADER
    V VSMain(float4 at : POSITION) { V v; v.at = at * tint; v.uv = at.xy; return v; }
    float4 PSMain(V v) : SV_Target { return v.uv.xyxy * tint * GAIN; }";

fn with_files() -> Fixture {
    let fixture = Fixture::new();
    fixture.write("lit.hlsl", HLSL);
    let header = "cbuffer C : register(b1) { float4 tint; }; struct V { float4 at : SV_Position; float2 uv : T; };";
    fixture.write("common.h", format!("{header} // {}", "long ".repeat(1000)));
    fixture.write("phone.json", description(1, &[], serde_json::json!({})));
    fixture.write(
        "wrong.frag",
        "#version 450\nlayout(location = 0) in vec3 uv;\nvoid main() {}",
    );
    fixture
}

#[test]
fn the_command_writes_each_stage_and_the_layout() {
    let (fixture, options) = (
        with_files(),
        "-DHEADER=\"common.h\" -DGAIN=2 --device phone.json",
    );
    let command = format!(
        "pipeline lit.hlsl#vertex=VSMain lit.hlsl#fragment=PSMain -o out/ --depfile out/ --layout lit.json {options}"
    );
    fixture.spvc_client(&command).quiet();
    assert_eq!(
        fixture.read("out/lit.PSMain.spv"),
        fixture.module(&format!(
            "lit.hlsl --stage fragment --entry PSMain {options}"
        ))
    );
    assert_eq!(
        fixture.json("lit.json")["bindings"][0]["stages"],
        serde_json::json!(["vertex", "fragment"])
    );
    assert!(
        ["common.h", "phone.json"]
            .iter()
            .all(|it| fixture.text("out/lit.VSMain.d").contains(it))
    );

    let command = format!("pipeline lit.hlsl#vertex=VSMain wrong.frag -o bad/ {options}");
    fixture
        .spvc_client(&command)
        .exits(1, "wrong.frag:2:30: error: the fragment stage reads `uv`");
    assert!(!fixture.path("bad").exists());
}

#[test]
fn a_manifest_has_pipelines_in_each_permutation() {
    let fixture = with_files();
    let table = |last: &str| {
        format!(
            r#"[[pipeline]]
            stages = ["lit.hlsl#vertex=VSMain", "{last}"]
            targets = ["vulkan1.1", "opengl"]
            defines = {{ HEADER = '"common.h"' }}
            permutations = {{ GAIN = [1, 2] }}
            layout = "out/{{target}}/lit.{{GAIN}}.json"
            [[compile]]
            sources = ["wrong.frag"]"#
        )
    };
    fixture.write("spvc.toml", table("lit.hlsl#fragment=PSMain"));
    fixture.spvc_client("build spvc.toml").exits(0, "jobs: 9,");
    fixture
        .spvc_client("build spvc.toml")
        .exits(0, "hits: 9, misses: 0, failures: 0, written: 0");
    assert_eq!(
        fixture.json("out/opengl/lit.2.json")["vertexInputs"][0]["location"],
        0
    );
    assert_ne!(
        fixture.read("out/opengl/bare/lit.PSMain.GAIN-1.spv"),
        fixture.read("out/opengl/bare/lit.PSMain.GAIN-2.spv")
    );

    fixture.write("spvc.toml", table("gone.frag"));
    fixture
        .spvc_client("build -k spvc.toml")
        .exits(1, "failures: 4, skipped: 4");
    fixture.write("spvc.toml", "[[pipeline]]\nsources = [\"wrong.frag\"]");
    fixture
        .spvc_client("build spvc.toml")
        .exits(2, "[[pipeline]] number 1: a pipeline has `stages`");
}

#[test]
fn rest_takes_the_same_request_and_a_device_in_its_url() {
    let fixture = Fixture::new();
    let stages = stages(
        &[("vert", "layout(location = 3) in vec2 at;"), ("frag", "")],
        "",
    );
    fixture.write(
        "body.json",
        serde_json::to_vec(&CompilePipelineRequest { stages }).unwrap(),
    );
    let url = format!(
        "{}/v1/pipeline?device=VP_ANDROID_baseline_2021",
        fixture.server.url
    );
    let reply = Run::of(
        fixture
            .command("curl")
            .args(["-s", "--json", "@body.json", &url]),
    )
    .json();
    assert_eq!(reply["layout"]["vulkan"]["apiVersion"], "1.0");
    assert_eq!(
        reply["layout"]["vertexInputs"][0]["format"],
        "VK_FORMAT_R32G32_SFLOAT"
    );
    assert_eq!(
        reply["stages"][1]["reflection"]["entryPoints"][0]["stage"],
        "fragment"
    );
}

#[test]
fn registers_that_come_to_one_binding_are_refused_until_they_have_bases() {
    let fixture = with_files();
    let source = "cbuffer C : register(b0) { float4 tint; };\nTexture2D picture : register(t0);
        float4 main() : SV_Target { return tint * picture.Load(0); }";
    fixture.write("a.hlsl", source);
    let command = "compile a.hlsl --stage fragment --device phone.json --reflect a.json";
    fixture.spvc_client(command).exits(
        1,
        "a.hlsl:2:11: error: the uniform `C` and the image `picture` both have set 0, binding 0",
    );
    fixture
        .spvc_client(&format!("{command} --binding-base texture=4"))
        .quiet();
    assert_eq!(
        fixture.json("a.json")["entryPoints"][0]["parameters"][1]["descriptor"]["binding"],
        4
    );
}
