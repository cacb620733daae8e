use crate::instructions::testing::Case;
use expect_test::expect;

#[test]
fn packed_bytes_are_extended_each_by_its_own_sign() {
    let body = "%r = OpSUDotAccSat %i32 %a %b %c PackedVectorFormat4x8Bit";
    let case = Case::shader(&["%u32", "%u32", "%i32"], "%i32", body);
    expect![[r#"
        fn tested(p0: u32, p1: u32, p2: i32) -> i32 {
            let v0 = mul(cast<vec<4, i32>>(bitcast<vec<4, i8>>(p0)), cast<vec<4, i32>>(bitcast<vec<4, u8>>(p1)))
            return add_sat(reduce_add(v0), p2)
        }
    "#]].assert_eq(&case.on("vulkan1.1"));
    expect![[r#"
        fn tested(p0: u32, p1: u32, p2: i32) -> i32 {
            return spirv<i32>("OpSUDotAccSat", p0, p1, p2, 0)
        }
    "#]]
    .assert_eq(&case.on("vulkan1.3 DotProduct DotProductInput4x8BitPacked"));
}
