use crate::instructions::testing::Case;
use expect_test::expect;

#[test]
fn an_integer_function_is_kept_only_if_the_target_has_its_type() {
    let case = Case::shader(
        &["%u64", "%u64"],
        "%u64",
        "%r = OpExtInst %u64 %std SMin %a %b",
    );
    expect![].assert_eq(&case.on("vulkan Int64"));
    expect![].assert_eq(&case.on("vulkan"));
}

#[test]
fn a_function_that_vulkan_has_only_for_32_bits_is_expanded_for_others() {
    let case = Case::shader(&["%u64"], "%i32", "%r = OpExtInst %i32 %std FindUMsb %a");
    expect![].assert_eq(&case.on("vulkan Int64"));
}

#[test]
fn a_pair_of_results_gets_its_declared_signs() {
    let body = "%both = OpIAddCarry %pair %a %b %r = OpCompositeExtract %i16 %both 1";
    let case = Case {
        declarations: "%pair = OpTypeStruct %i16 %i16",
        ..Case::shader(&["%i16", "%i16"], "%i16", body)
    };
    expect![].assert_eq(&case.on("vulkan"));
}

#[test]
fn wrong_operands_are_refused() {
    for (result, body) in [
        ("%f32", "%r = OpExtInst %f32 %std fmin %a %b"),
        ("%u32", "%r = OpExtInst %u32 %std fabs %a"),
        ("%u32", "%r = OpExtInst %u32 %std floor %1"),
        ("%f32", "%r = OpExtInst %f32 %std u_rotate %a %b"),
        ("%f32", "%r = OpIsNan %f32 %a"),
        ("%u32", "%r = OpIAddCarry %u32 %b %b"),
    ] {
        let output = Case::kernel(&["%f32", "%u32"], result, body).on("vulkan");
        assert!(
            output.starts_with("refused: in the function `tested`"),
            "{body}: {output}"
        );
    }
}
