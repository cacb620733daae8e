use crate::instructions::testing::Case;
use expect_test::expect;

#[test]
fn packed_bytes_are_extended_each_by_its_own_sign() {
    let body = "%r = OpSUDotAccSat %i32 %a %b %c PackedVectorFormat4x8Bit";
    let case = Case::shader(&["%u32", "%u32", "%i32"], "%i32", body);
    expect![].assert_eq(&case.on("vulkan1.1"));
    expect![].assert_eq(&case.on("vulkan1.3 DotProduct DotProductInput4x8BitPacked"));
}
