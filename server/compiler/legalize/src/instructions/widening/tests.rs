use crate::instructions::testing::Case;
use expect_test::expect;

#[test]
fn halves_are_widened_only_if_the_target_lacks_them() {
    let case = Case::shader(&["%f16"], "%f16", "%r = OpExtInst %f16 %std Sin %a");
    expect![[r#"
        fn tested(p0: f16) -> f16 {
            return cast<f16>(spirv<f32>("GLSL.std.450.Sin", cast<f32>(p0)))
        }
    "#]]
    .assert_eq(&case.on("vulkan"));
    expect![[r#"
        fn tested(p0: f16) -> f16 {
            return spirv<f16>("GLSL.std.450.Sin", p0)
        }
    "#]]
    .assert_eq(&case.on("vulkan Float16"));
}

#[test]
fn a_derivative_of_halves_is_always_widened() {
    let case = Case::shader(&["%f16"], "%f16", "%r = OpDPdx %f16 %a");
    expect![[r#"
        fn tested(p0: f16) -> f16 {
            return cast<f16>(spirv<f32>("OpDPdx", cast<f32>(p0)))
        }
    "#]]
    .assert_eq(&case.on("vulkan Float16"));
}

#[test]
fn a_64_bit_integer_is_moved_as_two_words() {
    let body = "%r = OpGroupNonUniformQuadSwap %u64 %3 %a %1";
    expect![[r#"
        fn tested(p0: u64) -> u64 {
            let v0 = spirv<vec<2, u32>>("OpGroupNonUniformQuadSwap", 3, bitcast<vec<2, u32>>(p0), 1)
            return bitcast<u64>(v0)
        }
    "#]]
    .assert_eq(&Case::shader(&["%u64"], "%u64", body).on("vulkan"));
}

#[test]
fn what_widening_would_change_is_refused() {
    let body = "%r = OpGroupNonUniformIAdd %u64 %3 ClusteredReduce %a %2";
    expect!["refused: in the function `tested`: `OpGroupNonUniformIAdd` works on a `u64` here, which the target lacks, and it has no emulation"].assert_eq(&Case::shader(&["%u64"], "%u64", body).on("vulkan"));
    let body = "%r = OpGroupSMinNonUniformAMD %i16 %3 ExclusiveScan %a";
    expect!["refused: in the function `tested`: `OpGroupSMinNonUniformAMD` scans a `i16` here, which the target lacks, and it has no emulation"].assert_eq(&Case::shader(&["%i16"], "%i16", body).on("vulkan"));
}
