//! One case for each known fault of the Khronos optimizer. The expected values are model-labelled.

use spvc_client::proto::CompileRequest;

use super::{LEVELS, at_level, run};
use crate::fixture::Fixture;

fn glsl(declarations: &str, body: &str) -> String {
    format!(
        "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n\
         #extension GL_EXT_control_flow_attributes : require\n\
         layout(binding = 0) buffer W {{ uint w[]; }};\n{declarations}\nvoid main() {{ {body} }}"
    )
}

/// `%result` is stored to the first word.
fn assembly(declarations: &str, body: &str) -> String {
    format!(
        r#"OpCapability Shader OpCapability Int8 OpCapability Int16 OpCapability Int64
        %glsl = OpExtInstImport "GLSL.std.450" OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %w {interface} OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %block Block OpMemberDecorate %block 0 Offset 0
        OpDecorate %w DescriptorSet 0 OpDecorate %w Binding 0
        %void = OpTypeVoid %signature = OpTypeFunction %void %bool = OpTypeBool %f32 = OpTypeFloat 32
        %u8 = OpTypeInt 8 0 %u32 = OpTypeInt 32 0 %i32 = OpTypeInt 32 1 %u64 = OpTypeInt 64 0
        %zero = OpConstant %u32 0 %one = OpConstant %u32 1 %unused = OpConstant %u32 2
        %block = OpTypeStruct %u32 %to_block = OpTypePointer StorageBuffer %block
        %to_word = OpTypePointer StorageBuffer %u32 %w = OpVariable %to_block StorageBuffer
        {declarations}
        %main = OpFunction %void None %signature %start = OpLabel
        {body}
        %word = OpAccessChain %to_word %w %zero OpStore %word %result OpReturn OpFunctionEnd"#,
        interface = if declarations.contains("%global") {
            "%global"
        } else {
            ""
        },
    )
}

/// Checks that the source gives these words at every level, and that the optimizer did run on it.
#[track_caller]
fn check(fixture: &Fixture, language: &str, source: &str, given: &[u32], expected: &[u32]) {
    let mut words = given.to_vec();
    words.resize(given.len().max(expected.len()), 0);
    let responses = LEVELS.map(|level| fixture.compile(at_level(language, source, level)));
    for (response, level) in responses.iter().zip(LEVELS) {
        let found = &run(response, &words)[..expected.len()];
        assert_eq!(
            found, expected,
            "{level}: {source}\n{}",
            response.disassembly
        );
        let is_plain = level == "none" || language == "hlsl";
        assert!(
            is_plain || response.module != responses[0].module,
            "{level}: {source}"
        );
    }
}

#[test]
fn narrow_and_wide_constants_keep_their_bits() {
    let fixture = Fixture::new();
    let minus = |number: i32| -number as u32;
    for (body, expected) in [
        (
            "u8vec4 v = u8vec4(1, 2, 3, 4); w[0] = pack32(v);",
            0x0403_0201,
        ),
        ("i8vec2 v = i8vec2(-1, 2); w[0] = uint(pack16(v));", 0x02ff),
        (
            "i16vec2 v = i16vec2(-2, 1); w[0] = uint(pack32(v));",
            0x0001_fffe,
        ),
        (
            "u16vec4 v = u16vec4(1, 2, 3, 4); w[0] = uint(pack64(v) >> 32);",
            0x0004_0003,
        ),
        (
            "f16vec2 v = f16vec2(1, -2); w[0] = packFloat2x16(v);",
            0xc000_3c00,
        ),
        (
            "int16_t b = int16_t(-16384); w[0] = uint(int(int16BitsToFloat16(b)));",
            minus(2),
        ),
        ("w[0] = uint(int(-float16_t(w[0]) / 2.0hf));", minus(3)),
        ("w[0] = uint(int(12.0hf / -float16_t(w[0])));", minus(2)),
        (
            "f16vec2 v = f16vec2(w[0]); w[0] = uint(int((-v / f16vec2(1, 2)).y));",
            minus(3),
        ),
        (
            "f16vec2 t = f16vec2(0, 1); w[0] = uint(mix(f16vec2(w[0]), f16vec2(2), t).y);",
            2,
        ),
        (
            "int least = 1 << 31; w[0] = uint(-(least / int(w[0] - 4u)));",
            1 << 30,
        ),
        (
            "uvec2 v = uvec2(w[0] % 1u, 4); w[0] = (v | uvec2(1, 2)).x;",
            1,
        ),
    ] {
        check(&fixture, "glsl", &glsl("", body), &[6], &[expected]);
    }
}

