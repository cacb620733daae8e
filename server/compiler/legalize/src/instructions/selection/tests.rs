use crate::instructions::testing::Case;
use expect_test::expect;

#[test]
fn a_precise_instruction_stays_one_instruction_only_between_shaders() {
    let case = Case {
        annotations: "OpDecorate %r NoContraction",
        ..Case::shader(&["%f32", "%f32"], "%f32", "%r = OpFMul %f32 %a %b")
    };
    expect![[r#"
        fn tested(p0: f32, p1: f32) -> f32 {
            return spirv<f32>("OpFMul, NoContraction", p0, p1)
        }
    "#]]
    .assert_eq(&case.on("vulkan"));
    expect![[r#"
        fn tested(p0: f32, p1: f32) -> f32 {
            return mul(p0, p1)
        }
    "#]]
    .assert_eq(&case.on("opencl"));
}

#[test]
fn a_function_is_the_devices_own_only_in_its_family() {
    let case = Case::kernel(&["%f32"], "%f32", "%r = OpExtInst %f32 %std erf %a");
    expect![[r#"
        fn tested(p0: f32) -> f32 {
            return spirv<f32>("OpenCL.std.erf", p0)
        }
    "#]]
    .assert_eq(&case.on("opencl"));
    expect![[r#"
        fn tested(p0: f32) -> f32 {
            return erf(p0)
        }
    "#]]
    .assert_eq(&case.on("vulkan"));
}
