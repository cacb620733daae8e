use crate::lower::tests::check;
use expect_test::expect;

#[test]
fn the_dividend_is_hidden_unless_the_divisor_is_a_constant() {
    let text = "fn f(a: u32, b: u32) -> u32 { return div_unchecked(div_unchecked(a, b), 3) }";
    check(
        "word_division",
        "vulkan1.1",
        text,
        expect![[r#"
        fn f(a: u32, b: u32) -> u32 {
            let v0 = div_unchecked(OpBitFieldInsert<u32>(a, a, u32(0), u32(1)), b)
            return div_unchecked(v0, 3)
        }
    "#]],
    );
}