#[test]
fn a_type_that_is_only_stored_gets_no_constants() {
    let fixture = Fixture::new();
    for (bits, ty, value, expected) in [
        (16, "uint16_t", "7u", 0xffff_0007),
        (16, "int16_t", "-2", 0xffff_fffe),
        (16, "u16vec2", "uvec2(1, 2)", 0x0002_0001),
        (16, "float16_t", "1.0", 0xffff_3c00),
        (8, "uint8_t", "7u", 0xffff_ff07),
        (8, "i8vec2", "ivec2(-2, 1)", 0xffff_01fe),
    ] {
        let source = format!(
            "#version 450\n#extension GL_EXT_shader_{bits}bit_storage : require\n\
             layout(binding = 0) buffer B {{ {ty} x[]; }};\n\
             void store() {{ x[0] = {ty}({value}); }} void main() {{ store(); }}"
        );
        check(&fixture, "glsl", &source, &[!0], &[expected]);
    }
}

#[test]
fn operations_keep_their_own_signs_and_widths() {
    let fixture = Fixture::new();
    for (declarations, body, expected) in [
        (
            "%a = OpConstant %u8 255",
            "%result = OpSConvert %u32 %a",
            !0,
        ),
        (
            "%a = OpConstant %u8 250 %b = OpConstant %u8 2",
            "%c = OpSDiv %u8 %a %b %result = OpUConvert %u32 %c",
            253,
        ),
        (
            "%a = OpConstant %u32 0xffffffff",
            "%b = OpConvertSToF %f32 %a %result = OpBitcast %u32 %b",
            (-1f32).to_bits(),
        ),
        (
            "%a = OpConstant %i32 -1",
            "%b = OpConvertUToF %f32 %a %result = OpBitcast %u32 %b",
            (u32::MAX as f32).to_bits(),
        ),
        (
            "%a = OpConstant %u32 0xffffffff",
            "%result = OpExtInst %u32 %glsl SMax %a %one",
            1,
        ),
        (
            "%a = OpConstant %i32 -1 %b = OpConstant %i32 1",
            "%c = OpExtInst %i32 %glsl UMin %a %b %result = OpBitcast %u32 %c",
            1,
        ),
        (
            "%a = OpConstant %i32 4 %b = OpConstant %i32 -2",
            "%c = OpSMod %i32 %a %b %result = OpBitcast %u32 %c",
            0,
        ),
        (
            "%a = OpConstant %f32 1e-6",
            "%b = OpQuantizeToF16 %f32 %a %result = OpBitcast %u32 %b",
            0,
        ),
        (
            "%a = OpConstant %u64 0x100000001",
            "OpSelectionMerge %end None OpSwitch %a %other 1 %case
             %case = OpLabel OpBranch %end %other = OpLabel OpBranch %end
             %end = OpLabel %result = OpPhi %u32 %zero %case %one %other",
            1,
        ),
    ] {
        check(
            &fixture,
            "spirv",
            &assembly(declarations, body),
            &[9],
            &[expected],
        );
    }
}

#[test]
fn a_zeroed_vector_keeps_its_lanes() {
    let fixture = Fixture::new();
    for body in [
        "var v: vec2u; v.y = 4u; w[0] = (v | vec2u(1, 2)).x;",
        "var x: u32; var y = 4u; w[0] = u32((vec2u(x, y) < vec2u(1, 2)).x);",
        "var x: u32; var y = 4; var v = vec2u(x, 5); if u32(y) == 9 { v = vec2u(3); } w[0] = v.x + v.y - 4;",
    ] {
        let source = format!(
            "@group(0) @binding(0) var<storage, read_write> w: array<u32>;
             @compute @workgroup_size(1) fn main() {{ {body} }}"
        );
        check(&fixture, "wgsl", &source, &[9], &[1]);
    }
}

#[test]
fn stores_to_parts_are_all_kept() {
    let fixture = Fixture::new();
    for body in [
        "mat2 m = mat2(w[1]); m[0].x = 1; m[0] = vec2(w[0]); m[0].y = 2; w[0] = uint(determinant(m) / m[1].y);",
        "mediump uvec2 a[2]; uvec2 v = uvec2(w[1]); v.x = w[0]; a[1] = v; a[0] = uvec2(1);
         for (uint i = 0u; i < w[1]; i++) a[0] += a[1]; w[0] = a[1].x;",
    ] {
        check(&fixture, "glsl", &glsl("", body), &[7, 2], &[7]);
    }
}

#[test]
fn a_store_after_an_inner_loop_is_kept() {
    let fixture = Fixture::new();
    let rounds = "uint x = 0, y = 0; for (uint n = 0; n < w[0]; n++)";
    let inner = "x = 0; for (int i = 0; i < 3; i++) y = 6; x = x | y;";
    for body in [
        format!(
            "{rounds} {{ if (w[1] > 0) {{ if (w[1] > 5) continue; break; }} else {{ {inner} }} }} w[0] = x;"
        ),
        format!("{rounds} {{ if (n == 1) w[1] = x; else {{ {inner} }} }} w[0] = w[1];"),
    ] {
        check(&fixture, "glsl", &glsl("", &body), &[2, 0], &[6]);
        let hlsl =
            format!("RWStructuredBuffer<uint> w; [numthreads(1, 1, 1)] void main() {{ {body} }}");
        check(&fixture, "hlsl", &hlsl, &[2, 0], &[6]);
    }
}

