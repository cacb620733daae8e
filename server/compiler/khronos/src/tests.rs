use super::*;

/// Stores 2 + 2 in a block with a `vec4` at `offset`, and has a second binding that nothing uses.
fn module(offset: u32) -> Vec<u32> {
    let text = format!(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        OpName %block "Results"
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpMemberDecorate %block 1 Offset {offset}
        OpDecorate %used DescriptorSet 0
        OpDecorate %used Binding 0
        OpDecorate %unused DescriptorSet 0
        OpDecorate %unused Binding 7
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %vector = OpTypeVector %uint 4
        %block = OpTypeStruct %uint %vector
        %block_pointer = OpTypePointer StorageBuffer %block
        %uint_pointer = OpTypePointer StorageBuffer %uint
        %zero = OpConstant %uint 0
        %two = OpConstant %uint 2
        %used = OpVariable %block_pointer StorageBuffer
        %unused = OpVariable %block_pointer StorageBuffer
        %main = OpFunction %void None %signature
        %start = OpLabel
        %sum = OpIAdd %uint %two %two
        %field = OpAccessChain %uint_pointer %used %zero
        OpStore %field %sum
        OpReturn
        OpFunctionEnd"#
    );
    assemble(&text, vulkan()).unwrap()
}

fn optimize(words: &[u32], environment: Environment, goal: Goal) -> Result<Vec<u32>, Error> {
    let recipe = Recipe {
        goal: Some(goal),
        ..Recipe::default()
    };
    transform(words, environment, recipe)
}

fn vulkan() -> Environment {
    "vulkan1.1".parse().unwrap()
}

#[test]
fn validation_follows_the_environment() {
    assert_eq!(
        validate(&module(16), vulkan(), BlockLayout::Standard),
        Ok(())
    );
    for other in ["vulkan1.0", "opencl2.2"] {
        assert!(validate(&module(16), other.parse().unwrap(), BlockLayout::Standard).is_err());
    }
    assert!("vulkan9".parse::<Environment>().is_err());
}

#[test]
fn scalar_layout_passes_only_when_allowed() {
    assert_eq!(validate(&module(4), vulkan(), BlockLayout::Scalar), Ok(()));
    let error = validate(&module(4), vulkan(), BlockLayout::Standard).unwrap_err();
    assert!(error.message.contains("%Results"), "{error}");
}

#[test]
fn what_is_not_a_module_is_an_error() {
    let whole = module(16);
    for words in [&[][..], &[1, 2, 3, 4, 5, 6], &whole[..6]] {
        assert!(validate(words, vulkan(), BlockLayout::Standard).is_err());
        assert!(disassemble(words).is_err());
        assert!(optimize(words, vulkan(), Goal::Size).is_err());
    }
    let error = assemble("OpNonsense", vulkan()).unwrap_err();
    assert!(error.message.contains("OpNonsense"), "{error}");
}

#[test]
fn every_optimizer_run_folds_constants_and_keeps_bindings() {
    for goal in [Goal::Performance, Goal::Performance, Goal::Size] {
        let words = optimize(&module(16), vulkan(), goal).unwrap();
        assert_eq!(validate(&words, vulkan(), BlockLayout::Standard), Ok(()));
        let text = disassemble(&words).unwrap();
        assert!(
            text.contains("%uint_4") && !text.contains("OpIAdd"),
            "{text}"
        );
        assert!(text.contains("Binding 7"), "{text}");
    }
}

#[test]
fn the_version_names_the_library() {
    assert!(glslang_version()[0] >= 13);
    assert!(version().starts_with("SPIRV-Tools "), "{}", version());
}
