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
    expect![[r#"
        @id(0) const length: u32 = 3
        @id(2) const step: u32 = 5
        const s0 = add(length, 1)

        fn main() {
            var x0 = undefined<array<s0, u32>>()
            let _ = add(length, step)
        }

        @export("main")
        @relaxed
        kernel f0() workgroup(1) {
            main()
        }
    "#]]
    .assert_eq(&after("specializations", "vulkan", &module()));
}

#[test]
fn opencl_keeps_the_default_of_a_size() {
    expect![[r#"
        @id(1) const wide: u64 = 4
        @id(2) const step: u32 = 5

        fn main() {
            let _ = wide
            var x0 = undefined<array<4, u32>>()
            let _ = add(3, step)
        }

        @export("main")
        @relaxed
        kernel f0() workgroup(1) {
            main()
        }
    "#]]
    .assert_eq(&after("specializations", "opencl", &module()));
}

#[test]
fn a_used_constant_that_the_host_could_not_give_is_refused() {
    let module = module().replace("%sum =", "%twice = OpIAdd %u64 %wide %wide %sum =");
    expect!["refused: in the function `main`: the specialization constant 1 is a `u64`, which the host could not give on this target"].assert_eq(&after("specializations", "vulkan", &module));
}
