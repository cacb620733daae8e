use crate::instructions::testing::Case;
use expect_test::expect;

#[test]
fn a_scan_takes_the_sign_of_its_instruction() {
    let body = "%r = OpGroupNonUniformSMax %u32 %3 InclusiveScan %a";
    expect![[r#"
        fn tested(p0: u32) -> u32 {
            return cast<u32>(subgroup_inclusive_max(cast<i32>(p0)))
        }
    "#]]
    .assert_eq(&Case::shader(&["%u32"], "%u32", body).on("vulkan"));
}

#[test]
fn a_cluster_passes_through_with_that_sign() {
    let body = "%r = OpGroupNonUniformSMax %u16 %3 ClusteredReduce %a %2";
    expect![[r#"
        fn tested(p0: u16) -> u16 {
            let v0 = spirv<i32>("OpGroupNonUniformSMax", 3, 3, cast<i32>(cast<i16>(p0)), 2)
            let _ = cast<i16>(v0)
            return cast<u16>(v0)
        }
    "#]]
    .assert_eq(&Case::shader(&["%u16"], "%u16", body).on("vulkan"));
}

#[test]
fn a_kernels_broadcast_from_any_lane_is_a_shuffle() {
    let body = "%r = OpGroupBroadcast %f32 %3 %a %b";
    expect![[r#"
        fn tested(p0: f32, p1: u64) -> f32 {
            return subgroup_shuffle(p0, cast<u32>(p1))
        }
    "#]]
    .assert_eq(&Case::kernel(&["%f32", "%u64"], "%f32", body).on("vulkan"));
}
