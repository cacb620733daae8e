//! Stages that are compiled together: what must agree, and the merged layout.

mod commands;
mod drawing;

use serde_json::json;
use spvc_client::{
    Includes, Result,
    proto::{CompilePipelineResponse, CompileRequest, PipelineLayout},
};
use spvc_drivers::Driver;

use crate::{
    described::{assert_loads, device, real_device},
    devices::job,
    fixture::Fixture,
};

const TYPES: &str = "#extension GL_EXT_shader_explicit_arithmetic_types : require\n";

/// Each is a stage of GLSL, or a language, and what stands before an empty `main` or the whole source.
fn stages(sources: &[(&str, &str)], target: &str) -> Vec<CompileRequest> {
    let stage = |&(kind, source): &(&str, &str)| {
        let text = match (kind, source.contains("main")) {
            ("kir" | "wgsl", _) => source.into(),
            (_, true) => format!("{TYPES}{source}"),
            (_, false) => format!("{TYPES}{source} void main() {{}}"),
        };
        CompileRequest {
            file_name: format!("a.{kind}"),
            ..job(kind, &text, target)
        }
    };
    sources.iter().map(stage).collect()
}

fn link(fixture: &Fixture, stages: Vec<CompileRequest>) -> Result<CompilePipelineResponse> {
    fixture
        .client
        .compile_pipeline(stages, &Includes::default())
}

/// One line for each binding.
fn bindings(layout: &PipelineLayout) -> Vec<String> {
    let describe = |it: &spvc_client::proto::LayoutBinding| {
        let at = it.descriptor.unwrap();
        format!(
            "{}.{} x{} {} {}: {}",
            at.set,
            at.binding,
            at.count,
            it.kind,
            it.name,
            it.stages.join(" ")
        )
    };
    layout.bindings.iter().map(describe).collect()
}

#[test]
fn a_mismatch_is_named_with_both_stages() {
    let (block, push) = (
        "layout(binding = 0) uniform",
        "layout(push_constant) uniform P",
    );
    let cases = [
        (
            "layout(location = 0) out vec2 uv;".to_owned(),
            "layout(location = 1) in vec2 uv;".to_owned(),
            "reads `uv` (vec<2, f32>) at location 1, but the vertex stage in a.vert has no output there",
        ),
        (
            "layout(location = 0) out vec2 a;".into(),
            "layout(location = 0) in vec3 b;".into(),
            "has `a` (vec<2, f32>) there",
        ),
        (
            "layout(location = 0) out vec3 a;".into(),
            "layout(location = 0) in vec2 b;".into(),
            "only with maintenance4",
        ),
        (
            "layout(location = 0) out int a;".into(),
            "layout(location = 0) flat in float b;".into(),
            "has `a` (i32) there",
        ),
        (
            "layout(location = 0) out f16vec2 a;".into(),
            "layout(location = 0) in vec2 b;".into(),
            "has `a` (vec<2, f16>) there",
        ),
        (
            "layout(location = 0) out double a;".into(),
            "layout(location = 0) flat in uvec2 b;".into(),
            "has `a` (f64) there",
        ),
        (
            "layout(location = 0) out vec4 a[2];".into(),
            "layout(location = 0) in vec4 b[3];".into(),
            "at location 2",
        ),
        (
            "layout(location = 0) out V { vec2 a; float b; } v;".into(),
            "layout(location = 0) in V { vec2 a; vec2 b; } v;".into(),
            "`b` (vec<2, f32>) at location 1",
        ),
        (
            format!("{block} C {{ mat4 vp; }};"),
            format!("{block} M {{ vec4 colour; }};"),
            "set 0, binding 0: the fragment stage has `colour` (vec<4, f32>) at offset 0, but the vertex stage in a.vert has `vp`",
        ),
        (
            format!("{block} C {{ mat4 m; }};"),
            format!("{block} C {{ layout(row_major) mat4 m; }};"),
            "row-major `m`",
        ),
        (
            format!("struct L {{ vec4 a; int b; }}; {block} C {{ L l[2]; }};"),
            format!("struct L {{ vec4 a; float b; }}; {block} C {{ L l[2]; }};"),
            "`b` (f32) at offset 16",
        ),
        (
            format!("{block} C {{ vec4 a; }};"),
            format!("{block} sampler2D t;"),
            "the sampled_image `t`",
        ),
        (
            format!("{block} sampler3D t;"),
            format!("{block} sampler2D t;"),
            "image<3d",
        ),
        (
            format!("{push} {{ vec4 shift; }};"),
            format!("{push} {{ layout(offset = 8) float fade; }};"),
            "the push constants: the fragment stage has `fade` (f32) at offset 8",
        ),
    ];
    let fixture = Fixture::new();
    for (vertex, fragment, complaint) in &cases {
        let error = link(
            &fixture,
            stages(&[("frag", fragment), ("vert", vertex)], "vulkan"),
        )
        .unwrap_err();
        let (problem, found) = error.problem().map(|it| (it, &it.diagnostics[0])).unwrap();
        assert!(found.message.contains(complaint), "{found:?}");
        assert_eq!(
            (problem.status, &*found.file, found.line),
            (422, "a.frag", 3),
            "{found:?}"
        );
    }
}

