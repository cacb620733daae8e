//! What each language accepts, and the errors for what it does not.

use spvc_client::proto::CompileRequest;
use spvc_drivers::{Binding, Driver, Resource};
use spvc_harness::{Run, bytes, words};

use crate::fixture::{Fixture, dispatch, refusal, request, storage};

pub(crate) const KERNEL: &str = r#"OpCapability Addresses OpCapability Kernel OpCapability Int64
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %scale "scale" OpEntryPoint Kernel %other "other"
    OpExecutionMode %other LocalSize 2 1 1
    OpName %data "data" OpName %factor "factor"
    %void = OpTypeVoid %float = OpTypeFloat 32 %vector = OpTypeVector %float 3
    %pointer = OpTypePointer CrossWorkgroup %vector
    %signature = OpTypeFunction %void %pointer %float %nothing = OpTypeFunction %void
    %scale = OpFunction %void None %signature
    %data = OpFunctionParameter %pointer %factor = OpFunctionParameter %float
    %a = OpLabel OpReturn OpFunctionEnd
    %other = OpFunction %void None %nothing %b = OpLabel OpReturn OpFunctionEnd"#;

#[test]
fn every_stage_compiles() {
    let fixture = Fixture::new();
    let rays = "#extension GL_EXT_ray_tracing : require\n";
    let meshes = "#extension GL_EXT_mesh_shader : require\n";
    for (extension, stage, header, body) in [
        ("vert", "vertex", "", ""),
        ("frag", "fragment", "", ""),
        ("comp", "compute", "", ""),
        ("tesc", "tesscontrol", "layout(vertices = 3) out;", ""),
        ("tese", "tesseval", "layout(triangles) in;", ""),
        (
            "geom",
            "geometry",
            "layout(points) in; layout(points, max_vertices = 1) out;",
            "",
        ),
        ("task", "task", meshes, "EmitMeshTasksEXT(1, 1, 1);"),
        (
            "mesh",
            "mesh",
            &format!("{meshes}layout(points, max_vertices = 1, max_primitives = 1) out;"),
            "",
        ),
        ("rgen", "raygen", rays, ""),
        ("rint", "intersection", rays, ""),
        ("rahit", "anyhit", rays, ""),
        ("rchit", "closesthit", rays, ""),
        ("rmiss", "miss", rays, ""),
        ("rcall", "callable", rays, ""),
    ] {
        fixture.write(
            &format!("a.{extension}"),
            format!("#version 460\n{header}\nvoid main() {{ {body} }}"),
        );
        fixture
            .spvc_client(&format!(
                "compile a.{extension} --features all --reflect ./ -O"
            ))
            .quiet();
        assert!(
            fixture
                .text(&format!("a.{extension}.json"))
                .contains(&format!("\"stage\": \"{stage}\""))
        );
        assert!(fixture.path(&format!("a.{extension}.spv")).exists());
    }
}

#[test]
fn rest_takes_a_shader_as_the_body() {
    let fixture = Fixture::new();
    fixture.write(
        "a",
        "#version 450\nlayout(binding = 0) buffer X { int x; };\nvoid main() { x = A * B; }",
    );
    let url = format!(
        "{}/v1/compile?language=glsl&stage=comp&define=A%3D6&define=B=7&optimize=size",
        fixture.server.url
    );
    let module = Run::of(fixture.command("curl").args([
        "-fsS",
        "--noproxy",
        "*",
        "--data-binary",
        "@a",
        &url,
    ]))
    .quiet();
    assert_eq!(
        dispatch(Driver::Lavapipe, &module, 1, vec![storage(0, &[0])]),
        [[42]]
    );
}

#[test]
fn wgsl_takes_overrides_and_an_entry_point_and_leaves_y_alone() {
    let fixture = Fixture::new();
    let source = "@id(3) override scale: i32 = 1; override on = false;
        @group(0) @binding(0) var<storage, read_write> x: i32;
        @compute @workgroup_size(1) fn main() { if on { x *= scale; } }
        @vertex fn corner(@location(0) at: vec4f) -> @builtin(position) vec4f { return at; }";
    let compile = |entry: &str| {
        fixture.client.compile(CompileRequest {
            entry: entry.into(),
            defines: ["scale=6", "on", "OTHER=x"].map(String::from).into(),
            disassemble: true,
            ..request("wgsl", source)
        })
    };
    let module = compile("main").unwrap().module;
    assert_eq!(
        dispatch(Driver::Lavapipe, &module, 1, vec![storage(0, &[7])]),
        [[42]]
    );
    let corner = compile("corner").unwrap().disassembly;
    assert!(!corner.contains("OpFNegate") && !corner.contains("GLCompute"));
    let both = compile("").unwrap().reflection.unwrap().entry_points;
    assert_eq!(
        both.iter()
            .map(|it| it.parameters.len())
            .collect::<Vec<_>>(),
        [0, 1]
    );
    assert!(
        refusal(compile("absent"))
            .detail
            .contains("no entry point `absent`")
    );
}

