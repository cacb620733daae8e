use crate::instructions::testing::Case;
use expect_test::expect;

#[test]
fn saturation_clamps_to_the_range_that_both_types_have() {
    let case = Case::kernel(&["%u32"], "%u8", "%r = OpSatConvertSToU %u8 %a");
    expect![].assert_eq(&case.on("vulkan"));
    let case = Case {
        annotations: "OpDecorate %r SaturatedConversion",
        ..Case::kernel(&["%u32"], "%u8", "%r = OpSConvert %u8 %a")
    };
    expect![].assert_eq(&case.on("vulkan"));
}

#[test]
fn a_float_is_rounded_before_it_becomes_an_integer() {
    let case = Case {
        annotations: "OpDecorate %r FPRoundingMode RTP",
        ..Case::kernel(&["%f32"], "%u32", "%r = OpConvertFToS %u32 %a")
    };
    expect![].assert_eq(&case.on("vulkan"));
}

#[test]
fn the_entry_points_rounding_mode_applies_to_its_width() {
    let mut case = Case::shader(&["%f32"], "%f16", "%r = OpFConvert %f16 %a");
    case.annotations = "OpExecutionMode %main RoundingModeRTZ 16";
    expect![].assert_eq(&case.on("vulkan Float16"));
    case.annotations = "OpExecutionMode %main RoundingModeRTZ 32";
    expect![].assert_eq(&case.on("vulkan Float16"));
}
