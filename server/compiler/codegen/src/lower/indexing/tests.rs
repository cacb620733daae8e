use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn an_array_value_is_indexed_in_a_variable() {
    let text = "fn f(values: array<3, u32>, i: u32) -> u32 { return values[i] }";
    check(
        "indexing",
        "vulkan1.1",
        text,
        expect![[r#"
        fn f(values: array<3, u32>, i: u32) -> u32 {
            var x0: array<3, u32> = values
            return x0[i]
        }
    "#]],
    );
}
