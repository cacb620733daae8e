//! Every module that the server returns can be loaded by the device that the request names.

mod registry;
mod rules;
mod uses;

use spvc_client::proto::{CompileRequest, CompileResponse};
use spvc_drivers::Driver;

use crate::fixture::{Fixture, dispatch, refusal, request, storage};

/// `kind` is a stage of GLSL, or a language. `target` is an environment and, after a space, features.
pub(crate) fn job(kind: &str, source: &str, target: &str) -> CompileRequest {
    let (environment, features) = target.split_once(' ').unwrap_or((target, ""));
    let mut job = match kind {
        "kir" | "wgsl" | "spirv" => request(kind, source),
        "hlsl" => CompileRequest {
            stage: "frag".into(),
            ..request(kind, source)
        },
        stage => CompileRequest {
            stage: stage.into(),
            ..request("glsl", format!("#version 460\n{source}"))
        },
    };
    (job.target, job.features, job.disassemble) = (environment.into(), vec![features.into()], true);
    job
}

pub(crate) fn extension(name: &str) -> String {
    format!("#extension {name} : require\n")
}

/// Whether glslang or naga wrote the module, and not the retargeter.
fn is_front_ends(response: &CompileResponse) -> bool {
    !spvc_codegen::is_own(&spvc_harness::words(&response.module))
}

/// Checks that the source is refused with advice to add these features, and that it compiles with them.
#[track_caller]
fn needs(
    fixture: &Fixture,
    kind: &str,
    source: &str,
    target: &str,
    features: &str,
) -> CompileResponse {
    let detail = refusal(fixture.client.compile(job(kind, source, target))).detail;
    let advice = match kind {
        "kir" => format!("needs the feature {features}"),
        _ => format!("add the features {features}"),
    };
    assert!(
        detail.contains(&advice) && (kind == "kir" || detail.ends_with(&advice)),
        "{detail}"
    );
    let separator = if target.contains(' ') { ',' } else { ' ' };
    fixture.compile(job(kind, source, &format!("{target}{separator}{features}")))
}

const COLOUR: &str = "layout(location = 0) out vec4 colour;\n";
const FLOATS: &str = "layout(binding = 0) buffer Floats { float v[4]; };\n";
const SUBPASS: &str = "layout(input_attachment_index = 0, binding = 0) uniform subpassInput before";

#[test]
fn a_bare_device_takes_what_its_version_requires() {
    let fixture = Fixture::new();
    let discard =
        format!("{COLOUR} void main() {{ if (gl_FragCoord.x > 1) discard; colour = vec4(1); }}");
    let subpass = format!("{COLOUR} {SUBPASS}; void main() {{ colour = subpassLoad(before); }}");
    let texels = format!(
        "{COLOUR} layout(binding = 0) uniform samplerBuffer t; void main() {{ colour = texelFetch(t, 1); }}"
    );
    let views = extension("GL_EXT_multiview") + "void main() { gl_Position = vec4(gl_ViewIndex); }";
    let packed = extension("GL_EXT_scalar_block_layout")
        + "layout(std430, binding = 0) uniform U { float w[4]; }; void main() { gl_Position = vec4(w[3]); }";
    let shorts = extension("GL_EXT_shader_explicit_arithmetic_types")
        + "layout(binding = 0) buffer B { int16_t s; int8_t b; }; void main() { s += s; b += b; }";
    let lines = "layout(points) in; layout(points, max_vertices = 1) out; void main() { gl_ClipDistance[0] = 1; EmitVertex(); }";
    for (stage, source, target) in [
        ("frag", &*discard, "vulkan1.3"),
        ("frag", &discard, "vulkan1.4"),
        ("frag", &subpass, "vulkan1.0"),
        ("frag", &texels, "vulkan1.0"),
        ("frag", &texels, "opengl"),
        ("vert", &views, "vulkan1.1"),
        ("vert", &packed, "vulkan1.2"),
        ("comp", &shorts, "vulkan1.4"),
        ("geom", lines, "opengl"),
    ] {
        assert!(
            is_front_ends(&fixture.compile(job(stage, source, target))),
            "{target}: {source}"
        );
    }
    needs(&fixture, "vert", &views, "vulkan1.0", "MultiView");
    assert!(!is_front_ends(&fixture.compile(job(
        "vert",
        &packed,
        "vulkan1.1"
    ))));
    assert!(!is_front_ends(&fixture.compile(job(
        "comp",
        &shorts,
        "vulkan1.4 -Int8"
    ))));
}

