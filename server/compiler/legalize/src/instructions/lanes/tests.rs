use crate::instructions::testing::Case;
use expect_test::expect;

#[test]
fn a_cross_product_of_four_lanes_ends_in_zero() {
    let body = "%r = OpExtInst %f32x4 %std cross %a %b";
    expect![[r#"
        fn tested(p0: vec<4, f32>, p1: vec<4, f32>) -> vec<4, f32> {
            let v0 = cross(shuffle(p0, p0, [0, 1, 2]), shuffle(p1, p1, [0, 1, 2]))
            return make<vec<4, f32>>(v0[0], v0[1], v0[2], 0.0)
        }
    "#]]
    .assert_eq(&Case::kernel(&["%f32x4", "%f32x4"], "%f32x4", body).on("vulkan"));
}

#[test]
fn a_shuffle_indexes_the_lanes_of_both_vectors() {
    let body = "%r = OpExtInst %f32x2 %std shuffle2 %a %b %c";
    let case = Case::kernel(&["%f32x2", "%f32x2", "%u32x2"], "%f32x2", body);
    expect![[r#"
        fn tested(p0: vec<2, f32>, p1: vec<2, f32>, p2: vec<2, u32>) -> vec<2, f32> {
            let v0 = p0[0]
            let v1 = p0[1]
            let v2 = p1[0]
            let v3 = p1[1]
            let v4 = and(p2[0], 3)
            let v5 = ne(and(v4, 1), 0)
            let v6 = select(v5, v1, v0)
            let v7 = select(v5, v3, v2)
            let v8 = select(ne(and(v4, 2), 0), v7, v6)
            let v9 = and(p2[1], 3)
            let v10 = ne(and(v9, 1), 0)
            let v11 = select(v10, v1, v0)
            let v12 = select(v10, v3, v2)
            return make<vec<2, f32>>(v8, select(ne(and(v9, 2), 0), v12, v11))
        }
    "#]]
    .assert_eq(&case.on("vulkan"));
    let case = Case::kernel(&["%f32x2", "%u32x2", "%u32x2"], "%f32x2", body);
    expect!["refused: in the function `tested`: the module is malformed: an `OpenCL.std.shuffle2` has the wrong operands"].assert_eq(&case.on("vulkan"));
}
