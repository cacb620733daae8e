use crate::testing::{after, shader};
use expect_test::expect;

fn module() -> String {
    shader(
        r#"OpName %length "length" OpName %step "step" OpName %wide "wide"
        OpDecorate %length SpecId 0 OpDecorate %wide SpecId 1 OpDecorate %step SpecId 2"#,
        "%u64 = OpTypeInt 64 0 %length = OpSpecConstant %u32 3 %wide = OpSpecConstant %u64 4
        %step = OpSpecConstant %u32 5 %longer = OpSpecConstantOp %u32 IAdd %length %one
        %array = OpTypeArray %u32 %longer %pointer = OpTypePointer Function %array",
        "%local = OpVariable %pointer Function %sum = OpIAdd %u32 %length %step",
    )
}

#[test]
fn an_unused_constant_that_the_host_could_not_give_goes() {
    expect![].assert_eq(&after("specializations", "vulkan", &module()));
}

#[test]
fn opencl_keeps_the_default_of_a_size() {
    expect![].assert_eq(&after("specializations", "opencl", &module()));
}

#[test]
fn a_used_constant_that_the_host_could_not_give_is_refused() {
    let module = module().replace("%sum =", "%twice = OpIAdd %u64 %wide %wide %sum =");
    expect![].assert_eq(&after("specializations", "vulkan", &module));
}
