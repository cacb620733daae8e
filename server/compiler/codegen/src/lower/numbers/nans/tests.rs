use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn a_comparison_tests_for_nan_as_an_integer() {
    let text = "fn f(x: f32) -> bool { return lt(x, 1) }";
    check(
        "nans",
        "vulkan1.1",
        text,
        expect![[r#"
            fn f(x: f32) -> bool {
                let v0 = gt(and(bitcast<u32>(x), 0x7fffffff), 0x7f800000)
                let v1 = lt(x, 1.0)
                return and(v1, not(v0))
            }
        "#]],
    );
}
