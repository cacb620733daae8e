use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn an_emulated_half_is_held_in_a_single() {
    let text = "fn f(a: f16, b: f16) -> bool { return lt(neg(a), b) }";
    check(
        "halves",
        "vulkan1.1",
        text,
        expect![[r#"
        fn f(a: f32, b: f32) -> bool {
            return lt(neg(a), b)
        }
    "#]],
    );
}
