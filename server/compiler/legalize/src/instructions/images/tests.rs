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
    expect![[r#"
        fn tested(p0: vec<2, u32>) -> vec<4, f32> {
            let v0 = resource<image<1d, f32, storage, rgba8, not_depth>>()
            mark(v0)
            return spirv<vec<4, f32>>("OpImageRead", v0, p0, 0)
        }
    "#]]
    .assert_eq(&reading(body).on("vulkan"));
}

#[test]
fn for_opencl_a_read_is_kirs_own_and_has_no_spare_lanes() {
    let body = "%handle = OpLoad %image %variable %r = OpImageRead %f32x4 %handle %a";
    expect![[r#"
        fn tested(p0: vec<2, u32>) -> vec<4, f32> {
            let v0 = resource<image<1d, f32, storage, rgba8, not_depth>>()
            let v1 = p0[0]
            let _ = p0[1]
            return image_load(v0, cast<i32>(v1))
        }
    "#]]
    .assert_eq(&reading(body).on("opencl"));
    let body = "%handle = OpLoad %image %variable %r = OpImageRead %f32x4 %handle %a Sample %1";
    expect!["refused: in the function `tested`: `OpImageRead` with offsets, gradients or samples cannot be retargeted"]
        .assert_eq(&reading(body).on("opencl"));
}
