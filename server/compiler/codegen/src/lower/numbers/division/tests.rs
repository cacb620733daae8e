use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn a_division_by_zero_is_guarded() {
    let text = "fn f(a: u32, b: u32) -> u32 { return div(a, b) }";
    check(
        "division",
        "vulkan1.1",
        text,
        expect![[r#"
        fn f(a: u32, b: u32) -> u32 {
            return div_unchecked(a, select(eq(b, 0), 1, b))
        }
    "#]],
    );
}
