use crate::instructions::testing::Case;
use expect_test::expect;

#[test]
fn saturation_clamps_to_the_range_that_both_types_have() {
    let case = Case::kernel(&["%u32"], "%u8", "%r = OpSatConvertSToU %u8 %a");
    expect![[r#"
        fn tested(p0: u32) -> u8 {
            return cast<u8>(clamp(cast<i32>(p0), 0, 255))
        }
    "#]]
    .assert_eq(&case.on("vulkan"));
    let case = Case {
        annotations: "OpDecorate %r SaturatedConversion",
        ..Case::kernel(&["%u32"], "%u8", "%r = OpSConvert %u8 %a")
    };
    expect![[r#"
        fn tested(p0: u32) -> u8 {
            return cast<u8>(clamp(cast<i32>(p0), -128, 127))
        }
    "#]]
    .assert_eq(&case.on("vulkan"));
}

#[test]
fn a_float_is_rounded_before_it_becomes_an_integer() {
    let case = Case {
        annotations: "OpDecorate %r FPRoundingMode RTP",
        ..Case::kernel(&["%f32"], "%u32", "%r = OpConvertFToS %u32 %a")
    };
    expect![[r#"
        fn tested(p0: f32) -> u32 {
            return cast<u32>(cast_unchecked<i32>(ceil(p0)))
        }
    "#]]
    .assert_eq(&case.on("vulkan"));
}

#[test]
fn the_entry_points_rounding_mode_applies_to_its_width() {
    let mut case = Case::shader(&["%f32"], "%f16", "%r = OpFConvert %f16 %a");
    case.annotations = "OpExecutionMode %main RoundingModeRTZ 16";
    expect![[r#"
        fn tested(p0: f32) -> f16 {
            let v0 = cast<f16>(p0)
            let v1 = gt(abs(cast<f32>(v0)), abs(p0))
            let v2 = bitcast<u16>(v0)
            let v3 = select(v1, u16(1), u16(0))
            return bitcast<f16>(sub(v2, v3))
        }
    "#]]
    .assert_eq(&case.on("vulkan Float16"));
    case.annotations = "OpExecutionMode %main RoundingModeRTZ 32";
    expect![[r#"
        fn tested(p0: f32) -> f16 {
            return cast<f16>(p0)
        }
    "#]]
    .assert_eq(&case.on("vulkan Float16"));
}
