//! Faults that other compilers of WGSL, GLSL and HLSL have had, each run on a driver.

use spvc_client::proto::{CompileRequest, CompileResponse, ShaderOptions};
use spvc_drivers::{Binding, Driver, Resource};
use spvc_harness::bytes;

use crate::fixture::{Fixture, dispatch, is_whole, request, slice, storage};

const MIN: i32 = i32::MIN;

/// A shader whose `main` has this body, and a buffer `x` of 32-bit integers at binding 0.
pub(crate) fn shader(language: &str, declarations: &str, body: &str) -> CompileRequest {
    request(
        language,
        match language {
            "wgsl" => format!(
                "@group(0) @binding(0) var<storage, read_write> x: array<i32>;\n{declarations}\n\
             @compute @workgroup_size(1) fn main() {{ {body} }}"
            ),
            "hlsl" => format!(
                "[[vk::binding(0)]] RWStructuredBuffer<int> x;\n{declarations}\n\
             [numthreads(1, 1, 1)] void main() {{ {body} }}"
            ),
            _ => format!(
                "#version 450\n{declarations}\nlayout(std430, binding = 0) buffer X {{ int x[]; }};\n\
             void main() {{ {body} }}"
            ),
        },
    )
}

/// Runs the shader for each target, plain and optimized, and compares the start of `x`.
#[track_caller]
pub(crate) fn check(
    fixture: &Fixture,
    shader: &CompileRequest,
    targets: &[&str],
    others: &[Binding],
    given: &[i32],
    expected: &[i32],
) -> Vec<CompileResponse> {
    let mut responses = Vec::new();
    for (target, optimize) in targets
        .iter()
        .flat_map(|it| [(it, "none"), (it, "performance")])
    {
        let response = fixture.compile(CompileRequest {
            target: target.to_string(),
            optimize: optimize.into(),
            disassemble: true,
            ..shader.clone()
        });
        let mut x: Vec<_> = given.iter().map(|it| *it as u32).collect();
        x.resize(x.len().max(expected.len()), 0);
        let driver = if *target == "opengl" {
            Driver::Llvmpipe
        } else {
            Driver::Lavapipe
        };
        let bindings = [&[storage(0, &x)], others].concat();
        let found = dispatch(driver, &response.module, 1, bindings).swap_remove(0);
        let found: Vec<_> = found[..expected.len()]
            .iter()
            .map(|it| *it as i32)
            .collect();
        assert_eq!(found, expected, "{target}, {optimize}");
        responses.push(response);
    }
    responses
}

pub(crate) fn counting_floats(count: u8) -> [Binding; 1] {
    let floats: Vec<_> = (0..count).map(|it| f32::from(it).to_bits()).collect();
    [Binding::new(1, Resource::UniformBuffer, bytes(&floats))]
}

#[test]
fn wgsl_remainders_and_division_have_the_results_that_it_defines() {
    let fixture = Fixture::new();
    let remainders = shader(
        "wgsl",
        "",
        "for (var i = 0; i < 4; i++) { x[i] = x[i] % x[i + 4]; }",
    );
    let given = [-1, -1, -4, -3, 2, 768, 3, 3];
    for response in check(
        &fixture,
        &remainders,
        &["vulkan", "opengl"],
        &[],
        &given,
        &[-1, -1, -1, 0],
    ) {
        // Mesa gets these right for negative operands, and NVIDIA does not.
        assert!(
            !response.disassembly.contains("OpSRem") && !response.disassembly.contains("OpSMod")
        );
    }
    let floats = shader(
        "wgsl",
        "",
        "x[0] = i32(10 * ((f32(x[0]) / 2) % f32(x[1])));",
    );
    check(&fixture, &floats, &["vulkan"], &[], &[-11, 2], &[-15]);
    let body = "let m = x[0]; let d = x[1]; x[0] = m / d; x[1] = m % d; x[2] = abs(m); x[3] = -m;";
    check(
        &fixture,
        &shader("wgsl", "", body),
        &["vulkan"],
        &[],
        &[MIN, -1],
        &[MIN, 0, MIN, MIN],
    );
}

