//! What the server replies when the optimizer crashes, fails, or exceeds a limit.

use spvc_client::{blocking::Client, proto::CompileRequest};
use spvc_harness::{Server, client_of};

use super::{at_level, run};
use crate::fixture::Fixture;

const BUFFER: &str = "#version 450\n#extension GL_EXT_control_flow_attributes : require
    layout(binding = 0) buffer W { uint w[]; };";

#[test]
fn a_crash_of_the_optimizer_is_silent_and_its_answer_is_stored() {
    let fixture = Fixture::new();
    // The optimizer folds this division, which traps. The shader never executes it.
    fixture.write(
        "trap.comp",
        "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(binding = 0) buffer W { int64_t w[]; };
        void main() { int64_t least = 1l << 63, by = -1l; if (w[0] == 1l) w[0] = least / by; }",
    );
    fixture.write(
        "tensor.comp",
        "#version 460\n#extension GL_ARM_tensors : require
        layout(binding = 0) uniform tensorARM<int, 2> grid;
        layout(binding = 1) buffer W { int w; };
        void main() { int cell; tensorReadARM(grid, uint[](1, 2), cell); w = cell; }",
    );
    for (file, instruction) in [("trap.comp", "OpSDiv"), ("tensor.comp", "OpTensorReadARM")] {
        for level in ["-O", "-Os"] {
            let command = format!("--target-env=vulkan1.3 {level} -S {file} -o -");
            let text = fixture.spvc_glslc(&command).text();
            assert!(
                text.contains(instruction) && !text.contains("OpName"),
                "{text}"
            );
            let compiles = fixture.server.stats().compiles;
            assert_eq!(fixture.spvc_glslc(&command).text(), text);
            assert_eq!(fixture.server.stats().compiles, compiles);
        }
    }
}

#[test]
fn an_invalid_result_gives_way_to_the_unoptimized_module() {
    // The sum is replaced by its first operand, whose type is not the one that is stored.
    let source = r#"OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %w OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %block Block OpMemberDecorate %block 0 Offset 0 OpMemberDecorate %block 1 Offset 4
        OpDecorate %w DescriptorSet 0 OpDecorate %w Binding 0
        %void = OpTypeVoid %signature = OpTypeFunction %void %u32 = OpTypeInt 32 0 %i32 = OpTypeInt 32 1
        %zero = OpConstant %u32 0 %one = OpConstant %u32 1 %block = OpTypeStruct %u32 %i32
        %to_block = OpTypePointer StorageBuffer %block %w = OpVariable %to_block StorageBuffer
        %to_u32 = OpTypePointer StorageBuffer %u32 %to_i32 = OpTypePointer StorageBuffer %i32
        %main = OpFunction %void None %signature %start = OpLabel
        %from = OpAccessChain %to_i32 %w %one %signed = OpLoad %i32 %from %sum = OpIAdd %u32 %signed %zero
        %to = OpAccessChain %to_u32 %w %zero OpStore %to %sum OpReturn OpFunctionEnd"#;
    let response = Fixture::new().compile(at_level("spirv", source, "performance"));
    assert_eq!(run(&response, &[0, 5]), [5, 5]);
}

#[test]
fn an_answer_that_depends_on_the_servers_limits_is_not_stored() {
    let body = "if (w[0] > 1u) w[1] = w[2] * w[3];".repeat(1000);
    let source = format!("{BUFFER} void main() {{ {body} }}");
    // The source is sent as SPIR-V, since glslang by itself needs much memory.
    let plain = Fixture::new().compile(at_level("glsl", &source, "none"));
    let server = Server::start(&["--worker-memory", "96MiB"]);
    let client = Client::new(client_of([&server])).unwrap();
    for tries in [2, 4] {
        let request = CompileRequest {
            source: plain.module.clone(),
            ..at_level("spirv", "", "performance")
        };
        assert!(client.compile(request).unwrap().module == plain.module);
        assert_eq!(server.stats().worker_restarts, tries);
    }
}

#[test]
fn what_would_grow_too_large_is_not_inlined_or_unrolled() {
    let fixture = Fixture::new();
    let doubling = (1..30).map(|it| format!("void f{it}() {{ f{0}(); f{0}(); }}", it - 1));
    let functions = String::from_iter(doubling);
    for (rest, kept) in [
        (
            format!("void f0() {{ w[0]++; }} {functions} void main() {{ f29(); }}"),
            "OpFunctionCall",
        ),
        (
            "void main() { [[unroll]] for (int i = 0; i < 100000000; i++) w[0] += i; }".into(),
            " Unroll",
        ),
    ] {
        let response =
            fixture.compile(at_level("glsl", &format!("{BUFFER} {rest}"), "performance"));
        assert!(
            response.disassembly.contains(kept),
            "{}",
            response.disassembly
        );
    }
    assert_eq!(fixture.server.stats().worker_restarts, 0);
}
