use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn only_a_native_product_is_left_to_the_device() {
    let text = "fn f(x: vec<2, f32>, m: mat<2, 2, f32>) -> f32 { return add(dot(x, matmul(m, x)), native_dot(x, x)) }";
    check(
        "products",
        "vulkan1.1",
        text,
        expect![[r#"
        fn f(x: vec<2, f32>, m: mat<2, 2, f32>) -> f32 {
            let v0 = m[0]
            let v1 = m[1]
            let v2 = x[0]
            let v3 = x[1]
            let v4 = add(mul(v0, splat<vec<2, f32>>(v2)), mul(v1, splat<vec<2, f32>>(v3)))
            return add(reduce_add(mul(x, v4)), dot(x, x))
        }
    "#]],
    );
}

#[test]
fn no_device_multiplies_emulated_doubles() {
    let text = "fn f(x: vec<2, f64>) -> f64 { return native_dot(x, x) }";
    check(
        "products",
        "vulkan1.1",
        text,
        expect![[r#"
        fn f(x: vec<2, f64>) -> f64 {
            return reduce_add(mul(x, x))
        }
    "#]],
    );
}
