use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn a_shader_has_no_log10() {
    let text = "fn f(x: f32) -> f32 { return log10(x) }";
    check(
        "float_functions",
        "vulkan1.1",
        text,
        expect![[r#"
        fn f(x: f32) -> f32 {
            return mul(log2(x), 0.30103)
        }
    "#]],
    );
}
