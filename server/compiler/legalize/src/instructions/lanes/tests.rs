use crate::instructions::testing::Case;
use expect_test::expect;

#[test]
fn a_cross_product_of_four_lanes_ends_in_zero() {
    let body = "%r = OpExtInst %f32x4 %std cross %a %b";
    expect![].assert_eq(&Case::kernel(&["%f32x4", "%f32x4"], "%f32x4", body).on("vulkan"));
}

#[test]
fn a_shuffle_indexes_the_lanes_of_both_vectors() {
    let body = "%r = OpExtInst %f32x2 %std shuffle2 %a %b %c";
    let case = Case::kernel(&["%f32x2", "%f32x2", "%u32x2"], "%f32x2", body);
    expect![].assert_eq(&case.on("vulkan"));
    let case = Case::kernel(&["%f32x2", "%u32x2", "%u32x2"], "%f32x2", body);
    expect![].assert_eq(&case.on("vulkan"));
}
