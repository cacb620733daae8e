//! Each limit refuses just what is over it, with the need, the limit, its name and the line.

use serde_json::json;
use spvc_client::proto::CompileRequest;

use super::{device, job};
use crate::fixture::{Fixture, refusal};

/// A kind of source, a source, a limit's name, how much of that the source takes, and the line of the cause.
/// GLSL starts on line 2.
#[rustfmt::skip]
const CASES: &[(&str, &str, &str, u32, u32)] = &[
    ("kir", "\nkernel k() workgroup(16, 8, 2) {}", "maxComputeWorkGroupInvocations", 256, 2),
    ("kir", "shared a: array<3, u32>\nshared b: array<2048, vec<4, f32>>\nkernel k() workgroup(1) { a[0] = 1\n b[0] = make<vec<4, f32>>(0, 0, 0, 0) }", "maxComputeSharedMemorySize", 32784, 2),
    ("kir", "kernel k(a: buffer<u32>,\n b: buffer<u32>) workgroup(1) { a[0] = b[0] }", "maxPerStageDescriptorStorageBuffers", 2, 2),
    ("comp", "// local_size_x\nlayout(local_size_x = 32, local_size_y = 8) in; void main() {}", "maxComputeWorkGroupInvocations", 256, 3),
    ("comp", "layout(constant_id = 0) const int N = 100; /* shared tile\n*/ shared int one;\nshared vec3 tile[N * 2]; void main() { tile[one].x = 1; }", "maxComputeSharedMemorySize", 3204, 4),
    ("comp", "\nlayout(push_constant) uniform P { layout(offset = 192) vec4 tint; }; shared vec4 s; void main() { s = tint; }", "maxPushConstantsSize", 208, 3),
    ("comp", "layout(binding = 0) uniform A { vec4 a; };\nlayout(set = 5, binding = 0) buffer B { vec4 b; }; void main() { b = a; }", "maxBoundDescriptorSets", 6, 3),
    ("comp", "layout(binding = 0) uniform A { vec4 a[2000]; }; shared vec4 s; void main() { s = a[1]; }", "maxUniformBufferRange", 32000, 2),
    ("comp", "layout(binding = 0) uniform sampler2D one;\nlayout(binding = 1) uniform sampler many[9]; layout(binding = 2) uniform texture2D t; layout(binding = 3) uniform sampler idle; shared vec4 s; void main() { s = texture(one, s.xy) + texture(sampler2D(t, many[1]), s.xy); }", "maxPerStageDescriptorSamplers", 10, 3),
    ("comp", "layout(binding = 0) uniform sampler2D a[3]; layout(binding = 1) uniform samplerBuffer b; void main() { textureSize(a[1], textureSize(b)); }", "maxDescriptorSetSampledImages", 4, 2),
    ("comp", "layout(binding = 0, r32f) uniform image2D a[3]; void main() { imageStore(a[1], ivec2(0), vec4(1)); }", "maxPerStageDescriptorStorageImages", 3, 2),
    ("vert", "layout(location = 0) in vec4 a;\nlayout(location = 14) in mat4 m; void main() { gl_Position = m * a; }", "maxVertexInputAttributes", 18, 3),
    ("vert", "layout(location = 0) out vec4 a[20]; void main() { gl_Position = a[0] = vec4(1); }", "maxVertexOutputComponents", 84, 2),
    ("vert", "out float gl_ClipDistance[6];\nvoid main() { gl_ClipDistance[5] = 1; }", "maxClipDistances", 6, 3),
    ("frag", "layout(location = 20) in float a; void main() { gl_FragDepth = a; }", "maxFragmentInputComponents", 84, 2),
    ("frag", "layout(location = 3) out vec4 c; void main() { c = vec4(1); }", "maxColorAttachments", 4, 2),
    ("frag", "layout(location = 0) out vec4 c; layout(binding = 0) uniform U { vec4 u; }; void main() { c = u; }", "maxPerStageResources", 2, 2),
    ("geom", "layout(points) in; layout(points, max_vertices = 100) out;\nvoid main() {}", "maxGeometryOutputVertices", 100, 3),
    ("hlsl", "Texture2D t[5] : register(t0);\nfloat4 main() : SV_Target { return t[1].Load(0); }", "maxPerStageDescriptorSampledImages", 5, 1),
    ("wgsl", "@compute @workgroup_size(2) fn small() {}\n@compute @workgroup_size(64, 4) fn large() {}", "maxComputeWorkGroupInvocations", 256, 2),
    ("opencl", "kernel void k(global float *x) {\n local float tile[5000]; tile[get_local_id(0)] = 1; barrier(1); *x = tile[9]; }", "maxComputeSharedMemorySize", 20000, 2),
];

