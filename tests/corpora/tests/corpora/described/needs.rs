//! What reflection tells a host to enable, and that a device without it is refused.

use serde_json::json;

use super::{device, job};
use crate::{
    devices::{self, extension},
    fixture::{Fixture, refusal},
};

const BUFFER: &str = "layout(binding = 0) buffer B { uint64_t n; float f; uint u; };";

fn with(extensions: &[&str], source: &str) -> String {
    let all = extensions.iter().map(|it| extension(&format!("GL_{it}")));
    all.collect::<String>() + source
}

#[test]
fn reflection_names_all_that_must_be_enabled_and_no_more() {
    let longs = [
        "ARB_gpu_shader_int64",
        "EXT_shader_atomic_int64",
        "EXT_shader_atomic_float",
    ];
    let bytes = with(
        &["EXT_shader_8bit_storage"],
        "layout(binding = 0) buffer B { uint8_t b; }; void main() { b = uint8_t(1); }",
    );
    let scalar = |source| with(&["EXT_scalar_block_layout"], source);
    let cases = [
        ("comp", "void main() {}".into(), "vulkan1.2", ""),
        (
            "comp",
            bytes.clone(),
            "vulkan1.2",
            "storageBuffer8BitAccess",
        ),
        (
            "comp",
            bytes.clone(),
            "vulkan1.1",
            "storageBuffer8BitAccess VK_KHR_8bit_storage",
        ),
        (
            "comp",
            bytes,
            "vulkan1.0",
            "uniformAndStorageBuffer8BitAccess VK_KHR_8bit_storage VK_KHR_storage_buffer_storage_class VK_KHR_get_physical_device_properties2",
        ),
        (
            "comp",
            "layout(local_size_x_id = 2) in; void main() {}".into(),
            "vulkan1.3",
            "maintenance4",
        ),
        (
            "comp",
            with(
                &longs,
                "shared uint64_t s; void main() { atomicAdd(s, 1ul); }",
            ),
            "vulkan1.2",
            "shaderInt64 shaderSharedInt64Atomics",
        ),
        (
            "comp",
            with(
                &longs,
                &format!("{BUFFER} void main() {{ atomicAdd(f, 1); atomicExchange(f, 2); }}"),
            ),
            "vulkan1.2",
            "shaderBufferFloat32AtomicAdd shaderBufferFloat32Atomics shaderInt64 VK_EXT_shader_atomic_float",
        ),
        (
            "comp",
            scalar(
                "layout(binding = 0, scalar) buffer B { vec3 a[2]; }; void main() { a[1].x = 1; }",
            ),
            "vulkan1.2",
            "scalarBlockLayout",
        ),
        (
            "comp",
            scalar(
                "layout(binding = 0, std430) uniform U { float a[2]; }; shared float s; void main() { s = a[1]; }",
            ),
            "vulkan1.2",
            "uniformBufferStandardLayout",
        ),
        (
            "comp",
            scalar(
                "layout(binding = 0, scalar) buffer B { float f; vec3 v; }; void main() { v.x = f; }",
            ),
            "vulkan1.1",
            "",
        ),
        (
            "comp",
            "layout(binding = 0) buffer B { int i; } b[2]; void main() { b[b[0].i].i = 1; }".into(),
            "vulkan1.2",
            "shaderStorageBufferArrayDynamicIndexing",
        ),
        (
            "frag",
            "layout(binding = 0) buffer B { int i; }; void main() { i = 1; }".into(),
            "vulkan1.2",
            "fragmentStoresAndAtomics",
        ),
        (
            "vert",
            "layout(binding = 0) readonly buffer B { vec4 p; }; void main() { gl_Position = p; }"
                .into(),
            "vulkan1.2",
            "",
        ),
        (
            "vert",
            with(
                &["KHR_shader_subgroup_vote"],
                "void main() { gl_PointSize = float(subgroupAny(gl_VertexIndex > 1)); }",
            ),
            "vulkan1.1",
            "subgroupSupportedOperations=VK_SUBGROUP_FEATURE_BASIC_BIT subgroupSupportedOperations=VK_SUBGROUP_FEATURE_VOTE_BIT subgroupSupportedStages=VK_SHADER_STAGE_VERTEX_BIT",
        ),
        (
            "comp",
            with(
                &["EXT_ray_query"],
                "layout(binding = 0) uniform accelerationStructureEXT scene; void main() { rayQueryEXT q; rayQueryInitializeEXT(q, scene, 0, 0, vec3(0), 0, vec3(1), 1); }",
            ),
            "vulkan1.2",
            "accelerationStructure rayQuery VK_KHR_acceleration_structure VK_KHR_deferred_host_operations VK_KHR_ray_query",
        ),
        (
            "kir",
            "kernel k(x: buffer<u64>) workgroup(1) { x[0] = mul(x[1], x[2]) }".into(),
            "vulkan1.2",
            "shaderInt64",
        ),
    ];
    let fixture = Fixture::new();
    for (kind, source, environment, expected) in cases {
        let response = fixture.compile(devices::job(kind, &source, &format!("{environment} all")));
        let setup = response.reflection.unwrap().vulkan.unwrap();
        let all = [
            setup.features,
            setup.extensions,
            setup.instance_extensions,
            setup.properties,
        ];
        assert_eq!(all.concat().join(" "), expected, "{source}");
    }
}

