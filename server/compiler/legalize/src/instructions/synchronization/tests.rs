use crate::instructions::testing::Case;
use expect_test::expect;

const COUNTER: &str =
    "%pointer = OpTypePointer Workgroup %u32 %counter = OpVariable %pointer Workgroup
    %release = OpConstant %u32 0x104";

#[test]
fn a_barrier_is_kirs_own_only_in_the_other_family() {
    let case = Case {
        declarations: "%ordered = OpConstant %u32 0x108",
        ..Case::shader(
            &[],
            "%void",
            "OpControlBarrier %2 %2 %ordered OpMemoryBarrier %1 %0",
        )
    };
    expect![[r#"
        fn tested() {
            spirv("OpControlBarrier", 2, 2, 264)
        }
    "#]]
    .assert_eq(&case.on("vulkan"));
    expect![[r#"
        fn tested() {
            barrier()
        }
    "#]]
    .assert_eq(&case.on("opencl"));
}

#[test]
fn an_atomic_that_releases_follows_a_fence() {
    let case = Case {
        declarations: COUNTER,
        ..Case::shader(
            &[],
            "%u32",
            "%r = OpAtomicIIncrement %u32 %counter %2 %release",
        )
    };
    expect![[r#"
        fn tested() -> u32 {
            spirv("OpMemoryBarrier", 2, 264)
            return atomic_add(&g0, 1)
        }
    "#]]
    .assert_eq(&case.on("vulkan"));
}

#[test]
fn an_atomic_of_another_sign_than_a_shaders_memory_passes_through() {
    let case = Case {
        declarations: COUNTER,
        ..Case::shader(
            &["%u32"],
            "%u32",
            "%r = OpAtomicSMin %u32 %counter %2 %0 %a",
        )
    };
    expect![[r#"
        fn tested(p0: u32) -> u32 {
            return spirv<u32>("OpAtomicSMin", &g0, 2, 0, p0)
        }
    "#]]
    .assert_eq(&case.on("vulkan"));
    expect!["refused: in the function `tested`: `OpAtomicSMin` on this type has no meaning in KIR"]
        .assert_eq(&case.on("opencl"));
}

#[test]
fn a_scope_must_be_constant() {
    let case = Case::shader(&["%u32"], "%void", "OpMemoryBarrier %a %0");
    expect!["refused: in the function `tested`: a scope or a memory order is not a constant"]
        .assert_eq(&case.on("vulkan"));
}