#[test]
fn hlsl_wraps_the_count_of_a_shift() {
    let body =
        "int n = x[0]; x[0] = 1 << n; x[1] = 0x80000000u >> uint(n); x[2] = (int2(4, -8) >> n).y;";
    for response in check(
        &Fixture::new(),
        &shader("hlsl", "", body),
        &["vulkan"],
        &[],
        &[33],
        &[2, 0x4000_0000, -4],
    ) {
        // A driver on x86 wraps the shift count even if the module does not.
        assert!(response.disassembly.contains("OpBitwiseAnd"));
    }
}

#[test]
fn hlsl_literals_need_no_int64() {
    let body = "table[0] = x[0]; table[1] = x[1]; x[0] = table[3 - 2];";
    let shader = shader("hlsl", "groupshared uint table[2];", body);
    for response in check(&Fixture::new(), &shader, &["vulkan"], &[], &[7, 9], &[9]) {
        assert!(!response.disassembly.contains("Int64"));
    }
}

#[test]
fn buffers_have_their_languages_layout() {
    let fixture = Fixture::new();
    let pair = "struct Pair { a: vec3f, b: vec3f } @group(0) @binding(1) var<uniform> u: Pair;";
    let pair = shader(
        "wgsl",
        pair,
        "for (var i = 0; i < 3; i++) { x[i] = i32(u.b[i]); }",
    );
    check(
        &fixture,
        &pair,
        &["vulkan"],
        &counting_floats(8),
        &[],
        &[4, 5, 6],
    );

    let matrix = "@group(0) @binding(1) var<uniform> m: mat3x2<f32>;";
    let matrix = shader("wgsl", matrix, "x[0] = i32(m[2].x); x[1] = i32(m[2].y);");
    check(
        &fixture,
        &matrix,
        &["vulkan1.0"],
        &counting_floats(8),
        &[],
        &[4, 5],
    );

    let counting = [storage(1, &[0, 1, 2, 3, 4, 5, 6, 7])];
    let body = "for (int i = 0; i < 3; i++) x[i] = int(v[1][i]);";
    let hlsl = shader(
        "hlsl",
        "[[vk::binding(1)]] StructuredBuffer<uint3> v;",
        body,
    );
    check(&fixture, &hlsl, &["vulkan1.0"], &counting, &[], &[4, 5, 6]);
    let scalar = "#extension GL_EXT_scalar_block_layout : require\n\
                  layout(scalar, binding = 1) buffer V { uvec3 v[]; };";
    let mut glsl = shader("glsl", scalar, body);
    glsl.features = vec!["ScalarBlockLayout".into()];
    check(&fixture, &glsl, &["vulkan"], &counting, &[], &[3, 4, 5]);
}

#[test]
fn a_loose_bool_uniform_validates_for_opengl() {
    let mut shader = shader(
        "glsl",
        "uniform bool is_set = true;",
        "x[0] = is_set ? 10 : 20;",
    );
    shader.shader = Some(ShaderOptions {
        auto_map_locations: true,
        ..ShaderOptions::default()
    });
    check(&Fixture::new(), &shader, &["opengl"], &[], &[], &[10]);
}

#[test]
fn locals_and_workgroup_memory_have_no_layout() {
    let (fixture, targets) = (Fixture::new(), ["vulkan1.0", "vulkan1.1", "vulkan1.3"]);
    let given = [storage(1, &[4, 5, 6, 0, 0, 0])];
    let declarations = "struct Row { a: array<i32, 3> } var<workgroup> w: Row;\n\
                        @group(0) @binding(1) var<storage, read_write> rows: array<Row>;";
    let body = "var a = rows[0].a; x[0] = a[0] + a[1] + a[x[0]];\n\
                w = rows[0]; w.a[1] = 50; rows[1] = w; x[1] = rows[1].a[1] + rows[1].a[2];";
    check(
        &fixture,
        &shader("wgsl", declarations, body),
        &targets,
        &given,
        &[2],
        &[15, 56],
    );

    let body = "int local[3] = a; x[0] = local[0] + local[1] + local[x[0]];";
    let glsl = shader("glsl", "layout(binding = 1) buffer A { int a[3]; };", body);
    check(&fixture, &glsl, &targets, &given, &[2], &[15]);
}

