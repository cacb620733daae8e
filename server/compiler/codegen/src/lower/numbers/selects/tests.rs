use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn an_array_is_selected_element_by_element() {
    let text = "
        fn f(c: bool, a: array<2, u32>, b: array<2, u32>) -> array<2, u32> { return select(c, a, b) }";
    check(
        "selects",
        "vulkan1.1",
        text,
        expect![[r#"
        fn f(c: bool, a: array<2, u32>, b: array<2, u32>) -> array<2, u32> {
            let v0 = make<array<2, u32>>(select(c, a[0], b[0]), select(c, a[1], b[1]))
            return v0
        }
    "#]],
    );
}