#[test]
fn each_is_checked_on_a_miss_and_on_a_hit() {
    let fixture = Fixture::new();
    for &(kind, source, limit, need, line) in CASES {
        let features = ["shaderClipDistance", "geometryShader"];
        let [enough, short] = [need, need - 1].map(|most| {
            let limits = json!({"maxComputeWorkGroupInvocations": 256, "maxComputeSharedMemorySize": 65536, limit: most});
            job(kind, source, &device(2, &features, limits))
        });
        for request in [&short, &enough, &short] {
            if request == &enough {
                assert!(
                    fixture.compile(enough.clone()).cache.starts_with("hit"),
                    "{source}"
                );
                continue;
            }
            let problem = refusal(fixture.client.compile(request.clone()));
            let ([found], most) = (&problem.diagnostics[..], need - 1) else {
                panic!("{problem:?}");
            };
            let says = |text: String| found.message.contains(&text);
            assert!(
                says(format!("needs {need} ")) && says(format!("{limit} is {most} on phone")),
                "{found:?}"
            );
            assert_eq!((problem.status, found.line), (422, line), "{source}");
        }
    }
}

#[test]
fn the_message_names_the_weakest_of_several_devices() {
    let mut request = job(
        "kir",
        "kernel k() workgroup(1, 1, 128) {}",
        &device(3, &[], json!({"maxComputeWorkGroupSize": [128, 128, 100]})),
    );
    request
        .devices
        .push(spvc_client::read_device("VP_KHR_roadmap_2022").unwrap());
    let detail = refusal(Fixture::new().client.compile(request)).detail;
    assert!(
        detail.ends_with("maxComputeWorkGroupSize[2] is 64 on VP_KHR_roadmap_2022"),
        "{detail}"
    );
}

#[test]
fn a_bindless_array_is_a_warning_where_the_device_has_room_after_binding() {
    let limits = json!({"maxPerStageDescriptorSamplers": 40, "maxPerStageDescriptorUpdateAfterBindSampledImages": 500_000});
    let request = job(
        "comp",
        "layout(binding = 0) uniform sampler2D all[40]; void main() { textureSize(all[1], 0); }",
        &device(2, &[], limits),
    );
    let warnings = Fixture::new().compile(request).warnings;
    assert!(
        warnings.len() == 1 && warnings[0].message.contains("only with update-after-bind"),
        "{warnings:?}"
    );
}

#[test]
fn what_spvc_adds_is_fitted_to_the_device() {
    let fixture = Fixture::new();
    let entry = |request: CompileRequest| {
        fixture
            .compile(request)
            .reflection
            .unwrap()
            .entry_points
            .remove(0)
    };
    let sources = [
        (
            "kir",
            "kernel k(x: buffer<u32>, v: array<50, u32>) workgroup(1) { x[0] = v[x[1]] }",
        ),
        (
            "opencl",
            "typedef struct { int v[50]; } V; kernel void k(global int *x, V v) { x[0] = v.v[x[1]]; }",
        ),
    ];
    for (kind, source) in sources {
        for (most, binding) in [(128, Some(1)), (256, None), (196, Some(1))] {
            let entry = entry(job(
                kind,
                source,
                &device(1, &[], json!({"maxPushConstantsSize": most})),
            ));
            assert_eq!(
                (entry.values.unwrap().binding, entry.push_range.is_none()),
                (binding, binding.is_some())
            );
        }
    }
    let source = "kernel void k(global int *x, local int *own) {
        local int fixed[2000]; fixed[*x] = own[*x] = 1; barrier(1); *x = fixed[1] + own[1]; }";
    let bytes = |most| {
        entry(job(
            "opencl",
            source,
            &device(1, &[], json!({"maxComputeSharedMemorySize": most})),
        ))
        .shared_bytes
    };
    assert!((15_000..=16_384).contains(&bytes(16_384)));
    assert_eq!(bytes(32_768), 8000 + 16_384);
}