#[test]
fn an_extension_is_a_feature() {
    let fixture = Fixture::new();
    let largest = extension("GL_AMD_shader_trinary_minmax")
        + FLOATS
        + "void main() { v[0] = max3(v[1], v[2], v[3]); }";
    for target in ["vulkan1.2", "opengl"] {
        assert!(
            !fixture
                .compile(job("comp", &largest, target))
                .disassembly
                .contains("SPV_AMD")
        );
        let named = format!("{target} SPV_AMD_shader_trinary_minmax");
        assert!(is_front_ends(
            &fixture.compile(job("comp", &largest, &named))
        ));
    }
    let weights = extension("GL_AMD_shader_explicit_vertex_parameter")
        + COLOUR
        + "void main() { colour = gl_BaryCoordSmoothAMD.xyxy; }";
    needs(
        &fixture,
        "frag",
        &weights,
        "vulkan1.2",
        "SPV_AMD_shader_explicit_vertex_parameter",
    );
    let together = extension("GL_EXT_maximal_reconvergence")
        + FLOATS
        + "void main() [[maximally_reconverges]] { v[0] = 1; }";
    needs(
        &fixture,
        "comp",
        &together,
        "vulkan1.4",
        "SPV_KHR_maximal_reconvergence",
    );
    let raw = r#"kernel k(v: buffer<f32>) workgroup(1) {
        v[0] = spirv<f32>("SPV_AMD_shader_trinary_minmax.FMax3AMD", v[1], v[2], v[3]) }"#;
    needs(
        &fixture,
        "kir",
        raw,
        "vulkan1.2",
        "SPV_AMD_shader_trinary_minmax",
    );

    // A capability implies its extension, so the advice does not name the extension.
    let clock = extension("GL_EXT_shader_realtime_clock")
        + FLOATS
        + "void main() { v[0] = clockRealtime2x32EXT().x; }";
    needs(&fixture, "comp", &clock, "vulkan1.2", "ShaderClockKHR");

    // `spvc-glslc` asks for all features, which includes those that the server does not know.
    let future = r#"OpCapability Shader OpExtension "SPV_KHR_future" %set = OpExtInstImport "SPV_AMD_gcn_shader"
        OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main "main"
        %void = OpTypeVoid %signature = OpTypeFunction %void
        %main = OpFunction %void None %signature %start = OpLabel OpReturn OpFunctionEnd"#;
    fixture.write("future.spvasm", future);
    assert!(
        fixture
            .spvc_glslc("-S future.spvasm -o -")
            .text()
            .contains("SPV_KHR_future")
    );
    for target in [
        "vulkan1.2 UnknownExtensions",
        "vulkan1.2 SPV_AMD_gcn_shader",
    ] {
        let text = fixture.compile(job("spirv", future, target)).disassembly;
        assert!(!text.contains("SPV_"), "{text}");
    }
}

#[test]
fn hints_go_where_the_device_lacks_their_extensions() {
    let fixture = Fixture::new();
    let prints = extension("GL_EXT_debug_printf")
        + r#"layout(binding = 0) buffer B { uint v; }; void main() { debugPrintfEXT("%u", v); v += 2; }"#;
    let bare = fixture.compile(job("comp", &prints, "vulkan1.1"));
    assert!(is_front_ends(&bare) && !bare.disassembly.to_lowercase().contains("semantic"));
    assert_eq!(
        dispatch(Driver::SwiftShader, &bare.module, 1, vec![storage(0, &[5])]),
        [[7]]
    );
    for target in ["vulkan1.3", "vulkan1.1 SPV_KHR_non_semantic_info"] {
        assert!(
            fixture
                .compile(job("comp", &prints, target))
                .disassembly
                .contains("DebugPrintf")
        );
    }

    let reflecting = r#"OpCapability Shader
        OpExtension "SPV_GOOGLE_hlsl_functionality1" OpExtension "SPV_GOOGLE_user_type"
        OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main "main" %in
        OpDecorate %in Location 0
        OpDecorateString %in UserSemantic "WEIGHT" OpDecorateString %in UserTypeGOOGLE "float"
        %void = OpTypeVoid %float = OpTypeFloat 32 %pointer = OpTypePointer Input %float
        %in = OpVariable %pointer Input %signature = OpTypeFunction %void
        %main = OpFunction %void None %signature %start = OpLabel OpReturn OpFunctionEnd"#;
    for (target, has_semantic, has_type) in [
        ("vulkan1.1", false, false),
        ("vulkan1.2", true, false),
        ("vulkan1.1 all", true, true),
    ] {
        let text = fixture
            .compile(job("spirv", reflecting, target))
            .disassembly;
        let found = ["WEIGHT", "GOOGLE", "Location 0"].map(|it| text.contains(it));
        assert_eq!(found, [has_semantic, has_type, true], "{target}: {text}");
    }
}