#[test]
fn an_unrolled_loop_keeps_its_rounds_and_its_last_test() {
    let fixture = Fixture::new();
    for (head, expected) in [
        ("for (uint i = 0u; i < 4u; i++)", 4),
        ("for (int i = 0; n += 10u, i < 2; i++)", 32),
        ("for (int i = 0; i++ < 2; n += i)", 5),
        ("for (uint i = 3u; i < 4u; i += ~0u)", 4),
        (
            "for (uint8_t i = uint8_t(0); i < uint8_t(210); i += uint8_t(100))",
            5,
        ),
        ("for (int16_t i = 20000s; i < 21000s; i += 30000s)", 9),
        (
            "for (int64_t i = 0l; i < 0x200000000l; i += 0x140000000l)",
            2,
        ),
    ] {
        let body = format!("uint n = 0u; [[unroll]] {head} n++; w[0] = n;");
        check(&fixture, "glsl", &glsl("", &body), &[], &[expected]);
    }
    let hlsl = "RWStructuredBuffer<uint> w;
        [numthreads(1, 1, 1)] void main() { int i = 0; [unroll] while (i++ < 3) w[1] += 2; w[0] = i; }";
    check(&fixture, "hlsl", hlsl, &[], &[4, 6]);
    let constants = "%four = OpConstant %u64 4 %unit = OpConstant %u64 1";
    let exit_if_true = "OpBranch %head %head = OpLabel %left = OpPhi %u64 %four %start %next %body
        %done = OpUGreaterThan %bool %left %unit OpLoopMerge %end %body Unroll
        OpBranchConditional %done %end %body %body = OpLabel %next = OpISub %u64 %left %unit
        OpBranch %head %end = OpLabel %result = OpUConvert %u32 %left";
    check(
        &fixture,
        "spirv",
        &assembly(constants, exit_if_true),
        &[],
        &[4],
    );
}

#[test]
fn a_loop_that_is_not_unrolled_keeps_its_hint_and_its_precision() {
    let fixture = Fixture::new();
    for (qualifier, is_unrolled) in [("", true), ("precise", false)] {
        let body = format!(
            "{qualifier} float x = float(w[0]); [[unroll]] for (int i = 0; i < 3; i++) x = x + 1e9 - 1e9; w[0] = uint(x);"
        );
        let text = fixture
            .compile(at_level("glsl", &glsl("", &body), "performance"))
            .disassembly;
        assert_eq!(text.contains(" Unroll"), !is_unrolled, "{text}");
        assert_eq!(
            text.matches("NoContraction").count() >= 2,
            !is_unrolled,
            "{text}"
        );
    }
}

#[test]
fn a_private_variable_outlives_a_call_that_is_not_inlined() {
    let counter = "%to_private = OpTypePointer Private %u32 %global = OpVariable %to_private Private %zero
        %gives_word = OpTypeFunction %u32 %count = OpFunction %u32 DontInline %gives_word %entry = OpLabel
        %old = OpLoad %u32 %global %new = OpIAdd %u32 %old %one OpStore %global %new
        OpReturnValue %new OpFunctionEnd";
    let calls = "%first = OpFunctionCall %u32 %count %result = OpFunctionCall %u32 %count";
    check(
        &Fixture::new(),
        "spirv",
        &assembly(counter, calls),
        &[],
        &[2],
    );
}

#[test]
fn volatile_loads_and_unused_members_stay() {
    let fixture = Fixture::new();
    let declarations = "layout(binding = 1) readonly volatile buffer V { uint flag; };
        layout(push_constant) uniform P { uint used; uint unused; };";
    let source = glsl(declarations, "w[0] = flag; w[1] = flag; w[2] = used;");
    let [plain, optimized @ ..] =
        LEVELS.map(|level| fixture.compile(at_level("glsl", &source, level)));
    for response in optimized {
        assert_eq!(response.disassembly.matches("OpLoad").count(), 3);
        assert_eq!(response.reflection, plain.reflection);
    }
}

#[test]
fn our_own_code_keeps_its_operations_and_branches() {
    let fixture = Fixture::new();
    let body = "uint64_t x = w[0]; for (uint i = 0u; i < w[1]; i++) x = x * x / 3ul + 1ul; w[0] = uint(x >> 8);";
    let responses = LEVELS.map(|level| {
        fixture.compile(CompileRequest {
            features: Vec::new(),
            ..at_level("glsl", &glsl("", body), level)
        })
    });
    let shapes = responses
        .each_ref()
        .map(|it| it.disassembly.matches("OpBranch").count());
    assert_eq!(shapes, [shapes[0]; 3]);
    let expected = (0..3).fold(1000u64, |x, _| x.wrapping_mul(x) / 3 + 1) >> 8;
    for response in &responses {
        assert_eq!(run(response, &[1000, 3])[0], expected as u32);
    }
}