#[test]
fn a_device_that_has_the_capability_but_not_the_switch_is_refused() {
    let operations = json!({"subgroupSupportedOperations": 255, "shaderDenormPreserveFloat16": true, "subgroupSize": 8});
    let phone = device(2, &["shaderInt64", "shaderBufferInt64Atomics"], operations);
    let longs = ["ARB_gpu_shader_int64", "EXT_shader_atomic_int64"];
    let denormals = "spirv_execution_mode(extensions = [\"SPV_KHR_float_controls\"], capabilities = [4464], 4459, 32); void main() {}";
    let cases = [
        (
            "comp",
            with(
                &longs,
                "shared uint64_t s; void main() { atomicAdd(s, 1ul); }",
            ),
            "the feature shaderSharedInt64Atomics",
        ),
        (
            "vert",
            "layout(binding = 0) buffer B { vec4 p; }; void main() { gl_Position = p; }".into(),
            "the feature vertexPipelineStoresAndAtomics",
        ),
        (
            "frag",
            with(
                &["KHR_shader_subgroup_basic"],
                "void main() { gl_FragDepth = float(subgroupElect()); }",
            ),
            "VK_SHADER_STAGE_FRAGMENT_BIT in subgroupSupportedStages",
        ),
        (
            "comp",
            with(
                &["KHR_shader_subgroup_clustered"],
                "shared int s; void main() { s = subgroupClusteredAdd(s, 16); }",
            ),
            "a subgroupSize of 16 for its clusters",
        ),
        (
            "comp",
            with(&["EXT_spirv_intrinsics"], denormals),
            "the property shaderDenormPreserveFloat32",
        ),
    ];
    let fixture = Fixture::new();
    for (kind, source, lack) in cases {
        let detail = refusal(fixture.client.compile(job(kind, &source, &phone))).detail;
        assert!(
            detail.ends_with(&format!("needs {lack}, which phone lacks")),
            "{detail}"
        );
    }
}

#[test]
fn features_add_to_a_device_and_take_from_it() {
    let (fixture, phone) = (Fixture::new(), device(2, &["shaderInt16"], json!({})));
    let source = with(
        &["ARB_gpu_shader_int64", "EXT_shader_atomic_int64"],
        &format!("{BUFFER} void main() {{ atomicAdd(n, 1ul); }}"),
    );
    let mut request = job("comp", &source, &phone);
    assert!(
        refusal(fixture.client.compile(request.clone()))
            .detail
            .contains("Int64Atomics")
    );
    request.features = vec!["Int64Atomics".into()];
    assert_eq!(
        fixture
            .compile(request)
            .reflection
            .unwrap()
            .vulkan
            .unwrap()
            .features,
        ["shaderBufferInt64Atomics", "shaderInt64"]
    );

    let mut request = job(
        "kir",
        "kernel k(x: buffer<u32>) workgroup(1) { x[0] = cast<u32>(mul(cast<u16>(x[1]), 3)) }",
        &phone,
    );
    assert!(
        fixture
            .compile(request.clone())
            .reflection
            .unwrap()
            .emulated
            .is_empty()
    );
    (request.features, request.target) = (vec!["-Int16".into()], "vulkan1.0".into());
    let reflection = fixture.compile(request.clone()).reflection.unwrap();
    assert_eq!(
        (&reflection.emulated[..], &*reflection.spirv_version),
        (&["Int16".to_owned()][..], "1.0")
    );
    for target in ["vulkan1.3", "opengl"] {
        request.target = target.into();
        let problem = refusal(fixture.client.compile(request.clone()));
        assert!(
            problem.status == 400 && problem.detail.ends_with("phone, which has vulkan1.2"),
            "{problem:?}"
        );
    }
}