#[test]
fn a_table_is_in_the_interface_from_spirv_1_4() {
    let wgsl = shader(
        "wgsl",
        "var<private> table = array(3, 4, 5);",
        "x[0] = table[x[0]];",
    );
    let responses = check(
        &Fixture::new(),
        &wgsl,
        &["vulkan1.1", "vulkan1.2"],
        &[],
        &[1],
        &[4],
    );
    let lists = |response: &CompileResponse| {
        let mut lines = response.disassembly.lines();
        lines.any(|line| line.contains("OpEntryPoint") && line.contains("%table"))
    };
    assert!(!lists(&responses[0]) && lists(&responses[2]));
}

#[test]
fn control_flow_stays_structured() {
    let fixture = Fixture::new();
    let like_c = "for (int k = 0; k < 2; k++) { int sum = 0;
          for (int i = 0; i < 4; i++) { switch (x[k]) { case 0: sum += 5; continue; default: sum += 1; break; } sum += 100; }
          x[k] = sum; }
        for (int n = 2; n < 4; n++) { do { if (x[n] == 0) continue; x[n] = 9; break; } while (false); }
        for (int j = 0; j < 10; j++) { x[4] += 1; break; }";
    let wgsl = "for (var k = 0; k < 2; k++) { var sum = 0;
          for (var i = 0; i < 4; i++) { switch x[k] { case 0 { sum += 5; continue; } default { sum += 1; } } sum += 100; }
          x[k] = sum; }
        for (var n = 2; n < 4; n++) { loop { if x[n] == 0 { continue; } x[n] = 9; break; continuing { break if true; } } }
        for (var j = 0; j < 10; j++) { x[4] += 1; break; }";
    for (language, body) in [("glsl", like_c), ("hlsl", like_c), ("wgsl", wgsl)] {
        check(
            &fixture,
            &shader(language, "", body),
            &["vulkan"],
            &[],
            &[0, 1, 0, 3, 0],
            &[20, 404, 0, 9, 1],
        );
    }
}

#[test]
fn one_condition_selects_between_vectors_in_spirv_1_0() {
    let fixture = Fixture::new();
    for (language, choice) in [
        (
            "glsl",
            "ivec4 v = x[0] != 0 ? ivec4(1, 2, 3, 4) : ivec4(5, 6, 7, 8);",
        ),
        (
            "hlsl",
            "int4 v = x[0] != 0 ? int4(1, 2, 3, 4) : int4(5, 6, 7, 8);",
        ),
        (
            "wgsl",
            "let v = select(vec4(5, 6, 7, 8), vec4(1, 2, 3, 4), x[0] != 0);",
        ),
    ] {
        let body = format!("{choice} x[0] = v.x; x[1] = v.y; x[2] = v.z; x[3] = v.w;");
        check(
            &fixture,
            &shader(language, "", &body),
            &["vulkan1.0"],
            &[],
            &[1],
            &[1, 2, 3, 4],
        );
    }
}

#[test]
fn the_interface_has_one_order_in_every_process() {
    let inputs = (0..12)
        .map(|n| format!("float4 v{n} : TEXCOORD{n}"))
        .collect::<Vec<_>>();
    let sum = (0..12)
        .map(|n| format!("v{n}"))
        .collect::<Vec<_>>()
        .join(" + ");
    let source = format!(
        "float4 main({}) : SV_Target {{ return {sum}; }}",
        inputs.join(", ")
    );
    let request = CompileRequest {
        stage: "fragment".into(),
        ..request("hlsl", source)
    };
    let first = Fixture::new().compile(request.clone());
    for _ in slice(Vec::from_iter(1..50), 25) {
        assert_eq!(Fixture::new().compile(request.clone()), first);
    }
}

#[test]
fn thousands_of_branches_in_a_row_compile() {
    // The validator's time grows with the square of the number of branches.
    let count = if is_whole() { 5000 } else { 1000 };
    let body = "if (c) sum += 1; else sum += 2;\n".repeat(count);
    let shader = shader(
        "glsl",
        "",
        &format!("bool c = x[0] != 0; int sum = 0;\n{body} x[0] = sum;"),
    );
    let module = Fixture::new().compile(shader).module;
    assert_eq!(
        dispatch(Driver::Lavapipe, &module, 1, vec![storage(0, &[1])]),
        [[count as u32]]
    );
}