#[test]
fn spirv_comes_back_as_it_is_in_either_byte_order() {
    let fixture = Fixture::new();
    let for_opencl = |source: &[u8], entry: &str| CompileRequest {
        target: "opencl".into(),
        entry: entry.into(),
        ..request("spirv", source)
    };
    let module = fixture.compile(for_opencl(KERNEL.as_bytes(), "")).module;
    let swapped: Vec<_> = words(&module).into_iter().map(u32::swap_bytes).collect();
    assert_eq!(fixture.compile(for_opencl(&module, "")).module, module);
    assert_eq!(
        fixture.compile(for_opencl(&bytes(&swapped), "")).module,
        module
    );

    let sizes = |entry: &str, workgroup_size: &[u32]| {
        let request = CompileRequest {
            workgroup_size: workgroup_size.into(),
            ..for_opencl(&module, entry)
        };
        let entries = fixture.compile(request).reflection.unwrap().entry_points;
        entries
            .into_iter()
            .map(|it| it.workgroup_size)
            .collect::<Vec<_>>()
    };
    assert_eq!(sizes("scale", &[]), [[0; 0]]);
    assert_eq!(sizes("", &[64]), [[2, 1, 1], [64, 1, 1]]);

    for length in (0..module.len()).step_by(7) {
        let status = fixture
            .client
            .compile(for_opencl(&module[..length], ""))
            .map_err(|it| it.problem().unwrap().status);
        assert_eq!(status.map(|it| it.key), Err(422), "{length} bytes");
    }
}

#[test]
fn a_refusal_names_its_cause_and_place() {
    let fixture = Fixture::new();
    let compute = |declarations: &str, body: &str| {
        format!("#version 450\n{declarations}\nvoid main() {{ {body} }}")
    };
    let atomics = "#extension GL_EXT_shader_atomic_float : require\nlayout(binding = 0) buffer B { float f; };";
    let invalid = KERNEL.replace("%a = OpLabel OpReturn", "%a = OpLabel");
    for (language, source, kind, place, cause) in [
        (
            "glsl",
            &*compute(atomics, "atomicAdd(f, 1);"),
            "unsupported",
            "main",
            "AtomicFloat32AddEXT",
        ),
        (
            "glsl",
            &compute("", "  y = 1;"),
            "source",
            "main:3:17",
            "undeclared identifier",
        ),
        (
            "glsl",
            "#version 451\nvoid main() {}",
            "source",
            "main",
            "version not supported",
        ),
        (
            "hlsl",
            "void other() {}",
            "source",
            "main",
            "no entry point `main`",
        ),
        (
            "hlsl",
            "\nvoid main() { y = 1; }",
            "source",
            "main:2:",
            "unknown variable",
        ),
        ("wgsl", "// é\r\nconst é = y;", "source", "main:2:11", "`y`"),
        (
            "wgsl",
            "fn f() {\n  return 1u;\n}",
            "source",
            "main:2:",
            "return",
        ),
        ("wgsl", "", "source", "main", "no entry point"),
        (
            "spirv",
            "OpCapability Shader\n  OpNonsense",
            "source",
            "main:2:3",
            "OpNonsense",
        ),
        (
            "spirv",
            &invalid,
            "source",
            "main",
            "Function end cannot be called in blocks",
        ),
    ] {
        let problem = refusal(fixture.client.compile(request(language, source)));
        let error = &problem.diagnostics[0];
        assert_eq!(
            (problem.status, problem.r#type.rsplit(':').next()),
            (422, Some(kind)),
            "{error}"
        );
        assert!(
            error.place().starts_with(place) && error.message.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn valves_mixed_dot_product_is_expanded_to_the_same_sum() {
    let source = "#version 450
        #extension GL_EXT_spirv_intrinsics : require
        #extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
        spirv_instruction(extensions = [\"SPV_VALVE_mixed_float_dot_product\"], capabilities = [6912], id = 6916)
        float dot2(f16vec2 a, f16vec2 b, float sum);
        layout(binding = 0) buffer B { int x[]; };
        void main() { x[0] = int(dot2(f16vec2(x[0], x[1]), f16vec2(x[2], x[3]), x[4])); }";
    let request = CompileRequest {
        features: vec!["Float16".into()],
        ..request("glsl", source)
    };
    let module = Fixture::new().compile(request).module;
    let found = dispatch(
        Driver::Lavapipe,
        &module,
        1,
        vec![storage(0, &[1000, 3, 1000, 5, 7])],
    );
    assert_eq!(found[0][0], 1_000_022);
}

#[test]
fn glsl_for_vulkan_is_retargeted_for_opengl() {
    let fixture = Fixture::new();
    let for_opengl = |declarations: &str, body: &str| CompileRequest {
        target: "opengl4.5".into(),
        ..request(
            "glsl",
            format!("#version 450\n{declarations}\nvoid main() {{ {body} }}"),
        )
    };
    let blocks = "layout(push_constant) uniform P { int add; }; layout(set = 1, binding = 3) buffer X { int x; };";
    let response = fixture.compile(for_opengl(blocks, "x += add;"));
    let entry = &response.reflection.unwrap().entry_points[0];
    let binding_of = |kind: &str| {
        let found = entry.parameters.iter().find(|it| it.kind == kind);
        found.unwrap().descriptor.unwrap().binding
    };
    let bindings = vec![
        storage(binding_of("block"), &[40]),
        Binding::new(
            binding_of("uniform"),
            Resource::UniformBuffer,
            bytes(&[2; 4]),
        ),
    ];
    assert_eq!(
        dispatch(Driver::Llvmpipe, &response.module, 1, bindings)[0],
        [42]
    );
    // Whichever dialect the source is in, only its real error is reported.
    for declarations in [blocks, "layout(location = 0) uniform int loose;"] {
        let problem = refusal(fixture.client.compile(for_opengl(declarations, "absent;")));
        assert!(
            problem
                .diagnostics
                .iter()
                .all(|it| it.message.contains("absent")),
            "{problem:?}"
        );
    }
}
