//! A module needs the features that it uses, whether or not it declares them.

use spvc_client::proto::CompileRequest;
use spvc_drivers::Driver;

use super::{COLOUR, FLOATS, SUBPASS, extension, is_front_ends, job, needs};
use crate::fixture::{Fixture, dispatch, storage};

#[test]
fn a_built_in_needs_its_feature_where_it_is_used() {
    let fixture = Fixture::new();
    for name in ["ClipDistance", "CullDistance"] {
        let writes = format!(
            "out float gl_{name}[1]; void main() {{ gl_Position = vec4(1); gl_{name}[0] = 2; }}"
        );
        let module = needs(&fixture, "vert", &writes, "vulkan1.2", name).disassembly;
        let reads = format!(
            "{COLOUR} in float gl_{name}[1]; void main() {{ colour = vec4(gl_{name}[0]); }}"
        );
        needs(&fixture, "frag", &reads, "vulkan1.2", name);

        // The validator accepts this module even though it lacks its capability.
        let silent = module.replace(&format!("OpCapability {name}"), "");
        let mended = needs(&fixture, "spirv", &silent, "vulkan1.2", name);
        assert!(
            mended
                .reflection
                .unwrap()
                .capabilities
                .contains(&name.into())
        );
    }
    let hlsl = "float4 main(float d : SV_ClipDistance0) : SV_Target { return d; }";
    needs(&fixture, "hlsl", hlsl, "vulkan1.2", "ClipDistance");

    // Mesh shaders have these built-ins too, but their capability does not allow them in a vertex
    // shader.
    let draw = "void main() { gl_Position = vec4(gl_DrawID); }";
    needs(
        &fixture,
        "vert",
        draw,
        "vulkan1.2 MeshShadingEXT",
        "DrawParameters",
    );
    let layer = extension("GL_ARB_shader_viewport_layer_array") + "void main() { gl_Layer = 1; }";
    needs(
        &fixture,
        "vert",
        &layer,
        "vulkan1.2 Geometry,MeshShadingEXT",
        "ShaderLayer",
    );

    // GLSL's block of outputs lists both distances, used or not.
    let wide = extension("GL_ARB_gpu_shader_int64")
        + "layout(location = 0) in uint n; void main() { gl_Position = vec4(uint(uint64_t(n) * n >> 32)); }";
    assert!(!is_front_ends(&fixture.compile(job(
        "vert",
        &wide,
        "vulkan1.2"
    ))));
}

#[test]
fn choosing_a_descriptor_needs_the_feature_of_its_kind() {
    let fixture = Fixture::new();
    let shader = |declaration: &str, read: &str, index: &str| {
        extension("GL_EXT_nonuniform_qualifier")
            + COLOUR
            + &format!(
                "layout(push_constant) uniform P {{ int i; }}; {declaration} many[2];
                void main() {{ colour = {}; }}",
                read.replace('#', &format!("many[{index}]"))
            )
    };
    for (kind, declaration, read) in [
        (
            "UniformBuffer",
            "layout(binding = 0) uniform U { vec4 v; }",
            "#.v",
        ),
        (
            "StorageBuffer",
            "layout(binding = 0) readonly buffer B { vec4 v; }",
            "#.v",
        ),
        (
            "SampledImage",
            "layout(binding = 0) uniform sampler2D",
            "texture(#, vec2(0))",
        ),
        (
            "StorageImage",
            "layout(binding = 0, rgba8) readonly uniform image2D",
            "imageLoad(#, ivec2(0))",
        ),
        (
            "UniformTexelBuffer",
            "layout(binding = 0) uniform samplerBuffer",
            "texelFetch(#, 0)",
        ),
        (
            "StorageTexelBuffer",
            "layout(binding = 0, rgba8) readonly uniform imageBuffer",
            "imageLoad(#, 0)",
        ),
        (
            "InputAttachment",
            SUBPASS.trim_end_matches("before"),
            "subpassLoad(#)",
        ),
    ] {
        fixture.compile(job("frag", &shader(declaration, read, "1"), "vulkan1.0"));
        let (dynamic, differing) = (
            format!("{kind}ArrayDynamicIndexing"),
            format!("{kind}ArrayNonUniformIndexing"),
        );
        let source = shader(declaration, read, "i");
        assert!(is_front_ends(&needs(
            &fixture,
            "frag",
            &source,
            "vulkan1.2",
            &dynamic
        )));
        fixture.compile(CompileRequest {
            optimize: "performance".into(),
            ..job("frag", &source, "vulkan1.2 all")
        });
        let source = shader(declaration, read, "nonuniformEXT(i)");
        needs(
            &fixture,
            "frag",
            &source,
            &format!("vulkan1.2 {dynamic}"),
            &differing,
        );
    }

    // naga declares only `ShaderNonUniform`.
    let wgsl = "enable wgpu_binding_array;
        @group(0) @binding(0) var many: binding_array<texture_2d<f32>, 2>;
        @fragment fn main(@location(0) @interpolate(flat) i: u32) -> @location(0) vec4f {
            return textureLoad(many[i], vec2i(0), 0);
        }";
    let feature = "SampledImageArrayNonUniformIndexing";
    assert!(
        needs(&fixture, "wgsl", wgsl, "vulkan1.2", feature)
            .disassembly
            .contains(feature)
    );

    let kir = "kernel k(many: array<2, image<buffer, f32, storage, rgba8>>, i: u32, v: buffer<vec<4, f32>>) workgroup(1) {
        v[0] = image_load(many[i], 0) }";
    needs(
        &fixture,
        "kir",
        kir,
        "vulkan1.2",
        "StorageTexelBufferArrayDynamicIndexing",
    );
}

#[test]
fn uses_that_the_validator_does_not_see_are_checked() {
    let fixture = Fixture::new();
    let zeros = extension("GL_EXT_null_initializer")
        + FLOATS
        + "shared float s = {}; void main() { v[0] = s; }";
    needs(
        &fixture,
        "comp",
        &zeros,
        "vulkan1.2",
        "ShaderZeroInitializeWorkgroupMemory",
    );
    fixture.compile(job("comp", &zeros, "vulkan1.3"));

    let cubes = format!(
        "{COLOUR} layout(binding = 0) uniform samplerCubeArray sky; void main() {{ colour = texture(sky, vec4(1)); }}"
    );
    let module = needs(&fixture, "frag", &cubes, "vulkan1.2", "SampledCubeArray").disassembly;
    let silent = module.replace("OpCapability SampledCubeArray", "");
    needs(&fixture, "spirv", &silent, "vulkan1.2", "SampledCubeArray");

    let shorts = extension("GL_EXT_shader_explicit_arithmetic_types")
        + "layout(binding = 0) buffer B { uint16_t a, b; }; void main() { a *= b; }";
    let module = fixture
        .compile(job("comp", &shorts, "vulkan1.2 all"))
        .disassembly;
    let silent = module.replace("OpCapability StorageBuffer16BitAccess", "");
    assert_ne!(silent, module);
    let words = fixture.compile(job("spirv", &silent, "vulkan1.2 Int16"));
    assert!(!is_front_ends(&words));
    assert_eq!(
        dispatch(
            Driver::Lavapipe,
            &words.module,
            1,
            vec![storage(0, &[0x3_0005])]
        ),
        [[0x3_000f]]
    );
}
