use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn a_sum_is_wrapped_to_its_width() {
    let text = "fn f(a: u5, b: u5) -> u5 { return add(a, b) }";
    check(
        "odd_widths",
        "vulkan1.1",
        text,
        expect![[r#"
        fn f(a: u32, b: u32) -> u32 {
            return and(add(a, b), 31)
        }
    "#]],
    );
}
