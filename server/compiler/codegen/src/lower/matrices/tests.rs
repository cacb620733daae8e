use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn a_product_works_on_columns() {
    let text = "fn f(m: mat<2, 2, f32>, v: vec<2, f32>) -> vec<2, f32> { return matmul(m, v) }";
    check(
        "matrices",
        "opencl1.2",
        text,
        expect![[r#"
        fn f(m: array<2, vec<2, f32>>, v: vec<2, f32>) -> vec<2, f32> {
            let v0 = m[0]
            let v1 = m[1]
            let v2 = v[0]
            let v3 = v[1]
            let v4 = add(mul(v0, splat<vec<2, f32>>(v2)), mul(v1, splat<vec<2, f32>>(v3)))
            return v4
        }
    "#]],
    );
}
