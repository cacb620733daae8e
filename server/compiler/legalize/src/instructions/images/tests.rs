use crate::instructions::testing::Case;
use expect_test::expect;

fn reading(body: &str) -> Case<'_> {
    Case {
        annotations: "OpDecorate %variable DescriptorSet 0 OpDecorate %variable Binding 0",
        declarations: "%image = OpTypeImage %f32 1D 0 0 0 2 Rgba8
            %pointer = OpTypePointer UniformConstant %image
            %variable = OpVariable %pointer UniformConstant",
        ..Case::shader(&["%u32x2"], "%f32x4", body)
    }
}

#[test]
fn a_coherent_access_marks_its_image() {
    let body = "%handle = OpLoad %image %variable
        %r = OpImageRead %f32x4 %handle %a MakeTexelVisible|NonPrivateTexel %1";
    expect!["refused: in the function `tested`: not written yet"]
        .assert_eq(&reading(body).on("vulkan"));
}

#[test]
fn for_opencl_a_read_is_kirs_own_and_has_no_spare_lanes() {
    let body = "%handle = OpLoad %image %variable %r = OpImageRead %f32x4 %handle %a";
    expect!["refused: in the function `tested`: not written yet"]
        .assert_eq(&reading(body).on("opencl"));
    let body = "%handle = OpLoad %image %variable %r = OpImageRead %f32x4 %handle %a Sample %1";
    expect!["refused: in the function `tested`: not written yet"]
        .assert_eq(&reading(body).on("opencl"));
}
