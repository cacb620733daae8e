//! Each test shows the IR after one pass.

mod entry_points;
mod memory;
mod variables;

/// A module with one entry point, `main`. It declares `%u32`, `%i32`, `%f32`, `%u64`, `%f16`, `%vec2`
/// and `%vec3`, and the `u32` constants `%zero` and `%one`. `head` is the entry point's stage, its
/// interface and its modes.
fn module(head: &str, annotations: &str, declarations: &str, body: &str) -> String {
    let (stage, rest) = head.split_once(' ').unwrap_or((head, ""));
    let size = match stage {
        "GLCompute" => "OpExecutionMode %main LocalSize 1 1 1",
        _ => "",
    };
    format!(
        r#"OpCapability Shader %glsl = OpExtInstImport "GLSL.std.450" OpMemoryModel Logical GLSL450
        OpEntryPoint {stage} %main "main" {rest} {size} {annotations}
        %void = OpTypeVoid %signature = OpTypeFunction %void %u32 = OpTypeInt 32 0
        %i32 = OpTypeInt 32 1 %f32 = OpTypeFloat 32 %u64 = OpTypeInt 64 0 %f16 = OpTypeFloat 16
        %vec2 = OpTypeVector %f32 2 %vec3 = OpTypeVector %f32 3
        %zero = OpConstant %u32 0 %one = OpConstant %u32 1 {declarations}
        %main = OpFunction %void None %signature %start = OpLabel {body} OpReturn OpFunctionEnd"#
    )
}

/// A compute shader with the storage block `%data` of the type `%Block`, which `declarations` declares.
fn with_block(annotations: &str, declarations: &str, body: &str) -> String {
    module(
        "GLCompute",
        &format!(r#"OpName %data "data" OpDecorate %Block Block {annotations}"#),
        &format!(
            "{declarations} %to_block = OpTypePointer StorageBuffer %Block
            %data = OpVariable %to_block StorageBuffer"
        ),
        body,
    )
}

/// The module as KIR text after every pass, or the refusal.
fn kir(target: &str, assembly: &str) -> String {
    let (words, target) = crate::testing::parse(target, assembly);
    match crate::Legalized::import(&words, &target, true) {
        Ok(legalized) => legalized.program.to_kir(),
        Err(error) => format!("refused: {error}"),
    }
}
