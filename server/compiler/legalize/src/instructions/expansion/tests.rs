use crate::instructions::testing::Case;
use expect_test::expect;

#[test]
fn an_integer_function_is_kept_only_if_the_target_has_its_type() {
    let case = Case::shader(
        &["%u64", "%u64"],
        "%u64",
        "%r = OpExtInst %u64 %std SMin %a %b",
    );
    expect![[r#"
        fn tested(p0: u64, p1: u64) -> u64 {
            return spirv<u64>("GLSL.std.450.SMin", p0, p1)
        }
    "#]]
    .assert_eq(&case.on("vulkan Int64"));
    expect![[r#"
        fn tested(p0: u64, p1: u64) -> u64 {
            return cast<u64>(min(cast<i64>(p0), cast<i64>(p1)))
        }
    "#]]
    .assert_eq(&case.on("vulkan"));
}

#[test]
fn a_function_that_vulkan_has_only_for_32_bits_is_expanded_for_others() {
    let case = Case::shader(&["%u64"], "%i32", "%r = OpExtInst %i32 %std FindUMsb %a");
    expect![[r#"
        fn tested(p0: u64) -> i32 {
            return sub(63, cast<i32>(clz(p0)))
        }
    "#]]
    .assert_eq(&case.on("vulkan Int64"));
}

#[test]
fn a_pair_of_results_gets_its_declared_signs() {
    let body = "%both = OpIAddCarry %pair %a %b %r = OpCompositeExtract %i16 %both 1";
    let case = Case {
        declarations: "%pair = OpTypeStruct %i16 %i16",
        ..Case::shader(&["%i16", "%i16"], "%i16", body)
    };
    expect![[r#"
        fn tested(p0: i16, p1: i16) -> i16 {
            let v0 = add_overflow(cast<u16>(p0), cast<u16>(p1))
            let v1 = v0.value
            let v2 = select(v0.overflow, u16(1), u16(0))
            let _ = make<S0>(v1, v2)
            let v3 = cast<i16>(v1)
            let v4 = cast<i16>(v2)
            let _ = make<S1>(v3, v4)
            return v4
        }
    "#]]
    .assert_eq(&case.on("vulkan"));
}

#[test]
fn wrong_operands_are_refused() {
    for (result, body) in [
        ("%f32", "%r = OpExtInst %f32 %std fmin %a %b"),
        ("%u32", "%r = OpExtInst %u32 %std fabs %a"),
        ("%u32", "%r = OpExtInst %u32 %std floor %1"),
        ("%f32", "%r = OpExtInst %f32 %std rotate %a %b"),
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