#[test]
fn stages_must_make_one_pipeline_for_one_target() {
    let fixture = Fixture::new();
    for kinds in [&["frag"][..], &["vert", "vert"], &["vert", "comp"]] {
        let sources: Vec<_> = kinds.iter().map(|it| (*it, "")).collect();
        let error = link(&fixture, stages(&sources, "vulkan"))
            .unwrap_err()
            .to_string();
        assert!(error.contains("do not make a pipeline"), "{error}");
    }
    let mut mixed = stages(&[("vert", ""), ("frag", "")], "vulkan");
    mixed[1].target = "opengl".into();
    for requests in [mixed, Vec::new()] {
        assert_eq!(
            link(&fixture, requests)
                .unwrap_err()
                .problem()
                .unwrap()
                .status,
            400
        );
    }
    let error = link(
        &fixture,
        stages(&[("vert", ""), ("frag", "mistake")], "vulkan"),
    )
    .unwrap_err();
    assert_eq!(error.problem().unwrap().stage, Some(1));
}

#[test]
fn the_limits_of_a_layout_count_all_stages() {
    let images = |binding| {
        format!(
            "layout(binding = {binding}) uniform sampler2D t[10]; void main() {{ textureSize(t[1], 0); }}"
        )
    };
    let mut requests = stages(&[("vert", &images(0)), ("frag", &images(1))], "vulkan");
    requests[0].devices = vec![device(2, &[], json!({"maxDescriptorSetSampledImages": 19}))];
    let error = link(&Fixture::new(), requests).unwrap_err().to_string();
    assert!(
        error.contains(
            "the pipeline needs 20 sampled images, and maxDescriptorSetSampledImages is 19"
        ),
        "{error}"
    );
}

#[test]
fn each_stage_is_cached_by_itself() {
    let fixture = Fixture::new();
    for target in ["vulkan", "opengl"] {
        let vertex =
            "layout(push_constant) uniform P { vec4 p; }; void main() { gl_Position = p; }";
        let alone = fixture.compile(stages(&[("vert", vertex)], target).remove(0));
        let is_hit = |fragment| {
            let stages = link(
                &fixture,
                stages(&[("vert", vertex), ("frag", fragment)], target),
            )
            .unwrap()
            .stages;
            assert_eq!(
                (&stages[0].key, &stages[0].reflection),
                (&alone.key, &alone.reflection)
            );
            Vec::from_iter(stages.iter().map(|it| it.cache.starts_with("hit")))
        };
        assert_eq!([is_hit(""), is_hit("")], [[true, false], [true, true]]);
    }
}