#[test]
fn wgsl_needs_no_extension_of_vulkan_1_0() {
    let source = "@group(0) @binding(0) var<storage, read_write> v: array<u32>;
        @compute @workgroup_size(1) fn main() { v[0] += arrayLength(&v); }";
    let response = Fixture::new().compile(job("wgsl", source, "vulkan1.0"));
    assert!(is_front_ends(&response) && !response.disassembly.contains("OpExtension"));
    assert_eq!(
        dispatch(
            Driver::SwiftShader,
            &response.module,
            1,
            vec![storage(0, &[5, 0])]
        ),
        [[7, 0]]
    );
}

#[test]
fn opengl_has_no_subpass_images() {
    let fixture = Fixture::new();
    let source = format!("{COLOUR} {SUBPASS}; void main() {{ colour = subpassLoad(before); }}");
    let module = fixture
        .compile(job("frag", &source, "vulkan1.0"))
        .disassembly;
    let detail = refusal(fixture.client.compile(job("spirv", &module, "opengl all"))).detail;
    assert!(
        detail.contains("OpenGL has no subpass images") && !detail.contains("add the"),
        "{detail}"
    );
}

#[test]
fn a_raw_instruction_declares_what_its_operands_need() {
    let fixture = Fixture::new();
    let kernel = |ty: &str, call: &str| {
        format!(
            r#"@export("main") kernel k(u: buffer<{ty}>) workgroup(1) {{ u[0] = spirv<{ty}>({call}) }}"#
        )
    };
    let packed = kernel("u32", r#""OpUDot", u[0], u[1], u32(0)"#);
    let response = fixture.compile(job("kir", &packed, "vulkan1.3"));
    assert!(response.disassembly.contains("DotProductInput4x8BitPacked"));
    let factors = storage(0, &[0x0102_0304, 0x0101_0102]);
    assert_eq!(
        dispatch(Driver::Lavapipe, &response.module, 1, vec![factors])[0][0],
        14
    );

    let lanes = r#""OpUDot", make<vec<2, u32>>(u[0], u[1]), make<vec<2, u32>>(u[1], u[0])"#;
    for (source, had, wanted) in [
        (packed, "DotProduct", "DotProductInput4x8BitPacked"),
        (kernel("u32", lanes), "DotProduct", "DotProductInputAll"),
        (
            kernel("u64", r#""OpAtomicIAdd", &u[1], u32(1), u32(0), u[0]"#),
            "Int64",
            "Int64Atomics",
        ),
        (
            kernel(
                "u32",
                r#""OpGroupNonUniformIAdd", u32(3), u32(3), u[0], u32(2)"#,
            ),
            "GroupNonUniformArithmetic",
            "GroupNonUniformClustered",
        ),
        (
            kernel("u32", r#""OpGroupNonUniformIAdd", u32(3), u32(0), u[0]"#),
            "GroupNonUniformClustered",
            "GroupNonUniformArithmetic",
        ),
    ] {
        let response = needs(
            &fixture,
            "kir",
            &source,
            &format!("vulkan1.1 {had}"),
            wanted,
        );
        assert!(
            response
                .reflection
                .unwrap()
                .capabilities
                .contains(&wanted.into())
        );
    }
}
