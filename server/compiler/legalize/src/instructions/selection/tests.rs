use crate::instructions::testing::Case;
use expect_test::expect;

#[test]
fn a_precise_instruction_stays_one_instruction_only_between_shaders() {
    let case = Case {
        annotations: "OpDecorate %r NoContraction",
        ..Case::shader(&["%f32", "%f32"], "%f32", "%r = OpFMul %f32 %a %b")
    };
    expect![].assert_eq(&case.on("vulkan"));
    expect![].assert_eq(&case.on("opencl"));
}

#[test]
fn an_instruction_that_kir_lacks_cannot_change_family() {
    let case = Case::kernel(&["%f32"], "%f32", "%r = OpExtInst %f32 %std erf %a");
    expect![].assert_eq(&case.on("opencl"));
    expect![].assert_eq(&case.on("vulkan"));
}