#[test]
fn five_stages_have_one_layout_and_load() {
    let camera = "layout(set = 1, binding = 2) uniform Camera";
    let sources = [
        ("frag", &*format!("{camera} {{ layout(offset = 64) vec4 tint; }};
            layout(push_constant) uniform P {{ layout(offset = 32) float fade; }};
            layout(binding = 0) uniform texture2D picture; layout(binding = 0) uniform sampler how;
            layout(binding = 1, input_attachment_index = 1) uniform subpassInput under;
            layout(location = 0) in vec2 uv; layout(location = 0, component = 2) in float w;
            layout(location = 0) out vec4 c;
            void main() {{ c = tint * fade * w * texture(sampler2D(picture, how), uv) + subpassLoad(under); }}")),
        ("geom", "layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;
            layout(location = 0) in vec2 at[]; layout(location = 0) out vec2 uv; layout(location = 0, component = 2) out float w;
            void main() { uv = at[0]; w = 1; gl_Position = gl_in[0].gl_Position; EmitVertex(); }"),
        ("tese", "layout(triangles) in; layout(location = 0) in vec2 from[]; layout(location = 1) patch in float lift;
            layout(location = 0) out vec2 to; void main() { to = from[0]; gl_Position = vec4(lift); }"),
        ("tesc", "layout(vertices = 3) out; layout(location = 0) in V { vec2 a; mat2 b; } from[];
            layout(location = 0) out vec2 to[]; layout(location = 1) patch out float lift;
            void main() { to[gl_InvocationID] = from[0].b * from[0].a; lift = 1; gl_TessLevelOuter[0] = 1; }"),
        ("vert", &format!("{camera} {{ mat4 vp; }}; layout(push_constant) uniform P {{ layout(offset = 16) vec4 shift; }};
            layout(location = 2) in mat2 turn; layout(location = 0) in uvec2 id; layout(location = 0) out V {{ vec2 a; mat2 b; }} to;
            void main() {{ to.a = (vp * shift).xy + id; to.b = turn; }}")),
    ];
    let mut requests = stages(&sources, "");
    requests[0].devices = vec![real_device(Driver::Lavapipe)];
    let response = link(&Fixture::new(), requests).unwrap();
    let layout = response.layout.as_ref().unwrap();
    let expected = [
        "0.0 x1 sampled_image picture: fragment",
        "0.1 x1 input_attachment under: fragment",
        "1.2 x1 uniform Camera: vertex fragment",
    ];
    assert_eq!(bindings(layout), expected);
    let range = layout.push_range.unwrap();
    assert_eq!(
        (
            range.offset,
            range.size,
            layout.push_stages.join(" "),
            layout.bindings[2].size
        ),
        (16, 20, "vertex fragment".into(), 80)
    );
    let inputs = layout
        .vertex_inputs
        .iter()
        .map(|it| (it.location(), it.locations, &*it.format));
    assert!(inputs.eq([
        (0, 1, "VK_FORMAT_R32G32_UINT"),
        (2, 2, "VK_FORMAT_R32G32_SFLOAT")
    ]));
    assert_eq!(
        layout.vulkan.as_ref().unwrap().features,
        ["geometryShader", "tessellationShader"]
    );
    assert_loads(Driver::Lavapipe, &[("five".into(), response)]);
}

#[test]
fn an_output_may_have_more_lanes_with_maintenance4() {
    let sources = [
        (
            "vert",
            "layout(location = 0) out vec4 a; void main() { a = gl_Position = vec4(1); }",
        ),
        (
            "frag",
            "layout(location = 0) in vec2 a; layout(location = 0) out vec4 c; void main() { c = a.xyxy; }",
        ),
    ];
    let mut requests = stages(&sources, "vulkan1.1");
    requests[0].devices = vec![real_device(Driver::Lavapipe)];
    let response = link(&Fixture::new(), requests).unwrap();
    assert_eq!(
        response
            .layout
            .as_ref()
            .unwrap()
            .vulkan
            .as_ref()
            .unwrap()
            .extensions,
        ["VK_KHR_maintenance4"]
    );
    assert_loads(Driver::Lavapipe, &[("wider".into(), response)]);
}

#[test]
fn the_entry_points_of_one_module_are_its_stages() {
    let wgsl = "@group(0) @binding(1) var<uniform> tint: vec4f;
        struct V { @builtin(position) at: vec4f, @location(0) uv: vec2f }
        @vertex fn vs() -> V { return V(tint, tint.xy); }
        @fragment fn fs(v: V) -> @location(0) vec4f { return v.uv.xyxy * tint; }";
    let fixture = Fixture::new();
    let response = link(&fixture, stages(&[("wgsl", wgsl)], "vulkan")).unwrap();
    assert_eq!(
        bindings(response.layout.as_ref().unwrap()),
        ["0.1 x1 uniform tint: vertex fragment"]
    );
    assert_loads(Driver::SwiftShader, &[("wgsl".into(), response)]);
}
