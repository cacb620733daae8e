//! Rules that only a newer validator checks. The fixture runs it on every module that the server made.

use spvc_drivers::Driver;

use super::{extension, job};
use crate::fixture::{Fixture, dispatch, refusal, storage};

#[test]
fn old_spellings_of_memory_semantics_are_mended() {
    let fixture = Fixture::new();
    // Relaxed, acquire, release, both, and sequentially consistent; with and without buffer memory.
    let all = [0, 2, 4, 8, 0x10]
        .map(|order| [order, order | 0x40])
        .concat();
    let mut body = String::new();
    for semantics in &all {
        body += &format!(
            r#"u[1] = spirv<u32>("OpAtomicIAdd", &u[0], u32(1), u32({semantics}), u32(1))
            spirv("OpControlBarrier", u32(2), u32(2), u32({semantics}))
            "#
        );
        for unequal in [0, 0x40, 2, 0x42, 0x102, 0x50] {
            body += &format!(
                r#"u[1] = spirv<u32>("OpAtomicCompareExchange", &u[2], u32(1), u32({semantics}), u32({unequal}), u32(7), u32(0))
                "#
            );
        }
    }
    let source = format!(r#"@export("main") kernel k(u: buffer<u32>) workgroup(1) {{ {body} }}"#);
    let module = fixture.compile(job("kir", &source, "vulkan1.1")).module;
    let results = dispatch(Driver::Lavapipe, &module, 1, vec![storage(0, &[0; 3])]);
    assert_eq!(results, [[10, 7, 7]]);

    // A barrier that names workgroup memory, and no order, as old compilers wrote it.
    let old = r#"OpCapability Shader OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid %signature = OpTypeFunction %void %uint = OpTypeInt 32 0
        %group = OpConstant %uint 2 %memory = OpConstant %uint 0x100
        %main = OpFunction %void None %signature %start = OpLabel
        OpControlBarrier %group %group %memory OpReturn OpFunctionEnd"#;
    let text = fixture.compile(job("spirv", old, "vulkan1.1")).disassembly;
    assert!(
        text.contains("OpControlBarrier %uint_2 %uint_2 %uint_264"),
        "{text}"
    );
}

#[test]
fn an_opencl_fence_on_global_memory_still_orders_buffers() {
    let kernel = r#"OpCapability Addresses OpCapability Kernel OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %main "main"
        %void = OpTypeVoid %signature = OpTypeFunction %void %uint = OpTypeInt 32 0
        %group = OpConstant %uint 2 %global = OpConstant %uint 0x210
        %main = OpFunction %void None %signature %start = OpLabel
        OpMemoryBarrier %group %global OpReturn OpFunctionEnd"#;
    let text = Fixture::new()
        .compile(job("spirv", kernel, "vulkan1.1"))
        .disassembly;
    let fence = text
        .lines()
        .find(|it| it.contains("OpMemoryBarrier"))
        .unwrap();
    let semantics: u32 = fence.rsplit_once('_').unwrap().1.parse().unwrap();
    // Acquire and release, of buffers.
    assert_eq!(semantics & 0x48, 0x48, "{fence}");
}

#[test]
fn an_address_is_aligned_for_its_widest_scalar() {
    let fixture = Fixture::new();
    for (member, write, bytes) in [
        ("uint x", "r.x = 1", 4),
        ("double x", "r.x += 1", 8),
        ("dvec2 x", "if (r.x.y > 0) r.x = dvec2(0)", 8),
    ] {
        let shader = |alignment: u32| {
            let source = extension("GL_EXT_buffer_reference")
                + &format!(
                    "layout(buffer_reference, buffer_reference_align = {alignment}) buffer R {{ {member}; }};
                    layout(push_constant) uniform P {{ R r; }}; void main() {{ {write}; }}"
                );
            fixture
                .client
                .compile(job("comp", &source, "vulkan1.2 all"))
        };
        shader(bytes).unwrap();
        let detail = refusal(shader(bytes / 2)).detail;
        assert!(detail.contains("buffer_reference_align"), "{detail}");
    }
}

#[test]
fn an_image_has_the_channels_of_its_format() {
    let fixture = Fixture::new();
    let shader = |format: &str, channel: &str| {
        let source = format!(
            "[[spv::format_{format}]] RWTexture2D<{channel}> picture;
            float4 main() : SV_Target {{ picture[uint2(0, 0)] = 1; return 0; }}"
        );
        fixture.client.compile(job("hlsl", &source, "vulkan1.2"))
    };
    for (format, right, wrong) in [
        ("rgba8", "float4", "uint4"),
        ("rgba8ui", "uint4", "float4"),
        ("r32i", "int", "float"),
        ("r32i", "int", "uint"),
    ] {
        shader(format, right).unwrap();
        let detail = refusal(shader(format, wrong)).detail;
        assert!(detail.contains("an image of the format"), "{detail}");
    }
}
