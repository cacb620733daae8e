use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn a_long_vector_becomes_native_pieces() {
    let text = "fn f(a: vec<6, f32>, b: vec<6, f32>) -> vec<6, f32> { return add(a, b) }";
    check(
        "vectors",
        "vulkan1.1",
        text,
        expect![[r#"
        type S0 = struct { f0: vec<4, f32>, f1: vec<2, f32> }

        fn f(a: S0, b: S0) -> S0 {
            return make<S0>(add(a.f0, b.f0), add(a.f1, b.f1))
        }
    "#]],
    );
}
